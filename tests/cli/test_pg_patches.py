"""--patch reads a patch in the forms in which people send and save one."""
import difflib
import gzip
import hashlib
from email.message import EmailMessage
from email.policy import SMTP

import pytest

from mock_source import answer_diff, commit, compiled, diff, edit, git, new_file_diff


def mail(body, *attachments, encoding="base64", name="v1-{}.patch"):
    message = EmailMessage()
    message["From"] = "Zoë <zoe@example.org>"
    message["Subject"] = "Re: A better answer"
    message.set_content(body, cte=encoding)
    for number, text in enumerate(attachments):
        message.add_attachment(text.encode(), "application", "octet-stream", filename=name.format(number))
    return message


def mailbox(*messages):
    return b"".join(b"From zoe@example.org Mon Feb 21 10:00:00 2022\n" + bytes(m) + b"\n" for m in messages)


def with_html(message):
    message.add_alternative("<p>See the patch.</p>\n", subtype="html")
    message.add_attachment(answer_diff(1, 3), subtype="x-patch", cte="quoted-printable", filename="a.diff")
    return message


def forms():
    whole, first, second = answer_diff(1, 3), answer_diff(1, 2), answer_diff(2, 3)
    return {
        "plain": whole.encode(),
        "crlf": whole.replace("\n", "\r\n").encode(),
        "utf-16": whole.replace("\n", "\r\n").encode("utf-16"),
        "bom": whole.encode("utf-8-sig"),
        "no-last-newline": whole.rstrip().encode(),
        "padded": whole.replace("\n", "   \n").encode(),
        "coloured": "".join(f"\x1b[1;32m{line}\x1b[m\n" for line in whole.splitlines()).encode(),
        "gzip": gzip.compress(whole.encode()),
        "no-prefix": answer_diff(1, 3, prefixes=("", "")).encode(),
        "long-prefix": answer_diff(1, 3, prefixes=("home/old/", "home/new/")).encode(),
        "no-context": diff("src/answer.c", "  return value", "  value = 3;\n  return value",
                           context=0).encode(),
        "context-diff": answer_diff(1, 3, form=difflib.context_diff).encode(),
        "two-diffs": (first + second).encode(),
        "inline": bytes(mail("Hello.\n\n" + whole + "-- \nZoë\n", encoding="8bit")),
        "quoted-printable": bytes(mail("Grüße.\n\n" + whole, encoding="quoted-printable")),
        "base64": bytes(mail("Hello.\n\n" + whole)),
        "attachments": bytes(mail("Two parts.\n", first, second)),
        "crlf-mail": mail("Two parts.\n", first, second).as_bytes(policy=SMTP),
        "crlf-attachment": bytes(mail("Two parts.\n", first, second.replace("\n", "\r\n"))),
        "context-attachment": bytes(mail("Hello.\n", answer_diff(1, 3, form=difflib.context_diff))),
        "html": bytes(with_html(mail("See the patch.\n"))),
        "mailbox": mailbox(mail("A cover letter.\n"), mail("One.\n", first), mail("Two.\n\n" + second)),
    }


def test_every_form_of_a_patch_gives_the_same_server(build, source, tmp_path):
    files = forms()
    for name, content in files.items():
        (tmp_path / f"{name}.patch").write_bytes(content)
    result, _ = build("--source", source, *(f"--patch={name}.patch" for name in files))
    assert {name: compiled(result, name)["answer"] for name in result["builds"]} == {
        "pg15": 1, **dict.fromkeys(files, 3)}
    for name, content in files.items():
        assert result["builds"][name]["patches"] == {f"{name}.patch": hashlib.sha256(content).hexdigest()}
    assert len({result["builds"][name]["checksum"] for name in files if name != "no-context"}) == 1


def test_a_series_applies_in_its_order(build, source, tmp_path):
    base = commit(source)
    for value in range(1, 4):
        edit(source / "src/answer.c", f"value = {value}", f"value = {value + 1}")
        commit(source)
    git(source, "mv", "src/locks.c", "src/renamed.c")
    commit(source)
    git(source, "format-patch", "--cover-letter", "-o", tmp_path / "v2", base)
    (tmp_path / "all.mbox").write_text(git(source, "format-patch", "--stdout", "--attach", base))
    for folder, names in (("numbers", ["2.diff", "10.diff"]), ("quilt", ["b.diff", "a.diff"])):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / names[0]).write_text(answer_diff(1, 2))
        (tmp_path / folder / names[1]).write_text(answer_diff(2, 5))
    (tmp_path / "quilt/series").write_text("# in this order\nb.diff\na.diff -p1\n")
    result, messages = build("--source", f"source@{base}", "--patch", "v2/", "--patch", "all.mbox",
                             "--patch", "numbers", "--patch", "q=quilt", "--patch", "-",
                             input=answer_diff(1, 6))
    assert {name: compiled(result, name)["answer"] for name in result["builds"]} == {
        "pg15": 1, "v2": 4, "all": 4, "numbers": 5, "q": 5, "patched": 6}
    assert len(result["builds"]["v2"]["patches"]) == 4 and "0000-cover-letter.patch holds no diff" in messages


@pytest.mark.parametrize("content, expected", [
    (lambda: answer_diff(7, 8), ["v3.patch does not apply to PostgreSQL 15.99", "failed: src/answer.c:4"]),
    (lambda: answer_diff(7, 8, form=difflib.context_diff), ["PostgreSQL 15.99", "Hunk #1 FAILED"]),
    (lambda: mailbox(mail(answer_diff(1, 2)), mail(answer_diff(7, 8))).decode(), ["part 2 of v3.patch"]),
    (lambda: mailbox(mail(answer_diff(1, 2)), mail(answer_diff(2, 3).replace(" ", "\xa0"))).decode(),
     ["part 2 of v3.patch does not apply"]),
    (lambda: answer_diff(1, 2)[:-20], ["corrupt patch"]),
    (lambda: new_file_diff("../outside.c", "int x;"), ["does not apply", "outside.c"]),
    (lambda: diff("doc/notes.txt", "Notes", "More notes"), ["changes nothing in src"]),
    (lambda: "<html>Please log in.</html>\n", ["holds no diff"]),
    (lambda: "", ["holds no diff"]),
    (lambda: str(mail(answer_diff(1, 2), "packed", name="v1-{}.patch.gz")), ["compressed attachment"]),
])
def test_a_bad_patch_is_refused_before_anything_is_compiled(build, source, tmp_path, content, expected):
    (tmp_path / "v3.patch").write_text(content())
    _, messages = build("--source", source, "--patch", "v3.patch", status=2)
    assert all(text in messages for text in expected) and "configuring" not in messages, messages


def test_a_change_that_needs_autoconf_gets_a_warning(build, source, tmp_path):
    (tmp_path / "v3.patch").write_text(diff("configure.ac", "AC_INIT", "AC_INIT(new)") + answer_diff(1, 2))
    assert "run autoconf" in build("--source", source, "--patch", "v3.patch")[1]


def test_a_missing_patch_is_reported_before_any_download(build):
    _, messages = build("--patch", "missing.patch", status=2)
    assert "cannot read missing.patch: No such file" in messages and "Downloading" not in messages
