"""Releases that are named by their path."""
import json

import pytest
from sweeping import NOTEBOOK, QUICK, sweep

SMALL = [*NOTEBOOK, *QUICK, "--clients", 8, "--set", "scale=1"]
MINE = {"format": "contend-release", "version": 1, "name": "mine", "base": "pg16",
        "variants": {"pin": "xadd"}, "settings": {"lock_partitions": 64, "group_clear": False}}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_release_file_equals_its_combination(contend, tmp_path, encoding):
    (tmp_path / "a.json").write_text(json.dumps(MINE), encoding=encoding)
    (tmp_path / "b.json").write_text('{"base": "a.json"}')
    result = sweep(contend, "release", "--variants", f"{tmp_path}/a.json,{tmp_path}/b.json", *SMALL)
    typed = sweep(contend, "release", "--variants", "pg16+pin=xadd", *SMALL, "--set", "lock_partitions=64",
                  "--set", "group_clear=off")
    assert result["columns"] == ["clients", "mine", "b"]
    assert result["rows"][0][1] == typed["rows"][0][1]
    assert [point["variants"] for point in result["points"]] == [typed["points"][0]["variants"]] * 2
    assert result["settings"] == typed["settings"]


def test_a_listed_release_reads_back(contend, tmp_path):
    (tmp_path / "copy.json").write_text(contend("list", "releases", "pg9.5").stdout)
    built_in, copy = (sweep(contend, "release", "--variants", name, *SMALL)["rows"]
                      for name in ("pg9.5", tmp_path / "copy.json"))
    assert built_in == copy


@pytest.mark.parametrize("change, words", [({
    "variants": {
        "pinn": "xadd"
    }
}, "did you mean 'pin'"), ({
    "variants": {
        "pin": "xad"
    }
}, "did you mean 'xadd'"), ({
    "settings": {
        "lock_partitions": 48
    }
}, "take 32 or 64"), ({
    "setings": {}
}, "did you mean 'settings'"), ({
    "base": "pg99"
}, "unknown release"), ({
    "base": "mine.json"
}, "remove the cycle"), ({
    "version": 2
}, "newer contend"), ({
    "format": "contend-machine"
}, "not a release file"), ({
    "variants": ["pin"]
}, "JSON object")])
def test_a_mistake_names_the_file_and_the_remedy(contend, tmp_path, change, words):
    (tmp_path / "mine.json").write_text(json.dumps(MINE | change))
    message = contend("sweep", "release", "--variants", "./mine.json", cwd=tmp_path, status=2).stderr
    assert "mine.json: " in message and words in message
