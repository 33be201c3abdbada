"""No command replaces what exists nowhere else, unless it is given --force."""
import json
from pathlib import Path

import pytest
from report_samples import save, table
from sweeping import NOTEBOOK

PUBLISHED = Path(__file__).resolve().parents[2] / "results/published/retag-i7-1165g7-128mb.json"
BRIEFLY = ["retag", *NOTEBOOK, "--clients", 1, "--duration", "1ms", "--set", "scale=1"]
SWEEP = ["sweep", *BRIEFLY, "--repeats", 1]


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_a_second_sweep_needs_force_and_then_leaves_no_old_chart(contend, tmp_path):
    out = tmp_path / "out"
    contend(*SWEEP, "--report", out)
    (out / "mine.png").write_text("mine")
    before = contents(out)
    second = [*SWEEP, "--variants", "one-lock", "--report", out]
    refused = contend(*second, status=2)
    assert "--force" in refused.stderr and "runs" not in refused.stderr and contents(out) == before

    contend(*second, "--force")
    assert json.loads((out / "result.json").read_text())["columns"] == ["clients", "one-lock"]
    assert "result-ratio.svg" in before and not list(out.glob("*-ratio.*")) and (out / "mine.png").exists()


@pytest.mark.parametrize("command, kept", [
    (SWEEP, "result.json"), (["profile", *BRIEFLY], "profile.json"),
    (["reproduce", PUBLISHED], "reproduction.json"), (["pg", "--clients", 1], "result.json")])
@pytest.mark.parametrize("is_page", [False, True])
def test_a_file_in_the_way_is_refused_before_anything_runs(contend, tmp_path, command, kept, is_page):
    name = "index.html" if is_page else kept
    (tmp_path / name).write_text("mine")
    refused = contend(*command, "--report", tmp_path, status=2)
    assert f"{name} exists" in refused.stderr and not refused.stdout
    assert contents(tmp_path) == {name: b"mine"}


def test_only_an_unedited_report_of_the_same_data_is_drawn_again(contend, tmp_path):
    first, other = (save(tmp_path, f"{name}.json", table([name], [[1, 5]])) for name in ("first", "other"))
    out = tmp_path / "out"
    contend("report", first, "--out", out)
    contend("report", first, "--out", out, "--title", "Renamed")
    assert "Renamed" in (out / "index.html").read_text()
    assert "--force" in contend("report", other, "--out", out, status=2).stderr
    for edited in (out / "index.html", out / "first-throughput.svg"):
        original = edited.read_bytes()
        edited.write_bytes(b" " + original)
        contend("report", first, "--out", out, status=2)
        edited.write_bytes(original)
    contend("report", other, "--out", out, "--force")
    assert set(contents(out)) == {"index.html", "other-throughput.svg", "other-throughput.png"}


def test_a_file_with_the_name_of_a_chart_is_kept_and_so_is_the_result(contend, tmp_path):
    (tmp_path / "result-ratio.png").write_text("mine")
    refused = contend(*SWEEP, "--report", tmp_path, status=2)
    assert "result-ratio.png exists" in refused.stderr and "result.json" in refused.stderr
    assert set(contents(tmp_path)) == {"result-ratio.png", "result.json"}
    assert (tmp_path / "result-ratio.png").read_text() == "mine"


def test_a_resumed_sweep_replaces_its_own_report(contend, tmp_path):
    words = [*SWEEP, "--out", tmp_path / "r.json", "--resume", "--report", tmp_path / "out"]
    contend(*words)
    contend(*words, "--title", "Renamed")
    assert "Renamed" in (tmp_path / "out/index.html").read_text()


def test_the_file_of_micro_needs_force(contend, tmp_path):
    out = tmp_path / "micro.json"
    out.write_text("mine")
    words = ["micro", "--benchmark_filter=^spinlock.*threads:1$", "--benchmark_min_time=0.0001"]
    assert "--force" in contend(*words, f"--benchmark_out={out}", status=2).stderr
    contend(*words, env={"BENCHMARK_OUT": str(out)}, status=2)
    assert out.read_text() == "mine"
    contend(*words, f"--benchmark_out={out}", "--force")
    assert json.loads(out.read_text())["benchmarks"]
