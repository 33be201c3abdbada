"""Users' code that exits, prints, hangs or does nothing, and hosts that leave it little room."""
import json
import re
import resource
import subprocess
from pathlib import Path

import pytest
from sweeping import NOTEBOOK, QUICK, sweep

TESTS = Path(__file__).resolve().parents[1]
MISBEHAVING = TESTS / "subjects/misbehaving.cpp"
REMOVABLE = TESTS / "subjects/removable.cpp"
BRIEFLY = ["--clients", 1, "--repeats", 1, "--duration", "1ms"]
on_both_machines = pytest.mark.parametrize("machine", [[], NOTEBOOK], ids=["native", "simulated"])


def points(contend, file, variants, *args):
    done = contend("sweep", file, "--variants", variants, *BRIEFLY, *args, "--format", "json", status=1)
    return json.loads(done.stdout)["points"]


@on_both_machines
def test_exit_fails_only_its_own_run(contend, machine):
    *failed, sound = points(contend, MISBEHAVING,
                            "exits,exits-at-once,exits-when-built,exits-when-audited,prints", *machine)
    assert all("called exit" in point["runs"][0]["failure"] for point in failed)
    assert sound["tps"] > 0


@on_both_machines
def test_exit_inside_a_library_is_a_failure(contend, machine):
    assert "called exit" in contend("sweep", MISBEHAVING, "--variants", "exits-in-a-library", *BRIEFLY,
                                    *machine, status=1).stderr


@pytest.mark.parametrize("command", [["sweep"], ["sweep", *NOTEBOOK], ["profile", *NOTEBOOK]],
                         ids=["native", "simulated", "profile"])
def test_what_a_subject_prints_goes_to_standard_error(contend, command):
    done = contend(command[0], MISBEHAVING, *command[1:], "--variants", "prints,prints-when-built",
                   "--clients", 1, "--duration", "1ms", "--format", "json")
    assert json.loads(done.stdout)["format"].startswith("contend-")
    assert all(words in done.stderr for words in ("by printf", "by cout", "by write", "variable is built"))


@on_both_machines
@pytest.mark.parametrize("subject", ["loops", "loops-when-built", "loops-when-audited"])
def test_an_endless_loop_is_a_stall(contend, machine, subject):
    stalled, sound = points(contend, MISBEHAVING, f"{subject},prints", *machine,
                            "--set", "stall_timeout=500ms")
    assert stalled["runs"][0]["failure"].startswith("stalled") and sound["tps"] > 0


@on_both_machines
def test_work_that_the_compiler_has_removed_gives_no_throughput(contend, machine):
    *used, unused = points(contend, REMOVABLE, "own-counter,arithmetic,unseen,used-search,unused-search",
                           *machine)
    # No processor does ten increments of one word in a nanosecond.
    assert all(0 < point["tps"] < 1e10 for point in used)
    assert unused["tps"] is None and "the compiler removed the work" in unused["runs"][0]["failure"]


@pytest.mark.parametrize("command", [["sweep"], ["sweep", *NOTEBOOK], ["profile", *NOTEBOOK]],
                         ids=["native", "simulated", "profile"])
def test_a_subject_that_changes_the_folder_does_not_move_the_result(contend, tmp_path, command):
    (tmp_path / "data").mkdir()
    contend(command[0], MISBEHAVING, *command[1:], "--variants", "changes-folder", "--clients", 1,
            "--duration", "1ms", "--out", "r.json", cwd=tmp_path)
    assert list(tmp_path.rglob("r.json")) == [tmp_path / "r.json"]


def test_load_refuses_a_file_without_variants(contend, tmp_path):
    program = tmp_path / "program.cpp"
    program.write_text("int main() {}\n")
    for command in "sweep", "check":
        assert "in place of the experiment" in contend(command, "clock", "--load", REMOVABLE, status=2).stderr
    assert "no variant or workload" in contend("sweep", "clock", "--load", program, status=2).stderr


@pytest.mark.parametrize("code, status, words", [('std::puts("loaded");', 0, "loaded"),
                                                 ("std::exit(0);", 1, "called exit"),
                                                 ("std::abort();", 1, "aborted")])
def test_a_loaded_file_is_guarded_too(contend, tmp_path, code, status, words):
    file = tmp_path / "swap.cpp"
    file.write_text((TESTS / "released/variant-swap.cpp").read_text()
                    + f"#include <cstdio>\nstatic const int kOnLoading = [] {{ {code} return 0; }}();\n")
    done = contend("sweep", "clock", "--load", file, "--variants", "swap", *NOTEBOOK, *BRIEFLY,
                   "--set", "scale=1", "--set", "shared_buffers=4MB", "--format", "json", status=status)
    assert words in done.stderr and (json.loads(done.stdout) if status == 0 else done.stdout == "")


def test_an_empty_value_leaves_the_next_word_alone(contend):
    result = sweep(contend, "atomics", "--cxxflags=", "--clients", 3, *NOTEBOOK, *QUICK)
    assert [row[0] for row in result["rows"]] == [3]
    assert "--repeats" in contend("sweep", "atomics", "--repeats=", "3", status=2).stderr


def run_in_address_space(binary, gigabytes, *args):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (gigabytes << 30, gigabytes << 30))

    if re.search(rb"lib[at]san\.so", binary.read_bytes()):
        pytest.skip("a sanitizer reserves terabytes of address space")
    return subprocess.run([binary, *map(str, args)], preexec_fn=limit, capture_output=True, text=True,
                          timeout=120)


@pytest.mark.parametrize("gigabytes", [2, 6])
def test_a_limit_on_the_address_space_changes_no_row(contend, binary, gigabytes):
    command = ["atomics", "--machine", "xeon-8354h-2s", "--clients", "1,72", "--duration", "100us",
               "--jobs", 8]
    done = run_in_address_space(binary, gigabytes, "sweep", *command, "--format", "json")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["rows"] == sweep(contend, *command)["rows"]


@pytest.mark.parametrize("command", [["check", "atomics", "--variants", "fetch-and-add", "--jobs", 8],
                                     ["sweep", "atomics", *BRIEFLY]], ids=["check", "native"])
def test_the_other_machines_run_in_a_limited_address_space(binary, command):
    done = run_in_address_space(binary, 3, *command)
    assert done.returncode == 0, done.stderr
