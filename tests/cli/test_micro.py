"""contend micro. What its cases measure is for benchmarks to show; here they only have to run."""
import json

import pytest


def test_every_variant_and_peer_has_a_case_that_runs_alone_and_across_threads(contend):
    cases = json.loads(contend("micro", "--benchmark_min_time=0.0001s", "--benchmark_format=json",
                               r"--benchmark_filter=threads:[12]$").stdout)["benchmarks"]
    assert all(case["iterations"] > 0 and case["cpu_time"] > 0 for case in cases)
    wanted = [f"{experiment['name']}/{variant.split(':')[0]}"
              for experiment in json.loads(contend("list", "--format", "json").stdout)["experiments"]
              for variant in experiment["variants"] if experiment["name"] != "release"]
    wanted += ["peer/pthread_rwlock", "peer/pthread_spinlock", "peer/absl::Mutex", "peer/ck_rwlock",
               "peer/ck_spinlock", "spinlock", "interface/std::atomic", "harness/loop", "profiler/tpcb"]
    for name in wanted:
        assert {case["threads"] for case in cases if case["name"].startswith(name)} == {1, 2}, name


def test_the_line_transfer_has_a_time(contend):
    if "host/" not in contend("micro", "--benchmark_list_tests").stdout:
        pytest.skip("it needs two cores")
    case, = json.loads(contend("micro", "--benchmark_filter=^host/", "--benchmark_min_time=0.001",
                               "--benchmark_format=json").stdout)["benchmarks"]
    assert case["name"].startswith("host/line-transfer") and case["real_time"] > 0


@pytest.mark.parametrize("flag", [
    "--nonsense", "lwlock", "--benchmark_format=xml", "--benchmark_time_unit=weeks", "--benchmark_filter=(",
    "--benchmark_filter=no-such-case", "--benchmark_repetitions=-1", "--benchmark_min_time=soon",
    "--benchmark_out=missing/folder/out.json"])
def test_a_bad_flag_is_bad_input(contend, tmp_path, flag):
    done = contend("micro", flag, status=2, cwd=tmp_path)
    assert "contend: " in done.stderr and not done.stdout


def test_help_and_the_list_run_nothing(contend):
    assert "--benchmark_filter" in contend("micro", "--help").stdout
    assert "lwlock/cas/shared/threads:1" in contend("micro", "--benchmark_list_tests").stdout.split()
