"""`rl-nav` under the real `torchrun`, on loopback."""

import os
import socket
import sys


def torchrun(ranks, *arguments, program="rl-nav"):
    """Keywords for `subprocess`."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launcher = [sys.executable, "-m", "torch.distributed.run", f"--nproc-per-node={ranks}"]
    launcher += ["--master-addr=127.0.0.1", f"--master-port={port}", "--no-python"]
    loopback = "lo" if sys.platform == "linux" else "lo0"
    return {
        "args": [*launcher, program, *map(str, arguments)],
        "env": {**os.environ, "GLOO_SOCKET_IFNAME": loopback, "OMP_NUM_THREADS": "1"},
    }
