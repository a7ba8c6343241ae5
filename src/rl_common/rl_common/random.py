"""Random numbers for compiled code: independent SplitMix64 streams in a plain array."""

import math
from collections.abc import Sequence

import numpy as np

from rl_common.geometry import Array
from rl_common.jit import inlined


def seeded(seed: int | Sequence[int] | None, streams: int = 1) -> Array:
    return np.random.SeedSequence(seed).generate_state(streams, np.uint64)


@inlined
def uniform(streams: Array, stream: int) -> float:
    """The next number in [0, 1)."""
    bits = streams[stream] + np.uint64(0x9E3779B97F4A7C15)
    streams[stream] = bits
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return float((bits ^ bits >> np.uint64(31)) >> np.uint64(11)) * 2.0**-53


@inlined
def between(streams: Array, stream: int, low: float, high: float) -> float:
    return low + (high - low) * uniform(streams, stream)


@inlined
def normal(streams: Array, stream: int) -> float:
    radius = math.sqrt(-2 * math.log(1 - uniform(streams, stream)))
    return radius * math.cos(math.tau * uniform(streams, stream))
