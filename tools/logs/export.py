"""Exporting logs to CSV, Parquet or NPZ, a block at a time."""

import csv
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from tools.logs.arrays import Arrays, flatten, join
from tools.logs.collection import TABLES, LogCollection

GROUP_BLOCKS = 30  # in a row group of Parquet, which is written from memory
FORMULA_STARTS = ("=", "+", "-", "@")


@dataclass
class _Spool:
    """A table in a temporary file. Every format needs the columns first, and a gait may add one late."""

    file: IO[bytes]
    rows: int = 0
    samples: Arrays = field(default_factory=dict)  # an empty array of each column's type and width
    places: list[dict[str, int]] = field(default_factory=list)  # of each column of each block

    def add(self, block: Arrays) -> None:
        self.rows += len(block["time_s"])
        self.places.append({})
        for name, values in block.items():
            both = (self.samples.get(name, values[:0]), values[:0])
            shape = max(one.shape for one in both)  # robots may differ in their number of joints
            self.samples[name] = np.empty(shape, np.result_type(*both))
            self.places[-1][name] = self.file.tell()
            np.save(self.file, values)

    def read(self, places: dict[str, int], name: str) -> NDArray[Any]:
        """As wide as in any block, with NaN for what this one lacks."""
        width = self.samples[name].shape[1:]
        if name not in places:
            return np.full((len(self.read(places, "time_s")), *width), np.nan)
        self.file.seek(places[name])
        values: NDArray[Any] = np.load(self.file)
        if values.shape[1:] != width:
            return np.pad(values, ((0, 0), (0, width[0] - values.shape[1])), constant_values=np.nan)
        return values

    def block(self, places: dict[str, int]) -> Arrays:
        return {name: self.read(places, name) for name in self.samples}


def export_csv(logs: LogCollection, path: Path, table: str) -> int:
    """Write one table, and return its number of rows."""
    with _spooled(logs, table, path) as spool, path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(flatten(spool.samples))
        for places in spool.places:
            writer.writerows(zip(*map(_cells, flatten(spool.block(places)).values()), strict=True))
        return spool.rows


def export_parquet(logs: LogCollection, path: Path, table: str) -> int:
    """Write one table with the CSV's columns, and return its number of rows."""
    from tools.logs.dataframes import pyarrow

    def arrow(arrays: Arrays) -> Any:
        # `from_pandas` makes NaN a null, which is what other readers leave out of a mean.
        return pyarrow.table(
            {name: pyarrow.array(one, from_pandas=True) for name, one in flatten(arrays).items()}
        )

    with (
        _spooled(logs, table, path) as spool,
        path.open("wb") as file,
        pyarrow.parquet.ParquetWriter(file, arrow(spool.samples).schema, compression="zstd") as writer,
    ):
        for first in range(0, len(spool.places), GROUP_BLOCKS):
            writer.write_table(
                arrow(join(list(map(spool.block, spool.places[first : first + GROUP_BLOCKS]))))
            )
        return spool.rows


def export_npz(logs: LogCollection, path: Path) -> int:
    """Write every table, and return the number of ticks."""
    rows = {}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for table in TABLES:
            with _spooled(logs, table, path) as spool:
                rows[table] = spool.rows
                for name in spool.samples:
                    key = name if table == "ticks" else f"{table}.{name}"
                    with archive.open(f"{key}.npy", "w", force_zip64=True) as member:
                        _write_array(member, spool, name)
    return rows["ticks"]


def as_text(text: str) -> str:
    """Users' text, such that a spreadsheet does not run it as a formula."""
    return f"'{text}" if text.lstrip().startswith(FORMULA_STARTS) or text.startswith(("\t", "\r")) else text


@contextmanager
def _spooled(logs: LogCollection, table: str, beside: Path) -> Iterator[_Spool]:
    # Beside the output where it can be, since /tmp is memory on many machines.
    with tempfile.TemporaryFile(
        dir=None if beside.exists() and not beside.is_file() else beside.parent
    ) as file:
        spool = _Spool(file)
        for block in logs.blocks(table):
            spool.add(block)
        yield spool


def _cells(values: NDArray[Any]) -> list[Any]:
    if values.dtype.kind == "U":
        return [as_text(text) for text in values.tolist()]
    known = np.isfinite(values)
    whole = bool(np.all((values[known] % 1 == 0) & (np.abs(values[known]) < 2**53)))
    cells = (np.where(known, values, 0).astype(np.int64) if whole else values).astype(object)
    cells[~known] = ""
    return list(cells)


def _write_array(member: IO[bytes], spool: _Spool, name: str) -> None:
    sample = spool.samples[name]
    header = {"descr": sample.dtype.str, "fortran_order": False, "shape": (spool.rows, *sample.shape[1:])}
    np.lib.format.write_array_header_1_0(member, header)
    for places in spool.places:
        member.write(spool.read(places, name).astype(sample.dtype).tobytes())
