"""What a newcomer reads: tables, progress, mails, advice and help."""
import json
import os
import re
import subprocess

import pytest
from sweeping import NOTEBOOK, settings

BRIEFLY = [*NOTEBOOK, "--duration", "1ms", "--repeats", 2, *settings("scale=1")]


@pytest.fixture(scope="module")
def four(contend, tmp_path_factory):
    out = tmp_path_factory.mktemp("four") / "four.json"
    return contend("sweep", "snapshot", *BRIEFLY, "--clients", "1,2,4", "--out", out), out


def cells(text):
    return [[cell.strip() for cell in line.split("|")] for line in text.splitlines() if " | " in line]


def test_four_variants_show_each_throughput_and_each_ratio_with_its_mark(four):
    done, out = four
    headings, *rows = cells(done.stdout)
    assert headings == ["clients", "pgxact", "dense", "ratio", "cached", "ratio", "cached-lockfree", "ratio"]
    for point in json.loads(out.read_text())["points"]:
        row = next(row for row in rows if row[0] == str(point["clients"]))
        at = headings.index(point["column"])
        assert float(row[at].lstrip("?")) == pytest.approx(point["tps"], abs=0.5)
        if ratio := point.get("ratio"):
            marks = "~" * (not ratio["significant"]) + "?" * (not ratio.get("steady", True))
            assert row[at + 1] == f"{ratio['value']:.3f} {marks}".strip()


def test_the_intervals_and_ranges_are_in_the_details_and_in_csv(contend, four):
    details = contend("show", four[1], "--details").stdout
    assert len(re.findall(r"/ pgxact +\| [\d.]+ \[.*\].*\| [\d.]+ to [\d.]+", details)) == 9
    headings = contend("show", four[1], "--format", "csv").stdout.splitlines()[0]
    assert "dense / pgxact low" in headings and "dense / pgxact model high" in headings


def test_a_printed_table_is_imported_with_its_baselines_and_as_simulated(contend, table):
    words = ["sweep", "retag", *BRIEFLY, "--clients", "1,2", "--set", "lock_partitions=4,8"]
    result = table(contend(*words, "--details").stdout)
    assert len(result["columns"]) == 5 and result["simulated"]
    assert result["baselines"] == {f"one-lock lock_partitions={n}": f"two-lock lock_partitions={n}"
                                   for n in (4, 8)}


def test_each_row_is_printed_when_it_has_finished(four):
    done, _ = four
    finished = re.findall(r"^(\d+) clients?, simulated: pgxact (\S+),", done.stderr, re.M)
    assert sorted(finished) == [(row[0], row[1]) for row in cells(done.stdout)[1:]]
    assert done.stderr.index("1 client, simulated, first repeat") < done.stderr.index("2 clients")


def test_a_mail_says_what_ran_and_on_what(contend):
    text = " ".join(contend("sweep", "freelist", *BRIEFLY, "--clients", 1, "--format", "mail").stdout.split())
    for part in (contend("--version").stdout.strip(), "not PostgreSQL itself", "a simulation of i7-1165g7",
                 "4 cores", "as in PostgreSQL 9.5, except for content_lock=inside,", "changes that 9.6"):
        assert part in text


@pytest.mark.parametrize("words, advice", [("retag --set scale=1", "--machine published"),
                                           ("pin --set scale=1", "--machine NAME")])
def test_a_small_host_says_what_to_simulate(binary, words, advice):
    shown = subprocess.check_output(
        [binary, "sweep", *words.split(), *"--clients 1 --repeats 1 --duration 5ms".split()], text=True,
        preexec_fn=lambda: os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:1]))
    assert "cannot show the effect" in shown and advice in shown


@pytest.mark.parametrize("words, parts", [
    ("sweep wal --set NUM_XLOGINSERT_LOCKS=64", ["--define NUM_XLOGINSERT_LOCKS=", "slots-atomic:N"]),
    ("profile wal --set num_xloginsert_locks=64", ["--define NUM_XLOGINSERT_LOCKS=", "slots-atomic:N"]),
    ("pg --set NUM_XLOGINSERT_LOCKS=8,64", ["--define NUM_XLOGINSERT_LOCKS=", "slots-atomic:N"]),
    ("sweep retag --set NUM_BUFFER_PARTITIONS=4", ["--define NUM_BUFFER_PARTITIONS=", "buffer_partitions"]),
    ("sweep retag --set MAX_SPINS_PER_DELAY=4", ["--define MAX_SPINS_PER_DELAY="]),
    ("sweep retag --set SCALE=4", ["did you mean 'scale'"])])
def test_a_constant_is_not_taken_for_a_setting(contend, words, parts):
    message = contend(*words.split(), status=2).stderr
    assert [part for part in parts if part not in message] == []


def test_advice_to_run_longer_says_what_that_costs(contend):
    shown = contend("sweep", "pin", *NOTEBOOK, *"--clients 1,8 --duration 100us --repeats 2".split()).stdout
    advice = re.search(r"--warmup (\d+)ms --duration (\d+)ms. That takes up to (\d+) times", shown)
    warmup, duration, cost = map(int, advice.groups())
    assert cost == pytest.approx((warmup + duration) / 0.1, rel=0.1) and "alone with --clients 1" in shown


def test_help_is_in_order_of_use_and_the_lists_are_short(contend):
    commands = re.findall(r"^  ([a-z]+)  ", contend("--help").stdout, re.M)
    assert commands[:3] == ["sweep", "profile", "check"] and commands[-1] == "describe"
    overview = contend("list").stdout.splitlines()
    assert len(overview) <= 48 and max(map(len, overview)) <= 80
    for topic in json.loads(contend("list", "--format", "json").stdout):
        assert any(line.startswith(f" {topic} ") for line in overview)
    assert "stray-posts" in contend("list", "scenarios").stdout
    assert "stray-posts" not in contend("check", "--help").stdout
