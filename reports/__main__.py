"""`python3 -m reports FILE... --out DIR` runs `contend report`, from this checkout's build or the path."""
import os
import shutil
import sys
from pathlib import Path

program = shutil.which(Path(__file__).resolve().parents[1] / "build" / "contend") or shutil.which("contend")
if program is None:
    print("contend: reports need the contend binary; build it with scripts/contend", file=sys.stderr)
    sys.exit(3)
os.execv(program, ["contend", "report", *sys.argv[1:]])
