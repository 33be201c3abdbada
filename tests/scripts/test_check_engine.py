"""The comparison of the engine with the kept rows of real PostgreSQL."""
import json

from scripts.check_engine import CASES, SERVER_ROWS


def test_the_kept_rows_are_those_of_the_cases():
    kept = json.loads(SERVER_ROWS.read_text())
    assert {name: tuple(row["clients"] for row in case["rows"]) for name, case in kept.items()} == {
        case.name: case.clients for case in CASES}
