"""What the simulator charges a subject for: its instructions, and each way to write an access."""
import json
import platform
import re
from pathlib import Path

import pytest
from sweeping import check, sweep

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86-64 assembly is rewritten")

SUBJECTS = Path(__file__).resolve().parents[1] / "subjects"
SPELLINGS = SUBJECTS / "spellings.cpp"
COMPUTING = SUBJECTS / "computing.cpp"
XEON = ["--machine", "xeon-8354h-2s"]
SHORT = [*XEON, "--repeats", 1, "--duration", "1ms"]
INSTRUCTION_NS = 0.4 / 2  # the default, over that machine's speed


def throughputs(contend, file, variants, clients, *more):
    result = sweep(contend, file, "--variants", ",".join(variants), "--clients", clients, *SHORT, *more)
    return result["rows"][0][1:]


def profile(contend, file, variant, clients):
    return contend("profile", file, "--variants", variant, *XEON, "--clients", clients,
                   "--duration", "300us").stdout


@pytest.mark.parametrize("clients", [2, 8])
@pytest.mark.parametrize("group, spellings", [("turns", "volatile plain assembly"),
                                              ("backoff", "volatile plain assembly"),
                                              ("fenced", "volatile plain assembly"),
                                              ("guarded", "plain"), ("neighbour", "plain")])
def test_the_same_machine_code_costs_the_same_however_it_is_written(contend, group, spellings, clients):
    variants = [f"{group}-{by}" for by in ["atomic", *spellings.split()]]
    # The clients of a ticket lock keep the order in which they first came, so one run is only a sample.
    atomic, *others = sweep(contend, SPELLINGS, "--variants", ",".join(variants), "--clients", clients, *XEON,
                            "--duration", "1ms", "--repeats", 5)["rows"][0][1:]
    assert others == pytest.approx([atomic] * len(others), rel=0.03)


def test_a_compare_and_swap_in_assembly_fails_as_often_as_the_builtin(contend):
    result = sweep(contend, SPELLINGS, "--variants", "increment-atomic,increment-assembly", "--clients", 8,
                   *SHORT, "--counters")
    builtin, assembly = (point["counters"]["simulated.failed_cas"] for point in result["points"])
    # The builtin keeps its expected value in memory, which adds an access to each attempt.
    assert builtin > 0 and assembly == pytest.approx(builtin, rel=0.25)
    assert result["rows"][0][2] == pytest.approx(result["rows"][0][1], rel=0.1)


def test_false_sharing_of_plain_data_costs_and_is_shown(contend):
    apart, packed = throughputs(contend, SPELLINGS, ["apart", "fenced-plain"], 2)
    assert packed < 0.75 * apart
    text = profile(contend, SPELLINGS, "fenced-plain", 8)
    assert "False sharing" in text and "tallies[" in text
    assert "False sharing" not in profile(contend, SPELLINGS, "apart", 8)


@pytest.mark.parametrize("variant, word", [("turns-volatile", "turn"), ("turns-plain", "turn"),
                                           ("backoff-assembly", "held")])
def test_the_profile_finds_a_lock_however_it_is_written(contend, variant, word):
    text = profile(contend, SPELLINGS, variant, 8)
    acquisitions = re.search(rf"^ \S.*\.{word} +\|[^|]+\|[^|]+\| +([\d,]+) \|", text, re.MULTILINE)
    assert acquisitions and int(acquisitions[1].replace(",", "")) > 100


def test_each_instruction_takes_its_time(contend):
    variants = ["3000-instructions", "6000-instructions"]
    expected = [1e9 / (count * INSTRUCTION_NS) for count in (3000, 6000)]
    assert throughputs(contend, COMPUTING, variants, 1) == pytest.approx(expected, rel=0.01)
    slower = throughputs(contend, COMPUTING, variants, 1, "--set", "machine.instruction_ns=0.8")
    assert slower == pytest.approx([tps / 2 for tps in expected], rel=0.01)


def test_computing_limits_the_others_only_under_the_lock(contend):
    alone = throughputs(contend, COMPUTING, ["under-lock", "after-lock"], 1)
    under, after = throughputs(contend, COMPUTING, ["under-lock", "after-lock"], 4)
    assert alone[0] == pytest.approx(alone[1], rel=0.01)
    assert under < alone[0] and after > 2.5 * alone[1]


def test_a_client_pays_only_for_its_own_instructions(contend):
    assert throughputs(contend, COMPUTING, ["uneven"], 4)[0] > 0  # The subject checks that itself.


def test_a_logarithm_is_not_free(contend):
    assert 1e9 / throughputs(contend, COMPUTING, ["logarithms"], 1)[0] > 100 * 50 * INSTRUCTION_NS


def test_the_instructions_around_an_access_are_not_charged_twice(contend):
    settings = ["--set", "machine.access_ns=2", "--set", "machine.atomic_ns=5"]
    found = throughputs(contend, "atomics", ["fetch-and-add", "load-and-store"], 1, *settings)
    assert found == pytest.approx([1e9 / 5, 1e9 / (2 + 2)], rel=0.001)


def test_link_time_optimization_hides_nothing(contend):
    assert (throughputs(contend, COMPUTING, ["under-lock"], 2, "--cxxflags=-flto")
            == throughputs(contend, COMPUTING, ["under-lock"], 2))


@pytest.mark.parametrize("file, variant", [("atomics", "fetch-and-add"), (COMPUTING, "3000-instructions")])
def test_the_profile_of_a_single_line_accounts_for_all_time(contend, file, variant):
    text = profile(contend, file, variant, 8)
    row = re.search(rf"^ {variant} +\| +8 \|[^|]+\|(.*)", text, re.MULTILINE)
    assert sum(map(float, re.findall(r"([\d.]+)%", row[1]))) == pytest.approx(100, abs=0.2)
    assert max(map(float, re.findall(r"([\d.]+)%", text))) <= 100


def test_sensitivity_varies_the_time_of_an_instruction_only_for_subjects(contend):
    def varied(*arguments):
        return json.dumps(sweep(contend, *arguments, "--clients", 2, *XEON, "--repeats", 1, "--warmup",
                                "100us", "--duration", "200us", "--sensitivity")["sensitivity"])

    assert "instruction_ns" in varied(COMPUTING, "--variants", "under-lock,after-lock")
    assert "instruction_ns" not in varied("clock", "--set", "scale=1", "--set", "shared_buffers=1MB")


def test_check_follows_the_assembly_that_a_sweep_does(contend):
    done = contend("check", SPELLINGS, "--variants", "turns-assembly,increment-assembly", "--schedules", 500)
    assert done.stdout.startswith("ok") and "warning" not in done.stderr


def test_check_takes_a_volatile_access_for_a_plain_one(contend, tmp_path):
    file = tmp_path / "flag.cpp"
    file.write_text("""#include <contend/subject.hpp>
        struct Flag {
          volatile int word = 0;
          void operation(contend::Client& me) { word = word + me.index(); }
        };
        CONTEND_SUBJECT(Flag, "flag");""")
    assert "race" in json.dumps(check(contend, file, status=1))
