"""The published tables as cells to simulate, and which of them the model is fitted to."""
import json
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .machines import HARDWARE, Json

FOLDER = Path(__file__).resolve().parents[2] / "results" / "published"

# These are only predicted. Tables whose machine is not known are neither fitted nor scored.
# The hash table's lookups depend on the capacity of the caches for shared data, which the model lacks.
NOT_FITTED = {"retag-xeon-8354h-1s-128mb", "snapshot-xeon-8168-2s-short", "pg-e5-2620v4-2s-select-evicting",
              "prim-8176-8s-hash-mutex"}

FIRST_PRIMITIVE_ROW = 4
LAST_LIGHT_ROW = 7
# The tables from mails have many rows, and their gains set in around these shares of the hardware threads.
SHARES_NEAR_SATURATION = (0.6, 0.85, 1.5)


@dataclass(frozen=True)
class Cell:
    table: str
    group: str  # corpus, primitive or mail
    machine: str
    column: str
    row: int
    published: float
    arguments: tuple[str, ...]  # of `contend sweep`, without the machine and the settings
    settings: tuple[tuple[str, str], ...]
    anchor: "Cell | None" = None  # the cell from which its `work` is solved


def runs_of(document: Json) -> Json:
    if "runs_as" in document:
        return dict(document["runs_as"])
    columns = document["columns"][1:]
    common = {"experiment": document["experiment"], "settings": document["settings"], "anchor": columns[0]}
    return {column: {"release": column, **common} for column in columns}


def make_cell(document: Json, column: str, row: list[float], anchor: Cell | None) -> Cell:
    run = runs_of(document)[column]
    count = int(row[0])
    settings = {**run.get("settings", {}), **({"workload": run["workload"]} if "workload" in run else {})}
    arguments = [run.get("subjects") or run.get("experiment", "release"),
                 "--variants", run.get("subject") or run["release"],
                 "--clients", str(run.get("clients", count)), "--affinity", run.get("affinity", "none")]
    if "row_macro" in run:
        arguments.append(f"--cxxflags=-D{run['row_macro']}={count}")
    group = "primitive" if "subjects" in run else "corpus" if "runs_as" in document else "mail"
    return Cell(document["id"], group, document.get("profile") or document["machine"], column, count,
                row[document["columns"].index(column)], tuple(arguments),
                tuple((name, str(value)) for name, value in settings.items()), anchor)


def rows_of(document: Json, column: str) -> list[list[float]]:
    def is_excluded(count: int) -> bool:
        return count > runs_of(document)[column].get("max_clients", count) or any(
            part["column"] == column and part["clients_from"] <= count <= part["clients_to"]
            for part in document.get("excluded", []))

    place = document["columns"].index(column)
    return [row for row in document["rows"] if row[place] and not is_excluded(row[0])]


def anchor_of(document: Json, column: str) -> Cell:
    """A table with `runs_as` is anchored at its first row, and any other at its median light row."""
    name = runs_of(document)[column].get("anchor", column)
    rows = rows_of(document, name)
    light = sorted((row for row in rows if row[0] <= LAST_LIGHT_ROW), key=lambda row: row[1] / row[0])
    return make_cell(document, name, rows[0] if "runs_as" in document else light[len(light) // 2], None)


def threads_of(machine: str) -> int:
    figures = HARDWARE["machines"][machine]["figures"]
    return int(figures["sockets"]["value"] * figures["cores"]["value"] * figures["threads"]["value"])


def cells_of(document: Json) -> list[Cell]:
    """The loaded cells: those with clients for a quarter of the hardware threads, or with four threads."""
    is_primitive = document.get("kind") == "primitive"
    threads = threads_of(document.get("profile") or document["machine"])
    first = FIRST_PRIMITIVE_ROW if is_primitive else threads / 4
    return [make_cell(document, column, row, None if is_primitive else anchor_of(document, column))
            for column in runs_of(document) for row in rows_of(document, column) if row[0] >= first]


def loaded_cells() -> list[Cell]:
    documents = [json.loads(path.read_text()) for path in sorted(FOLDER.glob("*.json"))]
    return [cell for document in documents
            if not document.get("machine_is_a_guess") and ("runs_as" in document or len(document["rows"]) > 3)
            for cell in cells_of(document)]


def spread_over(cells: list[Cell], rows: int) -> list[Cell]:
    """At most so many rows of each table, evenly spaced."""
    chosen = []
    for table in dict.fromkeys(cell.table for cell in cells):
        counts = sorted({cell.row for cell in cells if cell.table == table})
        kept = {counts[round(i * (len(counts) - 1) / (rows - 1))] for i in range(rows)}
        chosen += [cell for cell in cells if cell.table == table and cell.row in kept]
    return chosen


def scored_cells() -> list[Cell]:
    """Every loaded cell of the corpus's PostgreSQL tables, and eight rows of each other table."""
    cells = loaded_cells()
    return ([cell for cell in cells if cell.group == "corpus"]
            + spread_over([cell for cell in cells if cell.group != "corpus"], 8))


def fitted_cells() -> list[Cell]:
    """A sample that is cheap to simulate. Thousands of clients, or of locks, take seconds."""
    def is_cheap(cell: Cell) -> bool:
        return cell.row <= 2000 and int(dict(cell.settings).get("children", 0)) < 1000

    def distance(clients: float, row: int) -> float:
        return abs(row - clients)

    cells = [cell for cell in loaded_cells() if cell.table not in NOT_FITTED and is_cheap(cell)]
    chosen = set(spread_over(cells, 3))
    for table in {cell.table for cell in cells if cell.group == "mail"}:
        own = [cell for cell in cells if cell.table == table]
        for share in SHARES_NEAR_SATURATION:
            nearest = min((cell.row for cell in own),
                          key=partial(distance, share * threads_of(own[0].machine)))
            chosen |= {cell for cell in own if cell.row == nearest}
    return [cell for cell in cells if cell in chosen]
