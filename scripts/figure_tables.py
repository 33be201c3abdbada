"""What the manual's tables of measured figures have in common."""
from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
Json = dict[str, Any]


def read(path: str) -> Json:
    return dict(json.loads((ROOT / path).read_text()))


def percent(share: float | None) -> str:
    return "" if share is None else f"{share:.0%}"


def markdown(headings: list[str], rows: Iterable[list[str]], text_columns: int = 1) -> str:
    rule = "|" + "---|" * text_columns + "--:|" * (len(headings) - text_columns)
    first, *others = ("| " + " | ".join(row) + " |" for row in [headings, *rows])
    return "\n".join([first, rule, *others])
