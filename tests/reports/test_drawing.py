"""The choices that the charts make for themselves: colours, scales and kinds."""
import pytest

from reports.heat_map import sweeps_a_setting
from reports.palette import Palette
from reports.scales import crowded_at_the_start
from reports.view import Column, Curves, Heading
from reports.wording import compact


def test_built_in_variants_look_the_same_in_every_report():
    first, second = Palette([["two-lock", "one-lock"]]), Palette([["mine", "one-lock", "two-lock"]])
    assert (first["two-lock"], first["one-lock"]) == (second["two-lock"], second["one-lock"])


def test_variants_that_meet_never_look_alike():
    charts = [["a", "b"], ["c", "b"], ["c", "a", "two-lock", "spinlock"], [f"slots:{n}" for n in range(16)]]
    palette = Palette(charts)
    assert all(len({palette[variant] for variant in chart}) == len(chart) for chart in charts)


def test_compact_numbers_round_before_choosing_a_unit():
    assert [compact(n) for n in (0, 0.025, 999.6, 44317, 999999)] == ["0", "0.025", "1k", "44.3k", "1M"]


@pytest.mark.parametrize("clients, logarithmic", [
    ([1, 2, 4, 8], False), ([1, 2, 4, 8, 16, 32, 64], True), (range(1, 101), False), ([1, 9, 900], True)])
def test_the_client_axis_is_logarithmic_where_points_would_crowd(clients, logarithmic):
    assert crowded_at_the_start(clients) == logarithmic


@pytest.mark.parametrize("columns, expected", [
    ([("single-lock", ""), ("slots:1", ""), ("slots:7", "")], False),
    ([("a", "idle=0"), ("a", "idle=9")], True)])
def test_a_heat_map_needs_a_swept_setting(columns, expected):
    curves = Curves(Heading("", "", ""), [1, 2], {}, [Column("", *column, "", {}) for column in columns])
    assert sweeps_a_setting(curves) == expected
