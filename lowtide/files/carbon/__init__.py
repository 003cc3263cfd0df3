"""Carbon files: Lowtide's own CSV, and those that providers let users download. Prices come in the same forms."""

from lowtide.files.carbon.history import ZoneHistory
from lowtide.files.carbon.reading import read_carbon, read_prices

__all__ = ["ZoneHistory", "read_carbon", "read_prices"]
