"""The refusal of work that needs one of the package's extras."""

from robot.errors import InputError


def missing_extra(work: str, extra: str, error: ImportError) -> InputError:
    return InputError(
        f'{work} needs the `{extra}` extra: run `pip install -e ".[{extra}]"` in the checkout ({error}).'
    )
