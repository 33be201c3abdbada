"""usage: completion.py BINARY FILE: writes the bash completion, which is completion.bash and its words."""
from __future__ import annotations

import shlex
from pathlib import Path

from interface import Interface, is_positional, write_from_binary


def vocabulary(interface: Interface) -> dict[str, list[str]]:
    catalog = interface.catalog
    listed = {topic: [item["name"] for item in items] for topic, items in catalog.items()}
    listed["settings"] = [f"{name}=" for name in listed["settings"]]
    listed["variants"] = [f"{item['axis']}={item['name']}" for item in catalog["variants"]]

    words = {"commands": [command["name"] for command in interface.commands], "operands list": list(catalog)}
    words.update({f"variants {item['name']}": item["variants"] for item in catalog["experiments"]})
    for command in interface.commands:
        flags = words[f"options {command['name']}"] = ["--help"]
        for option in command["options"]:
            values = listed[option["listed_in"]] if option["listed_in"] else option["choices"]
            if is_positional(option):
                words.setdefault(f"operands {command['name']}", values)
                continue
            flags.append(option["names"][-1] + "=" * option["value"].startswith("="))
            if option["value"] and not option["value"].startswith("["):
                words.update({f"values {command['name']} {name}": values for name in option["names"]})
    return words


def make_completion(interface: Interface) -> str:
    entries = "".join(f"  [{shlex.quote(key)}]={shlex.quote(' '.join(words))}\n"
                      for key, words in vocabulary(interface).items())
    return Path(__file__).with_name("completion.bash").read_text().replace("  # @WORDS@\n", entries)


if __name__ == "__main__":
    write_from_binary(make_completion)
