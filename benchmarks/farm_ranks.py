"""sA2C under `torchrun` on this computer: the time in all, and the time spent communicating."""

import json
import subprocess
import tempfile
from pathlib import Path

from measure import publish
from ranks import torchrun

if __name__ == "__main__":
    rows = []
    for ranks, environments in ((1, 128), (2, 128), (1, 1024), (2, 1024)):
        with tempfile.TemporaryDirectory() as folder:
            config = Path(folder, "c.yaml")
            config.write_text(f"steps: 2000000\nevaluations: 1\nenvironments: {environments}")
            options = ["--out", folder, "--config", config, "--json"]
            done = subprocess.run(
                **torchrun(ranks, "train", "farm", *options), check=True, stdout=subprocess.PIPE
            )
        result = json.loads(done.stdout)
        waiting = 100 * result.get("seconds_communicating", 0) / result["seconds"]
        rows.append(
            {
                "Ranks": ranks,
                "Environments": environments,
                "Seconds for 2 million steps": result["seconds"],
                "Communicating or waiting, %": waiting,
            }
        )
    publish("farm_ranks", rows)
