"""Users' tables: CSV and xlsx as people save them, and CSV that is safe to open in a spreadsheet."""

from designs.tables.reading import read_table
from designs.tables.table import DataTable
from designs.tables.writing import write_csv

__all__ = ["DataTable", "read_table", "write_csv"]
