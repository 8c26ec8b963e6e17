"""pandas and Arrow, which are an extra that the robot does not need."""

from robot.errors import InputError

try:
    import pandas
    import pyarrow
    import pyarrow.parquet
except ImportError as error:
    raise InputError(
        f'pandas and Parquet need the `data` extra: run `pip install ".[data]"` in the checkout ({error}).'
    ) from None

__all__ = ["pandas", "pyarrow"]
