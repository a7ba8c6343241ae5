"""A small buffer of coordinate frames, which does for us what tf2's does."""

import bisect
import math
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from transforms3d.quaternions import quat2mat

from rl_common.errors import InputError
from rl_common.geometry import Array, Pose

HISTORY = 500  # samples kept per frame
MAX_FRAMES = 1000


class TransformError(InputError):
    """Two frames are not connected."""


class Transform(NamedTuple):
    matrix: Array  # 4 x 4
    stamp: float  # of the moving link whose newest sample is oldest; infinite if all are static
    received: float  # likewise, by the receiver's clock

    @property
    def pose(self) -> Pose:
        matrix = self.matrix
        return float(matrix[0, 3]), float(matrix[1, 3]), math.atan2(matrix[1, 0], matrix[0, 0])


@dataclass
class _Link:
    parent: str
    received: float = math.inf
    stamps: deque[float] = field(default_factory=lambda: deque(maxlen=HISTORY))
    samples: deque[tuple[float, ...]] = field(default_factory=lambda: deque(maxlen=HISTORY))

    def at(self, time: float) -> Array:
        """Interpolated; the nearest sample outside the history."""
        after = min(bisect.bisect_left(self.stamps, time), len(self.stamps) - 1)
        sample = np.array(self.samples[after])
        if after and time < self.stamps[after]:
            before = np.array(self.samples[after - 1])
            if before[3:] @ sample[3:] < 0:
                before[3:] *= -1
            gap = self.stamps[after] - self.stamps[after - 1]
            sample += (before - sample) * (self.stamps[after] - time) / gap
        matrix = np.eye(4)
        matrix[:3, :3], matrix[:3, 3] = quat2mat(sample[3:]), sample[:3]
        return matrix


class TransformBuffer:
    def __init__(self) -> None:
        self._links: dict[str, _Link] = {}

    def add(
        self, parent: str, child: str, sample: tuple[float, ...], stamp: float, received: float
    ) -> None:
        """Store (x, y, z, qw, qx, qy, qz). Infinite times make the link static."""
        parent, child = parent.lstrip("/"), child.lstrip("/")
        if not math.isfinite(sum(sample)) or not 0.9 < math.hypot(*sample[3:]) < 1.1:
            raise InputError(f"the transform '{parent}' to '{child}' has NaN or a bad rotation")
        if not parent or not child or parent == child:
            raise InputError(f"the transform '{parent}' to '{child}' needs two different frames")
        link = self._links.get(child)
        if link is None and len(self._links) >= MAX_FRAMES:
            raise InputError(f"'{child}' is beyond the limit of {MAX_FRAMES} frames")
        if link is None or link.parent != parent or math.inf in (stamp, link.received):
            link = self._links[child] = _Link(parent)
        if link.stamps and stamp < link.stamps[-1] - 2.0:  # its publisher's clock went back
            link = self._links[child] = _Link(parent)
        if not link.stamps or stamp > link.stamps[-1]:
            link.stamps.append(stamp)
            link.samples.append(sample)
            link.received = received

    def clear(self) -> None:
        """Forget the moving links, as after a jump of the clock."""
        self._links = {n: link for n, link in self._links.items() if link.received == math.inf}

    def lookup(self, target: str, source: str, time: float = math.inf) -> Transform:
        """The pose of `source` in `target`, by default the newest."""
        ups, downs = self._ancestry(source.lstrip("/")), self._ancestry(target.lstrip("/"))
        shared = next((frame for frame in ups if frame in downs), None)
        if shared is None:
            raise TransformError(f"no transform from '{source}' to '{target}'")
        matrices, stamp, received = [], math.inf, math.inf
        for frames in (downs, ups):
            matrix: Array = np.eye(4)
            for frame in frames[: frames.index(shared)]:
                link = self._links[frame]
                matrix = link.at(time) @ matrix
                stamp, received = min(stamp, link.stamps[-1]), min(received, link.received)
            matrices.append(matrix)
        matrix = matrices[1] if downs[0] == shared else np.linalg.solve(*matrices)
        return Transform(matrix, stamp, received)

    def _ancestry(self, frame: str) -> list[str]:
        frames = [frame]
        while (link := self._links.get(frames[-1])) and link.parent not in frames:
            frames.append(link.parent)
        return frames
