"""The charts and the page, read back as a browser would."""
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from report_samples import load, profile, reproduction, servers, sweep, table

from reports.folder import write_folder
from reports.heat_map import sweeps_a_setting
from reports.palette import COLOURS
from reports.scales import crowded_at_the_start

NASTY = "_<script>$\\oops{$ & \x07"


def texts(svg):
    return [element.text for element in ElementTree.parse(svg).iter("{http://www.w3.org/2000/svg}text")]


def legend_colours(svg):
    legend = svg.read_text().split('id="legend_1"')[1]
    return list(dict.fromkeys(colour for colour in re.findall("#[0-9a-f]{6}", legend) if colour in COLOURS))


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    documents = {
        "sweep.json": sweep(),
        "other/sweep.json": table(["new", "old"], [[1, 5, None], [2, 9, None]], origin="native"),
        "slots.json": table(["slots:1", "slots:2", "slots:8"], [[1, 11, 12, 13], [2, 2100, 22, None]]),
        "nasty.json": table([NASTY, "b"], [[1, 0, 2]], experiment=NASTY, command=NASTY, notes=[NASTY]),
        "empty.json": table(["a"], [[1, None]]),
        "profile.json": profile(),
        "reproduced.json": {**reproduction(), "tables": [{**reproduction()["tables"][0], "id": "../up"}]},
    }
    write_folder([load(folder, document, name) for name, document in documents.items()], folder / "out")
    return folder / "out"


def test_every_chart_with_data_is_written_in_both_formats(report):
    kinds = {"sweep": "throughput ratio latency counters per-transaction", "sweep-2": "throughput",
             "slots": "throughput ratio heat-map", "nasty": "throughput", "profile": "time locks",
             "up": "throughput ratio"}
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


def test_real_servers_have_costs_and_no_engine(tmp_path):
    point = {"column": "pg15", "clients": 1, "per_transaction": {"wal_records": 1e-5, "server_cpu_us": 24}}
    write_folder([load(tmp_path, table(["pg15"], [[1, 5]], origin="postgres", points=[point]))], tmp_path)
    shown = texts(tmp_path / "sample-per-transaction.svg")
    assert "costs per transaction at 1 client" in shown
    assert shown.index("server CPU µs") < shown.index("WAL records")


def test_a_lock_that_costs_next_to_nothing_gets_no_bar(report):
    shown = texts(report / "profile-locks.svg")
    assert "ProcArrayLock" in shown and "Trifle" not in shown


def test_the_heat_map_holds_the_figures(report):
    assert {"slots:8", "11", "12", "13", "2.1k", "22"} <= set(texts(report / "slots-heat-map.svg"))


def test_the_page_needs_no_other_file(report):
    page = Page(report / "index.html")
    links = [value for _, pairs in page.tags for key, value in pairs.items() if key in ("src", "href")]
    assert all(link.startswith(("data:", "#")) for link in links)
    assert sum(tag == "img" for tag, _ in page.tags) == len(list(report.glob("*.svg")))


def test_the_page_has_findings_tables_commands_and_credit(report):
    text = Page(report / "index.html").text
    for expected in ("new reaches 1.50×", "30,000 ±2.0%", "~ 1.01×", "contend sweep retag --machine box",
                     "12.5% in throughput", "20,000 -20%", "Does not hold: by far", "The table's author",
                     "The file holds no throughput figures.", "napping", "old, 64 clients: old naps."):
        assert expected in text


def test_users_text_stays_text(report):
    page = Page(report / "index.html")
    assert "script" not in [tag for tag, _ in page.tags]
    assert NASTY[:-1] in page.text
    assert NASTY[:-2] in [text.strip() for text in texts(report / "nasty-throughput.svg")]


def test_the_same_data_gives_the_same_bytes(report, tmp_path):
    write_folder([load(tmp_path, profile(), "profile.json")], tmp_path)
    for name in ("profile-locks.svg", "profile-time.svg", "profile-time.png"):
        assert (tmp_path / name).read_bytes() == (report / name).read_bytes()


@pytest.mark.parametrize("clients, logarithmic", [
    ([1, 2, 4, 8], False), ([1, 2, 4, 8, 16, 32, 64], True), (range(1, 101), False), ([1, 9, 900], True)])
def test_the_client_axis_is_logarithmic_where_points_would_crowd(clients, logarithmic):
    assert crowded_at_the_start(clients) == logarithmic


@pytest.mark.parametrize("columns, expected", [
    (["single-lock", "slots:1", "slots:7"], False), (["a idle=0", "a idle=9"], True),
    (["clock=atomic+retag=one-lock", "clock=spinlock+retag=one-lock"], False)])
def test_a_heat_map_needs_a_swept_setting(tmp_path, columns, expected):
    rows = [[clients] + [1] * len(columns) for clients in (1, 2)]
    assert sweeps_a_setting(load(tmp_path, table(columns, rows))) == expected


def test_the_page_of_real_servers_names_builds_costs_and_waits_as_text(tmp_path):
    write_folder([load(tmp_path, servers("<script>"))], tmp_path)
    page = Page(tmp_path / "index.html")
    for text in ("19devel", "/opt/<script>", "c0ffee", "<script> cflags", "-O2 -D<script>", "24.0",
                 "LWLock:<script> 75%, CPU 25%"):
        assert text in page.text
    assert "<script" not in (tmp_path / "index.html").read_text() and "WALSync" not in page.text
