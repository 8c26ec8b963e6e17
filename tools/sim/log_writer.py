"""The log of a simulated run, which is written in the simulation's own process."""

from pathlib import Path
from typing import Self

from robot.core.records import Record
from robot.recorder.witness import Witness
from robot.recorder.writer import RecordWriter, describe
from robot.settings.configuration import Configuration
from tools.common.output import cannot_write, writing


class LogWriter:
    """Use `with LogWriter(path, configuration) as log`, then `log.write(record)`.

    The log holds the truth if its `witness` is shown the world.
    """

    def __init__(self, path: str | Path, configuration: Configuration) -> None:
        self._path = Path(path)
        self.witness = Witness()
        context = describe(configuration, simulated=True)
        with writing(self._path):
            self._file = self._path.open("wb")
            self._records = RecordWriter(self._file, context, self.witness)

    def __enter__(self) -> Self:
        return self

    def write(self, record: Record) -> None:
        try:
            self._records.write(record)
        except OSError as error:
            raise cannot_write(self._path, error) from error

    def __exit__(self, *_: object) -> None:
        # A run that failed or was interrupted still leaves a whole log.
        with writing(self._path), self._file:
            self._records.finish()
