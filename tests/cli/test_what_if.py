"""profile --what-if and --advice."""
import csv
import json
import shlex
from pathlib import Path

import pytest
from pytest import approx

from result_files import valid
from sweeping import NOTEBOOK, settings, sweep
from workload_files import write_workload

SECTIONS = Path(__file__).resolve().parents[1] / "subjects/critical_sections.cpp"
EIGHT = ["--machine", "xeon-8354h-1s", "--clients", 8, "--duration", "3ms"]


def profile(contend, *args):
    return valid(contend("profile", *args, "--format", "json").stdout, "profile")


@pytest.mark.parametrize("lock", ["test-and-set", "default-order", "ticket", "mcs", "mutex", "readers"])
def test_a_what_if_agrees_with_really_halving_the_critical_section(contend, lock):
    (_, whole, half), = sweep(contend, SECTIONS, "--variants", f"{lock}-whole,{lock}-half", *EIGHT)["rows"]
    best = profile(contend, SECTIONS, "--variants", f"{lock}-whole", *EIGHT, "--what-if")["what_if"][0]
    assert half / whole > 1.15
    assert best["gain"] == approx(half / whole, rel=0.05)


def test_a_ticket_lock_is_not_awaited_under_itself(contend):
    assert "while holding" not in contend("profile", SECTIONS, "--variants", "ticket-whole", *EIGHT).stdout


def test_a_cause_is_told_from_a_symptom(contend):
    found = profile(contend, SECTIONS, "--variants", "nested", *EIGHT, "--what-if")
    cause, symptom = found["what_if"]
    assert "inner" in cause["lock"] and cause["gain"] > 1.8
    assert symptom["lock"] == found["locks"][0]["name"] and symptom["gain"] < 1.1
    assert any("symptom" in sentence and "outer" in sentence for sentence in found["findings"])


@pytest.fixture(scope="module")
def hot_row(tmp_path_factory):
    """Every transaction keeps one row locked through a slow flush of the WAL."""
    folder = tmp_path_factory.mktemp("hot row")
    file = write_workload(folder, [{"name": "counter", "rows": 1}], {"update": "counter"})
    return ["release", "--variants", "pg16", *NOTEBOOK, "--workload", file, "--clients", 3,
            "--duration", "200ms", *settings("wal_latency=4ms", "shared_buffers=1MB")]


def test_halving_the_lock_around_a_flush_is_as_good_as_a_faster_device(contend, hot_row):
    found = profile(contend, *hot_row, "--what-if")
    faster = profile(contend, *[str(word).replace("=4ms", "=2ms") for word in hot_row])
    assert "what_if" not in faster and found["locks"][0]["name"].startswith("Lock/")
    best, *others = found["what_if"]
    assert (best["lock"], best["gain"]) == ("WALWrite", approx(faster["tps"] / found["tps"], rel=0.03))
    assert [other["gain"] for other in others] == approx([1] * 4, abs=0.03)
    rows = csv.DictReader(contend("profile", *hot_row, "--what-if", "--format", "csv").stdout.splitlines())
    assert {row["lock"]: float(row["what_if_gain"]) for row in rows if row["what_if_gain"]} == {
        tried["lock"]: tried["gain"] for tried in found["what_if"]}


def test_advice_lists_what_helps_and_who_has_it(contend, tmp_path):
    contend("profile", "release", "--variants", "pg16", "--machine", "xeon-8354h-2s", "--clients", 72,
            "--workload", "partition-scan", "--warmup", "2ms", "--duration", "2ms", "--what-if", "--advice",
            *settings("children=30", "lock_partitions=1", "shared_buffers=4MB"),
            "--out", tmp_path / "profile.json", "--report", tmp_path / "report")
    advice = json.loads((tmp_path / "profile.json").read_text())["advice"]
    released = {remedy["change"]: remedy["released_in"] for remedy in advice["remedies"]}
    assert (released["pg18"], released["fast_path_slots=1024"],
            released["lock_partitions=128"]) == ("pg18", "pg18", None)
    assert "freelist=single" in advice["tried"] and not {"pg14", "freelist=no-borrow"} & set(advice["tried"])
    gains = [remedy["gain"] for remedy in advice["remedies"]]
    assert gains == sorted(gains, reverse=True) and gains[-1] >= 1.03
    for remedy in advice["remedies"]:
        assert remedy["model_range"][0] <= remedy["gain"] <= remedy["model_range"][1]
    page = (tmp_path / "report/index.html").read_text()
    assert "if a lock were held half as long" in page and "changes that help" in page
    assert "lock_partitions=128" in page


def test_a_mail_is_narrow_and_ends_in_the_command_that_repeats_it(contend, hot_row):
    mail = contend("profile", *hot_row, "--what-if", "--format", "mail").stdout
    assert max(map(len, mail.splitlines())) <= 72
    command = shlex.split(mail.split("To repeat it:\n")[1].replace("\\\n", ""))
    assert contend(*command[1:], "--format", "mail").stdout == mail


@pytest.mark.parametrize("options, expected", [
    (["retag", "--what-if"], "add --machine"), (["retag", "--advice"], "add --machine"),
    (["retag", *NOTEBOOK, "--what-if", "--rate", 100], "leave out the rate"),
    (["retag", *NOTEBOOK, "--advice", "--format", "csv"], "another --format"),
    ([SECTIONS, *NOTEBOOK, "--advice"], "use --what-if")])
def test_what_cannot_be_tried_is_refused(contend, options, expected):
    assert expected in contend("profile", *options, status=2).stderr
