"""Small documents of each kind, with figures chosen so that what a report should say is plain."""
import json

from reports.documents import read_document


def table(columns, rows, **keys):
    return {"columns": ["clients", *columns], "rows": rows, **keys}


def sweep(**keys):
    """`new` is level with `old` at one client, slower at four, and half as fast again at 64."""
    rows = [[1, 1000, 1010], [4, 4000, 3600], [64, 20000, 30000]]
    points = []
    for clients, old, new in rows:
        ratio = {"to": "old", "value": new / old, "ci": [new / old - 0.05, new / old + 0.05],
                 "significant": clients > 1}
        for column, tps, more in (("old", old, {}), ("new", new, {"ratio": ratio})):
            points.append({"column": column, "clients": clients, "tps": tps, "ci": [tps * 0.98, tps * 1.02],
                           "latency_ms": {"p50": clients / 10, "p99": clients},
                           "per_transaction": {"buffer_accesses": 4, "wal_bytes": 0},
                           "counters": {"cycles": 5e4 * clients, "stalls": None}, **more})
    return {"format": "contend-result", "version": 1, "experiment": "retag", "origin": "simulated",
            "machine": "box", "command": "contend sweep retag --machine box",
            "topology": {"sockets": 1, "cores": 8, "threads": 16},
            **table(["old", "new"], rows), "points": points, **keys}


def servers(name="master"):
    build = {"version": "postgres (PostgreSQL) 19devel", "bin": f"/opt/{name}", "checksum": "c0ffee",
             "cflags": f"-O2 -D{name}", "configure": None}
    point = {"column": name, "clients": 1, "per_transaction": {"server_cpu_us": 24.04, "wal_bytes": None},
             "wait_events": {"CPU": 0.25, f"LWLock:{name}": 0.749, "IO:WALSync": 0.001}}
    return table([name], [[1, 5]], origin="postgres", builds={name: build}, points=[point])


def sensitivity():
    row = {"column": "new", "to": "old", "clients": 64, "ratio": 1.5, "low": 0.987, "high": 1.6,
           "verdict": "fragile", "depends_most_on": "wake_up_ns"}
    return {"factor": 1.25, "figures": 25, "ratios": [row]}


def profile():
    runs = [{"variant": variant, "clients": 64, "tps": 1000, "time": {"running": 1 - lost, "napping": lost},
             "findings": [f"{variant} naps."],
             "locks": [{"name": "Trifle", "lost_share": 1e-5},
                       {"name": "ProcArrayLock", "acquisitions": 5, "waits": 1, "lost_share": 0.01},
                       {"name": "BufferMapping", "acquisitions": 90, "waits": 9, "lost_share": lost}]}
            for variant, lost in (("old", 0.4), ("new", 0.1))]
    return {"format": "contend-profile", "version": 1, "experiment": "retag", "origin": "simulated",
            "machine": "box", "command": "contend profile retag", "profiles": runs}


def reproduction():
    published = table(["old", "new"], [[1, 800, 900], [4, None, None], [64, 25000, 30000]],
                      source={"author": "The table's author"})
    return {"format": "contend-reproduction", "version": 1, "command": "contend reproduce",
            "tables": [{"id": "retag-box", "published": published, "simulated": sweep(),
                        "throughput_error": 0.125, "ratio_error": None,
                        "conditions": [{"text": "new wins", "held": True},
                                       {"text": "by far", "held": False}]}]}


def save(folder, name, document):
    path = folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(document))
    return path


def load(folder, document, name="sample.json"):
    return read_document(str(save(folder, name, document)), name)
