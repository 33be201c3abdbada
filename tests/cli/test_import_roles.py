"""Which role each column of a table gets, on inputs in the shapes that people publish."""
import json
from pathlib import Path

import pytest
from machine_profiles import values_of
from result_files import valid

MISREAD = Path(__file__).parent / "misread"
EXPECTED = json.loads((MISREAD / "expected.json").read_text())
TPS = "tps = {} (without initial connection time)\n"


@pytest.mark.parametrize("name", EXPECTED)
def test_a_published_shape_gives_its_right_result(contend, name):
    expected = EXPECTED[name]
    if expected["command"] == "calibrate":
        found = values_of(contend("calibrate", "--from-csv", MISREAD / name).stdout)
        assert {key: found[key] for key in expected["figures"]} == expected["figures"]
    elif expected.get("refuse"):
        message = contend("import", MISREAD / name, status=2).stderr
        assert expected.get("message_names", "--unit") in message and "no client column" not in message
    else:
        result = valid(
            contend("import", MISREAD / name, "--format", "json", *expected.get("args", [])).stdout)
        columns = result["columns"]
        assert len(columns) == expected["columns"] + 1
        cells = {(row[0], at): tps for row in result["rows"] for at, tps in enumerate(row) if at and tps}
        assert cells == pytest.approx({(clients, at): tps for clients, at, tps in expected["cells"]})
        for column, baseline in expected.get("baselines", {}).items():
            assert result["baselines"][columns[int(column)]] == columns[baseline]


# Each of these says: a has 100 and 400 at 1 and 8 clients, and b has 110 and 800.
TWO_SERIES = {
    "label once": "build,clients,tps\na,1,100\n,8,400\nb,1,110\n,8,800\n",
    "label once, aligned": "build  clients  tps\na      1        100\n       8        400\n"
                           "b      1        110\n       8        800\n",
    "one label for all": "mode,build,clients,tps\nro,a,1,100\n,,8,400\n,b,1,110\n,,8,800\n",
    "a unit further up": "In thousands of tps\nscale 10\nprepared\n\nclients,a,b\n1,0.1,0.11\n8,0.4,0.8\n",
    "a total labelled last": "clients,tps,build\n1,100,a\n8,400,a\n1,110,b\n8,800,b\n18,1410,Total\n",
    "a rate of aborts": "clients,a,b,abort rate\n1,100,110,0.1\n8,400,800,0.3\n",
    "wide parentheses": "build,clients,TPS（inc）,TPS（exc）\na,1,9,100\na,8,9,400\nb,1,9,110\nb,8,9,800\n",
    "count once":
        "| clients | build | tps |\n| 1 | a | 100 |\n| | b | 110 |\n| 8 | a | 400 |\n| | b | 800 |\n",
    "sections":
        "| clients | tps |\n| **a** | |\n| 1 | 100 |\n| 8 | 400 |\n| **b** | |\n| 1 | 110 |\n| 8 | 800 |\n",
    "runs across":
        "clients,a run 1,a run 2,a avg,b run 1,b run 2\n1,90,110,100,109,111\n8,400,400,400,700,900\n",
    "numbered runs": "build,clients,#1,#2,#3,mean\na,1,90,100,140,110\na,8,400,400,400,400\n"
                     "b,1,110,110,110,110\nb,8,700,800,810,770\n",
    "bare runs": "build  clients  1  2  3\na  1  90  100  140\na  8  400  400  400\n"
                 "b  1  110  110  110\nb  8  700  800  810\n",
    "runs and their median": "build,clients,tps_1,tps_2,tps_median\na,1,90,110,100\na,8,400,400,400\n"
                             "b,1,110,110,110\nb,8,700,900,800\n",
    "a percentile": "threads  a tps  b tps  95th\n1  100  110  3.2\n8  400  800  4.4\n",
    "a caption": "clients  a  b\n1  0.1  0.11\n8  0.4  0.8\n(in thousands of tps)\n",
    "extremes": "build,clients,min,avg,max\na,1,9,100,200\na,8,9,400,500\nb,1,9,110,200\nb,8,9,800,900\n",
    "other rates": "threads,a tps,a qps,b tps,b queries/s\n1,100,2000,110,2200\n8,400,8000,800,16000\n",
    "connecting": "build;clients;tps_including_connections;tps_excluding_connections\n"
                  "a;1;99;100\na;8;390;400\nb;1;109;110\nb;8;790;800\n",
    "run names": "log,clients,tps\na-c1-1.log,1,90\na-c1-2.log,1,110\na-c8-1.log,8,400\n"
                 "b-c1-1.log,1,110\nb-c8-1.log,8,800\n",
    "run ids": "id,commit,clients,a,b\n17,f00d1,1,90,110\n18,be3f2,1,110,110\n19,c0d3a,8,400,800\n",
    "averages":
        "build,clients,tps\na,1,100\na,8,400\na average,4.5,250\nb,1,110\nb,8,800\nGrand Total,18,1410\n",
    "bare sums": "build,clients,tps\na,1,100\na,8,400\nb,1,110\nb,8,800\n,18,1410\n",
    "a pool size": "pool connections,threads,a,b\n20,1,100,110\n20,8,400,800\n",
    "per minute": "Transactions per minute\n\nclients  a  b\n1  6000  6600\n8  24000  48000\n",
    "thousands": "TPS (x1000)\n| clients | a | b |\n| 1 | 0.1 | 0.11 |\n| 8 | 0.4 | 0.8 |\n",
    "a title with amounts": "10k tps on 2 million rows, for 60 s\nclients  a  b\n1  100  110\n8  400  800\n",
    "slashes": "clients  a  b\n1  90/100/105  110 / 110\n8  400, 390, 410  800\n",
    "two runs a cell": "clients | a | b\n1 | 100 100 | 109 111\n8 | 390 410 | 800 800\n",
    "a numeric key": "pg,clients,tps\n16,1,100\n17,1,110\n16,8,400\n17,8,800\n",
    "far right": "host os fs mode build clients tps\nh linux xfs ro a 1 100\nh linux xfs ro a 8 400\n"
                 "h linux xfs ro b 1 110\nh linux xfs ro b 8 800\n",
    "a list": "a, 1 client: 100 tps\na, 8 clients: 400 tps\nb, 1 client: 110 tps\nb, 8 clients: 800 tps\n",
    "lists with titles":
        "a:\nclients=1 tps=100\nclients=8 tps=400\n\nb:\nclients=1 tps=110\nclients=8 tps=800\n",
    "lists of bare pairs":
        "a clients 1 tps 100\na clients 8 tps 400\nb 110 tps 1 client\nb 800 tps 8 clients\n",
    "grep": "".join(f"out/{name}.txt:11:" + TPS.format(tps)
                    for name, tps in [("a/c1", 100), ("a/c8", 400), ("b/c1", 110), ("b/c8", 800)]),
    "sideways, a last column": "build  c=1  c=8  gain\na  100  400  4.0x\nb  110  800  7.3x\n",
    "sideways, two-part corner": "| scale \\ clients | 1 | 8 |\n| 10 | 100 | 400 |\n| 20 | 110 | 800 |\n",
    "sideways, runs": "build,run,1 thread,8 threads\na,1,90,400\n,2,110,400\nb,1,110,800\n",
    "sideways, metrics": "build,metric,1 client,8 clients\na,tps,100,400\na,latency,10,20\n"
                         "b,tps,110,800\nb,latency,9,10\n",
    "groups":
        "        |   a      |   b\nclients | tps  lat | tps  lat\n"
        "1 | 100  10 | 110  9\n8 | 400  20 | 800  10\n",
    "groups, two lines": "clients | read-only\n | a b\n1 | 100   110\n8 | 400   800\n",
    "an unrelated table": "| jobs | make | test |\n| 2 | 1.234 | oops |\n| 4 | 7 | 9 |\n\nResults\n"
                          "| clients | a | b |\n| 1 | 100 | 110 |\n| 8 | 400 | 800 |\n",
    "wrapped rows": "    | clients | a |\n    b |\n    |---|---|---|\n    | 1 | 100\n    | 110 |\n"
                    "    | 8 | 400 |\n    800 |\n",
    "not quoted-printable": "clients | slots=32 | slots=20\n1 | 100 | 110\n8 | 400 | 800\n",
}


@pytest.mark.parametrize("shape", TWO_SERIES)
def test_every_shape_gives_the_same_two_series(table, shape):
    assert table(TWO_SERIES[shape])["rows"] == [[1, 100, 110], [8, 400, 800]]


def test_settings_in_headings_are_not_decoded_as_mail(table):
    assert table(TWO_SERIES["not quoted-printable"])["columns"][1:] == ["slots=32", "slots=20"]
    assert table("clients | a=20\n1 | 100=20\n")["columns"][1:] == ["a"]


def test_the_line_above_names_headings_that_recur(table):
    assert table(TWO_SERIES["groups"])["columns"][1:] == ["a tps", "b tps"]
    assert table(",a,,b,\nclients,ms,tps,ms,tps\n1,9,100,8,110\n")["columns"][1:] == ["a tps", "b tps"]


def test_a_group_of_three_columns_is_not_one_number(table):
    result = table("clients | m p1 p2 | r1 r2\n1 | 100 110 120 | 1.10 1.20\n8 | 400 800 900 | 2.00 2.25\n")
    assert result["rows"] == [[1, 100, 110, 120], [8, 400, 800, 900]]


def test_the_reading_is_printed(contend):
    text = "build,run,clients,ktps,p99\na,1,1,0.1,5\nb,1,1,0.2,5\n"
    assert contend("import", input=text).stderr == (
        "Read standard input, line 1: clients: 'clients'; series: 'build'; repeat: 'run'; "
        "throughput: 'ktps' times 1000; ignored: 'p99'\n")


def test_an_option_sets_each_role(table):
    text = "w,x,n,y,z\n1,p,4,60,120\n2,q,4,180,240\n"
    assert table(text, "--ignore-column", "w", "--repeat-column", "x")["rows"] == [[4, 120, 180]]
    assert table(text, "--series-column", "w", "--ignore-column", "x", "--column",
                 "y")["columns"][1:] == ["w=1", "w=2"]
    pooled = table(text, "--repeat-column", "x", "--column", "r=y", "--column", "r=z", "--unit", "tpm")
    assert pooled["columns"][1:] == ["r"] and pooled["rows"] == [[4, 2.5]]


@pytest.mark.parametrize("text, quoted, option, rows", [
    ("users,sessions,tps\n1,2,100\n2,4,200\n", "users,sessions,tps", ["--client-column", "users"],
     [[1, 100], [2, 200]]),
    ("Speedup over master\nclients,a\n1,1.5\n", "clients,a", ["--unit", "tps"], [[1, 1.5]]),
    ("Query time in ms\nclients,a\n1,1500\n", "clients,a", ["--unit", "tps"], [[1, 1500]]),
    ("clients|a\n1|521 529\n2|610 620\n", "1|521 529", ["--runs-in-cells"], [[1, 525], [2, 615]]),
])
def test_doubt_is_a_refusal_that_quotes_the_line_and_names_the_option(contend, table, text, quoted, option,
                                                                      rows):
    message = contend("import", input=text, status=2).stderr
    assert f'"{quoted}"' in message and option[0] in message
    assert table(text, *option)["rows"] == rows


def test_the_log_of_another_tool_is_named(contend):
    text = ("Vuser 1:8 Active Virtual Users configured\n"
            "Vuser 1:TEST RESULT : System achieved 9 NOPM from 20 TPM\n")
    assert "HammerDB" in contend("import", input=text, status=2).stderr


def runs_with_setting(heading, blank="", clients=(4, 16), numbered=True, stock_last=False):
    """The patch gives 0.9 times the stock build's throughput with the value 2, and 1.2 times with 32."""
    series = [("stock", blank, 1000), ("tuned", 2, 900), ("tuned", 32, 1200)]
    lines = [f"build,clients,{heading},{'run,' * numbered}tps"]
    for count in clients:
        for run in 1, 2, 3:
            for build, value, tps in series[::-1] if stock_last else series:
                lines.append(f"{build},{count},{value},{f'{run},' * numbered}{count * (tps + run - 2)}")
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize("heading", ["ring_slots", "partitions", "delay_ms", "cache MB", "fill %"])
@pytest.mark.parametrize("shape", [{}, {"blank": "-"}, {"clients": [4]}, {"numbered": False},
                                   {"stock_last": True}], ids=str)
def test_a_numeric_setting_makes_series(table, heading, shape):
    result = table(runs_with_setting(heading, **shape))
    assert dict(zip(result["columns"], result["rows"][0])) == {
        "clients": 4, "stock": 4000, f"tuned {heading}=2": 3600, f"tuned {heading}=32": 4800}


def test_a_numeric_setting_makes_series_though_a_run_is_missing(table):
    text = runs_with_setting("ring_slots", numbered=False).replace("tuned,4,2,3600\n", "")
    assert table(text)["rows"][0] == [4, 4000, 3600, 4800]


@pytest.mark.parametrize("heading", ["checkpoints", "latency ms", "failed"])
@pytest.mark.parametrize("run", ["run", "note"])
def test_a_measured_number_that_recurs_makes_no_series(table, heading, run):
    rows = [f"{clients},{number if run == 'run' else ''},{100 * clients + number},{value}"
            for clients, values in ((1, (0, 0, 1)), (2, (0, 0, 0)), (4, (1, 0, 0)))
            for number, value in enumerate(values, 1)]
    assert table("\n".join([f"clients,{run},tps,{heading}", *rows]))["rows"] == [[1, 102], [2, 202], [4, 402]]
