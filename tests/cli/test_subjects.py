"""Users' own code, swept and profiled."""
import hashlib
import json
import platform
import re
import shutil
from pathlib import Path

import pytest
from sweeping import NOTEBOOK, sweep

TESTS = Path(__file__).resolve().parents[1]
FEATURES = TESTS / "subjects/features.cpp"
XEON = ["--machine", "xeon-8354h-2s"]
SHORT = ["--repeats", 1, "--duration", "300us"]
SOUND = "readers,channel,waiting,variables"


def tiny(folder, body, before=""):
    file = folder / "tiny subject.cpp"
    file.write_text(
        f"#include <contend/subject.hpp>\n{before}\nstruct Tiny {{\n  int word = 0;\n"
        f"  void operation(contend::Client& me) {{ {body} }}\n}};\nCONTEND_SUBJECT(Tiny, \"tiny\");\n")
    return file


@pytest.mark.parametrize("machine", [["--duration", "10ms"], [*NOTEBOOK, "--duration", "1ms"]],
                         ids=["native", "sim"])
def test_everything_that_a_subject_may_use_runs(contend, machine):
    done = contend("sweep", FEATURES, "--variants", SOUND, "--clients", "2,5", "--repeats", 2, *machine,
                   "--format", "json")
    result = json.loads(done.stdout)
    assert result["columns"] == ["clients", *SOUND.split(",")] and result["unit"] == "operations"
    assert all(cell > 0 for row in result["rows"] for cell in row)
    assert result["sources"][str(FEATURES)]["sha256"] == hashlib.sha256(FEATURES.read_bytes()).hexdigest()
    assert "warning" not in done.stderr


def test_the_simulated_heap_behaves_like_the_c_library(contend, tmp_path):
    file = tiny(tmp_path, """
        char* text = static_cast<char*>(realloc(strdup(kept), 4096));
        contend::expect(strcmp(text, kept) == 0, "realloc lost a block that the C library had allocated");
        free(text);
        void* volatile huge = calloc(SIZE_MAX / 2 + 2 + me.index(), 2);
        contend::expect(huge == nullptr, "calloc overflowed");""",
                '#include <cstdlib>\n#include <cstring>\nchar kept[] = "kept";')
    assert sweep(contend, file, *NOTEBOOK, "--clients", 1, *SHORT)["rows"][0][1] > 0


@pytest.mark.parametrize("machine", ["native", "xeon-8354h-2s"])
@pytest.mark.parametrize("subject", ["channel", "batches", "barrier"])
def test_a_run_ends_although_clients_wait_for_each_other(contend, machine, subject):
    result = sweep(contend, FEATURES, "--variants", subject, "--machine", machine, "--clients", "3,9,20",
                   "--repeats", 6, "--duration", "10ms" if machine == "native" else "500us")
    assert [len(point["runs"]) for point in result["points"]] == [6] * 3
    assert not any("failure" in run for point in result["points"] for run in point["runs"])


def test_simulated_rows_depend_only_on_the_seed(contend):
    command = [FEATURES, "--variants", SOUND, *XEON, "--clients", 9, *SHORT]
    rows = sweep(contend, *command, "--jobs", 1)["rows"]
    assert rows == sweep(contend, *command, "--jobs", 3)["rows"]
    assert rows != sweep(contend, *command, "--seed", 2)["rows"]


@pytest.mark.parametrize("machine", ["native", "i7-1165g7"])
@pytest.mark.parametrize("subject, words", [("expects", "my own words"), ("throws", "thrown words"),
                                            ("crashes", "null pointer"), ("hangs", "2 clients: "),
                                            ("asserts", "mistake != 4"), ("audits", "audited words")])
def test_a_failure_is_a_finding(contend, machine, subject, words):
    assert words in contend("sweep", FEATURES, "--variants", subject, "--machine", machine, "--clients", 2,
                            *SHORT, "--set", "stall_timeout=50ms", status=1).stderr


def test_the_profile_names_lines_fields_and_false_sharing(contend):
    def profile(subject):
        return contend("profile", FEATURES, "--variants", subject, *XEON, "--clients", 8, "--duration",
                       "200us").stdout

    line = next(number for number, text in enumerate(FEATURES.read_text().splitlines(), 1)
                if "must name" in text)
    packed = profile("packed")
    assert f"features.cpp:{line}" in packed and re.search(r"counters\[\d]\.hits", packed)
    assert "False sharing" in packed
    assert "False sharing" not in profile("padded")
    assert "Readers.lock" in profile("readers")
    assert "--machine" in contend("profile", FEATURES, status=2).stderr


def test_affinity_decides_whether_a_line_crosses_sockets(contend):
    def crossings(affinity):
        result = sweep(contend, FEATURES, "--variants", "packed", *XEON, "--clients", 4, *SHORT, "--counters",
                       "--affinity", affinity)
        return result["points"][0]["counters"]["simulated.line_transfers_across_sockets"]

    assert crossings("compact") == 0 < crossings("scatter")


@pytest.mark.parametrize("name", ["atomics", "locks", "refcount-list", "hash-table", "groups"])
def test_a_built_in_subject_is_listed_and_runs(contend, name):
    assert name in contend("list", "subjects").stdout
    assert all(sweep(contend, name, *XEON, "--clients", 12, *SHORT)["rows"][0])


def test_an_edit_to_a_header_or_a_flag_is_compiled_again(contend, tmp_path):
    def throughput(*flags):
        done = contend("sweep", file, *NOTEBOOK, "--clients", 1, *SHORT, "--format", "json", *flags)
        return round(json.loads(done.stdout)["rows"][0][1], -4), "Compiling" in done.stderr

    file = tiny(tmp_path, "me.work(std::chrono::microseconds(TIME));", '#include "time.hpp"')
    (tmp_path / "time.hpp").write_text("#ifndef TIME\n#define TIME 1\n#endif\n")
    first, compiled = throughput()
    assert compiled and throughput() == (first, False)
    assert throughput("--cxxflags=-DTIME=2")[0] < first
    (tmp_path / "time.hpp").write_text("#define TIME 3\n")
    assert throughput()[0] < first / 2


def test_a_compile_error_is_the_compilers_message(contend, tmp_path):
    message = contend("sweep", tiny(tmp_path, "no_such_name();"), status=2).stderr
    assert "tiny subject.cpp:5:" in message and "no_such_name" in message
    without_compiler = contend("sweep", FEATURES, env={"CXX": "no-such-compiler"}, status=3)
    assert "install the package g++" in without_compiler.stderr
    assert "No such file" in contend("sweep", tmp_path / "absent.cpp", status=2).stderr


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the assembly is x86-64's")
def test_what_cannot_be_seen_is_refused_or_named(contend, tmp_path):
    command = [*NOTEBOOK, "--clients", 1, *SHORT]
    locked = tiny(tmp_path, 'asm("lock; incl %0" : "+m"(word));')
    assert "warning" not in contend("sweep", locked, *command).stderr
    unknown = tiny(tmp_path, 'asm("lock; adcl $0, %0" : "+m"(word));')
    assert "`lock adcl`" in contend("check", unknown, status=2).stderr
    for code in [".byte 0xf0; incl %0", "syscall", "xbegin 1f; 1:"]:
        message = contend("sweep", tiny(tmp_path, f'asm("{code}" : "+m"(word));'), *command, status=2).stderr
        assert code[:5] in message and "tiny subject.cpp:5" in message and "natively" in message
    copies = tiny(tmp_path, 'int* to = &word; asm volatile("stosl" : "+D"(to) : "a"(0) : "memory");')
    assert "is not seen" in contend("sweep", copies, *command).stderr
    done = contend("sweep", tiny(tmp_path, "word = getppid();", "#include <unistd.h>"), *command)
    assert "getppid" in done.stderr and "not seen" in done.stdout


@pytest.mark.parametrize(
    "file, arguments",
    [("variant-swap.cpp", "clock --variants swap --set shared_buffers=4MB"),
     ("variant-mcs.cpp", "wal --variants mcs --machine i7-1165g7"),
     ("workload-orders.cpp",
      "release --variants pg16 --workload orders-write --set children=5 --machine i7-1165g7")])
def test_a_released_file_loads_from_outside_the_tree(contend, tmp_path, file, arguments):
    copy = shutil.copy(TESTS / "released" / file, tmp_path)
    result = sweep(contend, *arguments.split(), "--load", copy, "--set", "scale=1", "--clients", 2,
                   "--repeats", 1, "--duration", "5ms")
    assert result["rows"][0][1] > 0 and copy in result["sources"]


WAL_INSERTS = ["release", "--variants", "pg16+wal=mcs:32", "--workload", "insert-10", *XEON, "--clients", 72,
               "--set", "synchronous_commit=off"]


def test_a_stall_groups_its_waiters_and_says_that_they_back_off(contend, tmp_path):
    sound = (TESTS / "released/variant-mcs.cpp").read_text()
    file = tmp_path / "mcs.cpp"
    file.write_text(
        sound.replace('const Awaiting awaiting(me, Wait::spinning, {"insertpos_mcs", &shared_.tail});',
                      'SpinDelay delay(me, {"insertpos_mcs", &node.waiting});')
        .replace("machine::pause(&node.waiting, 1000);", "delay.wait();"))
    # With short pauses, a waiter uses up its spins and sleeps while others queue behind it.
    message = contend("sweep", *WAL_INSERTS, "--load", file, "--repeats", 1, "--set", "machine.pause_ns=4",
                      status=1).stderr
    assert "only backing off" in message and len(message.splitlines()) < 40


def test_the_profile_follows_spinning_under_a_lock(contend):
    text = contend("profile", *WAL_INSERTS, "--load", TESTS / "released/variant-mcs.cpp").stdout
    assert "spinning on insertpos_mcs while holding WALInsert" in " ".join(text.split())
