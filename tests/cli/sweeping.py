"""What the tests that run sweeps and checks share."""
import json

QUICK = ["--repeats", 1, "--duration", "5ms"]
NOTEBOOK = ["--machine", "i7-1165g7"]


def sweep(contend, *args):
    return json.loads(contend("sweep", *args, "--format", "json").stdout)


def check(contend, *args, status=0):
    return json.loads(contend("check", *args, "--format", "json", status=status).stdout)


def settings(*assignments):
    return [f"--set={assignment}" for assignment in assignments]
