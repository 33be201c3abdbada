"""The tables of docs/findings.md, and the results and patches behind them."""
import hashlib
import importlib
import json
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PATCHES = sorted(ROOT.glob("results/patches/*.patch"))


@pytest.fixture
def tables(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    return importlib.import_module("findings_tables")


@pytest.mark.parametrize("kind", ["gain", "limit", "native"])
def test_each_patch_was_measured_as_it_is_now(kind):
    measured = {patch for file in ROOT.glob(f"results/reference/{kind}-*.json")
                for build in json.loads(file.read_text())["builds"].values()
                for patch in build.get("patches", {}).items()}
    assert measured == {(file.name, hashlib.sha256(file.read_bytes()).hexdigest()) for file in PATCHES}


@pytest.mark.parametrize("patch", PATCHES, ids=lambda patch: patch.stem)
def test_a_patch_has_no_context_and_cannot_apply_in_the_wrong_place(patch):
    """Without context, only the lines that a hunk removes tie it to its place."""
    hunks = [hunk.splitlines()[1:] for hunk in patch.read_text().split("\n@@ ")[1:]]
    assert hunks
    for lines in hunks:
        assert lines[0].startswith("-") and {line[0] for line in lines} <= {"-", "+"}


@pytest.mark.parametrize("ratio, expected", [
    ({"ci": [1.9, 2.1], "model_range": [1.2, 4], "significant": True}, "**2.00 (1.20 to 4.00)**"),
    ({"ci": [0.9, 2.1], "significant": False}, "2.00 (0.90 to 2.10)"),
    ({"ci": None, "model_range": [1.2, 4], "significant": None, "steady": False}, "?2.00 (1.20 to 4.00)"),
])
def test_a_gain_has_its_range_and_its_marks(tables, ratio, expected):
    assert tables.gain_of({"ratio": {"value": 2, **ratio}}) == expected


def test_running_and_waiting_for_the_client_are_no_loss(tables):
    shares = {"CPU: running": 0.5, "Client:ClientRead": 0.3, "Lock:tuple": 0.05, "Lock:object": 0.15}
    profile = {"tps": 1234567, "unsteady_because": "it swings",
               "wait_events": [{"name": name, "share": share} for name, share in shares.items()]}
    assert tables.largest_loss(profile) == "?1,235k; 15% `Lock:object`"
