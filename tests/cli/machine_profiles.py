"""What the tests of machine profiles share."""
import json
from pathlib import Path

import jsonschema

ROOT = Path(__file__).parents[2]
SCHEMA = json.loads((ROOT / "docs/schemas/machine.schema.json").read_text())
VALIDATOR = jsonschema.Draft202012Validator(SCHEMA)
SHORT_SWEEP = ["sweep", "pin", "--clients", "2", "--repeats", "1", "--duration", "1ms", "--set", "scale=1"]


def values_of(text):
    profile = json.loads(text)
    VALIDATOR.validate(profile)
    return {name: figure["value"] for name, figure in profile["figures"].items()}
