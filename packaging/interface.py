"""The binary's commands, options and catalog, from which the manual page and the completion are made."""
from __future__ import annotations

import gzip
import json
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple


class Interface(NamedTuple):
    version: str
    commands: list[Any]  # from `contend describe`
    catalog: dict[str, list[Any]]  # from `contend list`, by topic


def is_positional(option: Any) -> bool:
    return not option["names"][0].startswith("-")


def write_from_binary(make: Callable[[Interface], str]) -> None:
    """The main function of both generators. Their arguments are the binary and the file to write."""
    binary, target = sys.argv[1], Path(sys.argv[2])

    def ask(*arguments: str) -> str:
        return subprocess.check_output([binary, *arguments], encoding="utf-8")

    contents = make(Interface(ask("--version").strip(), json.loads(ask("describe"))["commands"],
                              json.loads(ask("list", "--format", "json")))).encode()
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(gzip.compress(contents, mtime=0) if target.suffix == ".gz" else contents)
    target.chmod(0o644)
