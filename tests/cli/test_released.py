"""Everything that tests/released/README.md promises still holds."""
import csv
import json
import re
from pathlib import Path

import pytest

RELEASED = Path(__file__).resolve().parents[1] / "released"
INTERFACE = json.loads((RELEASED / "interface.json").read_text())
SWEEPS = sorted(file.stem for file in RELEASED.glob("sweep-*.json"))
RESULTS = [*SWEEPS, "shard-1", "shard-2", "pg", "import"]
PROFILES = ["profile", "profile-what-if"]
BRIEFLY = ["--clients", 2, "--duration", "2ms", "--repeats", 1]


def stored(name):
    return json.loads((RELEASED / f"{name}.json").read_text())


def walk(value, path=()):
    """Yields every value of a JSON document, with the keys and indexes that lead to it."""
    yield path, value
    if isinstance(value, (dict, list)):
        for step, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from walk(inner, (*path, step))


def keys_of(document):
    """The dotted keys as interface.json writes them, without the indexes of arrays."""
    return {".".join(step for step in path if isinstance(step, str)) for path, _ in walk(document)}


def numbers_of(document):
    return {path: value for path, value in walk(document) if type(value) in (int, float)}


def assert_whole(document, original):
    assert keys_of(original) - keys_of(document) == set()
    found, expected = numbers_of(document), numbers_of(original)
    assert {path: found.get(path) for path in expected} == pytest.approx(expected, rel=1e-12)


def throughputs(result):
    return {(point["column"], point["clients"]): point["tps"] for point in result["points"]}


@pytest.fixture(scope="module")
def as_json(contend):
    def run(*words, status=0):
        return json.loads(contend(*words, "--format", "json", status=status, cwd=RELEASED).stdout)

    return run


@pytest.mark.parametrize("command", INTERFACE["flags"])
def test_every_flag_remains(contend, command):
    declared = re.findall(r"^ +(?:-\w, *)?(--[\w-]+)", contend(command, "--help").stdout, re.M)
    assert set(INTERFACE["flags"][command]) - set(declared) == set()


@pytest.mark.parametrize("topic", INTERFACE["names"])
def test_every_name_remains(as_json, topic):
    if topic == "variants":
        experiments = as_json("list", "experiments")["experiments"]
        listed = {f"{each['name']}={variant}" for each in experiments for variant in each["variants"]}
    else:
        listed = {item["name"] for item in as_json("list", topic)[topic]}
    assert set(INTERFACE["names"][topic]) - listed == set()


@pytest.mark.parametrize("line", INTERFACE["keys"])
def test_every_exit_status_and_json_key_remains(as_json, line):
    status, *keys = INTERFACE["keys"][line]
    document = as_json(*line.split(), status=int(status.removeprefix("exit ")))
    missing = set(keys) - keys_of(document)
    # Two groups of keys depend on which events the host can count.
    if "--counters" in line and None not in document["points"][0]["counters"].values():
        missing.discard("counters_missing")
    if document.get("counters") == []:
        missing = {key for key in missing if not key.startswith("counters.")}
    assert missing == set()


@pytest.mark.parametrize("name", INTERFACE["stored"])
def test_show_gives_the_recorded_rows_runs_and_keys(as_json, name):
    rows, runs, *keys = INTERFACE["stored"][name]
    shown = as_json("show", f"{name}.json")
    tps = throughputs(shown)
    names, expected = shown["columns"][1:], json.loads(rows)
    assert [[row[0], *(tps[column, row[0]] for column in names)] for row in expected] == expected
    assert f"{sum(len(point['runs']) for point in shown['points'])} runs" == runs
    assert set(keys) - keys_of(shown) == set()


@pytest.mark.parametrize("name", RESULTS)
def test_show_keeps_every_key_and_number(contend, as_json, name):
    assert_whole(as_json("show", f"{name}.json"), stored(name))
    table = contend("show", RELEASED / f"{name}.json", "--details").stdout
    lines = contend("show", RELEASED / f"{name}.json", "--format", "csv").stdout.splitlines()
    by_clients = {int(row["clients"]): row for row in csv.DictReader(lines)}
    for (column, clients), tps in throughputs(stored(name)).items():
        assert f"{tps:.0f}" in table
        assert float(by_clients[clients][column]) == tps


@pytest.mark.parametrize("name", [name for name in RESULTS if name != "import"])
def test_compare_finds_the_stored_ratios(as_json, name):
    found = {(each["candidate"]["name"], row["clients"]): row["ratio"]
             for each in as_json("compare", f"{name}.json")["comparisons"] for row in each["rows"]}
    assert found == pytest.approx({(point["column"], point["clients"]): point["ratio"]["value"]
                                   for point in stored(name)["points"] if point.get("ratio")})


def test_compare_takes_an_imported_file_beside_another(as_json):
    row, = as_json("compare", "import.json", "import.json")["comparisons"][0]["rows"]
    assert (row["clients"], row["candidate"], row["ratio"]) == (16, stored("import")["points"][0]["tps"], 1)


@pytest.mark.parametrize("name", [*SWEEPS, "pg"])
def test_merge_leaves_a_complete_result_whole(as_json, name):
    assert_whole(as_json("merge", f"{name}.json"), stored(name))


def test_merge_joins_every_run_of_the_shards(as_json):
    def runs(*results):
        return {(point["column"], point["clients"], run["repeat"]): run
                for result in results for point in result["points"] for run in point["runs"]}

    merged = as_json("merge", "shard-1.json", "shard-2.json")
    assert runs(merged) == runs(stored("shard-1"), stored("shard-2"))


def test_report_shows_the_numbers_of_every_file(contend, tmp_path):
    files = [f"{name}.json" for name in [*RESULTS, *PROFILES, "reproduce"]]
    contend("report", *files, "--out", tmp_path, cwd=RELEASED, timeout=600)
    page = (tmp_path / "index.html").read_text()
    text = re.sub(r"<svg.*?</svg>|<[^>]*>", " ", page, flags=re.S)
    shown = {float(number.replace(",", "")) for number in re.findall(r"\d+(?:,\d{3})*(?:\.\d+)?", text)}
    expected = [tps for name in RESULTS for tps in throughputs(stored(name)).values()]
    expected += [profile["tps"] for name in PROFILES for profile in stored(name)["profiles"]]
    expected += [cell["simulated"] for cell in stored("reproduce")["tables"][0]["cells"]]
    assert [tps for tps in expected if all(abs(tps - number) > 0.5 for number in shown)] == []


@pytest.mark.parametrize("name", ["machine-full", "machine-calibrated", "machine-epyc"])
def test_a_machine_file_opens_and_each_parameter_that_has_an_effect_can_be_set(as_json, name):
    machine = stored(name)
    settings = [f"--set=machine.{key}={entry['value']}" for key, entry in machine["figures"].items()
                if key not in ("steal_chance", "remote_slowdown")]
    result = as_json("sweep", "pin", "--machine", f"{name}.json", "--clients", 1, "--duration", "1ms",
                     "--repeats", 1, *settings)
    assert result["machine"] == machine["name"] and all(throughputs(result).values())
    assert result["topology"]["sockets"] == machine["figures"]["sockets"]["value"]


def test_the_release_file_runs_with_its_variant_and_its_setting(as_json):
    point, = as_json("sweep", "release", "--variants", "./release-mine.json", "--machine", "i7-1165g7",
                     *BRIEFLY)["points"]
    assert point["column"] == "mine" and point["tps"] > 0
    assert (point["variants"]["pin"], point["settings"]["lock_partitions"]) == ("xadd", 64)


@pytest.mark.parametrize("machine", ["native", "i7-1165g7"])
@pytest.mark.parametrize("words", [
    "release --variants pg16 --workload workload-orders.json",
    "release --variants pg16 --workload workload-captured.json",
    "subject-counter.cpp",
])
def test_a_workload_file_and_a_subject_run(as_json, words, machine):
    assert all(throughputs(as_json("sweep", *words.split(), "--machine", machine, *BRIEFLY)).values())


@pytest.mark.parametrize("words", [
    "clock --load variant-swap.cpp --variants swap",
    "wal --load variant-mcs.cpp --variants mcs",
    "release --load workload-orders.cpp --variants pg16 --workload orders-read --set children=10",
])
def test_a_cpp_file_loads_from_outside_the_tree(as_json, words):
    result = as_json("sweep", *words.split(), "--machine", "i7-1165g7", "--set", "scale=1", *BRIEFLY)
    assert all(throughputs(result).values())
