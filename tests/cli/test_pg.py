"""`contend pg` against the installed PostgreSQL. Every server here is one that contend starts itself."""
import json
import os
import re
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from servers import eventually, installed_bin, processes_in

QUICK = ["--duration", "100ms", "--warmup", "20ms", "--repeats", "2"]
ENDLESS = ["pg", "--workload", "insert-10", "--clients", "1", "--duration", "50ms", "--warmup", "0"]


@pytest.fixture
def start(binary, scratch):
    """Starts contend as a shell starts a background job, and returns once it has saved a run."""
    started = []

    def run(*args, out):
        started.append(subprocess.Popen(
            [binary, *args, "--out", out], env={**os.environ, "TMPDIR": str(scratch)}, text=True,
            stdout=subprocess.PIPE, stderr=subprocess.PIPE,
            preexec_fn=lambda: signal.signal(signal.SIGQUIT, signal.SIG_IGN)))
        assert eventually(lambda: out.exists() or started[-1].poll() is not None)
        assert started[-1].poll() is None, started[-1].stderr.read()
        return started[-1]

    yield run
    for process in started:
        process.kill()
        process.communicate()


def title_of(pid):
    try:
        return Path(f"/proc/{pid}/cmdline").read_text()
    except OSError:
        return ""


def wrapped_build(folder, **cases):
    """The installed build, with some answers replaced: each value holds branches of a shell's `case "$*"`."""
    folder.mkdir(mode=0o755)
    for program in ("postgres", "initdb", "pg_config", "pgbench", "psql"):
        (folder / program).write_text(f'#!/bin/sh\nreal={installed_bin() / program}\n'
                                      f'case "$*" in {cases.get(program, "")} *) exec $real "$@" ;; esac\n')
        (folder / program).chmod(0o755)
    return folder


def shard_of(result, repeat):
    """The runs of one repeat, without the findings that were drawn from all of them."""
    shard = {key: value for key, value in result.items() if key not in ("control", "idle_cost", "notes")}
    shard["points"] = [{**point, "runs": [point["runs"][repeat]]} for point in result["points"]]
    shard["rows"] = [[clients] + [None] * len(figures) for clients, *figures in result["rows"]]
    return json.dumps(shard)


def test_measures_columns_with_a_control_and_heeds_no_pg_variable(pg, contend, scratch, tmp_path):
    arguments = ["--control", "--set", "idle=0,10", "--clients", "2", "--counters=task-clock", *QUICK,
                 "--out", tmp_path / "r.json"]
    with socket.socket(socket.AF_UNIX) as bystander:
        bystander.bind(str(scratch / ".s.PGSQL.5001"))
        bystander.listen()
        bystander.setblocking(False)
        hostile = {"PGHOST": str(scratch), "PGPORT": "5001", "PGSERVICE": "none", "PGOPTIONS": "-c bad=1"}
        done = pg(*arguments, env=hostile)
        with pytest.raises(BlockingIOError):
            bystander.accept()
    result = json.loads((tmp_path / "r.json").read_text())
    [(name, build)] = result["builds"].items()
    assert result["origin"] == "postgres" and "PostgreSQL" in build["version"] and "-O2" in build["cflags"]
    assert result["columns"][1:] == [f"{c} idle={n}" for n in (0, 10) for c in (name, "control")]
    for point in result["points"]:
        each = point["per_transaction"]
        # A new backend's reads of the catalog count too, and weigh more the fewer transactions a slice has.
        assert 2.9 < each["buffer_accesses"] < 3.9 and each["buffer_misses"] < 0.01
        assert each["server_cpu_us"] > 0 and each["client_cpu_us"] > 0 and "task-clock" in point["counters"]
        assert sum(point["wait_events"].values()) == pytest.approx(1)
        assert point["latency_ms"]["p50"] > 0 and all(run["pgbench_tps"] > 0 for run in point["runs"])
    assert result["control"]["floors"][0]["floor"] > 0
    assert {cost["series"] for cost in result["idle_cost"]} == {name, "control"}
    assert "data_checksums=off fsync=off" in done.stdout and "assertions" not in done.stderr
    assert "an idle connection adds" in done.stdout and "wait events" in done.stdout

    assert contend("show", tmp_path / "r.json").stdout == done.stdout and build["version"] in done.stdout
    assert build["cflags"] in contend("show", tmp_path / "r.json", "--details").stdout
    imported = contend("import", "-", "--format", "json", input=done.stdout)
    assert json.loads(imported.stdout)["columns"] == result["columns"]

    resumed = pg(*arguments, "--resume")
    assert resumed.stdout == done.stdout and "loading" not in resumed.stderr
    assert json.loads((tmp_path / "r.json").read_text())["idle_cost"] == result["idle_cost"]

    shards = [tmp_path / "1.json", tmp_path / "2.json"]
    for repeat, shard in enumerate(shards):
        contend("merge", "-", "--partial", "--out", shard, input=shard_of(result, repeat))
        assert "no difference can be judged" in contend("show", shard).stdout
    result["notes"] = [note for note in result["notes"] if not note.startswith("Other processes took")]
    assert json.loads(contend("merge", *shards, "--format", "json").stdout) == result


@pytest.mark.parametrize("workload, wal_bytes, tolerance", [("insert-1000", 64228, 0.01), ("tpcb", 414, 0.3)])
def test_wal_is_that_of_the_steady_state(pg, workload, wal_bytes, tolerance):
    done = pg("--workload", workload, "--clients", "1", "--format", "json", *QUICK)
    [point] = json.loads(done.stdout)["points"]
    assert point["per_transaction"]["wal_bytes"] == pytest.approx(wal_bytes, rel=tolerance)
    assert point["statistics"]["checkpoints"] == 0


def test_a_mix_that_reconnects_under_a_folder_too_long_for_a_socket(pg, scratch):
    folder = scratch / ("it's long, " * 10 + "indeed")
    folder.mkdir()
    done = pg("--workload", "partition-scan@3,insert-10@1", "--set", "children=20", "--set", "reconnect=on",
              "--clients", "2", "--repeats", "1", "--format", "json", env={"TMPDIR": str(folder)})
    [point] = json.loads(done.stdout)["points"]
    assert point["tps"] > 0 and point["per_transaction"]["server_cpu_us"] > 300


def test_room_for_many_locks_leaves_the_fast_path_alone(pg):
    # These are more locks than a server of 100 connections has room for.
    done = pg("--workload", "partition-scan", "--clients", "24", "--repeats", "1", "--duration", "500ms",
              "--warmup", "0", "--format", "json")
    [settings] = json.loads(done.stdout)["server_settings"].values()
    assert "max_locks_per_transaction" not in settings and int(settings["max_prepared_transactions"]) > 100


def test_a_build_is_asked_what_it_has_and_checksums_are_a_setting(pg, scratch, tmp_path):
    early = wrapped_build(scratch / "early", postgres="""--version) echo 'postgres (PostgreSQL) 99devel' ;;
                          '-C debug_assertions '*) echo on ;;""", pg_config="*) exit 1 ;;")
    plain = wrapped_build(scratch / "plain", pg_config="--configure) echo --disable-cassert ;;")
    (tmp_path / "check.sql").write_text(
        "SELECT 1 / (current_setting('data_checksums') = current_setting('my.checksums'))::int;\n")
    done = pg("--build", f"early={early}", "--build", f"plain={plain}", "--script", tmp_path / "check.sql",
              "--set", "early:my.checksums=off", "--set", "plain:my.checksums=on",
              "--set", "plain:data_checksums=on", "--clients", "1", *QUICK)
    assert "early is built with assertions" in done.stderr and "plain is built" not in done.stderr
    assert "early runs with data_checksums=off." in done.stdout


def test_private_files_and_awkward_text(pg, tmp_path):
    private = tmp_path / "only mine"
    private.mkdir(mode=0o700)
    for part in ("--bindir", "--pkglibdir", "--sharedir"):
        source = Path(subprocess.check_output([installed_bin() / "pg_config", part], text=True).strip())
        shutil.copytree(source, private / source.relative_to("/"), ignore=shutil.ignore_patterns("bitcode"))
    text = "it's \\ \"x\", $HOME; # y"
    (private / "setup.sql").write_text(f"CREATE TABLE t (v text CHECK (v = $${text}$$));\nVACUUM t;\n")
    (private / "reset.sql").write_text("TRUNCATE t;\n")
    (private / "a,b.sql").write_text("INSERT INTO t VALUES (current_setting('my.text'));\r\n", "utf-8-sig")
    done = pg("--build", f"a'b={private}{installed_bin()}", "--script", "a,b.sql", "--setup", "setup.sql",
              "--reset", "reset.sql", "--set", f"a'b:my.text={text}", "--clients", "1", "--format", "json",
              *QUICK, cwd=private, env={"TMPDIR": str(private)})
    assert json.loads(done.stdout)["rows"][0][1] > 0
    assert private.stat().st_mode & 0o777 == 0o700 and not list(private.glob("contend-pg-*"))


def test_failed_transactions_give_no_figure_though_pgbench_exits_with_0(pg, tmp_path):
    script = tmp_path / "clash.sql"
    script.write_text("BEGIN ISOLATION LEVEL REPEATABLE READ;\nUPDATE pgbench_branches SET bbalance = 1;\n"
                      "\\sleep 1 ms\nCOMMIT;\n")
    done = pg("--workload", script, "--clients", "1,3", "--format", "json", *QUICK, status=1)
    alone, together = json.loads(done.stdout)["rows"]
    assert alone[1] > 0 and together == [3, None]
    assert "with 3 clients" in done.stderr and "transactions failed" in done.stderr


def test_a_script_that_fails_everywhere_stops_the_sweep_with_one_message(pg):
    done = pg("--script", "-", "--control", "--clients", "1", *QUICK, input="SELECT * FROM nowhere;\n",
              status=2)
    assert done.stderr.count('ERROR:  relation "nowhere" does not exist') == 1
    assert "--setup" in done.stderr and not done.stdout


def test_each_column_loads_its_own_setup_with_files_found_as_psql_and_pgbench_do(pg, tmp_path):
    (tmp_path / "sql").mkdir()
    (tmp_path / "sql/setup.sql").write_text("\\ir schema.sql\r\n", "utf-8-sig")
    (tmp_path / "sql/schema.sql").write_text("CREATE TABLE t AS SELECT current_setting('my.list') AS v;\n")
    (tmp_path / "one.txt").write_text("1\n")
    (tmp_path / "check.sql").write_text(
        "\\setshell one cat one.txt\nSELECT :one / (v = current_setting('my.list'))::int FROM t;\n")
    done = pg("--setup", "sql/setup.sql", "--script", "check.sql", "--set", "My.List='a,b',\"\"",
              "--clients", "1", "--format", "json", *QUICK, cwd=tmp_path)
    result = json.loads(done.stdout)
    assert [result["server_settings"][column]["my.list"] for column in result["columns"][1:]] == ["a,b", ""]
    assert all(tps > 0 for tps in result["rows"][0][1:])


def test_an_error_in_a_converted_file_names_the_users_own(pg, tmp_path):
    (tmp_path / "mine.sql").write_text("SELECT 1;\nSELEC 2;\n", "utf-16")
    done = pg("--workload", "insert-10", "--setup", "mine.sql", "--set", "scale=5", cwd=tmp_path, status=2)
    assert "psql:mine.sql:2: ERROR" in done.stderr
    assert "warning: --set scale: insert-10 does not use it" in done.stderr


def test_limits_bind_only_the_workload_and_debians_usr_is_a_build(pg, tmp_path):
    (tmp_path / "slow.sql").write_text("UPDATE pgbench_branches SET bbalance = 0;\nSELECT pg_sleep(0.6);\n")
    (tmp_path / "bound.sql").write_text("SELECT 1 / current_setting('transaction_read_only')::bool::int;\n")
    limits = ["statement_timeout=500ms", "default_transaction_read_only=on", "idle_session_timeout=500ms",
              "temp_file_limit=0", "maintenance_work_mem=1MB", "idle=2", "FSYNC=on"]
    done = pg("--build", "/usr", "--pgbench", "/usr/bin", "--script", "bound.sql", "--setup", "slow.sql",
              "--reset", "slow.sql", *(f"--set={limit}" for limit in limits), "--clients", "1",
              "--format", "json", *QUICK, cwd=tmp_path)
    result = json.loads(done.stdout)
    [(name, build)] = result["builds"].items()
    assert result["rows"][0][1] > 0 and build["bin"] == str(installed_bin())
    assert result["server_settings"][name]["fsync"] == "on"


def test_pgbenchs_own_names_are_workloads(pg):
    done = pg("--workload", "tpcb-like,simple-update@9", "--clients", "1", "--format", "json", *QUICK)
    [point] = json.loads(done.stdout)["points"]
    assert point["settings"]["workload"] == "tpcb@1,simple-update@9"
    assert point["per_transaction"]["wal_bytes"] > 100


def test_a_failed_start_shows_the_servers_message(pg):
    done = pg("--set", "shared_preload_libraries=no_such_library", status=3)
    assert 'could not access file "no_such_library"' in done.stderr


def test_a_crash_fails_one_run_and_the_sweep_goes_on(start, scratch, tmp_path):
    process = start(*ENDLESS, "--repeats", "12", out=tmp_path / "r.json")
    [checkpointer] = [pid for pid in processes_in(scratch) if "checkpointer" in title_of(pid)]
    os.kill(checkpointer, signal.SIGKILL)
    process.communicate(timeout=120)
    [point] = json.loads((tmp_path / "r.json").read_text())["points"]
    [failure] = [run["failure"] for run in point["runs"] if run["tps"] is None]
    assert process.returncode == 1 and "terminated by signal 9" in failure and point["tps"] > 0


def test_kill_9_leaves_no_server_and_the_next_run_resumes(start, pg, contend, scratch, tmp_path):
    out = tmp_path / "r.json"
    arguments = [*ENDLESS, "--repeats", "12", "--set", "idle=5"]
    process = start(*arguments, out=out)
    process.send_signal(signal.SIGSTOP)
    contend("pg", "--build", "x=/nonexistent", env={"TMPDIR": str(scratch)}, status=2)
    assert list(scratch.rglob("postmaster.pid")), "a run must leave a live one's folder alone"
    process.kill()
    assert eventually(lambda: not processes_in(scratch))
    first = json.loads(out.read_text())["points"][0]["runs"][0]
    pg(*arguments[1:], "--out", out, "--resume")
    runs = json.loads(out.read_text())["points"][0]["runs"]
    assert len(runs) == 12 and runs[0] == first


def test_kill_9_leaves_nothing_that_a_script_started(binary, scratch):
    (scratch / "wait.sql").write_text("\\shell sleep 100\n")
    with subprocess.Popen([binary, "pg", "--script", "wait.sql", "--clients", "1"], cwd=scratch,
                          env={**os.environ, "TMPDIR": str(scratch)}, stderr=subprocess.DEVNULL) as process:
        started = eventually(lambda: any(title_of(pid).startswith("sleep") for pid in processes_in(scratch)))
        process.kill()
    assert started and eventually(lambda: not processes_in(scratch))


def test_an_interrupt_during_initdb_leaves_no_shared_memory(binary, scratch, tmp_path):
    def memory_of_bootstrap():
        boot = [pid for pid in processes_in(scratch) if "--boot" in title_of(pid).split("\0")]
        return boot and list(scratch.rglob("pg_control")) and Path(f"/proc/{boot[0]}/maps").read_text()

    empty_cache = {**os.environ, "TMPDIR": str(scratch), "XDG_CACHE_HOME": str(tmp_path)}
    with subprocess.Popen([binary, "pg"], env=empty_cache, stderr=subprocess.DEVNULL) as process:
        maps = eventually(memory_of_bootstrap)
        process.send_signal(signal.SIGINT)
    files = re.findall(r"/dev/shm/PostgreSQL\S+", maps)
    segments = re.findall(r"(\d+) +/SYSV", maps)
    assert process.returncode == 130 and segments and not list(scratch.iterdir())
    assert not any(map(os.path.exists, files))
    assert not {line.split()[1] for line in Path("/proc/sysvipc/shm").read_text().splitlines()} & {*segments}


def test_an_interrupt_removes_everything(start, scratch, tmp_path):
    process = start(*ENDLESS, "--repeats", "1000", out=tmp_path / "r.json")
    process.send_signal(signal.SIGINT)
    assert "--resume" in process.communicate(timeout=60)[1] and process.returncode == 130
    assert not processes_in(scratch) and not list(scratch.iterdir())
    assert json.loads((tmp_path / "r.json").read_text())["points"][0]["wait_events"]


@pytest.mark.parametrize("arguments, message", [
    (["--build", "x=/nonexistent"], "no postgres in '/nonexistent'"),
    (["--workload", "tpbc"], "did you mean 'tpcb'"),
    (["--workload", "tpcb@0,select-only"], "weight"),
    (["--script", "missing.sql"], "missing.sql"),
    (["--script", "bad.sql"], "pgbench cannot read bad.sql"),
    (["--set", "scale=ten"], "scale"),
    (["--set", "Listen_Addresses=*"], "keep the server private"),
    (["--set", "a b=1"], "not the name of a setting"),
    (["--set", "shared_buffers=16MB", "--set", "SHARED_BUFFERS=32MB,64MB"], "shared_buffers is given twice"),
    (["--build", "a=/usr/bin", "--set", "a:jit=on", "--set", "a:JIT=off"], "a:jit is given twice"),
    (["--build", "a=/usr/bin", "--set", "a:jit=on", "--set", "JIT=off"], "for all builds and for one"),
    (["--workload", "insert-10", "--set", "scale=1,100"], "insert-10 does not use it"),
    (["--set", "children=10,1000"], "select-only does not use it"),
    (["--set", "search_path='a,b"], "do not enclose it"),
    (["--set", "search_path=a,b", "--set", "scale=ten"], "--set \"search_path='a,b'\""),
    (["--set", "other:jit=off"], "unknown build 'other'"),
    (["--set", "max_connections=20", "--set", "idle=50"], "too few"),
    (["--set", "shared_bufers=1GB"], "Did you mean 'shared_buffers'"),
    (["--counters=cycels"], "did you mean 'cycles'"),
])
def test_bad_input_is_refused_before_anything_is_loaded(pg, tmp_path, arguments, message):
    (tmp_path / "bad.sql").write_text("\\set x random(1,\nSELECT :x;\n")
    done = pg(*arguments, cwd=tmp_path, status=2)
    assert message in done.stderr and "loading" not in done.stderr


def test_too_small_a_host_is_told_at_once(pg):
    idle = ",".join(str(100000 - n) for n in range(100))
    assert "lower idle" in pg("--set", f"idle={idle}", status=3).stderr
