"""What a simulated result says about its own worth: its range, whether it settled, and what it rests on."""
import csv
import json

import pytest

from sweeping import NOTEBOOK, QUICK, settings, sweep

SMALL = settings("scale=1", "shared_buffers=32MB")
TWINS = ["retag", *NOTEBOOK, "--variants", "two-lock,two-lock", "--clients", 4, *SMALL]


@pytest.mark.parametrize("arguments", [
    "retag --variants two-lock --machine xeon-8354h-2s --clients 36 --set scale=20 --set shared_buffers=32MB",
    "release --variants pg16 --machine epyc-9654-1s --clients 96 --set scale=5",
    "release --variants pg16 --machine graviton2 --clients 16 --workload tpcb --set scale=50"
    " --set shared_buffers=1GB --set synchronous_commit=off --warmup 40ms",
    "release --variants pg9.6 --machine xeon-8168-2s --clients 48 --set scale=5",
    "freelist --variants single --machine xeon-8354h-1s --clients 18 --set children=30 --set work=4us"
    " --duration 100ms",
])
def test_the_short_cuts_agree_with_an_exact_simulation(contend, arguments):
    length = [] if "--duration" in arguments else ["--duration", "10ms"]
    short = [*arguments.split(), "--repeats", 2, *length]
    fast, exact = (sweep(contend, *short, *extra)["rows"][0][1] for extra in ([], ["--exact"]))
    assert fast != exact and fast == pytest.approx(exact, rel=0.02)


def test_exact_needs_a_simulated_machine(contend):
    assert "--machine" in contend("sweep", "retag", "--exact", status=2).stderr


def test_twins_have_different_seeds_and_are_no_difference(contend):
    first, second = sweep(contend, *TWINS, "--duration", "5ms")["points"]
    assert [run["tps"] for run in first["runs"]] != [run["tps"] for run in second["runs"]]
    low, high = second["ratio"]["model_range"]
    assert low < 1 < high and not second["ratio"]["significant"]


@pytest.mark.parametrize("clients", [3, 4])
def test_the_seed_does_not_decide_which_tasks_share_a_core(contend, clients):
    point, = sweep(contend, "release", "--variants", "pg16", *NOTEBOOK, "--clients", clients, "--repeats", 6,
                   "--set", "scale=2", "--duration", "10ms")["points"]
    throughputs = [run["tps"] for run in point["runs"]]
    assert max(throughputs) / min(throughputs) < 1.05


def test_every_output_has_the_range_of_a_point(contend, tmp_path):
    out = tmp_path / "r.json"
    table = contend("sweep", *TWINS, *QUICK, "--out", out).stdout
    point = json.loads(out.read_text())["points"][0]
    low, high = point["model_range"]
    assert low < point["tps"] < high
    assert f"{low / point['tps']:.2f} to {high / point['tps']:.2f} times" in table
    row, = csv.DictReader(contend("show", out, "--format", "csv").stdout.splitlines())
    assert float(row["two-lock model high"]) == pytest.approx(high, rel=1e-4)


def test_a_native_point_has_no_model(contend):
    point, = sweep(contend, "retag", "--variants", "two-lock", "--clients", 1, *QUICK, *SMALL)["points"]
    assert point["tps"] > 0 and not {"model_range", "steady"} & point.keys()


@pytest.mark.parametrize("machine, word", [
    (NOTEBOOK, "was fitted"), (["--machine", "graviton3"], "extrapolated"),
    ([*NOTEBOOK, "--set=machine.cores=8"], "extrapolated")])
def test_a_table_says_whether_its_machine_was_fitted(contend, machine, word):
    assert word in contend("sweep", "retag", *machine, "--clients", 1, *QUICK, *SMALL).stdout


def test_a_run_that_is_cut_off_is_marked_in_every_output(contend, tmp_path):
    out = tmp_path / "r.json"
    table = contend("sweep", "release", "--variants", "pg16,pg17", *NOTEBOOK, "--clients", 2,
                    "--workload=tpcb", *QUICK, *SMALL, "--set=checkpoint_timeout=100ms", "--out", out).stdout
    assert json.loads(out.read_text())["points"][0]["steady"] is False
    for text in table, contend("show", out, "--format", "markdown").stdout:
        assert "did not settle" in text and "timer" in text and "--duration" in text
    row, = csv.DictReader(contend("show", out, "--format", "csv").stdout.splitlines())
    assert row["pg16 steady"] == "0"
    contend("report", out, "--out", tmp_path)
    for chart in "throughput", "ratio":
        assert "settle" in (tmp_path / f"r-{chart}.svg").read_text()


def test_a_default_run_outlasts_the_checkpoint_timer(contend):
    point, = sweep(contend, "release", "--variants", "pg16", *NOTEBOOK, "--clients", 2,
                   "--workload=tpcb", "--repeats", 1, *SMALL, "--set=checkpoint_timeout=100ms")["points"]
    assert point["steady"] and point["runs"][0]["seconds"] >= 0.4


def test_a_default_run_logs_no_more_than_the_device_writes(contend):
    point, = sweep(contend, "release", "--variants", "pg16", "--machine", "proliant-8c", "--clients", 8,
                   "--workload", "insert-10", "--repeats", 1,
                   *settings("synchronous_commit=off", "wal_bandwidth=20MB"))["points"]
    assert point["steady"]
    assert point["tps"] * point["per_transaction"]["wal_bytes"] == pytest.approx(20 << 20, rel=0.05)


def test_match_gives_the_baseline_that_throughput(contend):
    result = sweep(contend, "retag", *NOTEBOOK, "--clients", "1,4", "--match", "1=20000", *SMALL)
    assert result["rows"][0][1] == pytest.approx(20000, rel=0.01)
    assert len({point["settings"]["work"] for point in result["points"]}) == 1


@pytest.mark.parametrize("match, message", [
    ("2", "CLIENTS=TPS"), ("0=5", "clients of --match"), ("1=fast", "throughput of --match"),
    ("1=1e9", "the nearest is")])
def test_a_match_that_cannot_be_met_is_refused(contend, match, message):
    assert message in contend("sweep", "retag", *NOTEBOOK, "--match", match, *SMALL, status=2).stderr


@pytest.mark.parametrize("form", ["table", "markdown", "csv", "mail"])
def test_import_reads_a_table_with_ranges_and_marks(contend, tmp_path, form):
    out = tmp_path / "r.json"
    text = contend("sweep", "retag", *NOTEBOOK, "--clients", "1,2", "--workload", "tpcb", *QUICK, *SMALL,
                   "--set", "checkpoint_timeout=100ms", "--out", out, "--format", form).stdout
    shown = json.loads(out.read_text())
    read = json.loads(contend("import", "-", "--format", "json", input=text).stdout)
    assert read["columns"] == shown["columns"]
    assert read["rows"] == [pytest.approx(row, rel=1e-3) for row in shown["rows"]]


def test_a_table_gives_the_coverage_of_ratios_and_names_a_known_error(contend):
    shown = contend("sweep", "atomics", "--machine", "xeon-8176-8s", "--clients", 1, *QUICK).stdout
    assert "% of the ratios" in shown and shown.count("known to be wrong") == 1
