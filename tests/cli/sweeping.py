"""What the tests that run sweeps share."""
import json

QUICK = ["--repeats", 1, "--duration", "5ms"]
NOTEBOOK = ["--machine", "i7-1165g7"]


def sweep(contend, *args):
    return json.loads(contend("sweep", *args, "--format", "json").stdout)


def settings(*assignments):
    return [f"--set={assignment}" for assignment in assignments]
