"""Users' code is taken as it is: C, several files, assembly, threads of its own, and the C library's ways."""
import platform
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from sweeping import NOTEBOOK, check, sweep

CODE = Path(__file__).resolve().parents[1] / "subjects/as_written"
FEW = ["--schedules", 1000]
MACHINES = pytest.mark.parametrize(
    "machine", [["--duration", "5ms"], [*NOTEBOOK, "--duration", "300us"]], ids=["native", "sim"])
X86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="it needs x86-64's assembly")


def passes(contend, file, *args):
    report = check(contend, CODE / file, *args, *FEW)
    assert report["verdict"] == "ok" and all(row["schedules"] > 0 for row in report["searched"])
    assert not any("cannot see" in remark for remark in report["remarks"])
    return report


def fails(contend, file, *args):
    finding = check(contend, CODE / file, *args, status=1)
    return f"{finding['verdict']}: {finding['message']}"


def runs(contend, file, *args):
    return all(sweep(contend, CODE / file, *args, "--clients", 2, "--repeats", 1)["rows"][0])


def line_with(file, words):
    return next(number for number, text in enumerate((CODE / file).read_text().splitlines(), 1)
                if words in text)


@pytest.mark.parametrize("file, flags, finding", [
    ("own_threads.cpp", "", "^deadlock"),
    pytest.param("inline_asm.cpp", "", "^race.* of Test.total", marks=X86),
    ("c_source.cpp", "", "^race.* of Test.total"),
    ("c_header.cpp", "", r"^race.* of Test.totals\[0]"),
    ("rw_wrapper.cpp", f"'{CODE}/rw.c'", "^race.* of Test.total"),
    ("test_main.cpp", "", r"^race.*mpmc.hpp:\d+ of q.cells_\[\d].data"),
    ("c_program.c", "", "^race.*c_program.c.* of total"),
    ("requeue.c", "", "^deadlock"),
    ("lru.cpp", "", "^race"),
    pytest.param("plain_unlock.c", "", "^race.* of total", marks=X86),
    ("narrow_index.cpp", "", "^(race|invariant)"),
])
def test_a_mistake_is_found_and_its_fix_passes(contend, file, flags, finding):
    assert re.search(finding, fails(contend, file, f"--cxxflags={flags} -UFIXED"))
    passes(contend, file, f"--cxxflags={flags} -DFIXED")


@MACHINES
@pytest.mark.parametrize("file, args", [
    ("c_header.cpp", ["--cxxflags=-DFIXED"]),
    ("rw_wrapper.cpp", [f"--cxxflags='{CODE}/rw.c' -DFIXED -std=c11"]),
    ("threads.cpp", ["--variants", "pool,locals,daemon"]),
    ("global_thread.cpp", []),
    ("q_comma.cpp", []),
    pytest.param("concurrency_kit.cpp", [], marks=X86),
    pytest.param("urcu_queue.cpp", [], marks=X86),
])
def test_it_is_swept(contend, machine, file, args):
    assert runs(contend, file, *args, *machine)


def test_a_broken_c_file_gets_the_c_compilers_message(contend, tmp_path):
    shutil.copy(CODE / "c_source.cpp", tmp_path)
    (tmp_path / "c_source_lock.c").write_text((CODE / "c_source_lock.c").read_text() + "int bad = absent;\n")
    message = contend("check", tmp_path / "c_source.cpp", status=2).stderr
    assert "absent" in message and "_Atomic" not in message


def test_only_check_takes_a_program(contend):
    assert "`contend check`" in contend("sweep", CODE / "c_program.c", status=2).stderr


def test_threads_are_checked_from_the_constructor_to_the_destructor(contend):
    passes(contend, "threads.cpp", "--variants", "pool,locals,daemon")
    passes(contend, "global_thread.cpp")
    assert "EarlyStart.limit" in fails(contend, "threads.cpp", "--variants", "broken-start")
    finding = check(contend, CODE / "threads.cpp", "--variants", "broken-shutdown", status=1)
    assert finding["verdict"] == "deadlock"
    line = line_with("threads.cpp", "emplace_back")
    assert finding["tasks"][-1]["role"] == f"thread from threads.cpp:{line}"


@X86
def test_assembly_and_volatile_have_the_order_of_x86(contend):
    names = re.findall(r'CONTEND_SUBJECT\(.*"(.+)"', (CODE / "assembly.cpp").read_text())
    sound = [name for name in names if not name.startswith("broken")]
    assert "x86-64" in " ".join(passes(contend, "assembly.cpp", "--variants", ",".join(sound))["remarks"])
    assert fails(contend, "assembly.cpp", "--variants", "broken-lock-prefix").startswith("race")
    assert fails(contend, "assembly.cpp", "--variants", "broken-fence").startswith("race")
    assert "the audit" in fails(contend, "assembly.cpp", "--variants", "broken-counter")
    passes(contend, "volatile_deadlock.cpp")


@pytest.mark.parametrize("name, word", [("attribute", "Attribute.total"), ("strcpy", "Text.text"),
                                        ("volatile", "Flag.is_ready")])
def test_nothing_hides_a_race(contend, name, word):
    flags = "--cxxflags=-flto -fno-sanitize=thread -g0 -fPIE"
    assert re.search(f"^race.* of {word}", fails(contend, "hidden.cpp", "--variants", name, flags))


def test_a_flag_that_cannot_be_overridden_is_refused(contend):
    flag = "-fdisable-tree-tsan"
    assert flag in contend("check", CODE / "hidden.cpp", f"--cxxflags={flag}", status=2).stderr


def test_a_trace_names_the_users_lines_and_members(contend):
    finding = check(contend, CODE / "hidden.cpp", "--variants", "library", "--cxxflags=-O0", status=1)
    line = f"hidden.cpp:{line_with('hidden.cpp', 'must name')}"
    assert {step["source"] for step in finding["steps"] if step["source"]} == {line}
    assert "of Test.box._payload" in fails(contend, "underscore_names.cpp")


def test_a_profile_names_the_users_lines(contend):
    text = contend("profile", CODE / "q_comma.cpp", "--variants", "mutex,vyukov", *NOTEBOOK, "--clients", 4,
                   "--duration", "200us").stdout
    assert {"mpmc.hpp", "q_comma.cpp"} == set(re.findall(r"([\w.]+\.(?:h|tcc|hpp|cpp)):\d", text))


@X86
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_pass_lists_the_lines_that_never_ran(contend, level):
    report = passes(contend, "unrun.cpp", "--variants", "wraps", f"--cxxflags={level}")
    lines = (f"unrun.cpp:{line_with('unrun.cpp', 'void wrap')}, "
             f"{line_with('unrun.cpp', 'count = 0')}-{line_with('unrun.cpp', 'wrap();')}")
    assert report["unrun_lines"] == [lines] and lines in report["remarks"][0]


def test_no_audit_is_skipped(contend):
    assert "lost" in fails(contend, "audit.cpp", "--variants", "takes-client")
    assert "returned false" in fails(contend, "audit.cpp", "--variants", "returns-bool")
    for command in "check", "sweep":
        refusal = contend(command, CODE / "audit.cpp", "--variants", "private", status=2)
        assert "make it public" in refusal.stderr


def test_each_run_and_each_client_has_its_own_memory(contend):
    passes(contend, "foreign_memory.cpp")
    passes(contend, "tls.cpp", "--cxxflags=-ftls-model=initial-exec" + (
        " -mtls-dialect=gnu2" if platform.machine() == "x86_64" else ""))


def test_locks_and_futexes_behave_as_in_glibc(contend):
    passes(contend, "sem.cpp", "--cxxflags=-DCOUNT=1 -DOFFSET=1 -DNEST=0")
    nested = "--cxxflags=-DCOUNT=INT_MAX -DOFFSET=2 -DNEST=1"
    passes(contend, "sem.cpp", "--variants", "prefer-reader", nested)
    for name in "bitset", "prefer-writer":
        assert fails(contend, "sem.cpp", "--variants", name, nested).startswith("deadlock")
    passes(contend, "wait.cpp", "--variants", "int,long,char,once,atomic-shared-ptr")


def test_a_semaphore_without_a_waiter_costs_no_system_call(contend):
    result = sweep(contend, CODE / "sem.cpp", "--cxxflags=-DCOUNT=1 -DOFFSET=1 -DNEST=0", *NOTEBOOK,
                   "--variants", "sem,mutex", "--clients", 1, "--repeats", 1, "--duration", "100us")
    _, semaphore, mutex = result["rows"][0]
    assert semaphore == pytest.approx(mutex, rel=0.3)


@X86
def test_concurrency_kit_passes_but_for_the_reads_that_it_discards(contend):
    kit = ["concurrency_kit.cpp", "--cxxflags=-DMISUSE", "--variants"]
    passes(contend, *kit, "fas,cas,dec,ticket,mcs,clh,anderson,ring-spsc,ring-mpsc")

    def past_races(name):
        ignored = []
        while (report := contend("check", CODE / kit[0], *kit[1:], name, *ignored, "--schedules", 5000,
                                 status=None).stdout).startswith("race"):
            ignored += re.search(r"(--ignore-race) (ck_(?:ring|stack).h:\d+)", report).groups()
        assert 2 <= len(ignored) <= 4
        return report

    assert past_races("ring-mpmc").startswith("ok") and past_races("stack").startswith("ok")
    assert "two owners" in past_races("stack-without-generations")


@X86
def test_liburcus_queue_passes_unless_it_is_misused_or_unseen(contend):
    passes(contend, "urcu_queue.cpp", "--cxxflags=-DMISUSE", "--variants", "wfcqueue")
    assert "wfcqueue.h" in fails(contend, "urcu_queue.cpp", "--cxxflags=-DMISUSE", "--variants",
                                 "without-lock")
    refusal = contend("check", CODE / "urcu_queue.cpp", "--cxxflags=-DFROM_LIBRARY -lurcu-common", status=2)
    assert "liburcu-common.so, which synchronizes" in refusal.stderr


@pytest.fixture
def costly(tmp_path):
    """A subject that works for as long as cost() says, and a way to build a static library of that."""
    file = tmp_path / "costly.cpp"
    file.write_text('#include <contend/subject.hpp>\nextern "C" long cost();\nstruct Costly {\n'
                    "  void operation(contend::Client& me) { me.work(std::chrono::nanoseconds(cost())); }\n"
                    '};\nCONTEND_SUBJECT(Costly, "costly");\n')

    def build(code):
        (tmp_path / "cost.c").write_text(code)
        subprocess.run("gcc -O2 -fPIC -c cost.c && ar rc libcost.a cost.o && ar rcT libthin.a cost.o",
                       shell=True, cwd=tmp_path, check=True)
        (tmp_path / "script.ld").write_text(f'INPUT("{tmp_path}/libcost.a")\n')

    return file, build


@pytest.mark.parametrize("flags", ["-L'{0}' -lcost", "'{0}/cost.o'", "'{0}/cost.c'",
                                   "-Wl,-L,'{0}' -lcost", "-L'{0}' -lthin", "'{0}/script.ld'"])
def test_a_changed_library_or_source_is_compiled_again(contend, tmp_path, costly, flags):
    file, build = costly
    for nanoseconds in 1000, 4000:
        (tmp_path / "cost.h").write_text(f"#define COST {nanoseconds}\n")
        build('#include "cost.h"\nlong cost(void) { return COST; }\n')
        rows = sweep(contend, file, "--cxxflags=" + flags.format(tmp_path), *NOTEBOOK, "--clients", 1,
                     "--set", "machine.speed=1", "--repeats", 1, "--duration", "300us")["rows"]
        assert rows[0][1] == pytest.approx(1e9 / nanoseconds, rel=0.3)


@X86
def test_an_object_that_touches_shared_memory_cannot_be_checked(contend, tmp_path, costly):
    file, build = costly
    build("static long calls;\nlong cost(void) { return ++calls; }\n")
    assert "cost in cost.o" in contend("check", file, f"--cxxflags='{tmp_path}/cost.o'", status=2).stderr
    assert "of calls" in check(contend, file, f"--cxxflags='{tmp_path}/cost.c'", status=1)["message"]


def test_freeing_a_large_block_is_no_deadlock(contend, tmp_path):
    (tmp_path / "large.c").write_text("#include <stdlib.h>\nchar* volatile block;\n"
                                      "int main(void) { block = malloc(600 << 20); free(block); }\n")
    assert check(contend, tmp_path / "large.c", "--schedules", 1)["verdict"] == "ok"


def test_what_cannot_be_followed_is_refused_and_is_no_finding(contend, tmp_path):
    (tmp_path / "polls.c").write_text("#include <poll.h>\nstruct pollfd file;\n"
                                      "int main(void) { file.fd = 0; poll(&file, 1, -1); }\n")
    assert "cannot follow a wait for a file" in contend("check", tmp_path / "polls.c", status=2).stderr
