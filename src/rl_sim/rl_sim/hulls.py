"""Finding a hull's YAML file: one that ships with a world, or the user's own."""

from importlib import resources
from pathlib import Path
from typing import TypeVar

from rl_common.errors import InputError
from rl_common.files import read_yaml
from rl_common.settings import Settings, unknown_name

S = TypeVar("S", bound=Settings)


def load_hull(kind: type[S], world: str, name: str) -> S:
    folder = Path(str(resources.files(f"rl_sim.{world}"))) / "hulls"
    shipped = {file.stem: file for file in sorted(folder.glob("*.yaml"))}
    file = shipped.get(name.lower(), Path(name).expanduser())
    if not file.is_file():
        raise InputError(unknown_name("hull or file", name, shipped))
    return kind.parse(read_yaml(file), file)
