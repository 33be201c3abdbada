"""What the tests of result files share."""
import json
import statistics
from pathlib import Path

import jsonschema

ROOT = Path(__file__).resolve().parents[2]


def valid(text, kind="result"):
    document = json.loads(text)
    schema = json.loads((ROOT / f"docs/schemas/{kind}.schema.json").read_text())
    jsonschema.Draft202012Validator(schema).validate(document)
    return document


def write_result(path, columns, **keys):
    """`columns` maps a name to {clients: [each run's tps]}."""
    counts = sorted({clients for runs in columns.values() for clients in runs})
    path.write_text(json.dumps({
        "experiment": "retag", "origin": "native", "machine": "native", "columns": ["clients", *columns],
        "rows": [[n, *(statistics.median(runs[n]) for runs in columns.values())] for n in counts],
        "points": [{"column": name, "clients": n, "runs": [{"tps": tps} for tps in runs[n]]}
                   for name, runs in columns.items() for n in counts],
        **keys}))
    return path
