"""Files of settings, and the other files that they name."""

import os
from pathlib import Path
from typing import Any

from rl_common.errors import InputError
from rl_common.files import read_yaml
from rl_common.settings import lowered, unknown_name

PATHS = ("map", "experience_folder")
NAMES_OR_PATHS = ("controller", "scenario", "hull")  # a bare word is a name, whatever files exist


def located(key: str, value: Any, folder: Path) -> Any:
    """A setting's value; if that is a path, in full as seen from `folder`."""
    if not (value and isinstance(value, str)):
        return value
    path = os.path.abspath(folder / os.path.expanduser(value))
    is_file = key in NAMES_OR_PATHS and {".", "/"} & set(value) and os.path.exists(path)
    return path if key in PATHS or is_file else value


def read_settings(file: Path) -> dict[str, Any]:
    values = lowered(read_yaml(file), file)
    return {key: located(key, value, file.parent) for key, value in values.items()}


def shipped_or_own(kind: str, name: str, folder: Path) -> Path:
    """The YAML file of that name in `folder`, or else the user's file at that path."""
    shipped = {file.stem: file for file in sorted(folder.glob("*.yaml"))}
    file = shipped.get(name.lower(), Path(os.path.expanduser(name)))
    if not os.path.isfile(file):
        raise InputError(unknown_name(f"{kind} or file", name, shipped))
    return file
