"""From a stack, parameter files and arguments to checked settings for each node."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rl_common.errors import InputError
from rl_common.files import read_yaml
from rl_common.settings import Settings, setting, unknown_name
from rl_planner.stacks import STACKS, NodeSpec, Stack, Values, config_file

PATHS = ("map", "experience_folder")
NAMES_OR_PATHS = ("controller", "scenario", "hull")  # a bare word is a name, whatever files exist


class RosSettings(Settings):
    use_sim_time: bool = setting(False, "Take the time from /clock.")


@dataclass(frozen=True)
class Deployment:
    """A stack made ready to start."""

    nodes: dict[NodeSpec, Values]
    namespace: str
    remappings: list[tuple[str, str]]
    environment: dict[str, str]


def deploy(
    stack: Stack,
    arguments: Values,
    params: str = "",
    sim: bool = True,
    namespace: str = "",
    network: bool = False,
) -> Deployment:
    """Work out and check every node's settings: shipped file, then `params`, then arguments."""
    sim = sim and stack.has_simulator
    kinds = {node.name: node.load().settings_type for node in stack.nodes}
    known = dict.fromkeys(
        [*(key for kind in kinds.values() for key in kind.model_fields), "use_sim_time"]
    )
    given = {key: value for key, value in arguments.items() if value not in ("", None)}
    only = given.pop("only", None)
    layers = list(_sections(config_file(f"{stack.name}.yaml"), list(kinds)))
    if "robot" in given:
        # One robot file serves every stack, so it may hold settings that this one lacks.
        for source, _, values in _sections(_robot_file(given.pop("robot")), list(kinds)):
            spare = _robot_settings() - known.keys() if values.keys() - known.keys() else set()
            layers.append((source, None, {k: v for k, v in values.items() if k not in spare}))
    if params:
        layers += _sections(Path(params).expanduser(), list(kinds))
    layers.append(("arguments", None, given))
    stated = {key: value for _, _, values in layers for key, value in values.items()}
    defaults = {"use_sim_time": sim and stack.sim_clock, **stack.defaults({**stated, "sim": sim})}
    layers.insert(0, ("", None, defaults))

    merged: dict[str, Values] = {name: {} for name in kinds}
    for source, section, values in layers:
        for key, value in values.items():
            names = [section] if section else list(kinds)
            takers = [n for n in names if key in kinds[n].model_fields or key == "use_sim_time"]
            if not takers:
                options = kinds[section].model_fields if section else known
                raise InputError(f"{source}: {unknown_name('setting', key, options)}")
            for name in takers:
                merged[name][key] = _checked(kinds[name], key, value, source)
    nodes = {node: merged[node.name] for node in stack.nodes if sim or not node.simulated}
    if only:
        nodes = {node: values for node, values in nodes.items() if node.name == only.lower()}
        if not nodes:
            raise InputError(f"only: {unknown_name('node', only, kinds)}")

    namespace = (namespace or (stack.name if sim else "")).strip("/")
    private = ["/tf", "/tf_static"] * bool(namespace) + ["/clock"] * sim
    # A sourced ROS sets SUBNET unasked, so only `network` can open a simulator to the network.
    local = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_STATIC_PEERS": ""}
    remappings = [(topic, f"/{namespace}{topic}") for topic in private]
    return Deployment(nodes, namespace, remappings, local if sim and not network else {})


def _robot_file(name: str) -> Path:
    shipped = {file.stem: file for file in sorted(config_file("robots").glob("*.yaml"))}
    file = shipped.get(name.lower(), Path(name).expanduser())
    if not file.is_file():
        raise InputError(f"robot: {unknown_name('robot or file', name, shipped)}")
    return file


def _robot_settings() -> set[str]:
    nodes = STACKS["navigate"].nodes
    return {key for node in nodes for key in node.load().settings_type.model_fields}


def _checked(kind: Any, key: str, value: Any, source: str) -> Any:
    """The value in its declared type. A path in a file is taken from that file's folder."""
    value = (kind if key in kind.model_fields else RosSettings).check(key, value, source)
    if (key in PATHS and value) or (key in NAMES_OR_PATHS and {".", "/"} & set(value)):
        path = Path(source).parent / Path(value).expanduser()
        return str(path.resolve()) if path.exists() else value
    return value


def _sections(file: Path, nodes: list[str]) -> Iterator[tuple[str, str | None, Values]]:
    """A ROS parameter file by node, or plain `key: value` lines, which like `/**` reach all."""

    def walk(mapping: Values, section: str | None) -> Iterator[tuple[str, str | None, Values]]:
        plain = {str(k).lower(): v for k, v in mapping.items() if not isinstance(v, dict)}
        plain = {
            k: v
            for k, v in plain.items()
            if v is not None or k not in (*nodes, "/**", "ros__parameters")
        }
        if plain and section not in (None, *nodes):
            raise InputError(f"{file}: {unknown_name('node', section, nodes)}")
        yield str(file), section if plain else None, plain
        inner = [
            (str(k).lower().rsplit("/", 1)[-1], v)
            for k, v in mapping.items()
            if isinstance(v, dict)
        ]
        for name, values in sorted(inner, key=lambda item: "*" not in item[0]):
            yield from walk(
                values, section if name == "ros__parameters" else None if "*" in name else name
            )

    return walk(read_yaml(file), None)
