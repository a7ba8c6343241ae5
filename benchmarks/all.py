"""Run every benchmark, one at a time, and so rewrite every table of figures in the docs."""

import subprocess
import sys
from pathlib import Path

HELPERS = {"all", "measure", "trained"}

if __name__ == "__main__":
    scripts = [f for f in sorted(Path(__file__).parent.glob("*.py")) if f.stem not in HELPERS]
    failed = [f.name for f in scripts if subprocess.call([sys.executable, f, *sys.argv[1:]])]
    sys.exit(f"failed: {', '.join(failed)}" if failed else 0)
