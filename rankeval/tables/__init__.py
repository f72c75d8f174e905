"""Users' files into typed data frames."""

from rankeval.tables._read import read_table

__all__ = ["read_table"]
