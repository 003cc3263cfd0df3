"""How the engine's settings have its files of carbon and prices read. It is apart from them, as it loads NumPy."""

from lowtide.files.tables import TableOptions
from lowtide.settings import PREFIX
from lowtide_decision_engine.settings import EngineSettings


def table_options(settings: EngineSettings) -> TableOptions:
    stated = settings.carbon_date_order, settings.carbon_decimal, settings.carbon_timezone
    return TableOptions(*stated, f"{PREFIX}CARBON_")
