import pytest

from lowtide.figures import Carbon, grams, in_one_unit, kwh, plain, with_readable_times


@pytest.mark.parametrize(
    ("value", "written"),
    [(6.83e-05, "0.0000683"), (-0.5, "-0.5"), (0, "0"), (99.96, "100"), (1200, "1200"), (12345678.9, "12345679")],
)
def test_a_figure_has_no_exponent(value, written):
    assert plain(value) == written


def test_tiny_amounts_are_written_out_and_rounding_errors_are_not():
    assert (kwh(6.83e-05), grams(6.8e-08), grams(-1e-15)) == ("0.0000683", "0.000068 mg", "0 g")


@pytest.mark.parametrize(
    ("amounts_g", "written"),
    [
        ((0.018, 677, 0), ["0.018 g", "677 g", "0 g"]),
        ((0.018, 0.002, 0), ["18 mg", "2 mg", "0 mg"]),
        ((30, -1234), ["0.03 kg", "-1.23 kg"]),
        ((0.018, 2e6), ["0.018 g", "2,000,000 g"]),
    ],
)
def test_a_column_has_one_unit(amounts_g, written):
    assert [cell for [cell] in in_one_unit([grams(each)] for each in amounts_g)] == written


def test_each_column_has_its_own_unit_and_other_text_is_left_alone():
    rows = [["5 mg", Carbon("{} of {}", 500, 2000), grams(0.002)], ["{}", Carbon("~{}", 20), "-"]]
    assert in_one_unit(rows) == [["5 mg", "0.5 kg of 2.00 kg", "2 mg"], ["{}", "~0.02 kg", "-"]]


def test_a_time_in_a_sentence_names_its_zone():
    assert with_readable_times("Until 2030-01-31T12:00:00Z.") == "Until 2030-01-31 12:00:00 UTC."
