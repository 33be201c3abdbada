"""Output that is fit to post: --format mail, --title, --label, and tables that fit their terminal."""
import fcntl
import os
import pty
import shlex
import struct
import subprocess
import termios

import pytest

from sweeping import NOTEBOOK, settings

WIDE = ["sweep", "retag", *NOTEBOOK, "--clients", "1,4", "--repeats", "2", "--duration", "2ms",
        *settings("scale=2", "shared_buffers=8MB,64MB")]


def test_a_mail_fits_72_columns_and_ends_in_the_command_that_repeats_it(contend):
    text = contend(*WIDE, "--format", "mail", "--details").stdout
    assert max(map(len, text.splitlines())) <= 72
    command = shlex.split(text[text.rindex("contend sweep"):].replace("\\\n", " "))
    assert contend(*command[1:], "--format", "csv").stdout == contend(*WIDE, "--format", "csv").stdout


def test_a_ratio_stays_beside_its_throughput(contend):
    text = contend("sweep", "retag", *NOTEBOOK, "--clients", "1", "--repeats", "2", "--duration", "2ms",
                   "--variants", "two-lock,one-lock,reuse,recent", *settings("scale=2"),
                   "--format", "mail").stdout
    parts = [[cell.strip() for cell in line.split("|")] for line in text.splitlines() if "clients |" in line]
    assert len(parts) > 1 and all(part[1] != "ratio" == part[-1] for part in parts)


def test_a_table_fits_its_terminal(binary):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 50, 60, 0, 0))
    with subprocess.Popen([binary, *WIDE], stdout=theirs, stderr=subprocess.DEVNULL):
        os.close(theirs)
        lines = []
        with open(ours, encoding="utf-8") as terminal, pytest.raises(OSError):
            lines.extend(terminal)
    assert any("clients" in line for line in lines) and max(len(line.rstrip("\n")) for line in lines) <= 60


def test_two_settings_are_also_compared_with_each_other(contend):
    assert "two-lock shared_buffers=64MB / two-lock shared_buffers=8MB" in contend(*WIDE).stdout


def test_names_are_kept_with_the_result_and_change_no_key(contend, tmp_path):
    out = tmp_path / "r.json"
    contend(*WIDE, "--title", "My patch", "--label", "one-lock shared_buffers=8MB=v2", "--out", out)
    assert contend("show", out).stdout.startswith("My patch\n") and " v2 " in contend("show", out).stdout
    assert '"one-lock shared_buffers=8MB"' in contend("show", out, "--format", "json").stdout
    assert " v3 " in contend("show", out, "--label", "one-lock shared_buffers=8MB=v3").stdout


@pytest.mark.parametrize("labels, message", [
    (["nobody=x"], "the columns are two-lock, one-lock"), (["one-lock="], "COLUMN=TEXT"),
    (["one-lock=two-lock"], "two columns")])
def test_a_bad_label_is_refused(contend, labels, message):
    refused = contend("sweep", "retag", *NOTEBOOK, *(f"--label={label}" for label in labels), status=2)
    assert message in refused.stderr
