"""Writing the files that commands make, without harm to their input or to an earlier result."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from robot.errors import InputError


def cannot_write(path: Path, error: OSError) -> InputError:
    return InputError(f"Cannot write {path}: {error.strerror or error}.")


def check_folder(path: Path) -> None:
    """For a file that is written only after a long run."""
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise cannot_write(path, error) from error


@contextmanager
def replacing(path: Path, *inputs: Path) -> Iterator[Path]:
    """A scratch path with the same suffix, which takes the place of `path` if all goes well."""
    with writing(path):
        if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
            raise InputError(f"{path} is also the input, which is never overwritten; name another output.")
        if path.exists() and not path.is_file():  # such as /dev/stdout, which must not be replaced
            yield path
            return
        target = path.resolve()  # a link stays a link
        scratch = target.with_name(f".{os.getpid()}-{path.name}")
        try:
            yield scratch
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
