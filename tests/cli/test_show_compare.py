"""Stored results as tables, and against each other."""
import csv
import json

import pytest
from result_files import valid, write_result

STEADY = [1000, 1004, 998, 1002, 996]


def curve(factors, runs=STEADY):
    return {clients: [tps * factor for tps in runs] for clients, factor in factors.items()}


@pytest.fixture
def sweep(tmp_path):
    columns = {"a": curve({1: 1, 8: 6, 16: 6.1, 64: 4}),
               "b": curve({1: 1, 8: 6, 16: 5.95, 64: 3}, STEADY[::-1])}
    return write_result(tmp_path / "r.json", columns, origin="simulated", notes=["A note."])


def test_the_table_gives_ratios_and_marks_noise(contend, sweep):
    lines = contend("show", sweep).stdout.splitlines()
    assert [cell.strip() for cell in lines[1].split("|")] == ["clients", "a", "b", "b / a"]
    assert lines[3].endswith("~") and "| 0.750 [0.74" in lines[6] and lines[-1] == "A note."


@pytest.mark.parametrize("command", ["show", "compare"])
@pytest.mark.parametrize("form", ["table", "markdown", "csv", "json"])
def test_simulated_is_labelled_in_every_format(contend, sweep, command, form):
    assert "simulated" in contend(command, sweep, "--format", form).stdout


def test_json_and_csv_serve_programs(contend, sweep):
    ratio = valid(contend("show", sweep, "--format", "json").stdout)["points"][-1]["ratio"]
    row = list(csv.DictReader(contend("show", sweep, "--format", "csv").stdout.splitlines()))[-1]
    assert (ratio["to"], ratio["value"], ratio["significant"]) == ("a", 0.75, True)
    assert (float(row["b"]), float(row["b / a"]), row["b / a significant"]) == (3000, 0.75, "1")


def test_names_stay_text(contend):
    text = json.dumps({"columns": ["clients", "=cmd()", "<b>|\033[2J"], "rows": [[1, 2, 3]]})
    assert "'=cmd()" in contend("show", "-", "--format", "csv", input=text).stdout
    assert r"\<b>\| [2J" in contend("show", "-", "--format", "markdown", input=text).stdout


def test_a_name_is_neither_a_formula_nor_mathematics(contend):
    text = json.dumps({"columns": ["clients", "-2+3", "$x$", "-2.5", "+3%"], "rows": [[1, 2, 3, 4, 5]]})
    assert "clients,'-2+3,$x$,-2.5,+3%," in contend("show", "-", "--format", "csv", input=text).stdout
    assert r"| \$x\$ |" in contend("show", "-", "--format", "markdown", input=text).stdout


def test_one_long_text_does_not_lengthen_every_row(contend):
    long, rows = "x" * 100000, [[clients, 1] for clients in range(1, 101)]
    point = {"column": "a", "clients": 1, "counters": {long: 1}}
    for document in [{"columns": ["clients", long]}, {"columns": ["clients", "a"], "points": [point]}]:
        text = json.dumps({**document, "rows": rows})
        assert "the limit is 256" in contend("show", "-", input=text, status=2).stderr
    assert "the limit is 256" in contend("import", input=f"clients,{long[:300]}\n1,2\n", status=2).stderr
    builds = {f"b{n}": {"version": long if n == 0 else "15"} for n in range(100)}
    text = json.dumps({"columns": ["clients", "a"], "rows": rows, "builds": builds})
    assert len(long) < len(contend("show", "-", input=text).stdout) < 2 * len(long)


@pytest.mark.parametrize("command", ["show", "import"])
def test_a_point_with_a_misspelt_column_gets_a_note(contend, command):
    point = {"column": "mastre", "clients": 1, "runs": [{"tps": 2}]}
    text = json.dumps({"columns": ["clients", "master"], "rows": [[1, 2]], "points": [point]})
    assert "the first is 'mastre' at 1 client." in contend(command, "-", input=text).stdout


def test_details_and_counters(contend):
    point = {"column": "a", "clients": 1, "latency_ms": {"p99": 1.25}, "counters": {"cycles": None}}
    text = json.dumps({"columns": ["clients", "a"], "rows": [[1, 2]], "points": [point]})
    plain = contend("show", "-", input=text).stdout
    assert "cycles" in plain and "n/a" in plain and "p99" not in plain
    assert "1.25" in contend("show", "-", "--details", input=text).stdout


def test_a_table_serves_as_a_result(contend):
    assert "2.000" in contend("compare", "-", input="Title\nclients;a;b\n1;1,5;3\n").stdout


@pytest.mark.parametrize("text, message", [
    ('{"format": "contend-result", "version": 2, "columns": 0}', "newer contend"),
    ('{"columns": ["clients", "a"], "rows": [[1, 2', "truncated"),
    ('{"a": ' * 100, "limit of 64"),
    ('{"locks": []}', "not a result"),
    ('{"columns": ["clients", "a"], "rows": [[1]]}', "the row [1]"),
    ('{"columns": ["clients", "a"], "rows": [[1, "fast"]]}', '[1,"fast"]'),
    ('{"columns": ["clients", "a"], "rows": [[0, 1]]}', "client count"),
    ('{"columns": ["clients", "a"], "rows": [[1, 1], [1, 2]]}', "two rows"),
    ('{"columns": ["clients", "a", "a"], "rows": []}', "two columns"),
])
def test_a_bad_file_is_refused(contend, text, message):
    assert message in contend("show", "-", input=text, status=2).stderr


def test_compare_finds_the_peak_and_where_scaling_stops(contend, sweep):
    pair = json.loads(contend("compare", sweep, "--format", "json").stdout)["comparisons"][0]
    assert pair["baseline"] == {"name": "a", "peak": {"clients": 16, "tps": 6100}, "stops_scaling": 8}
    assert [row["verdict"] for row in pair["rows"]] == ["within noise", "within noise", "slower", "slower"]
    assert all(row["paired"] for row in pair["rows"])


def test_the_gate_fails_only_on_a_significant_regression(contend, sweep, tmp_path):
    failure = contend("compare", sweep, "--fail-below", 0.95, status=1).stderr
    assert "64 clients" in failure and "16 clients" not in failure
    contend("compare", sweep, "--fail-below", 0.7)
    contend("compare", sweep, "--fail-below", 0.95, "--baseline", "b")
    for runs in ([900], [500, 900, 1300]):
        unsure = write_result(tmp_path / "u.json", {"a": {1: STEADY}, "b": {1: runs}})
        assert "too few repeats" in contend("compare", unsure, "--fail-below", 0.95).stderr


def test_two_files(contend, tmp_path):
    before = write_result(tmp_path / "1.json", {"a": curve({1: 1})}, settings={"scale": 1})
    after = write_result(tmp_path / "2.json", {"a": curve({1: 0.9})}, settings={"scale": 2},
                         origin="simulated", machine="xeon")
    assert contend("compare", before, before, "--fail-below", 0.95).stderr == ""
    done = contend("compare", before, after, "--fail-below", 0.95, status=1)
    assert "unpaired" in done.stdout
    assert all(f"{what} differ" in done.stderr for what in ("origins", "machines", "settings"))
    apart = write_result(tmp_path / "3.json", {"a": curve({2: 1})})
    assert "no client count" in contend("compare", before, apart, status=2).stderr
