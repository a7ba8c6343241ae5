"""Compilation with numba, cached per user.

numba's own cache misses edits to a callee or a constant in another file, so each module's cache
folder is named after its source and every source of ours that it imports, however indirectly.
"""

import hashlib
import os
import re
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])
# Casts that compiled code needs, typed as the plain integers that the rest of it works with.
int64 = cast(Callable[[Any], int], np.int64)
uint64 = cast(Callable[[Any], int], np.uint64)  # as an index, it spares the test for negatives
IMPORT = re.compile(rb"^from (rl_\w+)([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@cache
def _imports(file: Path) -> tuple[bytes, list[Path]]:
    """The hash of a source, and the files of ours that it imports."""
    source, files = file.read_bytes(), []
    for package, inner, names in IMPORT.findall(source):
        home = Path(str(import_module(package.decode()).__file__)).parent
        module = home.joinpath(*inner.decode().split("."))
        files += [module, *(module / name for name in re.findall(r"\w+", names.decode()))]
    sources = (path.with_suffix(".py") for path in files)
    return hashlib.sha256(source).digest(), [path for path in sources if path.is_file()]


@cache
def cache_folder(file: Path) -> Path:
    files = [file]
    for known in files:
        files += [path for path in dict.fromkeys(_imports(known)[1]) if path not in files]
    digest = hashlib.sha256(numba.__version__.encode() + b"".join(_imports(f)[0] for f in files))
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return home / "rl-nav" / "numba" / digest.hexdigest()[:16]


def _compile(function: Function, **options: Any) -> Function:
    dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
    # Set only for this call: the user's own numba code keeps its own cache.
    config: Any = numba.config
    theirs, config.CACHE_DIR = (
        config.CACHE_DIR,
        str(cache_folder(Path(function.__code__.co_filename))),
    )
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
