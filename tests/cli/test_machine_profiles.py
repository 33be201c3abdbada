"""The profiles that --machine reads."""
import json
import os
import subprocess
import sys

import pytest

from machine_profiles import ROOT, SCHEMA, SHORT_SWEEP, VALIDATOR, values_of
from sweeping import NOTEBOOK, settings, sweep


@pytest.mark.parametrize("arguments", ["list machines native", "calibrate --base native",
                                       "reproduce retag-i7-1165g7-1gb --machine native"])
def test_native_is_no_profile(contend, arguments):
    assert "no profile" in contend(*arguments.split(), status=2).stderr


@pytest.mark.parametrize("file", sorted(ROOT.glob("src/catalog/machines/*.json")), ids=os.path.basename)
def test_built_in_profiles_fit_the_schema_and_are_listed(contend, file):
    VALIDATOR.validate(json.loads(file.read_text()))
    figures = values_of(contend("list", "machines", file.stem).stdout)
    assert list(figures) == list(SCHEMA["properties"]["figures"]["properties"])
    assert file.stem in contend("list", "machines").stdout.split()


def test_the_generated_parts_of_the_schema_and_the_manual_are_up_to_date(binary):
    subprocess.run([sys.executable, ROOT / "scripts/generate_docs.py", binary, "--check"], check=True)


@pytest.mark.parametrize("profile, message", [
    ([], "JSON object"), ({"figures": {"cores": 4}}, "lacks"), ({"base": "graviton"}, "graviton3"),
    ({"format": "contend-result"}, "not a machine file"),
    ({"base": "graviton3", "version": 2}, "newer"),
    *(({"base": "graviton3", "figures": figures}, message) for figures, message in [
        ({"core": 4}, "'cores'"), ({"cores": 1.5}, "whole"), ({"pause_ns": {"value": -1}}, "pause_ns"),
        ({"speed": {"origin": "measured"}}, "value"), ({"speed": None}, "give a number"),
        ({"speed": {"value": 1, "origin": "heard"}}, "origin")]),
])
def test_a_bad_profile_is_refused_as_by_the_schema(contend, tmp_path, profile, message):
    file = tmp_path / "bad.json"
    file.write_text(json.dumps(profile))
    assert message in contend(*SHORT_SWEEP, "--machine", str(file), status=2).stderr
    assert profile == {"base": "graviton"} or not VALIDATOR.is_valid(profile)


def test_figures_with_a_neutral_value_may_be_left_out(contend, tmp_path):
    profile = json.loads(contend("list", "machines", "graviton3").stdout)
    neutral = {"lwlock_ns": 0, "migration_chance": 0, "idle_search_chance": 1}
    profile["figures"] = {name: figure for name, figure in profile["figures"].items() if name not in neutral}
    (tmp_path / "m.json").write_text(json.dumps(profile))
    assert neutral.items() <= values_of(contend("list", "machines", tmp_path / "m.json").stdout).items()


def test_each_lwlock_costs_lwlock_ns(contend):
    cheap, dear = sweep(contend, "retag", *NOTEBOOK, "--variants", "two-lock", "--clients", 1, "--repeats", 1,
                        *settings("work=0", "scale=1", "machine.lwlock_ns=1000,2000"))["points"]
    added_us = 1e6 / dear["tps"] - 1e6 / cheap["tps"]
    assert added_us == pytest.approx(dear["per_transaction"]["lwlock_acquisitions"], rel=0.05)


def test_what_is_inherited_from_another_processor_is_guessed(contend, tmp_path):
    def listed(figures):
        (tmp_path / "m.json").write_text(json.dumps({"base": "xeon-8354h-2s", "figures": figures}))
        return json.loads(contend("list", "machines", tmp_path / "m.json").stdout)["figures"]

    same, other = listed({"sockets": 4}), listed({"near_latency_ns": 94})
    assert (same["near_first"]["origin"], other["near_first"]["origin"]) == ("fitted", "guessed")
    scaled = other["near_occupancy_ns"]["value"] / same["near_occupancy_ns"]["value"]
    assert scaled == pytest.approx(2, rel=0.01)


def test_a_retired_parameter_cannot_be_set(contend):
    done = contend(*SHORT_SWEEP, *NOTEBOOK, "--set", "machine.steal_chance=0.5", status=2)
    assert "steal_chance" in done.stderr


def test_a_retired_parameter_is_dropped_from_a_file_with_a_note(contend, tmp_path):
    file = tmp_path / "m.json"
    file.write_text(json.dumps({"base": "i7-1165g7", "figures": {"steal_chance": 0.5}}))
    assert "steal_chance no longer has an effect" in contend(*SHORT_SWEEP, "--machine", file).stdout
    migrated, base = (json.loads(contend("list", "machines", each).stdout) for each in (file, "i7-1165g7"))
    assert migrated["figures"] == base["figures"]
