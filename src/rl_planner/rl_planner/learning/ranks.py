"""The processes of one training run: just this one, or all that `torchrun` started."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

import torch
from torch import Tensor, distributed

from rl_common.errors import InputError, JobError


class Ranks:
    def __init__(self, rank: int = 0, count: int = 1, joined: bool = False) -> None:
        self.rank, self.count, self._joined = rank, count, joined
        self.seconds = 0.0  # spent communicating, which includes waiting for the slowest

    def share(self, environments: int) -> range:
        if environments % self.count:
            raise InputError(f"{environments} environments do not divide among {self.count} ranks")
        return range(self.rank, environments, self.count)  # so four ranks get a variant each

    def total(self, values: Tensor) -> Tensor:
        """The sum over all ranks."""
        if not self._joined:
            return values
        began, summed = time.perf_counter(), values.cpu()
        try:
            distributed.all_reduce(summed)
        except RuntimeError:
            raise JobError("another rank has gone; start them all again with --resume") from None
        self.seconds += time.perf_counter() - began
        return summed.to(values.device)

    def from_first(self, content: bytes) -> bytes:
        """Rank 0's bytes on every rank, since hosts need not share their files."""
        if not self._joined:
            return content
        shared = torch.zeros(
            int(self.total(torch.tensor(len(content) * (self.rank == 0)))), dtype=torch.uint8
        )
        if self.rank == 0:
            shared.numpy()[:] = memoryview(content)
        return self.total(shared).numpy().tobytes()


@contextmanager
def joined() -> Iterator[Ranks]:
    if int(os.environ.get("WORLD_SIZE", 1)) == 1 or "MASTER_ADDR" not in os.environ:
        yield Ranks()
        return
    # If torch loaded this module later, its default arguments would keep the group for good. The
    # group's threads would then outlive Python, and can abort a finished run as it exits.
    import_module("torch.distributed.nn")
    distributed.init_process_group("gloo")
    try:
        yield Ranks(distributed.get_rank(), distributed.get_world_size(), joined=True)
    finally:
        distributed.destroy_process_group()
