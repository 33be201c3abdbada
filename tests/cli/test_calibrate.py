"""contend calibrate."""
import json
import os
import random
import subprocess
import sys

import pytest

from machine_profiles import ROOT, SHORT_SWEEP, values_of

TOPOLOGY = ["sockets", "dies", "cores", "threads"]
SOLVED = ["access_ns", "lwlock_ns", "memory_latency_ns", "scan_entry_ns"]


def matrix_of(topology, latencies, seed=1):
    """Numbered as Linux does, with every cell a little off and a few far too slow."""
    sockets, dies, cores, threads = topology
    noise = random.Random(seed)

    def cell(a, b):
        a, b = a % (sockets * cores), b % (sockets * cores)
        level = (a != b) + (a * dies // cores != b * dies // cores)
        level += a // cores != b // cores
        return latencies[level] * noise.uniform(0.92, 1.08) * (1.5 if noise.random() < 0.05 else 1)

    cpus = range(sockets * cores * threads)
    return [[f"{cell(a, b):.3f}" if b < a else "" for b in cpus] for a in cpus]


def csv_of(rows, separator=","):
    return "".join(separator.join(row) + "\n" for row in rows)


@pytest.mark.parametrize("topology, latencies", [
    ((1, 1, 4, 2), (6, 27, 0, 0)), ((1, 1, 64, 1), (0, 46, 0, 0)), ((1, 1, 2, 1), (0, 40, 0, 0)),
    ((2, 1, 8, 2), (9, 34, 0, 113)), ((8, 1, 12, 2), (7, 47, 0, 150)), ((4, 1, 6, 1), (0, 40, 0, 120)),
    ((1, 2, 16, 2), (8, 19, 85, 0)), ((1, 2, 16, 1), (0, 18, 70, 0)), ((2, 6, 48, 2), (10, 23, 107, 197)),
    ((1, 1, 16, 4), (11, 90, 0, 0)),
])
def test_a_noisy_matrix_gives_its_topology_and_latencies(contend, topology, latencies):
    text = csv_of(matrix_of(topology, latencies))
    found = values_of(contend("calibrate", "--from-csv", "-", input=text).stdout)
    assert tuple(found[name] for name in TOPOLOGY) == topology
    for distance, latency in zip(["near", "far", "remote"], latencies[1:]):
        assert not latency or found[f"{distance}_latency_ns"] == pytest.approx(latency, rel=0.1)


def test_every_shape_of_a_matrix_reads_alike(contend):
    lower = matrix_of((2, 1, 4, 2), (8, 35, 0, 120))
    upper = [list(column) for column in zip(*lower)]
    full = [[a or b or "0" for a, b in zip(*rows)] for rows in zip(lower, upper)]
    numbered = [["", *map(str, range(16))]] + [[str(cpu), *row] for cpu, row in enumerate(lower)]
    named = [[f"cpu{cpu}", *row] for cpu, row in enumerate(full)]
    texts = [*map(csv_of, [lower, upper, full, numbered, named, lower[1:]]), csv_of(lower, "\t"),
             csv_of(lower, ";").replace(".", ","), "Our server\n\n" + csv_of(lower), csv_of(lower, " "),
             csv_of(full, "   ")]
    assert len({contend("calibrate", "--from-csv", "-", input=text).stdout for text in texts}) == 1


def test_the_user_can_say_whether_groups_are_sockets(contend):
    text = csv_of(matrix_of((1, 8, 32, 2), (9, 33, 105, 0)))
    assert "add --sockets 1" in contend("calibrate", "--from-csv", "-", input=text).stderr
    for sockets, topology, distance in [(1, [1, 8, 32, 2], "far"), (8, [8, 1, 4, 2], "remote")]:
        done = contend("calibrate", "--from-csv", "-", "--sockets", sockets, input=text)
        found = values_of(done.stdout)
        assert [found[name] for name in TOPOLOGY] == topology and "warning" not in done.stderr
        assert found[f"{distance}_latency_ns"] == pytest.approx(105, rel=0.1)
    refused = contend("calibrate", "--from-csv", "-", "--sockets", 2, input=text, status=2)
    assert "give 1 or 8" in refused.stderr


@pytest.mark.parametrize("home", [0, 1])
def test_two_sockets_of_which_only_one_has_near_dies(contend, home):
    rows = matrix_of((2, 4, 16, 2), (10, 23, 105, 197))
    for a, row in enumerate(rows):
        for b in range(a):
            if a % 32 // 16 == b % 32 // 16 != home and a % 32 // 4 != b % 32 // 4:
                row[b] = str(float(row[b]) * 1.87)
    for options in [], ["--sockets", 2]:
        found = values_of(contend("calibrate", "--from-csv", "-", *options, input=csv_of(rows)).stdout)
        assert [found[name] for name in TOPOLOGY] == [2, 4, 16, 2]
        assert found["far_latency_ns"] == pytest.approx(105, rel=0.1)


def test_the_matrix_on_a_terminal_reads_like_its_csv(contend):
    rows = [[cell and f"{float(cell):.0f}" for cell in row]
            for row in matrix_of((2, 1, 4, 2), (8, 35, 0, 120))]
    printed = "".join(f"{cpu:5} " + "".join(f"{cell:>4}±1  " for cell in row if cell) + "\n"
                      for cpu, row in enumerate(rows))
    text = f"Num cores: 16\n\n1) CAS latency\n\n  0  1  2\n{printed}\nMin  latency: 7.4ns ±0.1 cores: (8,0)\n"
    assert len({contend("calibrate", "--from-csv", "-", input=form).stdout
                for form in (text, csv_of(rows))}) == 1


def test_hybrid_cores_are_counted_and_warned_of(contend):
    rows = [["" if b >= a else "4" if a < 12 and a // 2 == b // 2 else "36" if a < 12 else "48"
             for b in range(20)] for a in range(20)]
    done = contend("calibrate", "--from-csv", "-", input=csv_of(rows))
    assert [values_of(done.stdout)[name] for name in TOPOLOGY] == [1, 1, 14, 1]
    assert "6 cores have sibling threads and 8 have none" in done.stderr


@pytest.mark.parametrize("text, message", [
    ("", "no latencies"), ("a,b\nc,d\n", "no latencies"), (",,\n30,,\n30,fast,\n", "line 3, column 2"),
    (",,\n30,,\n30,-4,\n", "not a latency"), ("30," * 2000 + "\n", "more than 1024"),
    (csv_of(matrix_of((1, 1, 16, 1), (0, 40))[:7]), "truncated"),
    (",,\n30,,\n#DIV/0!,30,\n", "line 3, column 1"),
    ("30\n30:31\n30:31:32\n", "line 2: cannot tell"), (" 30 31 32\n  33 34\n   35\n", "upper triangle"),
], ids=["empty", "words", "word", "negative", "wide", "cut", "spreadsheet-error", "colons", "blank-upper"])
def test_a_bad_matrix_is_refused(contend, text, message):
    assert message in contend("calibrate", "--from-csv", "-", input=text, status=2).stderr


def test_a_missing_last_row_is_warned_of(contend):
    text = csv_of(matrix_of((1, 1, 8, 1), (0, 40))[:-1])
    assert "check that no row is missing" in contend("calibrate", "--from-csv", "-", input=text).stderr


def test_the_host_gives_a_profile_that_simulates(contend, tmp_path):
    out = tmp_path / "host.json"
    contend("calibrate", "--out", str(out), "--name", "mine", "--base", "graviton3")
    figures = json.loads(out.read_text())["figures"]
    assert values_of(out.read_text())["speed"] == 1
    assert {figures[name]["origin"] for name in ["cores", "atomic_ns", "pause_ns", *SOLVED]} == {"measured"}
    assert figures["broadcast_ns"]["origin"] == "guessed"
    assert figures["broadcast_ns"]["note"].startswith("taken from graviton3")
    result = json.loads(contend(*SHORT_SWEEP, "--machine", str(out), "--format", "json").stdout)
    assert result["machine"] == "mine"
    assert "--force" in contend("calibrate", "--out", str(out), status=2).stderr


def test_one_cpu_takes_what_it_cannot_show_from_the_base(binary):
    cpu = str(min(os.sched_getaffinity(0)))
    done = subprocess.run(["taskset", "-c", cpu, binary, "calibrate"], capture_output=True, text=True,
                          check=True, timeout=120)
    assert [values_of(done.stdout)[name] for name in TOPOLOGY] == [1, 1, 1, 1]
    assert json.loads(done.stdout)["figures"]["near_latency_ns"]["note"].startswith("taken from")


def test_the_prediction_script_compares_both_machines(binary):
    options = "--profile graviton3 --experiments retag --clients 1 --work 26us --repeats 1".split()
    done = subprocess.run([sys.executable, ROOT / "scripts/check_prediction.py", "--binary", binary,
                           *options], capture_output=True, text=True, check=False, timeout=120)
    assert "| `retag` | " in done.stdout and "| `cached` | " in done.stdout, done.stderr
