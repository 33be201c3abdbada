"""Reading files, and what is said of them. Nothing here draws."""
import copy
import json
import random

import pytest
from report_samples import load, profile, reproduction, sensitivity, servers, sweep, table

from reports import findings, tables
from reports.documents import read_document
from reports.json_file import InputError
from reports.palette import Palette
from reports.wording import compact


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le"])
def test_encodings_give_the_same_result(tmp_path, encoding):
    path = tmp_path / "saved.json"
    path.write_text(json.dumps(sweep(), indent=1).replace("\n", "\r\n"), encoding=encoding)
    assert read_document(str(path), "sample.json") == load(tmp_path, sweep())


@pytest.mark.parametrize("text, message", [
    ("", "not JSON"),
    (json.dumps(sweep())[:200], "cut short"),
    ("[" * 100000, "nested too deeply"),
    ("[1]", "should be an object"),
    ("{}", 'no "columns" and "rows"'),
    (json.dumps(sweep(version=2)), "use a newer contend"),
    (json.dumps(table(["a"], [[1, 2, 3]])), r"rows\[0\] has 3 values for 2 columns"),
    (json.dumps(table(["a"], [[1, 2], [1, 3]])), "repeats the client count 1"),
    (json.dumps(table(["a"], [[0, 2]])), r"rows\[0\]\[0\] should be a whole number above 0"),
    (json.dumps(table(["a"], [[1, "fast"]])), 'should be a number or null, but is "fast"'),
    (json.dumps(table(["a"], [[1, float("nan")]])), "but is NaN"),
    (json.dumps(table(["a", "a"], [[1, 2, 3]])), "each different"),
    (json.dumps({**profile(), "profiles": []}), "nothing to report"),
], ids=lambda value: value[:20])
def test_a_bad_file_is_refused_by_cause(tmp_path, text, message):
    (tmp_path / "bad.json").write_text(text)
    with pytest.raises(InputError, match=f"^bad.json.*{message}"):
        read_document(str(tmp_path / "bad.json"), "bad.json")


def places(value):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else []
    for key in keys:
        yield value, key
        yield from places(value[key])


@pytest.mark.parametrize("sample, describe", [
    (sweep(), lambda read: (findings.of_result(read), tables.throughput_table(read))),
    ({**servers(), "sensitivity": sensitivity()}, tables.result_tables),
    (profile(), lambda read: (findings.of_profile(read), tables.time_table(read))),
    (reproduction(), lambda read: [(findings.of_reproduction([each]), tables.side_by_side_table(each))
                                   for each in read.tables]),
])
def test_any_wrong_value_is_read_or_refused(tmp_path, sample, describe):
    chance = random.Random(1)
    outcomes = set()
    for _ in range(300):
        document = copy.deepcopy(sample)
        holder, key = chance.choice(list(places(document)))
        holder[key] = chance.choice([None, True, -1, 0, 1e-320, 1e308, 10 ** 400, "", "x", [[]], {"a": {}}])
        try:
            outcomes.add(bool(describe(load(tmp_path, document))))
        except InputError:
            outcomes.add(False)
    assert outcomes == {True, False}


def test_a_difference_under_the_floor_of_a_control_is_noise(tmp_path):
    control = {"floors": [{"clients": 4}, {"clients": 64}], "beyond": [{"column": "new", "clients": 64}]}
    ratios = load(tmp_path, sweep(control=control)).columns[1].ratios()
    assert [ratio.within_noise for ratio in ratios.values()] == [True, True, False]


def test_sensitivity_is_a_table_labelled_as_simulated(tmp_path):
    _, ranges = tables.result_tables(load(tmp_path, sweep(sensitivity=sensitivity())))
    assert "one of 25" in ranges.caption and "by 1.25; simulated" in ranges.caption
    assert [cell.text for cell in ranges.rows[0]] == ["64", "new / old", "1.50", "0.99", "1.60", "fragile",
                                                      "wake_up_ns"]


def test_a_failed_run_is_not_said_to_lose_nothing(tmp_path):
    failed = {"variant": "old", "clients": 64, "tps": None, "failure": "a pin is left", "locks": []}
    assert "the run of old failed" in findings.of_profile(load(tmp_path, {**profile(), "profiles": [failed]}))


def test_the_error_of_a_ratio_is_a_difference(tmp_path):
    document = reproduction()
    document["tables"][0]["ratio_error"] = 0.01
    finding = findings.of_reproduction(load(tmp_path, document).tables)
    assert "median error" in finding and "0.010 in the ratio" in finding


def test_the_finding_gives_gain_loss_and_peak(tmp_path):
    assert findings.of_result(load(tmp_path, sweep())) == (
        "In simulation, new reaches 1.50× the throughput of old at 64 clients (95% interval 1.45–1.55) "
        "but 0.90× at 4 clients. The highest figure is 30k transactions a second, from new at 64 clients.")


def test_noise_is_not_reported_as_a_difference(tmp_path):
    document = sweep(origin="native")
    for point in document["points"]:
        point.get("ratio", {})["significant"] = False
    assert findings.of_result(load(tmp_path, document)).startswith("new is within the noise of old.")


def test_bare_rows_get_a_ratio_and_a_warning(tmp_path):
    finding = findings.of_result(load(tmp_path, table(["a", "b"], [[1, 0, 5], [2, 10, 5], [4, None, 7]])))
    assert finding.startswith("b falls to 0.50× the throughput of a at 2 clients.")
    assert "cannot be told from noise" in finding


def test_each_setting_has_its_own_baseline(tmp_path):
    result = load(tmp_path, table(["a x=1", "b x=1", "a x=2", "b x=2"], [[1, 10, 20, 5, 15]],
                                  baselines={"b x=1": "a x=1", "b x=2": "a x=2"}))
    assert {c.name: c.ratios()[1].value for c in result.columns if c.ratios()} == {"b x=1": 2, "b x=2": 3}


def test_failed_and_missing_runs_are_noted(tmp_path):
    document = sweep(missing_runs=3)
    document["points"][0]["runs"] = [{"tps": 1000}, {"tps": None, "failure": "a pin was left"}]
    assert load(tmp_path, document).notes == ["old, clients=1: 1 of the runs failed: a pin was left",
                                              "The sweep is incomplete: 3 of its runs are missing."]


def test_a_profile_names_the_worst_lock(tmp_path):
    assert "old loses most to BufferMapping, 40.0%" in findings.of_profile(load(tmp_path, profile()))


def test_built_in_variants_look_the_same_in_every_report():
    first, second = Palette([["two-lock", "one-lock"]]), Palette([["mine", "one-lock", "two-lock"]])
    assert (first["two-lock"], first["one-lock"]) == (second["two-lock"], second["one-lock"])


def test_variants_that_meet_never_look_alike():
    charts = [["a", "b"], ["c", "b"], ["c", "a", "two-lock", "spinlock"], [f"slots:{n}" for n in range(16)]]
    palette = Palette(charts)
    assert all(len({palette[variant] for variant in chart}) == len(chart) for chart in charts)


def test_compact_numbers_round_before_choosing_a_unit():
    assert [compact(n) for n in (0, 0.025, 999.6, 44317, 999999)] == ["0", "0.025", "1k", "44.3k", "1M"]
