"""Tables as people paste and save them."""
import pytest

SAME_TABLE = {
    "psql": " conns | master | patch v2\n-------+--------+---\n"
            "     1 |   1200 | 1250.5\n    64 |  45000 |\n(2 rows)\n",
    "boxed": "┌──┬──┐\n│ Clients │ master │ patch v2 │\n├──┼──┤\n"
             "│ 1 │ 1200 │ 1250.5 │\n│ 64 │ 45000 │ │\n└──┘\n",
    "markdown": "| **Clients** | `master` | patch v2 | gain |\n|--:|--|--|--|\n"
                "| 1 | 1,200 | **1,250.5** | +4% |\n"
                "| **64** | 45,000 | n/a | |\n",
    "mail": "Hi,\n\nOn Monday, A wrote:\n> With 2 clients or more:\n>\n> clients   master   patch v2\n"
            ">       1     1200     1250.5\n>      64    45000\n\n2 sockets were used, 64 GB each.\n",
    "single blanks": "#clients master patch v2\n       1   1200   1250.5\n      64  45000        -\n",
    "tabs that align": "clients\t\tmaster\t\tpatch v2\n1\t\t1200\t\t1250.5\n64\t\t45000\t\t-\n",
    "tsv": "Results\t\t\n\nCLIENTS\tmaster\tpatch v2\n1\t1200\t1250.5\n\t\t\n64\t45000\t\n",
    "csv": '"master","clients","patch v2",\n"1,200",1,1250.5,\n4.5e4,64.0,,\n',
    "semicolons": "\ufeffsep=;\r\nClients;master;patch v2\r\n1;1.200;1.250,5\r\n;;\r\n64;45.000;\r\n",
    "blanks in numbers": "clients   master   patch v2\n1   1\u202f200   1 250,5\n64   45'000   -\n",
    "remarks": "clients  master  patch v2\n1  1.2k  1250.5 (+4.2%)\n64  45000 ± 90  failed\n",
    "sideways": "clients | 1 | 64\nmaster | 1200 | 45000\npatch v2 | 1250.5 | -\n",
    "labelled": "| | master | patch v2 |\n| 1 client | 1200 | 1250.5 |\n| 64 clients | 45000 | |\n",
    "no corner": "            master   patch v2\n1 client      1200     1250.5\n64 clients   45000\n",
    "a corner of two": "Client count/build (tps)  1  64\nmaster  1200  45000\npatch v2  1250.5  -\n",
    "commented": "# clients:  master  patch v2  rel\n# 1:  1200  1250.5  1.04\n# 64:  45000  -  -\n",
    "long": "build,clients,tps,latency_ms\nmaster,1,1200,0.8\npatch v2,1,1250.5,0.8\nmaster,64,45000,1.4\n",
    "repeats": "threads,run,master,patch v2\n1,1,1100,1250.5\n1,2,1300,\n64,1,45000,\n",
    "ratios": "clients|threads|master|patch v2|patch v2/master|diff\n"
              "1|1|1200|1250.5|1.04|50\n64|8|45000|||\n",
    "wrapped": "clients | master | patch v2\n1 | 1200\n| 1250.5\n64 | 45000 |\naverage | 23100 | 1250.5\n",
    "continued": "clients,master,patch v2\n1,1200,1250.5\nclients,master,patch v2\n64,45000,\n",
    "quoted bars": '"clients"|"master"|"patch v2"\n"1"|"1200"|"1250.5"\n"**64**"|"**45000**"|""\n',
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_every_form_gives_the_same_result(table, form):
    result = table(SAME_TABLE[form])
    assert result["columns"] == ["clients", "master", "patch v2"]
    assert result["rows"] == [[1, 1200, 1250.5], [64, 45000, None]]


def test_several_tables_in_one_mail(table):
    one = "clients | a | b\n1 | 10 | 11\n2 | 20 | 22\n"
    quoted = "".join("> " + line for line in one.splitlines(keepends=True))
    result = table(f"1 socket:\n{one}\n2 sockets:\n{one.replace('0 |', '5 |').replace('22', '23')}\n"
                   f"Latency:\n{one.replace('10', '1')}\nYou wrote:\n{quoted}")
    assert result["columns"][1:] == ["a 1 socket", "b 1 socket", "a 2 sockets", "b 2 sockets"]
    assert result["rows"] == [[1, 10, 11, 15, 11], [2, 20, 22, 25, 23]]


def test_a_parameter_makes_columns_with_their_own_baseline(table):
    result = table("scale | clients | a | b\n10 | 1 | 100 | 110\n20 | 1 | 90 | 95\n")
    assert result["baselines"] == {"b scale=10": "a scale=10", "b scale=20": "a scale=20"}
    assert result["rows"] == [[1, 100, 90, 110, 95]]


def test_latency_or_an_option_settles_a_dot(table):
    assert table("clients|tps|lat (ms)\n1|1.436|0.70\n")["rows"] == [[1, 1436]]
    assert table("clients|tps|lat (ms)\n1|1.436|696.4\n")["rows"] == [[1, 1.436]]
    assert table("clients|tps\n1|1.436\n", "--decimal", "comma")["rows"] == [[1, 1436]]


@pytest.mark.parametrize("text, message", [
    ("clients|tps\n1|1.436\n", 'line 2: "1|1.436": 1.436 is ambiguous'),
    ("clients;tps\n1;1,436\n", "--decimal"),
    ("clients,tps\n1,100\n2,1,200\n", 'line 3: "2,1,200"'),
    ("clients,tps\n1,100\n2,2O0\n4,400\n", "'2O0' under 'tps' is not a throughput"),
    ("clients,tps\n1,100\n2,-5\n", 'line 3: "2,-5"'),
    ("clients,tps\n1,100\n0,100\n", "whole number"),
    ("clients a b c\n1 10 11 12\n2 20 22\n", "3 cells under 4 headings"),
    ("clients,latency (ms)\n1,0.5\n", "no column of this table is throughput"),
    ("| Phase | TPS |\n|--|--|\n| Run 1 | 2 514.76 |\n", "no client column"),
    ("Nothing here.\n", "no pgbench run"),
    ("", "empty"),
])
def test_what_is_ambiguous_or_wrong_is_refused(contend, text, message):
    assert message in contend("import", input=text, status=2).stderr


def test_headings_can_be_named(table):
    result = table("Nutzer,Zeit,Durchsatz\n4,60,900\n", "--client-column", "nutzer", "--column", "Durchsatz")
    assert result["rows"] == [[4, 900]]


def test_a_mail_that_contend_has_split_is_one_table(contend, table):
    mail = contend("sweep", "release", "--machine", "i7-1165g7", "--clients", "1,2", "--duration", "1ms",
                   "--repeats", 1, "--set", "scale=1", "--format", "mail").stdout
    assert mail.count("clients |") > 2
    result = table(mail)
    assert result["columns"][-1] == "best" and set(result.get("baselines", {}).values()) <= {"pg9.3"}


def test_a_simulated_subjects_table_keeps_its_label_and_unit(contend, tmp_path):
    (tmp_path / "t.txt").write_text("l.cpp on i7 (simulated): operations per second\nclients | a\n1 | 500\n")
    assert "simulated): operations per second" in contend("import", tmp_path / "t.txt").stdout
