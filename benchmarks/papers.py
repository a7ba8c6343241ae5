"""`rl-nav reproduce` for the papers named, or all four, with its tables and plots in the docs."""

import shutil
import sys
import time
from importlib import import_module

from measure import DOCS, publish
from trained import RUNS

PAPERS = ("grid", "auv", "vessel", "farm")

if __name__ == "__main__":
    for paper in [name for name in PAPERS if name in sys.argv] or PAPERS:
        out, began = RUNS / f"{paper}_paper", time.perf_counter()
        tables = import_module(f"rl_planner.evaluation.{paper}_paper").reproduce(out, False).result
        print(f"{paper}: {time.perf_counter() - began:.0f} s")
        for number, rows in enumerate(tables.values(), 1):
            publish(f"{paper}_paper_{number}", rows)
        for plot in out.glob("*.png"):
            shutil.copy(plot, DOCS / "images" / f"{paper}_{plot.name}")
