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
    limit: float = math.inf  # what the hardware allows
    is_added: bool = False  # It is one of several times that add up, so its effect is linear and not a power.

    def value(self, shift: float) -> float:
        """It moves in the odds of its share of the limit, and so never reaches that."""
        grown = self.start * math.exp(shift)
        return grown if self.limit == math.inf else self.limit * grown / (grown + self.limit - self.start)

    def effect(self, shifts: Vector) -> Vector:
        """The scale on which a cell's logarithm is nearest to a line. It equals a shift that is small."""
        grown = np.exp(shifts)
        share = self.start / self.limit
        times = grown / (1 + share * (grown - 1))
        return np.asarray((times - 1 if self.is_added else np.log(times)) / (1 - share))


UNKNOWNS = [
    # These give the occupancies from a machine's latencies, and a transfer cannot keep a cache line busy for
    # longer than it takes. The way to another die adds far_share of what it adds to the latency.
    Unknown("near_share", 0.75, 0.8, 0.6, limit=1),
    Unknown("far_share", 0.3, 0.8, 0.5, limit=1, is_added=True),
    Unknown("remote_share", 0.75, 0.8, 0.6, limit=1),
    Unknown("read_share", 0.25, 0.7, limit=1),
    # On the Xeon 8176, a load and then a swap take 2.15 times a swap's latency in a socket, and 2.98 times
    # across sockets (Paul McKenney, Is Parallel Programming Hard).
    Unknown("near_invalidation_share", 0.15, 1, 0.8, limit=3, is_added=True),
    Unknown("remote_invalidation_share", 0.98, 0.5, 0.4, limit=3, is_added=True),
    Unknown("keep_share", 0.2, 0.8, 0.5, limit=2),
    Unknown("near_first", 1.5, 0.7),
    Unknown("store_commit_ns", 25, 0.7),
    Unknown("store_buffer", 56, 0.5),
    Unknown("interconnect_ns", 0.6, 0.5),
    Unknown("broadcast_ns", 500, 0.4, 0.3),
    # The share of the published slowdown that code with many calls of the kernel suffers.
    Unknown("sibling_share", 0.65, 0.7, 0.7, limit=1, is_added=True),
    Unknown("semaphore_call_ns", 1000, 0.5, is_added=True),
    Unknown("wake_up_ns", 1800, 0.5, 0.7, is_added=True),
    Unknown("vm_exit_ns", 1500, 0.7, 0.7, is_added=True),
    Unknown("context_switch_ns", 700, 0.5, is_added=True),
    Unknown("wake_lines", 10, 0.5, is_added=True),
    Unknown("move_ns", 3000, 0.7, 0.7, is_added=True),
    Unknown("cache_refill_ns", 4000, 0.8, 0.7, is_added=True),
    Unknown("task_footprint_kb", 250, 0.7),
    Unknown("wake_affine_chance", 0.6, 1, limit=1, is_added=True),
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
    waking = HARDWARE["guests" if facts.get("is_guest") else "bare_metal"]
    return {**HARDWARE["all"], **HARDWARE["families"][facts["family"]], **waking, **facts["figures"]}


def fitted_values(machine: str, fit: Vector) -> dict[str, float]:
    known = known_figures(machine)
    shifts = fit[0] + fit[row_of(machine)]
    values = {unknown.name: unknown.value(shift) for unknown, shift in zip(UNKNOWNS, shifts)}
    near = known["near_latency_ns"]["value"]
    occupancy = values.pop("near_share") * near
    values["near_occupancy_ns"] = known.get("near_occupancy_ns", {"value": occupancy})["value"]
    values["read_occupancy_ns"] = values.pop("read_share") * near
    further = known["far_latency_ns"]["value"] - near
    values["far_occupancy_ns"] = values["near_occupancy_ns"] + values.pop("far_share") * further
    values["remote_occupancy_ns"] = values.pop("remote_share") * known["remote_latency_ns"]["value"]
    gain = HARDWARE["sibling_gains"]["by_family"][HARDWARE["machines"][machine]["family"]]
    values["sibling_slowdown"] = 1 + values.pop("sibling_share") * (2 / gain - 1)
    return {name: float(f"{value:.3g}") for name, value in values.items() if name not in known}


def listed_values(fit: Vector) -> list[Json]:
    """The common values, and those of the families that deviate."""
    return [{"unknown": unknown.name, "family": family, "value": float(f"{unknown.value(shift):.3g}")}
            for column, unknown in enumerate(UNKNOWNS) for row, family in enumerate([None, *FAMILIES])
            if row == 0 or fit[row, column] != 0
            for shift in [fit[0, column] + (fit[row, column] if row else 0)]]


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
