"""Open-loop arrivals, and clients that think."""
import json
import math

import pytest
from pytest import approx

from sweeping import NOTEBOOK, settings, sweep
from workload_files import write_workload

ONE_COLUMN = ["release", "--variants", "pg16", "--repeats", 1]


@pytest.fixture
def fixed_service(tmp_path):
    """A transaction that takes 10 ms, nearly all of it asleep, so that its time hardly varies."""
    return [*ONE_COLUMN, *NOTEBOOK, *settings("work=0"), "--workload",
            write_workload(tmp_path, [], {"steps": []}, {"sleep": "10ms"})]


@pytest.mark.parametrize("clients, rate", [(1, 30), (1, 70), (4, 200)])
def test_latency_is_that_of_an_md1_queue(contend, fixed_service, clients, rate):
    service = sweep(contend, *fixed_service, "--clients", 1,
                    "--duration", "1s")["points"][0]["latency_ms"]["mean"]
    point = sweep(contend, *fixed_service, "--clients", clients, "--rate", rate,
                  "--duration", "1h")["points"][0]
    load = rate / clients * service / 1000
    assert point["tps"] == approx(rate, rel=0.01)
    # The formula of Pollaczek and Khinchine.
    assert point["latency_ms"]["mean"] == approx(service * (1 + load / (2 * (1 - load))), rel=0.02)

    # Erlang's distribution of the wait, which is given in service times.
    def share_within(wait):
        return (1 - load) * sum((load * (k - wait)) ** k / math.factorial(k) * math.exp(load * (wait - k))
                                for k in range(int(wait) + 1))

    for name, share in (("p90", 0.9), ("p99", 0.99)):
        wait = next(step / 100 for step in range(2000) if share_within(step / 100) >= share)
        assert point["latency_ms"][name] == approx(service * (1 + wait), rel=0.05)


def test_a_rate_that_cannot_be_held_is_reported(contend, fixed_service, tmp_path):
    done = contend("sweep", *fixed_service, "--clients", 1, "--rate", "20,80,120", "--duration", "60s",
                   "--report", tmp_path / "report")
    table = done.stdout.split("Latency by load")[1].splitlines()
    assert [(row.split()[4], row.split()[-1]) for row in table if "pg16" in row] == [
        ("20", "yes"), ("80", "yes"), ("120", "no")]
    assert "cannot hold a rate of 120" in done.stdout
    chart = (tmp_path / "report/result-load.svg").read_text()
    assert "99th percentile" in chart and "not held" in chart


def test_thinking_lowers_throughput_and_is_no_part_of_latency(contend, fixed_service):
    point = sweep(contend, *fixed_service, "--clients", 5, *settings("think=90ms"),
                  "--duration", "20min")["points"][0]
    assert (point["tps"], point["latency_ms"]["mean"]) == approx((50, 10), rel=0.02)


def test_work_varies_by_its_jitter(contend, tmp_path):
    def slowest_over_mean(*assignments):
        file = write_workload(tmp_path, [], {"steps": [{"work": "10ms"}]})
        latency = sweep(contend, *ONE_COLUMN, *NOTEBOOK, *settings(*assignments), "--workload", file,
                        "--clients", 1, "--duration", "10s")["points"][0]["latency_ms"]
        return latency["max"] / latency["mean"]

    spreads = [slowest_over_mean("work_jitter=0"), slowest_over_mean(), slowest_over_mean("work_jitter=50")]
    assert spreads == approx([1, 1.2, 1.5], abs=0.04)


def test_a_long_pause_is_not_a_stall(contend, fixed_service):
    assert sweep(contend, *fixed_service, "--clients", 1, *settings("think=1min"),
                 "--duration", "10min")["rows"][0][1] > 0


def test_a_native_run_ends_while_its_clients_wait(contend):
    point = sweep(contend, *ONE_COLUMN, *settings("scale=1"), "--clients", 2, "--rate", 200,
                  "--duration", "300ms")["points"][0]
    assert 0 < point["runs"][0]["transactions"] < 1000


def test_a_profile_counts_the_pauses_as_the_clients(contend, fixed_service):
    command = [word for word in fixed_service if word not in ("--repeats", 1)]
    done = contend("profile", *command, "--clients", 2, "--rate", 20, "--duration", "10s", "--format", "json")
    assert json.loads(done.stdout)["time"]["waiting_for_client"] > 0.99


@pytest.mark.parametrize("options, expected", [(["--rate", "0"], "--rate"), (["--rate", "fast"], "--rate"),
                                               (["--rate", "10", "--set", "think=1ms"], "give one of them")])
def test_bad_rates(contend, options, expected):
    assert expected in contend("sweep", "release", *options, status=2).stderr


def test_a_rate_just_above_the_capacity_is_not_held(contend):
    """A default run has too few arrivals to show a shortfall of 2% by their number."""
    command = ["release", "--variants", "pg18", *NOTEBOOK, "--clients", 1, *settings("scale=1")]
    capacity = sweep(contend, *command)["rows"][0][1]
    low, high = round(0.9 * capacity), round(1.02 * capacity)
    text = contend("sweep", *command, "--rate", f"{low},{high}").stdout
    assert f"cannot hold a rate of {high}" in text and f"cannot hold a rate of {low}" not in text


@pytest.mark.parametrize("pacing", ["--rate=5000", "--set=think=1ms"])
def test_a_match_is_made_without_pauses(contend, pacing):
    command = [*ONE_COLUMN, *NOTEBOOK, "--clients", 1, *settings("scale=1"), "--match", "1=10000"]
    paced, plain = sweep(contend, *command, pacing), sweep(contend, *command)
    assert paced["settings"]["work"] == plain["settings"]["work"]


@pytest.mark.parametrize("command", ["sweep", "profile"])
@pytest.mark.parametrize("work", ["10us", "10us,100us"])
def test_a_match_is_refused_beside_a_given_work(contend, command, work):
    assert "give one of them" in contend(command, "release", *NOTEBOOK, "--match", "1=10000",
                                         *settings(f"work={work}"), status=2).stderr


@pytest.mark.parametrize("pacing, clients",
                         [("--set=think=250ms", 1), ("--set=think=250ms", 3), ("--rate=4", 1)])
def test_a_native_run_of_a_few_transactions_gives_their_mean_rate(contend, pacing, clients):
    point, = sweep(contend, "release", "--variants", "pg16", *settings("scale=1"), "--clients", clients,
                   pacing, "--repeats", 3, "--duration", "20ms")["points"]
    # A busy host can only slow it down.
    assert 2 * clients < point["tps"] <= 4 * clients
