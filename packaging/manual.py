"""usage: manual.py BINARY FILE: writes the manual page, in roff."""
from __future__ import annotations

from pathlib import Path
from typing import Any

from interface import Interface, is_positional, write_from_binary


def roff(text: str) -> str:
    """The leading \\& keeps a line that starts with a dot or an apostrophe from being taken for a request."""
    escaped = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq").replace("`", r"\(ga")
    plain = "".join(letter if letter.isascii() else rf"\[u{ord(letter):04X}]" for letter in escaped)
    return "\n".join(rf"\&{line}" for line in plain.split("\n"))


def operand(option: Any) -> str:
    name: str = option["names"][0] + "..." * option["repeatable"]
    return name if option["required"] else f"[{name}]"


def command_section(command: Any) -> list[str]:
    operands = map(operand, filter(is_positional, command["options"]))
    usage = " ".join(["contend", command["name"], "[OPTIONS]", *operands])
    lines = [f".SS {roff(usage)}", roff(command["summary"] + ".")]
    for option in command["options"]:
        value = option["value"] if option["value"].startswith(("[", "=")) else f" {option['value']}".rstrip()
        lines += [".TP", rf"\fB{roff(', '.join(option['names']))}\fI{roff(value)}\fR", roff(option["help"])]
    for paragraph in filter(None, str(command["notes"]).split("\n\n")):
        laid_out = "  " in paragraph
        lines += [".PP", ".nf", roff(paragraph), ".fi"] if laid_out else [".PP", roff(paragraph)]
    return lines


def catalog_sections(catalog: dict[str, list[Any]]) -> list[str]:
    lines = []
    for topic in ("experiments", "workloads", "settings", "machines"):
        lines.append(f".SH {topic.upper()}")
        for item in catalog[topic]:
            about = item.get("summary") or item.get("description") or item.get("meaning") or ""
            lines += [".TP", f".B {roff(item['name'])}", roff(about)]
            if item.get("variants"):
                lines += [".br", roff(f"Variants: {', '.join(item['variants'])}")]
    return lines


def make_manual(interface: Interface) -> str:
    commands = [line for command in interface.commands for line in command_section(command)]
    template = Path(__file__).with_name("contend.1.in").read_text()
    return (template.replace("@VERSION@", interface.version).replace("@COMMANDS@", "\n".join(commands))
            .replace("@CATALOG@", "\n".join(catalog_sections(interface.catalog))))


if __name__ == "__main__":
    write_from_binary(make_manual)
