"""scripts/contend and the lint helpers, on a toy project that builds in a second."""
import os
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from scripts.check_coverage import complaints_about

ROOT = Path(__file__).resolve().parents[2]

# The "binary" is a script that prints its folder, its arguments, its input and the variants that it was built
# with. The pause in its build makes overlapping builds visible.
TOY = """cmake_minimum_required(VERSION 3.22)
project(toy NONE)
if(BUILD_TESTING)
  message(FATAL_ERROR "no test libraries here")
endif()
file(GLOB variants RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS variants/*)
configure_file(main.sh main.sh @ONLY)
add_custom_command(OUTPUT built DEPENDS ${PROJECT_BINARY_DIR}/main.sh
  COMMAND sh ${PROJECT_SOURCE_DIR}/make.sh)
add_custom_target(contend DEPENDS built)
"""


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


@pytest.fixture
def toy(tmp_path):
    root = tmp_path / "a checkout"
    shutil.copytree(ROOT / "scripts", root / "scripts")
    shutil.copy(ROOT / "CMakePresets.json", root)
    write(root / "scripts/packages.txt", "# kinds\nbuild bash\n\ntest only-for-tests\n")
    write(root / "CMakeLists.txt", TOY)
    write(root / "main.sh", '#!/bin/sh\necho "$PWD|$*|$(cat)|@variants@"; exit 7\n')
    write(root / "make.sh", "echo >>builds; sleep 0.3; cp main.sh contend; touch built")
    return root


def run(root, *args, **options):
    return subprocess.run([root / "scripts/contend", *args], capture_output=True, text=True, cwd=root.parent,
                          **{"input": "", **options})


def path_of(folder, without=(), **fakes):
    """A PATH of the host's programs, less some, and with shell scripts in place of others."""
    folder.mkdir()
    for name, body in fakes.items():
        write(folder / name.replace("_", "-"), f"#!/bin/sh\n{body}\n")
    for program in [*Path("/usr/bin").iterdir(), Path(shutil.which("cmake")), Path(shutil.which("ninja"))]:
        if program.name not in without and not os.path.lexists(folder / program.name):
            (folder / program.name).symlink_to(program)
    return {"PATH": str(folder)}


def test_it_leaves_folder_streams_and_status_to_the_command(toy):
    done = run(toy, "sweep", "a b", input="piped")
    assert (done.stdout, done.returncode) == (f"{toy.parent}|sweep a b|piped|\n", 7)
    assert "Building" in done.stderr
    assert run(toy).stderr == ""


def test_it_finds_a_new_variant_and_survives_a_move(toy):
    run(toy)
    write(toy / "variants/mine.cpp", "")
    assert run(toy).stdout.endswith("|variants/mine.cpp\n")
    assert run(toy.rename(toy.with_name("moved"))).returncode == 7


def test_calls_at_once_build_once(toy):
    calls = [subprocess.Popen([toy / "scripts/contend"], stdin=subprocess.DEVNULL) for _ in range(3)]
    assert [call.wait() for call in calls] == [7, 7, 7]
    assert (toy / "build/builds").read_text() == "\n"


def test_a_failed_build_does_not_run_the_old_binary(toy):
    run(toy)
    write(toy / "variants/broken.cpp", "")
    write(toy / "make.sh", "echo a syntax error; exit 1")
    done = run(toy)
    assert (done.stdout, done.returncode) == ("", 3) and "a syntax error" in done.stderr


def bare_debian(folder):
    """No package is installed, and every package is available unless its name ends in 16."""
    return path_of(folder, dpkg_query="exit 1", apt_get='echo "apt-get $*"', sudo='exec "$@"',
                   apt_cache='case $2 in *16) ;; *) printf "%s:\\n  Candidate: 1.0\\n" "$2" ;; esac')


def test_an_unknown_package_does_not_stop_the_others(toy, tmp_path):
    write(toy / "scripts/packages.txt", "build gone-16\nbuild tool-16 tool\nbuild bash dash\n")
    done = run(toy, env=bare_debian(tmp_path / "bin"))
    assert "no package gone-16" in done.stderr and "--no-install-recommends tool bash\n" in done.stderr


@pytest.mark.parametrize("preferred, is_installed", [("tool-17", True), ("tool-16", False)])
def test_an_installed_alternative_gives_way_to_a_package_before_it(toy, tmp_path, preferred, is_installed):
    write(toy / "scripts/packages.txt", f"build {preferred} tool\n")
    environment = bare_debian(tmp_path / "bin")
    write(tmp_path / "bin/dpkg-query", "#!/bin/sh\necho tool:installed\n")
    assert (f"--no-install-recommends {preferred}\n" in run(toy, env=environment).stderr) == is_installed


@pytest.mark.parametrize("name, version, refused", [
    ("GNU", "10.5.0", True), ("GNU", "12.2.0", False), ("Clang", "14.0.6", True), ("Other", "1", False)])
def test_an_old_compiler_gets_a_clear_message(name, version, refused):
    facts = [f"-DCMAKE_CXX_COMPILER_ID={name}", f"-DCMAKE_CXX_COMPILER_VERSION={version}"]
    done = subprocess.run(["cmake", *facts, "-P", ROOT / "cmake/compiler.cmake"], capture_output=True,
                          text=True)
    assert (done.returncode != 0, "contend needs GCC" in done.stderr) == (refused, refused)


def test_boost_is_linked_dynamically_where_it_has_no_static_library(tmp_path):
    # Like Boost's own, this package counts as found even if a component is missing.
    (tmp_path / "BoostConfig.cmake").write_text(
        "if(NOT Boost_USE_STATIC_LIBS)\nadd_library(Boost::context INTERFACE IMPORTED)\nendif()\n")
    (tmp_path / "CMakeLists.txt").write_text(
        f'cmake_minimum_required(VERSION 3.22)\nproject(toy CXX)\ninclude("{ROOT}/cmake/libraries.cmake")\n'
        'if(TARGET Boost::context)\nmessage("Boost.Context is there")\nendif()\n')
    done = subprocess.run(["cmake", "-S", tmp_path, "-B", tmp_path / "build", "-G", "Ninja",
                           f"-DBoost_DIR={tmp_path}"], capture_output=True, text=True, check=True)
    assert "Boost.Context is there" in done.stderr


def test_it_says_what_it_installs(toy, tmp_path):
    done = run(toy, env=bare_debian(tmp_path / "bin"))
    assert "Installing with apt-get: bash\n" in done.stderr
    assert "--no-install-recommends bash\n" in done.stderr
    assert "only-for-tests" not in done.stderr and "apt-get" not in done.stdout


def test_another_distribution_gets_a_list(toy, tmp_path):
    done = run(toy, env=path_of(tmp_path / "bin", without=["apt-get"], cmake="exit 127"))
    assert done.returncode == 3 and "equivalents of these Debian packages" in done.stderr
    assert "  bash" in done.stderr


def helper(name, *args):
    return subprocess.run([sys.executable, ROOT / "scripts" / name, *args], capture_output=True, text=True)


def test_an_include_that_points_up_is_found(tmp_path):
    write(tmp_path / "src/CMakeLists.txt", (ROOT / "src/CMakeLists.txt").read_text())
    write(tmp_path / "src/support/a.hpp", "#include <sys/wait.h>\n")
    write(tmp_path / "src/engine/b.hpp", '#include "support/a.hpp"\n')
    assert helper("check_includes.py", tmp_path).returncode == 0
    write(tmp_path / "src/result/c.cpp", '\n#include "../engine/b.hpp"\n')
    done = helper("check_includes.py", tmp_path)
    assert (done.returncode, done.stderr) == (1, "src/result/c.cpp:2: result may not depend on engine\n")


def test_an_unreached_line_needs_a_comment_that_is_still_true():
    lines = ["int f() {", "  if (rare) g();  // Not reached by the checker: it is rare.", "  h();",
             "  // Not reached by the checker: it takes", "  // five tasks.", "  if (many) {", "    i();",
             "  }", "  j();", "}"]
    counts = Counter({0: 1, 1: 0, 2: 0, 5: 1, 6: 0, 8: 0})
    assert complaints_about(lines, counts) == ["3: no schedule reaches `h();`",
                                               "9: no schedule reaches `j();`"]
    counts.update({2: 1, 6: 1, 8: 1})
    assert complaints_about(lines, counts) == ["4: the checker does reach this; remove the comment"]


def test_fmt_is_included_as_every_version_needs(tmp_path):
    write(tmp_path / "src/CMakeLists.txt", (ROOT / "src/CMakeLists.txt").read_text())
    write(tmp_path / "src/support/a.cpp", '#include <fmt/core.h>\nauto text = fmt::join(words, " ");\n')
    message = helper("check_includes.py", tmp_path).stderr
    assert "include <fmt/format.h>" in message and "include <fmt/ranges.h>" in message
