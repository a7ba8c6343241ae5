"""Training from scratch through the command line, for benchmarks that judge several seeds."""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import yaml

from rl_common.files import write_text
from rl_planner.control.policy import shipped

RUNS = Path(__file__).parents[1] / "runs"
SHIPPED_SEEDS = {"vessel": 2}


def trained(task, name, seed, algorithm=None, **changes):
    """The policy and the command's wall time. A finished run in `runs/` is used again.

    With `--ship` on the command line, one seed's becomes the shipped policy of that name.
    """
    out = RUNS / f"{task}_{name}_{seed}"
    if not (out / "seconds.json").exists():
        shutil.rmtree(out, ignore_errors=True)
        write_text(out / "changes.yaml", yaml.safe_dump(changes))
        command = [
            "rl-nav",
            "train",
            task,
            "--out",
            out,
            "--seed",
            str(seed),
            "--config",
            out / "changes.yaml",
        ]
        began = time.perf_counter()
        subprocess.run(command + ["--algo", algorithm] * bool(algorithm), check=True)
        write_text(out / "seconds.json", json.dumps(time.perf_counter() - began))
    if seed == SHIPPED_SEEDS.get(task, 0) and "--ship" in sys.argv and name != "correction":
        shutil.copy(out / "policy.onnx", shipped(f"{task}_{name}"))
    return str(out / "policy.onnx"), json.loads((out / "seconds.json").read_text())
