"""The unknowns of the model, and the machine profiles that a choice of them gives.

hardware.json holds what is published or guessed about each machine. Everything else is an unknown. An
unknown belongs to the kernel and is then the same everywhere, or it belongs to the processor, and each family
may then deviate from the common value. None belongs to a machine or to a table.
"""
import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]
Json = dict[str, Any]

HARDWARE: Json = json.loads((Path(__file__).parent / "hardware.json").read_text())
FAMILIES = list(HARDWARE["families"])


@dataclass(frozen=True)
class Unknown:
    name: str
    start: float
    spread: float  # how far its logarithm may lie from the start, before any data
    family_spread: float = 0  # the same, for a family from the common value
    coherence: bool = False  # The primitive tables come first for these.
    limit: float = math.inf

    def value(self, shift: float) -> float:
        """A slowdown moves in what it adds to 1, and a chance in its odds."""
        factor = math.exp(shift)
        if self.name.endswith("slowdown"):
            return 1 + (self.start - 1) * factor
        if self.name.endswith("chance"):
            return self.start * factor / (self.start * factor + 1 - self.start)
        return min(self.start * factor, self.limit)


# The four shares give the occupancies from a machine's latencies. The way to another die adds far_share of
# what it adds to the latency.
UNKNOWNS = [
    Unknown("near_share", 0.95, 0.25, 0.25, True),
    Unknown("far_share", 0.3, 0.5, 0.3, True),
    Unknown("remote_share", 1.15, 0.2, 0.2, True),
    Unknown("read_share", 0.25, 0.5, 0.3, True),
    Unknown("keep_share", 0.15, 0.8, 0.7, True),
    Unknown("near_first", 1.5, 0.7, 0.5, True),
    Unknown("retry_ns", 2, 0.7, 0.3, True),
    Unknown("store_commit_ns", 25, 0.7, 0.3, True),
    Unknown("store_buffer", 56, 0.5, 0.5, True),
    Unknown("interconnect_ns", 0.6, 0.5, 0.3, True),
    Unknown("socket_call_ns", 200, 0.7, 0.3, True),
    Unknown("semaphore_call_ns", 1000, 0.5, 0.3, True),
    Unknown("wake_up_ns", 1500, 0.5, 0.7, True),
    # If waking takes longer than shallow_idle_us, a client and its backend keep each other's CPUs in the deep
    # state. Throughput then jumps between two levels, and no `work` matches a row that lies between them.
    Unknown("deep_wake_up_ns", 8000, 0.4, 0.4, True, limit=18000),
    Unknown("broadcast_ns", 600, 0.5, 0.8),
    Unknown("scan_entry_ns", 0.6, 0.4),
    Unknown("sibling_slowdown", 1.6, 0.3, 0.25),
    Unknown("interrupt_ns", 640, 0.4),
    Unknown("context_switch_ns", 700, 0.4),
    Unknown("wake_lines", 16, 0.7),
    Unknown("move_ns", 3000, 0.7),
    Unknown("cache_refill_ns", 4000, 0.8),
    Unknown("task_footprint_kb", 250, 0.7),
    Unknown("wake_preemption_chance", 0.05, 1),
    Unknown("wake_affine_chance", 0.6, 1),
]

# A fit is a matrix of shifts in the logarithm. It has a column for each unknown, a first row for the common
# value, and a row for each family's deviation from it.
SPREADS: Vector = np.array([[unknown.spread for unknown in UNKNOWNS]]
                           + [[unknown.family_spread for unknown in UNKNOWNS]] * len(FAMILIES))


def row_of(machine: str) -> int:
    return 1 + FAMILIES.index(HARDWARE["machines"][machine]["family"])


def processor_of(machine: str) -> str:
    """Machines that differ only in their sockets are left out together."""
    return machine.removesuffix("-1s").removesuffix("-2s")


def known_figures(machine: str) -> Json:
    facts = HARDWARE["machines"][machine]
    return {**HARDWARE["all"], **HARDWARE["families"][facts["family"]], **facts["figures"]}


def fitted_values(machine: str, fit: Vector) -> dict[str, float]:
    known = known_figures(machine)
    shifts = fit[0] + fit[row_of(machine)]
    values = {unknown.name: unknown.value(shift) for unknown, shift in zip(UNKNOWNS, shifts)}
    near = known["near_latency_ns"]["value"]
    values["near_occupancy_ns"] = values.pop("near_share") * near
    values["read_occupancy_ns"] = values.pop("read_share") * near
    further = known["far_latency_ns"]["value"] - near
    values["far_occupancy_ns"] = values["near_occupancy_ns"] + values.pop("far_share") * further
    values["remote_occupancy_ns"] = values.pop("remote_share") * known["remote_latency_ns"]["value"]
    return {name: float(f"{value:.3g}") for name, value in values.items() if name not in known}


def profile(machine: str, fit: Vector, alternatives: list[Vector], fitted_machines: set[str]) -> Json:
    """A value that was fitted only to other processors counts as guessed."""
    same_processor = processor_of(machine) in map(processor_of, fitted_machines)
    others = [fitted_values(machine, other) for other in alternatives]
    figures = known_figures(machine)
    for name, value in fitted_values(machine, fit).items():
        figures[name] = {"value": value, "origin": "fitted" if same_processor else "guessed",
                         "alternatives": [other[name] for other in others]}
    return {"format": "contend-machine", "version": 1, "name": machine,
            "description": HARDWARE["machines"][machine]["description"],
            "fitted": machine in fitted_machines, "figures": figures}


def profile_text(document: Json) -> str:
    """With one line for each parameter."""
    def lines(members: Json, margin: str) -> str:
        return ",\n".join(f"{margin}{json.dumps(key)}: {json.dumps(value)}" for key, value in members.items())

    heading = lines({key: value for key, value in document.items() if key != "figures"}, "  ")
    return f'{{\n{heading},\n  "figures": {{\n{lines(document["figures"], "    ")}\n  }}\n}}\n'
