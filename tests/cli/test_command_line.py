"""What the parser says of a slip, before any command runs."""
import pytest


@pytest.mark.parametrize("words, message", [
    ("sweep retag --client 4", "did you mean '--clients'"),
    ("sweep retag --clients", "--clients needs a value: --clients LIST"),
    ("sweep retag --progress", "--progress needs a value"),
    ("sweep retag --counters task-clock", "as in --counters=EVENT"),
    ("check wal --weaken ring.cpp:3", "as in --weaken=FILE:LINE"),
    ("sweep retag extra", "extra; see `contend sweep --help`"),
    ("show -- --format", "cannot read --format"),
])
def test_a_slip_is_answered_with_its_remedy(contend, words, message):
    assert message in contend(*words.split(), status=2).stderr
