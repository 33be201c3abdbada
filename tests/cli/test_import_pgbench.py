"""pgbench output as each version prints it and as people paste it."""
import html
import json
import quopri
import textwrap

import pytest
from result_files import valid


def modern(clients=8, tps=4000.5, remark="without initial connection time", failed=0, more=""):
    return (f"pgbench (17.2)\ntransaction type: <builtin: select only>\nscaling factor: 10\n"
            f"query mode: prepared\nnumber of clients: {clients}\nnumber of threads: 2\nduration: 10 s\n"
            f"number of transactions actually processed: {round(tps * 10)}\n"
            f"number of failed transactions: {failed} (0.000%)\n"
            f"latency average = {clients * 1000 / tps:.3f} ms\n{more}tps = {tps:.6f} ({remark})\n")


def old(clients=8, processed="800/800", more="", gap=" "):
    return (f"transaction type: SELECT only\nscaling factor: 10\nnumber of clients: {clients}\n"
            "number of transactions per client: 100\n"
            f"number of transactions actually processed: {processed}\n"
            f"{more}tps = 990.000000{gap}(including connections establishing)\n"
            f"tps = 1000.250000{gap}(excluding connections establishing)\n")


def progress(*rates, tail=""):
    return "".join(f"progress: {5 * (i + 1)}.0 s, {tps:.1f} tps, lat {16000 / tps:.3f} ms stddev 0.1{tail}\n"
                   for i, tps in enumerate(rates))


def prefixed(prefix):
    return lambda text: "".join(prefix + line for line in text.splitlines(keepends=True))


LOST = "pgbench: error: client 3 aborted in command 1 (SQL) of script 0; perhaps the backend died\n"
ABORTED = "pgbench: error: Run was aborted; the above results are incomplete.\n"
SCRIPTS = ("SQL script 1: a.sql\n - 20 transactions (50.0% of total, tps = 11.000000)\n"
           " - number of transactions actually processed: 20 (tps = 11.000000)\n"
           " - latency average = 9.000 ms\n")
PASTES = {
    "plain": str,
    "quoted": prefixed("> > "),
    "logged": prefixed("2024-05-01T10:00:00.123Z pgbench-1 | INFO 17: "),
    "commented": prefixed("# "),
    "listed": prefixed("- "),
    "joined": lambda text: text.replace("\n", " "),
    "glued": lambda text: text.replace("\n", ""),
    "wrapped": lambda text: prefixed("> ")(textwrap.fill(text, 37, break_on_hyphens=False)),
    "double spaced": lambda text: text.replace("\n", "\r\n\r\n"),
    "in JSON": lambda text: "ok: [db] => " + json.dumps({"stdout": text}),
    "a line of JSON": lambda text: json.dumps({"stdout": text}),
    "in HTML": lambda text: html.escape(text).replace(" ", "&nbsp;").replace("\n", "<br>"),
    "quoted-printable": lambda text: quopri.encodestring(text.encode()).decode(),
    "coloured": lambda text: text.replace("tps = ", "\033[1mtps\033[0m = "),
    "upper case": str.upper,
    "decimal commas": lambda text: text.replace(".", ","),
}


@pytest.fixture
def load(contend):
    def run(text, *options):
        done = contend("import", "--format", "json", *options, input=text)
        return valid(done.stdout), done.stderr
    return run


@pytest.mark.parametrize("paste", PASTES)
def test_any_paste_gives_the_same_runs(load, paste):
    text = modern(1, 500.5) + SCRIPTS + LOST + modern(2) + ABORTED + old(4) + progress(9, 8) + modern()
    result, warnings = load(PASTES[paste](text))
    assert result["rows"] == [[1, 500.5], [4, 1000.25], [8, 4000.5]]
    assert result["points"][0]["latency_ms"] == {"mean": 1.998}
    assert len(result["rejected_runs"]) == 1 and "aborted" in warnings


@pytest.mark.parametrize("text", [old(gap=""), old(more="latency average: 0.000 ms\n")])
def test_old_versions_give_the_figure_without_connecting_and_no_false_latency(load, text):
    point = load(text)[0]["points"][0]
    assert point["tps"] == 1000.25 and "latency_ms" not in point


@pytest.mark.parametrize("text", [
    modern() + ABORTED, ABORTED + old(), LOST + ABORTED + modern(), modern() + LOST + ABORTED,
    "Client 0 aborted in state 5: ERROR:  deadlock\n" + old(), old(processed="700/800"), modern(failed=3),
    'connection to database "x" failed:\nFATAL:  sorry, too many clients already\n' + old(),
    modern().replace("duration: 10", "duration: 60"), modern().split("tps")[0], modern().split("00.5")[0],
    modern().replace("4000.500000", "-nan"), progress(10, 10, tail=", 2 failed"), progress(10, 10) + LOST,
])
def test_a_run_that_went_wrong_gives_no_figure(contend, text):
    assert "no usable run" in contend("import", input=text, status=2).stderr


@pytest.mark.parametrize("before", [
    'pgbench: error: ERROR:  relation "pgbench_branches" does not exist\n(ignoring this error)\n',
    'connection to database "x" failed:\ncould not connect to server: Connection refused\n',
    "pgbench (17.2)\npgbench: error: could not create connection for client 20\n",
    "Earlier I got tps = 99.5 on this host.\n$ pgbench -i -s 10\nLOG:  duration: 5.1 ms\n",
])
def test_what_came_before_does_not_spoil_a_run(load, before):
    assert load(before + old())[0]["rows"] == [[8, 1000.25]]


@pytest.mark.parametrize("text, clients", [
    ("$ pgbench -nSc16 db\n", 16), ("$ pgbench db -U pgbench --client=3\n", 3), ("== 12 clients ==\n", 12),
    ("run 2, clients=6\n", 6), ("latency average = 10.000 ms\n", 5), ("c32.log:", 32),
])
def test_the_client_count_of_a_trimmed_run(load, text, clients):
    assert load(text + "tps = 500.000000 (without initial connection time)\n")[0]["rows"] == [[clients, 500]]


def test_a_client_count_is_inherited_with_a_warning_or_given(contend, load):
    bare = "tps = 4100.500000 (without initial connection time)\n"
    result, warnings = load(modern() + bare)
    assert result["rows"] == [[8, 4050.5]] and "inherited" in warnings
    assert "--clients" in contend("import", input=bare, status=2).stderr
    assert load(bare, "--clients", 3)[0]["rows"] == [[3, 4100.5]]


def test_progress_lines_alone(load):
    result, warnings = load(progress(1000, 1100, 1200) + progress(1300, 1300))
    assert result["rows"] == [[16, 1200]] and len(result["points"][0]["runs"]) == 2 and "mean" in warnings


def test_runs_that_are_no_capacity_are_marked_and_kept_apart(load):
    limited = modern(tps=100, more="rate limit schedule lag: avg 0.1 (max 2.0) ms\n")
    result, _ = load(modern() + limited + modern(tps=300, remark="including reconnection times"))
    assert result["columns"][1:] == ["tps", "tps (rate-limited)", "tps (reconnecting)"]
    assert result["rows"] == [[8, 4000.5, 100, 300]] and len(result["notes"]) == 2


def test_skipped_transactions_are_not_throughput(load):
    more = ("number of transactions skipped: 80 (9.091 %)\nlatency average = 1.0 ms\n"
            "number of transactions above the 1.0 ms latency limit: 5 (0.568 %)\n")
    assert load(old(more=more))[0]["rows"][0][1] == pytest.approx(1000.25 * 0.9)
    assert load(old(processed="720/800", more=more.replace(": 5", ": 5/720")))[0]["rows"][0][1] == 1000.25


def test_groups_get_a_warning_and_can_be_split(load):
    text = "Host: small\n" + modern(1, 100) + modern(2, 200) + "Host: big\n" + modern(1, 300) + modern(2, 600)
    assert "--split" in load(text)[1]
    result, _ = load(text, "--split")
    assert result["columns"][1:] == ["Host: small", "Host: big"]
    assert result["rows"] == [[1, 100, 300], [2, 200, 600]]


def test_a_quoted_copy_is_no_repeat(load):
    assert len(load(modern() + prefixed("> ")(modern()))[0]["points"][0]["runs"]) == 1


def test_files_become_columns(contend, tmp_path):
    for name, tps in {"a.log": 100, "b.log": 200, "c=1.log": 400}.items():
        (tmp_path / name).write_bytes(modern(tps=tps).encode("utf-16"))
    contend("import", "a.log", "c=1.log", "p=b.log", "p=c=1.log", "--out", "r.json", cwd=tmp_path)
    result = valid((tmp_path / "r.json").read_text())
    assert result["columns"][1:] == ["a", "c=1", "p"] and result["rows"] == [[8, 100, 400, 300]]
    assert "--force" in contend("import", "a.log", "--out", "r.json", cwd=tmp_path, status=2).stderr
