"""The one reader for tables: carbon, job traces and requests.

table = read_table(path, options, header_has=["job_id"])
submitted = table.times(table.require("submitted_at", "submit"))
runtimes = table.numbers(table.require("runtime_minutes"), required=True)
"""

from lowtide.files.tables.columns import Column
from lowtide.files.tables.options import TableOptions
from lowtide.files.tables.table import Table, read_table, table_in

__all__ = ["Column", "Table", "TableOptions", "read_table", "table_in"]
