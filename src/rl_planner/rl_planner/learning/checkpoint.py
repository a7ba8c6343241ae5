"""A checkpoint: arrays and one JSON text in a NumPy archive, with nothing pickled."""

import io
import json
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, NonNegativeInt

from rl_common.errors import InputError
from rl_common.files import atomic_path
from rl_planner.learning.learner import State

FORMAT = 1
MAX_BYTES = 9 * 1024**3


class _Job(BaseModel, extra="allow"):
    environment: str
    algorithm: str
    seed: NonNegativeInt


class _Row(BaseModel, extra="allow"):
    __pydantic_extra__: dict[str, float]
    steps: int
    seconds: float
    evaluation_return: float


class _About(BaseModel):
    job: _Job
    log: list[_Row]


@dataclass
class Checkpoint:
    job: dict[str, Any]
    log: list[dict[str, Any]]  # a row for each evaluation
    best_policy: bytes  # the content of policy.onnx
    learner: State

    def save(self, file: Path) -> None:
        text = json.dumps({"format": FORMAT, "job": self.job, "log": self.log}).encode()
        blobs = {"about": text, "best_policy": self.best_policy}
        arrays: Any = {name: np.frombuffer(blob, np.uint8) for name, blob in blobs.items()}
        # Not `np.savez`, which in NumPy 1.26 leaves the archive open when the disk is full.
        with atomic_path(file) as scratch, zipfile.ZipFile(scratch, "w") as archive:
            for name, array in (arrays | self.learner).items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                    np.save(entry, array, allow_pickle=False)

    @classmethod
    def parse(cls, content: bytes, file: Path) -> "Checkpoint":
        try:
            with np.load(io.BytesIO(content), allow_pickle=False) as archive:
                if sum(item.file_size for item in archive.zip.infolist()) > MAX_BYTES:
                    raise ValueError
                arrays = dict(archive)
            about = json.loads(arrays.pop("about").tobytes())
            if about["format"] == FORMAT:
                _About.model_validate(about, strict=True)
                return cls(about["job"], about["log"], arrays.pop("best_policy").tobytes(), arrays)
        except (
            ValueError,
            KeyError,
            TypeError,
            OSError,
            EOFError,
            RuntimeError,
            zipfile.BadZipFile,
            zlib.error,
        ):
            raise InputError(f"{file}: damaged, or not a checkpoint") from None
        raise InputError(
            f"{file}: checkpoint format {about['format']!r}; this release reads {FORMAT}"
        )
