"""Every output gives one ratio the same verdict, and computes it from the runs."""
import csv
import json
import re
from pathlib import Path

import pytest
from report_samples import Page, save, table
from result_files import valid, write_result

RELEASED = Path(__file__).resolve().parents[1] / "released"


@pytest.fixture
def controlled(tmp_path):
    """The released pg.json with a third build, which is a steady 8% slower with 1 client and 50% with 2.
    The control's floors there are 12% and 31%. The file's own findings know nothing of that build."""
    document = json.loads((RELEASED / "pg.json").read_text())
    document["columns"].append("patched")
    baselines = [point for point in document["points"] if point["column"] == "pg15"]
    for row, point, factor in zip(document["rows"], baselines, (0.92, 0.5)):
        row.append(row[1] * factor)
        document["points"].append({"column": "patched", "clients": point["clients"],
                                   "runs": [{**run, "tps": run["tps"] * factor} for run in point["runs"]]})
    return document


def test_a_loss_within_the_floor_is_noise_everywhere(contend, controlled, tmp_path):
    controlled["rows"][1][3] = None
    path = save(tmp_path, "pg.json", controlled)
    why = "patched with 1 client is not called slower although its interval excludes 1"

    gate = contend("compare", path, "--fail-below", "0.95")
    assert re.search(r"0\.920 \[.*\] ~ +\| within noise", gate.stdout) and why in gate.stdout
    assert "| 0.920 ~" in contend("show", path).stdout
    shown = contend("show", path, "--details").stdout
    assert re.search(r"0\.920 \[.*\] ~", shown) and why in shown and "floor of 12.3%" in shown
    rows = csv.DictReader(contend("show", path, "--format", "csv").stdout.splitlines())
    assert next(rows)["patched / pg15 significant"] == "0"
    points = valid(contend("show", path, "--format", "json").stdout)["points"]
    assert not any(point["ratio"]["significant"] for point in points if "ratio" in point)
    contend("report", path, "--out", tmp_path)
    page = Page(tmp_path / "index.html").text
    assert "patched is within the noise of pg15" in page and why in page


def test_a_loss_beyond_the_floor_fails_the_gate(contend, controlled, tmp_path):
    path = save(tmp_path, "pg.json", controlled)
    gate = contend("compare", path, "--fail-below", "0.95", "--format", "json", status=1)
    rows = json.loads(gate.stdout)["comparisons"][1]["rows"]
    assert [row["verdict"] for row in rows] == ["within noise", "regression"]
    shown = contend("show", path).stdout
    assert "Beyond the floor: patched (clients: 2)." in shown and "No difference is beyond" not in shown
    assert shown.count("The control's floor, within which") == 1


def test_nothing_is_called_slower_where_the_control_failed(contend, controlled, tmp_path):
    for row in controlled["rows"]:
        row[2] = None
    done = contend("compare", save(tmp_path, "pg.json", controlled), "--fail-below", "0.95")
    assert "cannot tell" in done.stdout and "the control has too few runs there" in done.stdout


def test_a_stored_sensitivity_verdict_is_not_believed(contend, tmp_path):
    document = json.loads((RELEASED / "sweep-sensitivity.json").read_text())
    document["sensitivity"]["ratios"][0]["verdict"] = "robust win"
    shown = contend("show", save(tmp_path, "edited.json", document)).stdout
    assert "no difference" in shown and "robust win" not in shown


def test_the_title_names_what_the_user_chose_without_the_command(contend, tmp_path):
    document = valid(contend("sweep", "retag", "--machine", "i7-1165g7", "--clients", 1, "--duration", "1ms",
                             "--repeats", 1, "--with", "clock=atomic", "--set", "work=5us",
                             "--set", "scale=1", "--format", "json").stdout)
    del document["command"]
    settings = contend("show", save(tmp_path, "chosen.json", document)).stdout.splitlines()[1]
    assert settings.endswith("work=5us clock=atomic")


def test_keys_that_contend_cannot_use_are_kept(contend, tmp_path):
    keys = {"build": "nightly", "seed": -1, "host": "db1", "notes": [], "sensitivity": {"ratios": 3},
            "topology": {"sockets": 1, "cores": 2, "threads": 4, "numa": {"nodes": 2}}, "mine": [{"a": None}]}
    path = save(tmp_path, "foreign.json", table(["a"], [[1, 5]], **keys))
    written = json.loads(contend("show", path, "--format", "json").stdout)
    assert {key: written[key] for key in keys} == keys


def test_the_range_of_a_noisy_ratio_includes_a_loss(contend, tmp_path):
    error = {"fitted": True, "low": 0.8, "high": 1.5, "ratio_floor": 0.1, "ratio_overstated": 0.5,
             "ratio_understated": 0.5, "direction_floor": 0.02}
    file = write_result(tmp_path / "r.json", {"a": {1: [100, 100, 100]}, "b": {1: [80, 106, 130]}},
                        origin="simulated", model_error=error)
    ratio = json.loads(contend("show", file, "--format", "json").stdout)["points"][1]["ratio"]
    assert ratio["model_range"][0] < 0.95 and not ratio["significant"]


def test_two_simulated_files_are_judged_as_one_is(contend, tmp_path):
    def simulate(name, work):
        contend("sweep", "release", "--variants", "pg18", "--machine", "i7-1165g7", "--clients", 1,
                "--duration", "100ms", "--set", "scale=1", "--set", f"work={work}", "--out", tmp_path / name)
        return tmp_path / name

    def row(*files):
        return json.loads(contend("compare", *files, "--format", "json").stdout)["comparisons"][0]["rows"][0]

    before = simulate("before.json", "26us")
    for work, verdict in ("25500ns", "within noise"), ("5us", "faster"):
        apart, together = row(before, simulate(work, work)), row(simulate(f"both {work}", f"26us,{work}"))
        assert apart["ci"][0] > 1 and apart["verdict"] == together["verdict"] == verdict
    gate = contend("compare", tmp_path / "25500ns", before, "--fail-below", 0.999)
    assert "the model's range includes 1" in gate.stderr and "model's range counts as noise" in gate.stdout


@pytest.mark.parametrize("before, after, words", [
    ({"scripts": {"w.json": "a"}}, {"scripts": {"w.json": "b"}}, "texts differ: w.json has changed"),
    ({"scripts": {}}, {"scripts": {"--setup": "a"}}, "texts differ: --setup is in only one"),
    ({"scripts": {"old.sql": "a"}}, {"scripts": {"renamed.sql": "a"}}, ""),
    ({"sources": {"l.cpp": {"sha256": "a"}}}, {"sources": {"l.cpp": {"sha256": "b"}}}, "code differs: l.cpp"),
    ({"affinity": "compact"}, {}, "--affinity is compact and none"),
])
def test_compare_says_which_inputs_differ(contend, tmp_path, before, after, words):
    files = [write_result(tmp_path / name, {"a": {1: [100, 100, 100]}}, **keys)
             for name, keys in (("before.json", before), ("after.json", after))]
    warnings = contend("compare", *files).stderr
    assert words in warnings if words else warnings == ""
