"""The charts and the page, read back as a browser would."""
import re
from xml.etree import ElementTree

import pytest
from report_samples import (Page, controlled_servers, profile, reproduction, save, sensitivity, servers,
                            sweep, table)

from reports.palette import COLOURS

NASTY = "_<script>$\\oops{$ & \x07"


def texts(svg):
    return [element.text for element in ElementTree.parse(svg).iter("{http://www.w3.org/2000/svg}text")]


def legend_colours(svg):
    legend = svg.read_text().split('id="legend_1"')[1]
    return list(dict.fromkeys(colour for colour in re.findall("#[0-9a-f]{6}", legend) if colour in COLOURS))


@pytest.fixture(scope="module")
def report(contend, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    documents = {
        "sweep.json": sweep(sensitivity=sensitivity(), missing_runs=3),
        "other/sweep.json": table(["new", "old"], [[1, 5, None], [2, 9, None]], origin="native"),
        "slots.json": table(["slots:1", "slots:2", "slots:8"], [[1, 11, 12, 13], [2, 2100, 22, None]]),
        "nasty.json": table([NASTY, "b"], [[1, 0, 2]], experiment=NASTY, command=NASTY, notes=[NASTY]),
        "empty.json": table(["a"], [[1, None]]),
        "profile.json": profile(),
        "reproduced.json": reproduction("../up"),
        "servers.json": servers("<script>"),
    }
    files = [save(folder, name, document) for name, document in documents.items()]
    contend("report", *files, "--out", folder / "out", timeout=300)
    return folder / "out"


def test_every_chart_with_data_is_written_in_both_formats(report):
    kinds = {"sweep": "throughput ratio latency counters per-transaction", "sweep-2": "throughput",
             "slots": "throughput ratio heat-map", "nasty": "throughput", "profile": "time flame locks",
             "up": "throughput ratio", "servers": "throughput waits per-transaction"}
    expected = {f"{name}-{kind}.{suffix}" for name in kinds for kind in kinds[name].split()
                for suffix in ("svg", "png")}
    assert {file.name for file in report.iterdir()} == expected | {"index.html"}
    assert all(file.read_bytes().startswith(b"\x89PNG") for file in report.glob("*.png"))


def test_simulated_data_is_labelled_on_each_chart_and_no_other(report):
    for svg in report.glob("*.svg"):
        assert ("SIMULATED" in texts(svg)) == bool(re.match(r"sweep-\D|profile|up", svg.name)), svg.name


def test_throughput_shows_bands_and_the_machine(report):
    shown = texts(report / "sweep-throughput.svg")
    assert {"8 cores", "16 threads", "clients (log scale)", "old", "new"} <= set(shown)
    assert (report / "sweep-throughput.svg").read_text().count('id="PolyCollection') == 2


def test_a_variant_keeps_its_colour(report):
    old, new = legend_colours(report / "sweep-throughput.svg")
    assert legend_colours(report / "sweep-2-throughput.svg") == [new]
    assert legend_colours(report / "profile-locks.svg") == [old, new]


def test_counts_that_are_zero_or_unmeasured_get_no_panel(report):
    shown = " ".join(texts(report / "sweep-counters.svg") + texts(report / "sweep-per-transaction.svg"))
    assert [name in shown for name in ("cycles", "buffer accesses", "stalls", "WAL bytes")] == [1, 1, 0, 0]


def test_real_servers_have_costs_and_no_engine(report):
    shown = texts(report / "servers-per-transaction.svg")
    assert "costs per transaction at 1 client" in shown
    assert shown.index("server CPU µs") < shown.index("WAL records")


def test_a_lock_that_costs_next_to_nothing_gets_no_bar(report):
    shown = texts(report / "profile-locks.svg")
    assert "ProcArrayLock" in shown and "Trifle" not in shown


def test_the_flame_graph_has_each_call_and_wait_with_its_share(report):
    shown = texts(report / "profile-flame.svg")
    assert shown.index("old") < shown.index("ReadBuffer 60.0%") < shown.index("[BufferMapping] 40.0%")
    assert shown.index("[BufferMapping] 40.0%") < shown.index("new") < shown.index("ReadBuffer 30.0%")
    assert "asleep on a lock" in shown and "spinning" not in shown and "broken" not in shown


def test_the_page_of_pg_opens_with_its_finding_ratios_and_wait_events(contend, tmp_path):
    contend("report", save(tmp_path, "pg.json", controlled_servers()), "--out", tmp_path)
    page = (tmp_path / "index.html").read_text()
    finding = re.search("<strong>(.*)</strong>", page)[1]
    assert finding.startswith("patched reaches 2.00× the throughput of master") and "control" not in finding
    assert page.index(finding) < page.index("LWLock:WALWrite 60%") < page.index("<img")
    assert page.index("2.000 [") < page.index("<img")
    shown = texts(tmp_path / "pg-waits.svg")
    assert {"LWLock:WALWrite", "60%", "PostgreSQL, measured · fsync=off"} <= set(shown)


def test_a_chart_of_a_simulation_states_all_that_produced_it(contend, tmp_path):
    contend("sweep", "retag", "--machine", "i7-1165g7", "--clients", "1,2", "--repeats", 1,
            "--duration", "1ms", "--set", "scale=2", "--set", "lock_partitions=4", "--with", "pin=xadd",
            "--report", tmp_path)
    for kind in ("throughput", "ratio"):
        shown = " ".join(texts(tmp_path / f"result-{kind}.svg"))
        assert re.search(r"\((fitted|extrapolated) machine\)", shown)
        for part in ("scale=2", "lock_partitions=4", "pin=xadd", "as in PostgreSQL 14", "model's range"):
            assert part in shown


@pytest.mark.parametrize("predicted, word", [(True, "predicted"), (False, "fitted")])
def test_a_reproduction_says_whether_it_was_fitted(contend, tmp_path, predicted, word):
    document = reproduction("own")
    document["tables"][0]["predicted"] = predicted
    contend("report", save(tmp_path, "own.json", document), "--out", tmp_path)
    summary = re.search("<strong>(.*)</strong>", (tmp_path / "index.html").read_text())[1]
    for text in (summary, " ".join(texts(tmp_path / "own-throughput.svg"))):
        assert word in text and ("predicted" in text) == predicted


def test_the_heat_map_holds_the_throughputs(report):
    assert {"slots:8", "11", "12", "13", "2.1k", "22"} <= set(texts(report / "slots-heat-map.svg"))


def test_the_page_needs_no_other_file(report):
    page = Page(report / "index.html")
    links = [value for _, pairs in page.tags for key, value in pairs.items() if key in ("src", "href")]
    assert all(link.startswith(("data:", "#")) for link in links)
    assert sum(tag == "img" for tag, _ in page.tags) == len(list(report.glob("*.svg")))


@pytest.mark.parametrize("expected", [
    "In simulation, new reaches 1.50× the throughput of old at 64 clients (95% interval 1.46–1.54) but 0.90× "
    "at 4 clients. The highest throughput is 30000 transactions per second, from new at 64 clients.",
    "slots:2 reaches 1.09× the throughput of slots:1 at 1 client but 0.01× at 2 clients",
    "Without repeated runs, a small difference cannot be told from noise.", "The file holds no throughput.",
    "1 1000 1010 1.010 [0.985, 1.036] ~", "64 new / old 1.50 0.99 1.60 fragile wake_up_ns",
    "3 runs are missing", "contend sweep retag --machine box",
    "old loses most to BufferMapping, 40.0%", "the run of broken failed",
    "15.9% in throughput and 0.210 in the ratio", "25000 20000 -20.0%", "NOT held: by far",
    "The table's author", "19devel /opt/<script> c0ffee", "<script> cflags -O2 -D<script>", "24.0",
    "LWLock:<script> 75%, CPU 25% "])
def test_the_page_has_summaries_tables_commands_and_credit(report, expected):
    assert expected in Page(report / "index.html").text


def test_users_text_stays_text(report):
    page = Page(report / "index.html")
    assert "script" not in [tag for tag, _ in page.tags]
    assert NASTY[:-2] in page.text
    assert NASTY[:-2] in [text.strip() for text in texts(report / "nasty-throughput.svg")]


def test_the_same_data_gives_the_same_bytes(contend, report, tmp_path):
    contend("report", save(tmp_path, "profile.json", profile()), "--out", tmp_path)
    for name in ("profile-locks.svg", "profile-time.svg", "profile-time.png"):
        assert (tmp_path / name).read_bytes() == (report / name).read_bytes()


def test_a_saved_profile_gets_the_findings_and_tables_of_the_terminal(contend, tmp_path):
    shown = contend("profile", "retag", "--machine", "i7-1165g7", "--duration", "2ms", "--set", "scale=20",
                    "--report", tmp_path).stdout
    page = Page(tmp_path / "index.html").text.replace("· ", "")
    findings = [" ".join(item.split()) for item in re.findall(r"^- (.*(?:\n  .*)*)", shown, re.M)]
    rows = [" ".join(line.replace("|", " ").split()) for line in shown.splitlines() if " | " in line]
    assert findings and rows and [text for text in findings + rows if text not in page] == []
