"""The built-in releases, and the release behind the axes that an experiment does not vary."""
import pytest
from sweeping import NOTEBOOK, QUICK, sweep

SMALL = [*NOTEBOOK, *QUICK, "--clients", 8, "--set", "scale=1"]
WAL = ["wal", "--variants", "slots:2,slots:8", "--workload", "insert-10"]


def test_on_equals_naming_the_release_in_each_column(contend):
    moved = sweep(contend, *WAL, "--on", "pg19", *SMALL)
    named = sweep(contend, "wal", "--variants", "pg19+slots:2,pg19+slots:8", *WAL[3:], *SMALL)
    assert moved["rows"] == named["rows"] != sweep(contend, *WAL, *SMALL)["rows"]
    assert moved["settings"] == named["settings"]
    assert moved["on"] == "pg19" and "on" not in named


def test_with_and_a_columns_release_override_on(contend, tmp_path):
    (tmp_path / "mine.json").write_text('{"base": "pg16", "variants": {"pin": "xadd"}}')
    result = sweep(contend, "wal", "--variants", "slots,pg9.4", "--on", tmp_path / "mine.json", "--with",
                   "clock=batched", *WAL[3:], *SMALL)
    assert result["on"] == "mine"
    assert [(point["variants"]["pin"], point["variants"]["clock"]) for point in result["points"]] == [
        ("xadd", "batched"), ("spinlocked", "batched")]


def test_an_experiments_changes_to_its_release_are_named(contend):
    assert sweep(contend, "lwlock", *SMALL)["on"] == "pg9.4+clock=spinlock+buffer_partitions=128"


def test_every_output_names_the_release(contend, tmp_path):
    saved, words = tmp_path / "wal.json", "everything else as in PostgreSQL 9.3"
    assert words in contend("sweep", *WAL, *SMALL, "--out", saved, "--report", tmp_path / "report").stdout
    assert words in (tmp_path / "report" / "index.html").read_text()
    assert words in contend("show", saved, "--format", "markdown").stdout
    assert words in contend("show", saved, "--format", "csv").stderr
    assert words in contend("compare", saved).stdout
    assert "as in PostgreSQL 17" in contend("profile", *WAL, "--on", "pg17", *NOTEBOOK, "--clients", 2,
                                            "--duration", "1ms").stdout


@pytest.mark.parametrize("arguments, words", [
    ("wal --on pg20", "unknown release"),
    ("release --on pg16", "every column names its own release"),
    ("atomics --on pg16", "are for the engine"),
])
def test_a_misplaced_on_is_refused(contend, arguments, words):
    assert words in contend("sweep", *arguments.split(), *NOTEBOOK, status=2).stderr


def test_14_runs_with_and_without_the_linear_dequeue(contend):
    result = sweep(contend, "release", "--variants", "pg14", "--set", "linear_dequeue=on,off", *SMALL)
    assert [point["settings"]["linear_dequeue"] for point in result["points"]] == ["on", "off"]
    assert all(point["tps"] > 0 for point in result["points"])
