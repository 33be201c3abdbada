import csv

from sweeping import NOTEBOOK, settings, sweep


def test_sensitivity_gives_a_range_and_a_cause(contend):
    arguments = ["snapshot", *NOTEBOOK, "--clients", 1, "--variants", "pgxact,cached", "--repeats", 1,
                 "--duration", "2ms", "--warmup", "1ms", "--sensitivity",
                 *settings("idle=5000", "scale=1", "shared_buffers=16MB")]
    ratio, = sweep(contend, *arguments)["sensitivity"]["ratios"]
    assert ratio["low"] < ratio["ratio"] < ratio["high"] and ratio["verdict"] == "robust win"
    assert ratio["depends_most_on"] in ("scan_entry_ns", "speed")
    assert "robust win" in contend("sweep", *arguments).stdout


def test_sensitivity_never_makes_a_chance_certain(contend):
    ratio, = sweep(contend, "pin", "--machine", "xeon-8354h-1s", "--clients", 36, "--repeats", 1,
                   "--variants", "cas,xadd", "--duration", "100us", "--warmup", "200us", "--sensitivity",
                   *settings("work=0", "scale=1", "shared_buffers=16MB"))["sensitivity"]["ratios"]
    assert all(0.6 < moved / ratio["ratio"] < 1.6 for moved in ratio["by_figure"]["steal_chance"])
    assert "idle_search_chance" not in ratio["by_figure"]


def test_a_ratio_whose_trial_stalls_is_fragile(contend, tmp_path):
    (tmp_path / "m.json").write_text('{"base": "i7-1165g7", "figures": {"wal_latency_us": 100000}}')
    ratio, = sweep(contend, "wal", "--machine", tmp_path / "m.json", "--workload", "insert-10",
                   "--clients", 1, "--variants", "slots:1,slots:2", "--repeats", 1, "--sensitivity",
                   *settings("stall_timeout=110ms", "shared_buffers=1MB"))["sensitivity"]["ratios"]
    assert (ratio["verdict"], ratio["depends_most_on"]) == ("fragile", "wal_latency_us")


def test_sensitivity_reaches_csv_and_survives_resuming(contend, tmp_path):
    arguments = ["sweep", "pin", *NOTEBOOK, "--clients", "1,2", "--repeats", 1, "--duration", "200us",
                 "--warmup", "100us", *settings("scale=1", "shared_buffers=16MB"), "--format", "csv",
                 "--out", tmp_path / "r.json"]
    first = contend(*arguments, "--sensitivity").stdout
    verdicts = [row["cas / spinlocked sensitivity: verdict"] for row in csv.DictReader(first.splitlines())]
    assert verdicts == ["no difference"] * 2
    assert contend(*arguments, "--resume").stdout == first
