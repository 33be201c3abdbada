"""How the command line is read, and what is said about a mistake in it before any command runs."""
import json

import pytest


@pytest.mark.parametrize("words, message", [
    ("sweep retag --client 4", "did you mean '--clients'"),
    ("sweep retag --clients", "--clients needs a value: --clients LIST"),
    ("sweep retag --progress", "--progress needs a value"),
    ("sweep retag --counters task-clock", "as in --counters=EVENT"),
    ("check wal --weaken ring.cpp:3", "as in --weaken=FILE:LINE"),
    ("sweep retag extra", "extra; see `contend sweep --help`"),
    ("show -- --format", "cannot read --format"),
    ("merge -- --first", "cannot read --first"),
    ("compare absent.json -- --second", "cannot read absent.json"),
    ("show sweep", "cannot read sweep"),
    ("swep retag", "did you mean 'sweep'"),
    ("help swep", "did you mean 'sweep'"),
    ("show --formt", "did you mean '--format'"),
    ("sweep", "EXPERIMENT is required; see `contend sweep --help`"),
    ("sweep retag --seed 1 --seed 2", "--seed is given more than once"),
    ("sweep retag --repeats 0", "--repeats: 0 is out of range; give a value from 1"),
    ("sweep retag --repeats 0x10", "not a whole number"),
    ("sweep retag --stat medain", "did you mean 'median'"),
    ("sweep retag --resume --force", "give only one of them"),
    ("calibrate --sockets 2", "--sockets requires --from-csv"),
])
def test_a_mistake_is_answered_with_its_remedy(contend, words, message):
    assert message in contend(*words.split(), status=2).stderr


def test_an_optional_value_never_takes_the_next_word_and_a_leading_zero_is_not_octal(contend):
    done = contend(*"sweep --counters pin --machine i7-1165g7 --clients 1 --duration 1ms --repeats 1".split(),
                   "--seed", "010", "--format", "json")
    result = json.loads(done.stdout)
    assert (result["experiment"], result["seed"], result["counter_events"]) == ("pin", 10, "")


def test_help_is_printed_when_asked_for_and_when_there_is_no_command(contend):
    overview = contend("--help").stdout
    assert "reproduce" in overview and overview == contend("help").stdout == contend(status=2).stderr
    assert "Examples:" in contend("help", "sweep").stdout == contend("sweep", "retag", "-h").stdout
    assert contend("--version").stdout.startswith("contend 0.")
