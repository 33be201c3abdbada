"""The choices that the charts make for themselves: colours, scales and kinds."""
import pytest
from matplotlib.figure import Figure

from reports.heat_map import sweeps_a_setting
from reports.overlap import reveal_hidden_curves
from reports.palette import Palette
from reports.painter import Painter
from reports.scales import crowded_at_the_start
from reports.view import Column, Curves, Heading, Point, Sample
from reports.wording import compact


def test_built_in_variants_look_the_same_in_every_report():
    first, second = Palette([["two-lock", "one-lock"]]), Palette([["mine", "one-lock", "two-lock"]])
    assert (first["two-lock"], first["one-lock"]) == (second["two-lock"], second["one-lock"])


def test_variants_that_meet_never_look_alike():
    charts = [["a", "b"], ["c", "b"], ["c", "a", "two-lock", "spinlock"], [f"slots:{n}" for n in range(16)]]
    palette = Palette(charts)
    assert all(len({palette[variant] for variant in chart}) == len(chart) for chart in charts)


def drawn(*curves, bands=False):
    columns = [Column(str(at), str(at), "", "",
                      {clients: Point(Sample(tps, [tps * 0.8, tps * 1.2]), None, {}, {}, {}, {})
                       for clients, tps in enumerate(curve, 1)}) for at, curve in enumerate(curves)]
    result = Curves(Heading("", "", ""), list(columns[0].points), {}, columns)
    axes = Figure().add_subplot()
    painter = Painter(result, Palette([[column.name for column in columns]]))
    painter.draw(axes, lambda point: point.tps, str, bands=bands)
    reveal_hidden_curves(axes)
    return axes


def test_a_curve_under_another_is_wider_than_it():
    same, almost, apart = [10, 20, 30], [10, 20, 30.01], [10, 20, 40]
    curves = drawn(same, apart, almost, same).lines[::2]
    lowest, other, middle, top = [curve.get_linewidth() for curve in curves]
    assert lowest > middle > top == other


def test_curves_without_bands_get_whiskers_side_by_side():
    assert len(drawn(*[[10, 20]] * 2, bands=True).collections) == 2
    axes = drawn(*[[10, 20]] * 4)
    places = {line.get_transform().transform((2, 20))[0] for line in axes.lines[1::2]}
    assert not axes.collections and len(places) == 4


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
