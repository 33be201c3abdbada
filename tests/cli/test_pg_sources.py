"""Columns from --source and --define, and the cache of builds, on a mock of PostgreSQL's source."""
import json
import os
import re
import shutil
import signal
import subprocess
import tarfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from mock_source import answer_diff, commit, compiled, diff, edit, git, new_file_diff, write_source
from servers import eventually, installed_bin, processes_in

PLAIN = {"answer": 1, "partitions": 4, "slots": 8, "line": 5, "extra": 0}
NO_RUNS = ["--clients", "1", "--repeats", "1", "--shard", "2/2"]


def files_compiled(messages):
    return [int(count) for count in re.findall(r"compiled (\d+) files? in \d+ s, and installed", messages)]


def state_of(folder):
    return {path: path.lstat().st_ctime_ns for path in [folder, *folder.rglob("*")]}


def path_without(folder, *missing):
    """A PATH with every program but these."""
    folder.mkdir()
    for program in os.scandir("/usr/bin"):
        if program.name not in missing:
            (folder / program.name).symlink_to(program.path)
    return {"PATH": str(folder)}


def test_an_edit_recompiles_only_what_it_touches_and_old_content_is_not_built_again(build, source):
    first, messages = build("--source", source)
    assert compiled(first, "pg15") == PLAIN and files_compiled(messages) == [3]

    edit(source / "src/answer.c", "value = 1", "value = 2")
    result, messages = build("--source", source)
    assert compiled(result, "pg15") == {**PLAIN, "answer": 2} and files_compiled(messages) == [1]
    assert "configuring" not in messages

    edit(source / "src/locks.h", "PARTITIONS 4", "PARTITIONS 5")
    result, messages = build("--source", source)
    assert compiled(result, "pg15") == {**PLAIN, "answer": 2, "partitions": 5}
    assert files_compiled(messages) == [1]

    write_source(source)
    (source / "doc/notes.txt").write_text("Other notes.\n")
    (source / "my-result.json").write_text("{}")
    result, messages = build("--source", source)
    assert result["builds"] == first["builds"] and "building" not in messages


def test_a_checkout_is_only_read_and_its_leftovers_are_ignored(build, source):
    head = commit(source)
    (source / "src/answer.o").write_text("not an object")
    (source / "GNUmakefile").write_text("$(error configured elsewhere)\n")
    (source / "src/main.c").touch()
    before = state_of(source)
    result, _ = build("--source", source, "--define", "PARTITIONS=6")
    assert state_of(source) == before and compiled(result, "pg15") == {**PLAIN, "partitions": 6}
    assert result["builds"]["pg15"]["revision"] == f"commit {head}"

    (source / "src/extra.c").write_text("int extra(void) { return 9; }\n")
    (source / "src/link.c").symlink_to(source / "src/extra.c")
    result, messages = build("--source", source)
    assert compiled(result, "pg15")["extra"] == 9 and "src/link.c is a symbolic link" in messages
    assert result["builds"]["pg15"]["revision"].startswith(f"commit {head} with uncommitted edits, content ")


def test_a_folder_a_tarball_and_revisions_with_the_same_content_are_one_build(build, source, tmp_path):
    with tarfile.open(tmp_path / "postgresql-15.99.tar.gz", "w:gz") as tarball:
        tarball.add(source, "postgresql-15.99")
    shutil.copytree(source, tmp_path / "a=b c")
    old = commit(source)
    git(source, "tag", "-am", "Release", "REL_15")
    edit(source / "src/answer.c", "value = 1", "value = 2")
    new = commit(source)
    edit(source / "src/answer.c", "value = 2", "value = 3")
    result, messages = build("--source", "postgresql-15.99.tar.gz", "--source", "copy=a=b c",
                             "--source", "source@main", "--source", f"far=file://{source}@REL_15",
                             "--source", "before=source@HEAD@{1}")
    builds = result["builds"]
    assert {name: compiled(result, name)["answer"] for name in builds} == {
        "postgresql-15.99": 1, "copy": 1, "main": 2, "far": 1, "before": 1}
    assert files_compiled(messages) == [3, 1] and "compile to the same server" in messages
    assert [builds[name]["revision"] for name in ("main", "far")] == [f"commit {new}", f"commit {old}"]
    assert re.fullmatch(r"release 15\.99, content \w{16}", builds["copy"]["revision"])
    assert builds["copy"] == builds["postgresql-15.99"]


def test_defines_cross_with_patches_and_each_patch_is_divided_by_the_same_values(build, source, tmp_path):
    (tmp_path / "v3.patch").write_text(answer_diff(1, 2))
    result, _ = build("--source", source, "--patch", "v3.patch", "--define", "PARTITIONS=4,1<<4",
                      "--define", "SLOTS=64", "--set", "v3:work_mem=8MB")
    names = ["pg15 PARTITIONS=4", "v3 PARTITIONS=4", "pg15 PARTITIONS=1<<4", "v3 PARTITIONS=1<<4"]
    assert result["columns"][1:] == names
    assert [compiled(result, name) for name in names] == [
        {**PLAIN, "slots": 64, "answer": answer, "partitions": partitions}
        for partitions in (4, 16) for answer in (1, 2)]
    assert result["baselines"] == {names[1]: names[0], names[3]: names[2]}
    assert result["builds"][names[3]]["defines"] == {"PARTITIONS": "1<<4", "SLOTS": "64"}
    assert ["work_mem" in result["server_settings"][name] for name in names] == [False, True, False, True]


def test_a_macro_that_a_patch_introduces_gives_columns_only_to_the_patch(build, source, tmp_path):
    (tmp_path / "v3.patch").write_text(
        diff("src/answer.c", "  int value = 1;", "#define NEW 2\n  int value = NEW;"))
    result, _ = build("--source", source, "--patch", "v3.patch", "--define", "NEW=5,6")
    assert {name: compiled(result, name)["answer"] for name in result["builds"]} == {
        "pg15": 1, "v3 NEW=5": 5, "v3 NEW=6": 6}
    assert result["baselines"] == {"v3 NEW=5": "pg15", "v3 NEW=6": "pg15"}


def test_nothing_of_one_column_stays_for_the_next(build, source, tmp_path):
    (tmp_path / "added.patch").write_text(new_file_diff("src/extra.c", "int extra(void) { return 7; }"))
    (tmp_path / "flags.patch").write_text(
        diff("src/Makefile", "CC = gcc\n", "CC = gcc\nFLAGS = -D__LINE__=77 -w\n"))
    (tmp_path / "last.patch").write_text(answer_diff(1, 2))
    result, _ = build("--source", source, *(f"--patch={name}.patch" for name in ("added", "flags", "last")))
    assert [compiled(result, name) for name in result["builds"]] == [
        PLAIN, {**PLAIN, "extra": 7}, {**PLAIN, "line": 77}, {**PLAIN, "answer": 2}]


def test_a_compile_error_shows_the_compilers_lines_and_spoils_no_later_build(build, source, tmp_path):
    (tmp_path / "v3.patch").write_text(answer_diff(1, "undeclared_name"))
    _, messages = build("--source", source, "--patch", "v3.patch", status=2)
    assert "v3 does not compile on PostgreSQL 15.99" in messages
    assert re.search(r"answer\.c:7:\d+: error: .undeclared_name. undeclared", messages)
    (tmp_path / "v3.patch").write_text(answer_diff(1, 2))
    result, messages = build("--source", source, "--patch", "v3.patch")
    assert compiled(result, "v3")["answer"] == 2 and files_compiled(messages) == [1]


@pytest.mark.parametrize("stop, status", [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_stopped_build_leaves_no_process_and_its_half_written_object_is_made_again(
        binary, build, source, scratch, tmp_path, stop, status):
    hang, hanging = tmp_path / "hang", tmp_path / "hanging"
    edit(source / "src/Makefile", "$*.Po\n",
         f"$*.Po\n\t@if [ -e {hang} ]; then echo half >$@; touch {hanging}; sleep 100; fi\n")
    build("--source", source)
    edit(source / "src/locks.h", "PARTITIONS 4", "PARTITIONS 5")
    hang.touch()
    environment = {**os.environ, "TMPDIR": str(scratch), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    with subprocess.Popen([binary, "pg", "--source", source], env=environment,
                          stderr=subprocess.DEVNULL) as process:
        started = eventually(hanging.exists)
        process.send_signal(stop)
    assert started and process.returncode == status and eventually(lambda: not processes_in(tmp_path))
    hang.unlink()
    result, messages = build("--source", source)
    assert compiled(result, "pg15") == {**PLAIN, "partitions": 5} and files_compiled(messages) == [1]


def test_commands_that_run_at_once_each_get_their_own_build(contend, source, tmp_path):
    def run(value):
        out = tmp_path / f"{value}.json"
        done = contend("pg", "--source", source, "--define", f"SLOTS={value},100", *NO_RUNS, "--out", out,
                       env={"XDG_CACHE_HOME": str(tmp_path / "cache")})
        result = json.loads(out.read_text())
        return [compiled(result, name)["slots"] for name in result["builds"]], files_compiled(done.stderr)

    with ThreadPoolExecutor(3) as pool:
        outcomes = list(pool.map(run, (1, 2, 3)))
    assert [slots for slots, _ in outcomes] == [[1, 100], [2, 100], [3, 100]]
    assert sorted(count for _, counts in outcomes for count in counts) == [1, 1, 1, 3]


def test_the_cache_keeps_to_its_limit(build, source, tmp_path):
    result, _ = build("--source", source, "--define", "SLOTS=1,2", env={"CONTEND_CACHE_LIMIT": "1kB"})
    assert [compiled(result, name)["slots"] for name in result["builds"]] == [1, 2]
    assert not list((tmp_path / "cache/contend/postgres").iterdir())


def test_resume_and_merge_compare_the_source_and_not_the_cache(pg, contend, source, tmp_path):
    def shard(number, cache, *more, status=0):
        return pg("--source", "source", "--patch", "v3.patch", "--clients", "1", "--repeats", "1", "--shard",
                  f"{number}/3", "--out", f"{number}.json", *more, cwd=tmp_path, status=status,
                  env={"XDG_CACHE_HOME": str(tmp_path / cache)})

    (tmp_path / "v3.patch").write_text(answer_diff(1, 2))
    shard(2, "one")
    shard(3, "a-second-host")
    contend("merge", "2.json", "3.json", "--partial", cwd=tmp_path)
    assert str(tmp_path / "one") not in (tmp_path / "2.json").read_text()
    (tmp_path / "v3.patch").write_text(answer_diff(1, 2) + "A remark.\n")
    assert "builds.v3.patches.v3.patch is" in shard(2, "one", "--resume", status=2).stderr
    shard(3, "one", "--force")
    assert "patches" in contend("merge", "2.json", "3.json", "--partial", cwd=tmp_path, status=2).stderr


def test_an_installed_build_comes_before_the_sources(build, source):
    result, _ = build("--source", f"mine={source}", "--build", f"packaged={installed_bin()}")
    assert result["columns"][1:] == ["packaged", "mine"] and "revision" not in result["builds"]["packaged"]


@pytest.mark.parametrize("arguments, message", [
    (["--source", "nowhere"], "there is no 'nowhere'"),
    (["--source", "source/src"], "is not PostgreSQL's source"),
    (["--source", "source/configure"], "cannot unpack"),
    (["--source", "source@REL_99"], "cannot read the revision 'REL_99'"),
    (["--source", "source/.git"], "name a revision"),
    (["--source", "a=source", "--source", "a=source@main"], "two builds are called 'a'"),
    (["--source", "clients=source"], "cannot name a column"),
    (["--define", "PARTITONS=1,2"], "has no `#define PARTITONS`. Did you mean PARTITIONS?"),
    (["--define", "SPINS=1,2"], "2 definitions of SPINS:\n  src/locks.h:5:"),
    (["--define", "TWICE=1,2"], "TWICE has parameters"),
    (["--define", "SLOTS"], "is not NAME=A,B"),
    (["--define", "SLOTS=1,"], "cannot be its value"),
    (["--define", "SLOTS=1\n#include <x>"], "cannot be its value"),
    (["--define", "SLOTS=1,1"], "lists 1 twice"),
    (["--define", "SLOTS=1", "--define", "SLOTS=2"], "given twice"),
    (["--set", "scale=ten"], "scale"),
    (["--set", "other:jit=off"], "unknown build 'other'"),
])
def test_bad_input_is_refused_before_anything_is_compiled(build, source, arguments, message):
    commit(source)
    _, messages = build(*([] if "--source" in arguments else ["--source", source]), *arguments, status=2)
    assert message in messages and "configuring" not in messages


def test_an_existing_result_is_refused_before_anything_is_compiled(pg, source, tmp_path):
    (tmp_path / "r.json").write_text("{}")
    done = pg("--source", source, "--out", tmp_path / "r.json", env={"XDG_CACHE_HOME": str(tmp_path)},
              status=2)
    assert "exists" in done.stderr and "configuring" not in done.stderr


def test_missing_programs_get_the_remedy(build, source, tmp_path):
    without = path_without(tmp_path / "bin", "bison", "flex", "apt-get")
    assert "apt-get install bison flex" in build("--source", source, env=without, status=3)[1]
    assert "give --source" in build("--define", "SLOTS=1,2", env=without, status=3)[1]


def test_the_distributions_source_is_downloaded_once_and_needs_no_deb_src(build, source, tmp_path):
    with tarfile.open(tmp_path / "package", "w:bz2") as tarball:
        tarball.add(source, "postgresql-15.99")
    environment = path_without(tmp_path / "bin", "apt-get")
    (tmp_path / "bin/apt-get").write_text(f"""#!/bin/sh
case "$*" in
  indextargets*) cat {tmp_path}/mirrors ;;
  *" -c "*update) grep -q '^deb-src .*file:/mirror/ stable main$' "${{5%/*}}/sources.list" ;;
  *" -c "*source*) cp {tmp_path}/package postgresql-15_15.99.orig.tar.bz2 ;;
  *) echo "E: no sources are listed" >&2; exit 100 ;;
esac
""")
    (tmp_path / "bin/apt-get").chmod(0o755)
    (tmp_path / "mirrors").write_text("other main file:/vendor/\n")
    _, messages = build("--define", "SLOTS=1,2", env=environment, status=3)
    assert "E: no sources are listed" in messages and "Add deb-src" in messages

    (tmp_path / "mirrors").write_text("other main file:/vendor/\nstable main file:/mirror/\n")
    result, _ = build("--define", "SLOTS=1,2", env=environment)
    assert result["columns"][1:] == ["pg15 SLOTS=1", "pg15 SLOTS=2"]
    (tmp_path / "bin/apt-get").unlink()
    assert build("--define", "SLOTS=1,2", env=environment)[0]["builds"] == result["builds"]
