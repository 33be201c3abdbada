"""What the binary says of itself. The manual page and the completion are made from it, to stay current."""
from __future__ import annotations

import gzip
import re
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Option:
    names: list[str]  # such as -P and --progress; or a positional, such as EXPERIMENT
    value: str
    help: str


@dataclass
class Command:
    name: str
    summary: str
    usage: str = "[OPTIONS]"
    options: list[Option] = field(default_factory=list)
    notes: str = ""


def ask(binary: str, *arguments: str) -> str:
    return subprocess.run([binary, *arguments], check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def read_commands(binary: str) -> list[Command]:
    listing = ask(binary, "--help").split("Commands:\n")[1].split("\n\n")[0]
    commands = [Command(name, summary) for name, summary in re.findall(r"(\S+) +(.*)", listing)]
    for command in commands:
        _read_help(command, ask(binary, command.name, "--help"))
    return commands


def _read_help(command: Command, text: str) -> None:
    notes = []
    for paragraph in re.split(r"\n\n+", text.strip()):
        heading, _, body = paragraph.partition("\n")
        if heading in ("Positionals:", "Options:"):
            # An entry starts two spaces in; the rest of a long one is indented further.
            command.options += [_read_option(entry) for entry in re.split(r"^  (?=\S)", body, flags=re.M)[1:]]
        elif usage := re.search(rf"^Usage: contend {command.name} (.*)", paragraph, re.M):
            command.usage = usage[1]
        else:
            notes.append(paragraph)
    command.notes = "\n\n".join(notes)


def _read_option(entry: str) -> Option:
    head, *description = re.split(r"\s{2,}|\n", entry.strip())
    names, _, value = head.partition(" ")
    return Option(names.split(","), value if names.startswith("-") else "", " ".join(description))


def write_from_binary(make: Callable[[str], str]) -> None:
    """The main function of both generators. Their arguments: the binary, and the file to write."""
    binary, target = sys.argv[1], Path(sys.argv[2])
    contents = make(binary).encode()
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(gzip.compress(contents, mtime=0) if target.suffix == ".gz" else contents)
    target.chmod(0o644)
