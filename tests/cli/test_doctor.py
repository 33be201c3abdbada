"""`contend doctor`."""
import csv
import json
import os
import resource
import subprocess


def test_the_table_gives_each_warning_its_remedy(contend):
    text = contend("doctor").stdout
    for check in ("CPU set", "CPU quota", "governor", "turbo", "virtualization", "counters",
                  "perf_event_paranoid", "huge pages", "open files", "noise"):
        assert check in text
    assert text.count("| warning") == text.count("Remedy: ")


def test_json_reports_the_limits_that_it_runs_under(binary):
    cpu = min(os.sched_getaffinity(0))

    def confine():
        os.sched_setaffinity(0, {cpu})
        resource.setrlimit(resource.RLIMIT_NOFILE, (100, 200))

    report = json.loads(subprocess.check_output([binary, "doctor", "--format", "json"], preexec_fn=confine))
    assert report["host"]["topology"] == {"sockets": 1, "cores": 1, "threads": 1}
    assert report["host"]["cpus"]["allowed"] == str(cpu)
    checks = {check["name"]: check for check in report["checks"]}
    assert checks["open files"]["found"] == "200" and "ulimit" in checks["open files"]["remedy"]
    assert all(bool(check["warning"]) == bool(check["remedy"]) for check in checks.values())


def test_csv_keeps_the_remedies(contend):
    rows = list(csv.DictReader(contend("doctor", "--format", "csv").stdout.splitlines()))
    assert rows and all((row["verdict"] == "warning") == bool(row["remedy"]) for row in rows)


def test_a_native_sweep_says_that_the_host_was_busy(binary, tmp_path):
    def on_one_cpu():
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])

    saved = tmp_path / "r.json"
    with subprocess.Popen(["sh", "-c", "while :; do :; done"], preexec_fn=on_one_cpu) as rival:
        try:
            done = subprocess.run([binary, "sweep", "release", "--variants", "pg16", "--set", "scale=1",
                                   "--clients", "1", "--repeats", "2", "--duration", "500ms", "--out", saved],
                                  preexec_fn=on_one_cpu, capture_output=True, text=True)
        finally:
            rival.kill()
    assert "Other processes took" in done.stdout and "Other processes took" in saved.read_text()
