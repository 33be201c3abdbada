"""What a page says first, and what it leaves out."""
import re

import pytest
from report_samples import Page, profile, save, table

MODEL_ERROR = {"fitted": False, "low": 0.8, "high": 1.5, "ratio_floor": 0.05, "ratio_overstated": 0.5,
               "ratio_understated": 1}


def measured(columns, unsettled=(), **keys):
    """`columns` has each column's throughput with 1 client and with 64."""
    points = [{"column": name, "clients": clients, "per_transaction": {"snapshots": 1, "sleeps": clients},
               "runs": [{"tps": tps * noise, "steady": (name, clients) not in unsettled}
                        for noise in (0.999, 1, 1.001)]}
              for name, values in columns.items() for clients, tps in zip((1, 64), values)]
    rows = [[clients, *(values[at] for values in columns.values())] for at, clients in enumerate((1, 64))]
    return table(columns, rows, points=points, **keys)


def unsettled_profile():
    document = profile()
    lower = [{**run, "clients": 8} for run in document["profiles"]]
    document["profiles"][1]["unsteady_because"] = "its halves differ"
    return {**document, "profiles": document["profiles"] + lower}


@pytest.fixture(scope="module")
def report(contend, tmp_path_factory):
    folder = tmp_path_factory.mktemp("headlines")
    five = {"base": (100, 800), "a": (101, 1200), "b": (130, 160), "c": (110, 960), "d": (110, 880)}
    documents = {
        "five": measured(five),
        "unsafe": measured(five, notes=["a is unsafe: it loses updates."]),
        "unsettled": measured({"old": (100, 800), "new": (120, 7200)}, unsettled=[("new", 64)],
                              origin="simulated", model_error=MODEL_ERROR),
        "never": measured({"old": (100, 800)}, unsettled=[("old", 1), ("old", 64)]),
        "profile": unsettled_profile(),
    }
    contend("report", *(save(folder, f"{name}.json", document) for name, document in documents.items()),
            "--out", folder / "out", timeout=300)
    return folder / "out"


def opening(report, name):
    section = (report / "index.html").read_text().split(f'<section id="{name}">')[1]
    return re.search("<strong>(.*)</strong> <span>(.*)</span>", section).groups()


def test_of_many_columns_the_largest_gain_and_the_largest_loss_are_named(report):
    headline, _ = opening(report, "five")
    assert "a reaches 1.50×" in headline and "0.20× at 64 clients" in headline and "c reaches" not in headline
    assert "a / base 1.500 [" in Page(report / "index.html").text


def test_an_unsafe_variant_is_marked_and_hides_no_gain_that_can_be_had(report):
    headline, details = opening(report, "unsafe")
    assert "a (unsafe) reaches 1.50×" in headline and "b reaches 1.30×" in headline
    assert "from a (unsafe)" in details
    for kind in ("throughput", "ratio"):
        assert "a (unsafe)" in (report / f"unsafe-{kind}.svg").read_text()


def test_no_headline_rests_on_a_point_that_did_not_settle(report):
    headline, details = opening(report, "unsettled")
    assert "1.20×" in headline and "9.00×" not in headline and "800 transactions" in details
    assert "no finding" in opening(report, "never")[0]


def test_a_profile_opens_with_the_bottleneck_of_runs_that_settled(report):
    assert "at 8 clients, the bottleneck of old is the lock BufferMapping" in opening(report, "profile")[0]


def test_the_range_of_the_model_is_a_band_only_around_one_ratio(report):
    throughput, ratio = ((report / f"unsettled-{kind}.svg").read_text() for kind in ("throughput", "ratio"))
    assert "PolyCollection" not in throughput and "0.80 to 1.50 times" in throughput
    assert ratio.count('id="PolyCollection') == 1
    assert "PolyCollection" not in (report / "five-ratio.svg").read_text()


def test_a_wide_interval_does_not_squeeze_the_curves(contend, tmp_path):
    document = measured({"old": (100, 800), "new": (120, 900)})
    document["points"][0]["ci"] = [1, 5e6]
    contend("report", save(tmp_path, "wide.json", document), "--out", tmp_path)
    chart = (tmp_path / "wide-throughput.svg").read_text()
    assert ">800<" in chart and "M<" not in chart


def test_a_flat_panel_is_left_out(report):
    chart = (report / "five-per-transaction.svg").read_text()
    assert "sleeps" in chart and "snapshots" not in chart
