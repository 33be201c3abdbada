"""Reading JSON that a user supplies. Every value is reached through a Node, which knows where it stands in
the file, so that a wrong one is refused by name rather than by a traceback from deep inside a chart."""
from __future__ import annotations

import json
import re
import sys
from dataclasses import dataclass
from typing import NoReturn

MAX_BYTES = 1 << 30
LARGEST_NUMBER = 1e20

# XML has no way to write these, and UTF-8 none to write half a surrogate pair.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]")


class InputError(Exception):
    """A bad file or command line. The text names the cause and the remedy."""


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text)


@dataclass(frozen=True)
class Node:
    """A JSON value. A missing key and null are alike: an empty list, object or text, and no number."""
    value: object
    file: str
    path: str = ""

    def refuse(self, expected: str) -> NoReturn:
        kinds: dict[type, str] = {list: "a list", dict: "an object"}
        found = kinds.get(type(self.value)) or json.dumps(self.value)[:60]
        raise InputError(f"{self.file}: {self.path or 'the file'} should be {expected}, but is {found}")

    @property
    def present(self) -> bool:
        return self.value is not None

    def __getitem__(self, key: str) -> Node:
        if self.value is not None and not isinstance(self.value, dict):
            self.refuse("an object")
        return Node((self.value or {}).get(key), self.file, f"{self.path}.{key}".lstrip("."))

    def members(self) -> dict[str, Node]:
        if self.value is not None and not isinstance(self.value, dict):
            self.refuse("an object")
        return {printable(key): self[key] for key in self.value or {}}

    def elements(self) -> list[Node]:
        if self.value is not None and not isinstance(self.value, list):
            self.refuse("a list")
        return [Node(item, self.file, f"{self.path}[{at}]") for at, item in enumerate(self.value or [])]

    def text(self) -> str:
        if isinstance(self.value, (list, dict)):
            self.refuse("text")
        return "" if self.value is None else printable(str(self.value))

    def remark(self) -> str:
        """Any value as text, for the keys that only describe a result and whose shape is free."""
        if isinstance(self.value, (list, dict)):
            parts = self.value.values() if isinstance(self.value, dict) else self.value
            return printable(", ".join(str(part) for part in parts if isinstance(part, (str, int, float))))
        return self.text()

    def number(self, least: float = 0) -> float | None:
        if self.value is None:
            return None
        if isinstance(self.value, bool) or not isinstance(self.value, (int, float)):
            self.refuse("a number or null")
        if not least <= self.value <= LARGEST_NUMBER:
            self.refuse(f"a number from {least:g} to {LARGEST_NUMBER:g}")
        return float(self.value)

    def count(self) -> int:
        number = self.number()
        if number is None or number < 1 or not number.is_integer():
            self.refuse("a whole number above 0")
        return int(number)

    def figures(self) -> dict[str, float]:
        """The members that hold a number; those that could not be measured are left out."""
        numbers = {name: node.number(-LARGEST_NUMBER) for name, node in self.members().items()}
        return {name: number for name, number in numbers.items() if number is not None}


def read_json(path: str, name: str) -> Node:
    try:
        with open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-") as stream:
            data = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise InputError(f"{name} is larger than the limit of 1 GB; split the sweep")
    try:
        # Given bytes, the parser tells UTF-8, -16 and -32 apart and skips a byte-order mark.
        return Node(json.loads(data), name)
    except RecursionError:
        raise InputError(f"{name} is nested too deeply to be a file of contend") from None
    except ValueError as error:
        raise InputError(f"{name} is not JSON, or is cut short ({error}); "
                         "`contend import` turns a table or pgbench output into a result") from None
