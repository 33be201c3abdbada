"""Small documents of each kind, with numbers chosen so that what a report should say is plain."""
import json
from html.parser import HTMLParser


def table(columns, rows, **keys):
    return {"columns": ["clients", *columns], "rows": rows, **keys}


def sweep(**keys):
    """`new` is level with `old` at one client, slower at four, and 1.5 times as fast at 64."""
    rows = [[1, 1000, 1010], [4, 4000, 3600], [64, 20000, 30000]]
    points = [{"column": column, "clients": clients, "tps": tps, "ci": [tps * 0.98, tps * 1.02],
               "latency_ms": {"p50": clients / 10, "p99": clients},
               "per_transaction": {"buffer_accesses": 4 + clients, "wal_bytes": 0},
               "counters": {"cycles": 5e4 * clients, "stalls": None},
               "runs": [{"tps": tps * (1 + step * noise)} for step in (-1, 0, 1)]}
              for clients, old, new in rows for column, tps, noise in (("old", old, 0), ("new", new, 0.01))]
    return {"format": "contend-result", "version": 1, "experiment": "retag", "origin": "simulated",
            "machine": "box", "command": "contend sweep retag --machine box",
            "topology": {"sockets": 1, "cores": 8, "threads": 16},
            **table(["old", "new"], rows), "points": points, **keys}


def servers(name):
    build = {"version": "postgres (PostgreSQL) 19devel", "bin": f"/opt/{name}", "checksum": "c0ffee",
             "cflags": f"-O2 -D{name}", "configure": None}
    point = {"column": name, "clients": 1,
             "per_transaction": {"wal_records": 1e-5, "server_cpu_us": 24.04, "wal_bytes": None},
             "runs": [{"tps": 5, "wait_samples": {"CPU": 250, f"LWLock:{name}": 749, "IO:WALSync": 1}}]}
    return table([name], [[1, 5]], origin="postgres", builds={name: build}, points=[point])


def controlled_servers():
    """`patched` is twice as fast as `master` and its control, and no longer waits for WALWrite."""
    builds = {"master": (100, {"CPU": 4, "LWLock:WALWrite": 6}), "patched": (200, {"CPU": 10}),
              "control": (100, {"CPU": 5, "LWLock:WALWrite": 5})}
    points = [{"column": name, "clients": 8, "variants": {"role": name} if name == "control" else {},
               "runs": [{"tps": tps + noise, "wait_samples": waits} for noise in (-1, 0, 1)]}
              for name, (tps, waits) in builds.items()]
    return table(builds, [[8, 100, 200, 100]], origin="postgres", points=points, settings={"fsync": "off"})


def sensitivity():
    row = {"column": "new", "to": "old", "clients": 64, "ratio": 1.5,
           "by_figure": {"speed": [1.5, 1.51], "wake_up_ns": [0.987, 1.6]}}
    return {"factor": 1.25, "figures": 25, "ratios": [row]}


def call(name, kind, time, *children):
    return {"name": name, "kind": kind, "time": time, "children": children}


def profile():
    runs = [{"variant": variant, "clients": 64, "tps": 1000, "time": {"running": 1 - lost, "asleep": lost},
             "locks": [{"name": "BufferMapping", "acquisitions": 90, "waits": 9, "lost_share": lost},
                       {"name": "ProcArrayLock", "acquisitions": 5, "waits": 1, "lost_share": 0.01},
                       {"name": "Trifle", "lost_share": 1e-5}]}
            for variant, lost in (("old", 0.4), ("new", 0.1))]
    for run in runs:
        wait = call("BufferMapping", "wait", {"asleep": run["time"]["asleep"]})
        read = call("ReadBuffer", "scope", {**wait["time"], "running": 0.2}, wait)
        run["callers"] = call("transaction", "scope", run["time"], read)
    runs.append({"variant": "broken", "clients": 64, "tps": None, "failure": "a pin is left"})
    return {"format": "contend-profile", "version": 1, "experiment": "retag", "origin": "simulated",
            "machine": "box", "command": "contend profile retag", "profiles": runs}


def reproduction(name):
    condition = {"text": "by far", "of": "new", "over": "old", "each": [64], "at_least": 2}
    published = table(["old", "new"], [[1, 800, 904], [4, None, None], [64, 25000, 30000]],
                      source={"author": "The table's author"}, conditions=[condition])
    return {"format": "contend-reproduction", "version": 1, "command": "contend reproduce",
            "tables": [{"id": name, "published": published, "simulated": sweep(),
                        "conditions": [{"text": "by far", "held": False, "values": [1.5]}]}]}


def save(folder, name, document):
    path = folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(document))
    return path


class Page(HTMLParser):
    """The tags and the text of a page, as a browser would read them."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text(encoding="utf-8"))
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data
