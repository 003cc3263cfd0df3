"""Telling from its header whose file this is, and so what its columns mean."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta

from lowtide.carbon import Kind
from lowtide.files.carbon.prices import price_column, zone_in
from lowtide.files.carbon.units import GRAMS_PER_KWH, POUNDS_PER_MWH, Unit, bare_name
from lowtide.files.tables import Column, Table
from lowtide.files.tables.columns import SEPARATOR, key

TIME_NAMES = ("datetime", "timestamp", "point_time", "from", "time", "date", "start")

_NESO = Kind(signal="average", scope="direct")
_NESO_REGIONS = ("North Scotland", "South Scotland", "North Wales and Merseyside")
_POWER = re.compile(r"[(\[ _][kMG]W[)\]]?$")
_WATTTIME_NAME = re.compile(r"(?P<zone>.+?)_co2_(?P<signal>moer|aoer)", re.IGNORECASE)
_WATTTIME_KINDS = {"moer": Kind(signal="marginal"), "aoer": Kind(signal="average")}


@dataclass(frozen=True)
class Measure:
    """The columns that hold one zone, or those of many where `zone` is the column that names each row's."""

    zone: str | Column
    actual: Column | None
    forecast: Column | None = None
    usual_unit: Unit = GRAMS_PER_KWH
    """Where the file states none."""


@dataclass(frozen=True)
class Shape:
    measures: Sequence[Measure]
    kind: Kind = Kind()  # noqa: RUF009 (it is frozen)
    stamped_late_by: timedelta = timedelta()
    notes: tuple[str, ...] = ()
    timezone: str | None = None
    """Of times with no offset, where the publisher fixes it."""
    has_spare_rows: bool = False
    """Whether a row with no value is there only for the sake of other columns."""


def shape_of(table: Table, time: Column, file_name: str) -> Shape:
    zone = table.find("zone_id", "zone", "zone_key", "region")
    return (
        _watttime(table, zone, file_name)
        or _electricity_maps(table, zone)
        or _rte(table)
        or _actual_and_forecast(table, zone)
        or _zone_per_column(table, time)
    )


def shape_of_prices(table: Table, time: Column) -> Shape:
    zone = table.find("zone_id", "zone", "zone_key", "region")
    actual = price_column(table) or _named(table, "actual", "value")
    forecast = price_column(table, of_forecasts=True) or _named(table, "forecast")
    if not (either := actual or forecast) and not zone:
        return _zone_per_column(table, time, zone_in)
    if not either:
        raise table.refuse_header("has a column of zones, but none that is known to hold the price", "Name it `price`")
    if not zone:
        message = f"does not say which zone `{either.name[:60]}` is for"
        raise table.refuse_header(message, "Add a column `zone`, or name the column for its zone, as in datetime,GB")
    return Shape([Measure(zone, actual, forecast)])


def _watttime(table: Table, zone: Column | None, file_name: str) -> Shape | None:
    if not table.find("point_time") or not (value := _named(table, "value")):
        return None
    if not (named := _WATTTIME_NAME.match(file_name)):
        message = "is WattTime's header, but the file's name does not give a region and a CO2 signal"
        raise table.refuse_header(message, "Name it as WattTime's client does, as in CAISO_NORTH_co2_moer_2030.csv")
    measure = Measure(zone or named["zone"], value, usual_unit=POUNDS_PER_MWH)
    return Shape([measure], _WATTTIME_KINDS[named["signal"].lower()])


def _electricity_maps(table: Table, zone: Column | None) -> Shape | None:
    life_cycle = _matching(table, "carbonintensity.*(lca|lifecycle)")
    if not (column := life_cycle or _matching(table, "carbonintensity.*direct")):
        return None
    kind = Kind(signal="average", scope="life-cycle" if life_cycle else "direct")
    return Shape([Measure(zone or table.require("Zone id"), column)], kind)


def _rte(table: Table) -> Shape | None:
    """éCO2mix. Its settled years have a row for each quarter of an hour, and an intensity in every second one."""
    if not (column := _matching(table, "tauxdeco2.*|tauxco2")):
        return None
    area = table.find("Périmètre", "perimetre")
    zone = area if area and set(table.text(area)) != {"France"} else "FR"
    kind = Kind(signal="average", scope="direct")
    return Shape([Measure(zone, column)], kind, timezone="Europe/Paris", has_spare_rows=True)


def _actual_and_forecast(table: Table, zone: Column | None) -> Shape | None:
    actual = _matching(table, "actual(carbon.*)?") or _named(table, "actual", "carbon_intensity", "intensity", "value")
    forecast = _matching(table, "forecast(carbon.*)?") or _named(table, "forecast")
    if not (either := actual or forecast):
        return None
    if not zone and table.find("from") and table.find("to"):
        return Shape([Measure("GB", actual, forecast)], _NESO)
    if not zone and re.match("(actual|forecast)carbonintensity", key(either.name)):
        note = "NESO's website stamps each half hour with its end, so times were moved back by 30m"
        return Shape([Measure("GB", actual, forecast)], _NESO, timedelta(minutes=30), (note,))
    if not zone:
        message = f"does not say which zone `{either.name}` is for"
        raise table.refuse_header(message, "Add a column `zone`, or name the column for its zone, as in datetime,GB")
    return Shape([Measure(zone, actual, forecast)])


def _zone_per_column(table: Table, time: Column, zone_of: Callable[[str], str] = bare_name) -> Shape:
    times = {time, *(table.find(name) for name in (*TIME_NAMES, "to", "end", "index"))}
    # A first column with no name holds the row numbers that pandas and R write.
    others = [column for column in table.columns if column not in times and (column.name or column.number > 1)]
    shares = [column for column in others if "%" in column.name]
    powers = [column for column in others if _POWER.search(column.name)]
    others = [column for column in others if column not in (*shares, *powers)]
    remarks = [column for column in others if table.is_text(column)]
    measures: dict[str, Measure] = {}
    for column in others:
        zone = zone_of(column.name)
        if column in remarks or not (zone or column.joined.strip(SEPARATOR + " ")):
            continue
        if not zone or zone.upper() in measures:
            problem = f"repeats the zone {zone!r}" if zone else "has no name"
            raise table.refuse_header(f"column {column.number} {problem}", "Give each column a zone of its own")
        measures[zone.upper()] = Measure(zone, column)
    if not measures and remarks:
        table.numbers(remarks[0])  # refuses the first cell that is no number
    if not measures:
        raise table.refuse_header("names no zone", "Write a header such as datetime,GB,DE")
    if zone_column := table.find("zone", "zone_id"):
        message = f"has a column `{zone_column.name}`, but none that is known to hold the intensity"
        raise table.refuse_header(message, "Name that one `actual` or `forecast`")
    notes = tuple(f"Column {column.name or column.number} holds no numbers, and was skipped" for column in remarks)
    notes += tuple(f"Column {column.name} is a percentage, not an intensity, and was skipped" for column in shares)
    notes += tuple(f"Column {column.name} is a power, not an intensity, and was skipped" for column in powers)
    if all(map(table.find, _NESO_REGIONS)):
        return Shape(list(measures.values()), _NESO, notes=notes, timezone="UTC")
    return Shape(list(measures.values()), notes=notes)


def _named(table: Table, *names: str) -> Column | None:
    """With or without a unit after the name, as in `value_kg_per_kwh`."""
    headings = (column.name for name in names for column in table.columns if key(bare_name(column.name)) == key(name))
    return table.find(*names, *headings)


def _matching(table: Table, pattern: str) -> Column | None:
    names = (column.name for column in table.columns if not key(column.name).endswith(("unit", "units")))
    name = next((name for name in names if re.fullmatch(pattern, key(name))), None)
    return table.find(name) if name else None
