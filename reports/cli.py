"""The command line, with the exit statuses of contend: 2 for bad input, 3 where the host cannot do it."""
from __future__ import annotations

import argparse
import sys
from pathlib import Path

from .documents import read_document
from .json_file import InputError


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="python3 -m reports", description="Draw charts and one HTML page from contend's files.")
    parser.add_argument("files", metavar="FILE", nargs="+",
                        help="results, profiles and reproductions; - for standard input")
    parser.add_argument("--out", metavar="DIR", required=True, help="the folder for the page and the charts")
    arguments = parser.parse_args()
    return run(arguments.out, [(path, path) for path in arguments.files])


def run(out: str, files: list[tuple[str, str]]) -> int:
    """A file is its path and the name that the user knows it by. Nothing is written if one is bad."""
    try:
        documents = [read_document(path, name) for path, name in files]
        # Imported late, so that --help and a bad file are answered at once, and without matplotlib.
        from .folder import write_folder
        page = write_folder(documents, Path(out))
    except InputError as error:
        return _complain(2, str(error))
    except ImportError as error:
        return _complain(3, f"{sys.executable} cannot load matplotlib ({error}); install it (Debian: apt "
                            "install python3-matplotlib, for /usr/bin/python3; elsewhere: pip install "
                            "matplotlib)")
    except OSError as error:
        return _complain(3, f"cannot write the report to '{out}': {error.strerror}; choose another folder")
    except KeyboardInterrupt:
        return 130
    print(f"Wrote {page}", file=sys.stderr)
    return 0


def _complain(status: int, message: str) -> int:
    print(f"contend: {message}", file=sys.stderr)
    return status
