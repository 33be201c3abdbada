"""What the tests of workload files share."""
import json
from pathlib import Path

import jsonschema

ROOT = Path(__file__).resolve().parents[2]
VALIDATOR = jsonschema.Draft202012Validator(
    json.loads((ROOT / "docs/schemas/workload.schema.json").read_text()))


def write_workload(folder, tables, *statements, name="mine.json", **more):
    """A file with one transaction."""
    file = folder / name
    file.write_text(json.dumps({"tables": tables, "transactions": [{"statements": statements}], **more}))
    return file
