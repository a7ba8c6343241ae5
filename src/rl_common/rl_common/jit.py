"""Compilation with numba, cached per user.

numba's own cache misses edits to a callee in another file, so the cache folder is named
after every source that imports this module. Constants read by compiled code belong in those files.
"""

import hashlib
import importlib.util
import os
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])
# Casts that compiled code needs, typed as the plain integers that the rest of it works with.
int64 = cast(Callable[[Any], int], np.int64)
uint64 = cast(Callable[[Any], int], np.uint64)  # as an index, it spares the test for negatives
PACKAGES = ("rl_common", "rl_sim", "rl_planner")


def fingerprint(folders: Iterable[Path]) -> str:
    """Hash the compiled sources below the folders."""
    digest = hashlib.sha256(numba.__version__.encode())
    for folder in folders:
        for path in sorted(folder.rglob("*.py")):
            source = path.read_bytes()
            if b"rl_common.jit" in source:
                digest.update(source)
    return digest.hexdigest()[:16]


@cache
def cache_folder() -> Path:
    specs = filter(None, map(importlib.util.find_spec, PACKAGES))
    folders = [Path(spec.origin).parent for spec in specs if spec.origin]
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return home / "rl-nav" / "numba" / fingerprint(folders)


def _compile(function: Function, **options: Any) -> Function:
    dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
    # Set only for this call: the user's own numba code keeps its own cache.
    config: Any = numba.config
    theirs, config.CACHE_DIR = config.CACHE_DIR, str(cache_folder())
    try:
        dispatcher.enable_caching()
    except RuntimeError:
        pass  # No writable folder anywhere: compile on each start.
    except AttributeError:
        pass  # NUMBA_DISABLE_JIT hands back the plain function.
    finally:
        config.CACHE_DIR = theirs
    return cast(Function, dispatcher)


def compiled(function: Function) -> Function:
    """Compile on first use; the result runs without the GIL."""
    return _compile(function)


def inlined(function: Function) -> Function:
    """Like `compiled`, for a small helper of a hot loop."""
    return _compile(function, forceinline=True)
