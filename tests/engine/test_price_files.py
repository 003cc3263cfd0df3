from datetime import UTC, date, datetime, timedelta

import pytest

from lowtide.errors import Refusal
from lowtide.files.carbon import read_prices
from lowtide.messages.carbon import Span
from lowtide.messages.prices import MeanPrice, ReadPrices
from lowtide_decision_engine.prices.files import PriceFiles
from lowtide_decision_engine.settings import EngineSettings

DAY = datetime(2030, 1, 1, tzinfo=UTC)


def write(path, header, *rows):
    path.write_text("\n".join([header, *(f"2030-01-01T{hour:02}:00:00Z,{row}" for hour, row in enumerate(rows))]))
    return path


async def mean(files, start, end, zone="de"):
    span = Span(zone=zone, start=DAY + timedelta(hours=start), end=DAY + timedelta(hours=end))
    return (await files.read(ReadPrices(spans=(span,)))).prices[0]


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("datetime,DE", ("-20", "0", "80")),
        ("datetime,DE (EUR/MWh)", ("-20", "0", "80")),
        ("datetime,DE_eur_per_kwh", ("-0.02", "0", "0.08")),
        ("datetime,DE [ct/kWh]", ("-2", "0", "8")),
        ("datetime,zone,price", ("DE,-20", "DE,0", "DE,80")),
        ("datetime,zone,price_mwh", ("DE,-20", "DE,0", "DE,80")),
        ("datetime,zone,Day-ahead Price (€/MWh)", ("DE,-20", "DE,0", "DE,80")),
        ("datetime,zone,value,unit", ("DE,-20,USD/MWh", "DE,0,USD/MWh", "DE,0.08,USD/kWh")),
    ],
)
def test_negative_prices_are_real_in_every_form_and_unit(tmp_path, header, rows):
    found = read_prices([write(tmp_path / "prices.csv", header, *rows)])

    assert found["DE"].values.tolist() == pytest.approx([-20, 0, 80])


@pytest.mark.parametrize(
    ("unit", "per_mwh"),
    [
        *((f"{x}/kWh", 80) for x in ("c€", "cEUR", "Eurocent", "cents of EUR", "ct.", "Rp.", "snt", "GBp", "US¢")),
        *((f"{x}/kWh", 8000) for x in ("₹", "kr.", "GBP", "C$")),
        ("Cent pro kWh", 80),
        ("EUR MWh", 8),
    ],
)
def test_a_tariff_is_read_in_its_countrys_spelling(tmp_path, unit, per_mwh):
    found = read_prices([write(tmp_path / "prices.csv", f"datetime,CT ({unit})", "8", "8")])

    assert found["CT"].values.tolist() == pytest.approx([per_mwh] * 2)


@pytest.mark.parametrize(
    ("name", "header", "row", "why"),
    [
        ("prices.csv", "datetime,DE (EUR kWh-1)", "8", "line 1: .*EUR kWh-1"),
        ("prices.csv", "datetime,DE,ES", "3.36-,8", "line 2, column DE: '3.36-'"),
        ("prices.csv", "datetime,DE ($/kW-hr)", "8", "line 1: .*kW-hr"),
        ("prices.csv", "datetime,zone,price,currency,unit", "DE,8,ct,kWh", "line 2, column unit: 'kWh'"),
        ("prices.csv", "datetime,zone,value,unit", "DE,300,g/kWh", "line 2, column unit: 'g/kWh'"),
        ("prices.csv", ",ct/kWh,EUR/MWh\ndatetime,DE,FR", "8,80", "line 1: .*one known unit"),
        ("prices.csv", "# Converted from ct/kWh to EUR/MWh\ndatetime,DE", "80", "line 1: .*one known unit"),
        ("tariff_ct_kwh.csv", "datetime,DE", "8", "tariff_ct_kwh.csv' does not give one known unit"),
        ("prices.csv", "datetime,zone,export price,import price", "DE,5,80", "`export price` and `import price`"),
    ],
)
def test_a_unit_or_a_column_that_is_in_doubt_is_refused(tmp_path, name, header, row, why):
    with pytest.raises(Refusal, match=why):
        read_prices([write(tmp_path / name, header, row, row)])


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("datetime,DE (EUR/MWh),GB (GBP/MWh)", ("80,70", "80,70")),
        ("datetime,DE (c€/kWh),GB_gbp_per_mwh", ("8,70", "8,70")),
        ("datetime,zone,price,unit", ("DE,80,€/MWh", "DE,80,€/MWh", "GB,70,£/MWh", "GB,70,£/MWh")),
        ("datetime,zone,price,currency", ("DE,80,EUR", "DE,80,EUR", "GB,70,GBP", "GB,70,GBP")),
    ],
)
def test_a_file_in_two_currencies_is_refused(tmp_path, header, rows):
    with pytest.raises(Refusal, match=r"both EUR \(prices.csv\) and GBP \(prices.csv\)"):
        read_prices([write(tmp_path / "prices.csv", header, *rows)])


def test_files_in_different_currencies_are_refused(tmp_path):
    paths = write(tmp_path / "de_eur.csv", "time,DE", "8", "8"), write(tmp_path / "us.csv", "time,US ($/MWh)", "7", "7")
    why = r"both \$ \(us.csv\) and EUR \(de_eur.csv\)"

    with pytest.raises(Refusal, match=why):
        read_prices(paths)
    with pytest.raises(Refusal, match=why):
        PriceFiles(EngineSettings(prices=paths), DAY.date(), lambda zone: None)


@pytest.mark.parametrize(
    ("name", "header"),
    [
        ("prices.csv", "datetime,DE (€/MWh),ES (EUR/MWh)"),
        ("prices.csv", "datetime,DE ($/MWh),ES (USD/MWh)"),
        ("from_gbp.csv", "datetime,DE (EUR/MWh),ES"),
        ("gbp_to_eur.csv", "datetime,DE,ES"),
    ],
)
def test_one_currency_may_be_named_in_several_ways(tmp_path, name, header):
    assert read_prices([write(tmp_path / name, header, "8,7", "8,7")])["ES"].values.tolist() == [7, 7]


def test_a_headings_unit_settles_any_doubt(tmp_path):
    path = write(tmp_path / "tariff_ct_kwh.csv", "# From ct/kWh to EUR/MWh\ndatetime,DE (EUR/MWh)", "8", "8")

    assert read_prices([path])["DE"].values.tolist() == [8, 8]


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("datetime,zone,forecast_price,actual_price", ("DE,70,80", "DE,20,")),
        ("datetime,zone,price_forecast,price", ("DE,70,80", "DE,20,")),
        ("datetime,zone,export price,price,forecast", ("DE,5,80,70", "DE,5,,20")),
        ("datetime,zone,price (ct/kWh),forecast", ("DE,8,7", "DE,,2")),
        ("datetime,zone,price,forecast (ct/kWh)", ("DE,8,7", "DE,,2")),
    ],
)
def test_a_forecast_is_told_from_the_price_and_shares_its_unit(tmp_path, header, rows):
    found = read_prices([write(tmp_path / "prices.csv", header, *rows)])["DE"]

    assert (found.values.tolist(), found.is_forecast.tolist()) == ([80, 20], [False, True])


def test_a_file_of_carbon_is_not_read_as_prices(tmp_path):
    with pytest.raises(Refusal, match="not prices"):
        read_prices([write(tmp_path / "prices.csv", "datetime,DE (g/kWh)", "300", "200")])


async def test_a_mean_is_weighted_by_time_and_unknown_if_any_of_it_is(tmp_path):
    path = write(tmp_path / "prices.csv", "datetime,DE", "-20", "40", "", "80")
    files = PriceFiles(EngineSettings(prices=path), DAY.date(), lambda zone: None)

    assert await mean(files, 0.5, 2) == MeanPrice(per_mwh=20, is_actual=True)
    assert await mean(files, 3, 3) == MeanPrice(per_mwh=80, is_actual=True)
    assert [await mean(files, *span) for span in ((1, 2.01), (-0.1, 1), (3, 4.1), (0, 1, "GB"))] == [None] * 4


async def test_prices_shift_with_the_carbon_and_follow_their_file_unless_it_turns_bad(tmp_path):
    path, changed = write(tmp_path / "prices.csv", "datetime,DE", "10", "20"), []
    files = PriceFiles(EngineSettings(prices=path, carbon_from=DAY.date()), date(2030, 1, 3), changed.append)
    assert (await mean(files, 48, 49)).per_mwh == 10

    for rows in (("300", "20"), ("cheap", "20")):
        write(path, "datetime,DE", *rows)
        await files.reload()
        assert ((await mean(files, 48, 49)).per_mwh, changed) == (300, ["DE"])


async def test_an_hours_digest_changes_only_with_its_own_prices(tmp_path):
    path, changed = write(tmp_path / "prices.csv", "datetime,DE", "10", "20"), []
    files = PriceFiles(EngineSettings(prices=(path,)), DAY.date(), changed.append)
    request = ReadPrices(days=(Span(zone="de", start=DAY, end=DAY + timedelta(days=1)),))
    [before] = (await files.read(request)).digests
    write(path, "datetime,DE", "10", "25", "", "30")
    await files.reload()
    [after] = (await files.read(request)).digests
    assert [hour for hour in range(24) if before[hour] != after[hour]] == [1, 3]


async def test_a_forecast_that_turns_out_exact_becomes_actual(tmp_path):
    path = write(tmp_path / "prices.csv", "datetime,zone,price,forecast", "DE,10,10", "DE,,20")
    files = PriceFiles(EngineSettings(prices=(path,)), DAY.date(), lambda zone: None)
    assert not (await mean(files, 1, 2)).is_actual
    write(path, "datetime,zone,price,forecast", "DE,10,10", "DE,20,20")
    await files.reload()
    assert (await mean(files, 1, 2)).is_actual
