"""usage: manual.py BINARY FILE: writes the manual page, in roff."""
from __future__ import annotations

import json
from pathlib import Path

from help_text import Command, ask, read_commands, write_from_binary


def roff(text: str) -> str:
    """The leading \\& keeps a line that starts with a dot or an apostrophe from being taken for a request."""
    escaped = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq").replace("`", r"\(ga")
    plain = "".join(letter if letter.isascii() else rf"\[u{ord(letter):04X}]" for letter in escaped)
    return "\n".join(rf"\&{line}" for line in plain.split("\n"))


def command_section(command: Command) -> list[str]:
    lines = [f".SS {roff(f'contend {command.name} {command.usage}')}", roff(command.summary + ".")]
    for option in command.options:
        if "--help" not in option.names:
            value = option.value if option.value.startswith("[") else f" {option.value}".rstrip()
            lines += [".TP", rf"\fB{roff(', '.join(option.names))}\fI{roff(value)}\fR", roff(option.help)]
    for paragraph in filter(None, command.notes.split("\n\n")):
        laid_out = "  " in paragraph
        lines += [".PP", ".nf", roff(paragraph), ".fi"] if laid_out else [".PP", roff(paragraph)]
    return lines


def catalogue(binary: str) -> list[str]:
    listing = json.loads(ask(binary, "list", "--format", "json"))
    lines = []
    for kind in filter(listing.get, ("experiments", "workloads", "settings", "machines")):
        lines.append(f".SH {kind.upper()}")
        for item in listing[kind]:
            about = item.get("summary") or item.get("description") or item.get("meaning") or ""
            lines += [".TP", f".B {roff(item['name'])}", roff(about)]
            if item.get("variants"):
                lines += [".br", roff(f"Variants: {', '.join(item['variants'])}")]
    return lines


def make_manual(binary: str) -> str:
    commands = [line for command in read_commands(binary) for line in command_section(command)]
    template = Path(__file__).with_name("contend.1.in").read_text()
    return (template.replace("@VERSION@", ask(binary, "--version").strip())
            .replace("@COMMANDS@", "\n".join(commands)).replace("@CATALOGUE@", "\n".join(catalogue(binary))))


if __name__ == "__main__":
    write_from_binary(make_manual)
