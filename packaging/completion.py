"""usage: completion.py BINARY FILE: writes the bash completion, which is completion.bash and its words."""
from __future__ import annotations

import json
import re
import shlex
from pathlib import Path

from help_text import Option, ask, read_commands, write_from_binary

# The options and positionals whose values are a list of `contend list`.
LISTED = {"EXPERIMENT": "experiments", "TABLE": "tables", "--workload": "workloads", "--machine": "machines",
          "--bug": "bugs"}


def choices_in_help(option: Option) -> list[str]:
    """The words of a help text such as "table (default), markdown, csv or json"."""
    bare = re.sub(r" \(.*?\)", "", option.help)
    choices = re.search(r"(?:^|: )([\w-]+(?:, [\w-]+)*,? or [\w-]+)(?:$|[;,]| of )", bare)
    return re.split(r",? or |, ", choices[1]) if choices else []


def vocabulary(binary: str) -> dict[str, list[str]]:
    listing = json.loads(ask(binary, "list", "--format", "json"))
    variants = {item["name"]: item["variants"] for item in listing["experiments"]}
    values = {option: [item["name"] for item in listing.get(kind, [])] for option, kind in LISTED.items()}
    values["--machine"] = list(dict.fromkeys(["native", *values["--machine"]]))
    values["--set"] = [f"{item['name']}=" for item in listing.get("settings", [])]
    values["--with"] = [f"{item['axis']}={item['name']}" for item in listing["variants"]]

    commands = read_commands(binary)
    words = {"commands": [command.name for command in commands]}
    words.update({f"variants {experiment}": variants[experiment] for experiment in variants})
    for command in commands:
        names = [re.sub("=.*", "=", name) for option in command.options for name in option.names]
        words[f"options {command.name}"] = [name for name in names if name.startswith("--")]
        # `pg` takes PostgreSQL's settings and pgbench's workloads, not the engine's.
        listed = {} if command.name == "pg" else values
        for option in command.options:
            for name in option.names:
                if not name.startswith("-"):
                    words.setdefault(f"operands {command.name}", listed.get(name) or choices_in_help(option))
                elif option.value and not option.value.startswith("["):
                    words[f"values {command.name} {name}"] = listed.get(name) or choices_in_help(option)
    return words


def make_completion(binary: str) -> str:
    entries = "".join(f"  [{shlex.quote(key)}]={shlex.quote(' '.join(words))}\n"
                      for key, words in vocabulary(binary).items())
    return Path(__file__).with_name("completion.bash").read_text().replace("  # @WORDS@\n", entries)


if __name__ == "__main__":
    write_from_binary(make_completion)
