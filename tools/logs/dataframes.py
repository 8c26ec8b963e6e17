"""pandas and Arrow, which are an extra that the robot does not need."""

from tools.common.extras import missing_extra

try:
    import pandas
    import pyarrow
    import pyarrow.parquet
except ImportError as error:
    raise missing_extra("Using pandas or Parquet", "data", error) from None

__all__ = ["pandas", "pyarrow"]
