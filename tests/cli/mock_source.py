"""A source tree that builds like PostgreSQL's in a fraction of a second, and patches for it.

Its server reports in its version what was compiled, and otherwise runs the installed PostgreSQL.
"""
import difflib
import subprocess

from servers import installed_bin

FILES = {
    ".gitignore": "*.o\n.deps/\n/GNUmakefile\n/src/postgres\n/src/generated.h\n",
    "configure": "# PostgreSQL\nPACKAGE_VERSION='15.99'\ncp GNUmakefile.in GNUmakefile\n",
    "configure.ac": "AC_INIT\n",
    "GNUmakefile.in": "install:\n\t$(MAKE) -C src install\n",
    "doc/notes.txt": "Notes.\n",
    "contrib/Makefile": "install:\n\ttouch $(DESTDIR)/usr/local/pgsql/share/contrib.control\n",
    "src/Makefile": """CC = gcc
PREFIX = $(DESTDIR)/usr/local/pgsql
.SECONDARY:
install: $(patsubst %.c,%.o,$(wildcard *.c))
\t$(CC) $^ -o postgres
\tmkdir -p $(PREFIX)/bin $(PREFIX)/lib $(PREFIX)/share
\tinstall postgres $(PREFIX)/bin
\tfor name in initdb pgbench psql pg_controldata; do install program.sh $(PREFIX)/bin/$$name; done
%.o: %.c
\t@mkdir -p .deps
\t$(CC) $(FLAGS) -c -o $@ $< -MMD -MP -MF .deps/$*.Po
-include .deps/*.Po
""",
    "src/program.sh": '#!/bin/sh\nexec @BIN@/"${0##*/}" "$@"\n',
    "src/locks.h": """#define PARTITIONS 4 /* a comment
                        of two lines */
#define TWICE(x) (2 * (x))
#ifdef WIN32
#define SPINS 1
#else
#define SPINS 2
#endif
""",
    "src/locks.c": '#include "locks.h"\nint partitions(void) { return PARTITIONS; }\n',
    "src/answer.c": """#  define SLOTS \\
  (3 + \\
   5)
int slots(void) { return SLOTS; }
int line(void) { return __LINE__; }
int answer(void) {
  int value = 1;
  return value;
}
""",
    "src/main.c": """#include <stdio.h>
#include <string.h>
#include <unistd.h>
int answer(void), partitions(void), slots(void), line(void);
__attribute__((weak)) int extra(void) { return 0; }
int main(int count, char** words) {
  if (count > 1 && strcmp(words[1], "--version") == 0) {
    printf("postgres (PostgreSQL) 15.99 answer=%d partitions=%d slots=%d line=%d extra=%d\\n",
           answer(), partitions(), slots(), line(), extra());
    return 0;
  }
  words[0] = "@BIN@/postgres";
  return execv(words[0], words);
}
""",
}


def text_of(path):
    return FILES[path].replace("@BIN@", str(installed_bin()))


def write_source(folder):
    for path in FILES:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text_of(path))
    return folder


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def diff(path, old, new, before=None, form=difflib.unified_diff, prefixes=("a/", "b/"), context=3):
    before = before or text_of(path)
    assert old in before
    return "".join(form(before.splitlines(True), before.replace(old, new).splitlines(True),
                        prefixes[0] + path, prefixes[1] + path, n=context))


def answer_diff(old, new, **options):
    """Changes the answer from `old` to `new`, so that a series applies only in its order."""
    before = text_of("src/answer.c").replace("value = 1;", f"value = {old};")
    return diff("src/answer.c", f"value = {old};", f"value = {new};", before, **options)


def new_file_diff(path, line):
    return f"--- /dev/null\n+++ b/{path}\n@@ -0,0 +1 @@\n+{line}\n"


def git(folder, *words):
    settings = ["-c", "user.name=A", "-c", "user.email=a@example.org", "-c", "init.defaultBranch=main"]
    return subprocess.check_output(["git", *settings, *words], cwd=folder, text=True).strip()


def commit(folder, subject="Change"):
    git(folder, "init", "-q")
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", subject)
    return git(folder, "rev-parse", "HEAD")


def compiled(result, name):
    """The values that a build's server reports."""
    words = result["builds"][name]["version"].split()[3:]
    return {key: int(value) for key, value in (word.split("=") for word in words)}
