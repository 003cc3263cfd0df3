"""Carbon files: Lowtide's own CSV, and those that providers let users download."""

from lowtide.files.carbon.history import ZoneHistory
from lowtide.files.carbon.reading import read_carbon

__all__ = ["ZoneHistory", "read_carbon"]
