"""The published tables that real PostgreSQL is held against, and how each of their columns is run.

The nearest release stands for a development tree: 15 for 14, 17 for 16 fast-path slots, and 18 for 1,024.
Reads of data that fits in the pool run at scale 10.
"""
import json
from dataclasses import dataclass
from pathlib import Path

from .machines import Json
from .tables import FOLDER, Cell

SCRIPTS = Path(__file__).resolve().parents[2] / "results" / "postgres"


@dataclass(frozen=True)
class Server:
    release: int
    options: tuple[str, ...] = ()
    has_retag_patch: bool = False


@dataclass(frozen=True)
class Case:
    table: str
    columns: dict[str, Server]  # The first is matched at `light_row`, and is the baseline of the ratios.
    rows: tuple[int, ...]
    options: tuple[str, ...]
    light_row: int = 1

    def document(self) -> Json:
        files = (folder / f"{self.table}.json" for folder in (FOLDER, SCRIPTS))
        return dict(json.loads(next(filter(Path.exists, files)).read_text()))

    def cell(self, column: str, row: int, anchor: Cell | None) -> Cell:
        document = self.document()
        published = next(each for each in document["rows"] if each[0] == row)
        return Cell(self.table, "server", document.get("profile") or document["machine"], column, row,
                    published[document["columns"].index(column)], (), (), anchor)

    def anchor(self) -> Cell:
        return self.cell(next(iter(self.columns)), self.light_row, None)

    def cells(self) -> list[Cell]:
        return [self.cell(column, row, self.anchor()) for column in self.columns for row in self.rows]


def settings(*assignments: str) -> tuple[str, ...]:
    return tuple(f"--set={assignment}" for assignment in assignments)


def locking_script(name: str) -> tuple[str, ...]:
    return (f"--setup={SCRIPTS / name}.setup.sql", f"--script={SCRIPTS / name}.sql",
            *settings("protocol=prepared", "shared_buffers=1GB", "max_locks_per_transaction=1024",
                      "max_parallel_workers_per_gather=0"))


IN_POOL = settings("scale=10", "shared_buffers=512MB")
RETAG = {"two-lock": Server(15), "one-lock": Server(15, has_retag_patch=True)}
MORE_PARTITIONS = Server(17, ("--define=LOG2_NUM_LOCK_PARTITIONS=6",))
FAST_PATH = {"parts100_stock": Server(17), "parts100_patched": Server(18)}
STATEMENTS = Server(17, settings("shared_preload_libraries=pg_stat_statements"))

CASES = [
    Case("retag-xeon-8354h-2s-128mb", RETAG, (83, 163, 307), settings("scale=100", "shared_buffers=128MB")),
    Case("retag-xeon-8354h-2s-1gb", RETAG, (83, 163, 307), settings("scale=100", "shared_buffers=1GB")),
    Case("retag-i7-1165g7-128mb", RETAG, (17, 163), settings("scale=100", "shared_buffers=128MB")),
    Case("pg-epyc-192t-partitions-fastpath", FAST_PATH, (64, 160), locking_script("partitions")),
    Case("pg-e5-2620v4-2s-partitions-fastpath", FAST_PATH, (16, 64), locking_script("partitions")),
    Case("pg-epyc-7763-96t-partitions-locks",
         {"fp1024": Server(18), "stock": Server(17), "lp64": MORE_PARTITIONS},
         (96,), locking_script("partitions"), light_row=16),
    Case("pg-epyc-192t-starjoin-locks", {"stock": Server(17), "lp64_fp1024": Server(18)}, (64, 160),
         locking_script("star")),
    Case("pg-epyc-7763-96t-starjoin-locks",
         {"stock": Server(17), "lp64": MORE_PARTITIONS, "fp1024": Server(18)},
         (64, 128), locking_script("star")),
    Case("snapshot-xeon-8168-2s", {"pgxact": Server(13), "cached-lockfree": Server(15)}, (30, 60, 80),
         IN_POOL),
    Case("pg-8269cy-2s-select-13-14", {"pg14": Server(15), "pg13": Server(13)}, (104, 208), IN_POOL,
         light_row=52),
    Case("pg-spr-176t-select-pgss", {"without": Server(17), "with_pgss": STATEMENTS}, (100, 250),
         IN_POOL + settings("protocol=simple"), light_row=10),
    Case("pg-8275cl-2s-select-pg14", {"pg14": Server(15)}, (32, 96, 256), IN_POOL),
    Case("pg-graviton2-64c-select-pg14", {"lse": Server(15)}, (32, 64, 128), IN_POOL, light_row=16),
    Case("pg-e5-2620v4-2s-select-in-memory", {"prepared_scale10": Server(17)}, (8, 32, 96), IN_POOL),
    Case("pg-epyc-192t-select-in-memory", {"prepared_scale10": Server(17)}, (48, 96, 224), IN_POOL),
    Case("pg-epyc-7763-96t-select", {"prepared": Server(17)}, (64, 96, 256), IN_POOL),
]
