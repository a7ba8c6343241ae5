"""What every launch file does: declare a stack's arguments and start its nodes as processes."""

from typing import Any

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from rl_common.settings import Settings, setting
from rl_planner.deployment import deploy
from rl_planner.stacks import STACKS, Stack, config_file


class Switches(Settings):
    rviz: bool = setting(True, "Start RViz")
    sim: bool = setting(True, "false starts only the controllers, on your own topics and network")
    network: bool = setting(False, "Let other computers discover the simulator")


def describe(name: str) -> LaunchDescription:
    stack = STACKS[name]
    texts = {
        **stack.arguments,
        "params_file": "A YAML file of settings",
        "namespace": "Namespace of the nodes and of /tf",
        "use_sim_time": "Take the time from /clock",
    }
    declared = [DeclareLaunchArgument(k, default_value="", description=v) for k, v in texts.items()]
    for key, field in Switches.model_fields.items():
        if key == "rviz" or stack.has_simulator:
            default = str(field.default).lower()
            declared.append(
                DeclareLaunchArgument(key, default_value=default, description=field.description)
            )
    return LaunchDescription([*declared, OpaqueFunction(function=_start, args=[stack])])


def _start(context: Any, stack: Stack) -> list[Node]:
    given = context.launch_configurations
    switches = Switches.parse(
        {k: given[k] for k in Switches.model_fields if k in given}, "arguments"
    )
    deployment = deploy(
        stack,
        {key: given[key] for key in (*stack.arguments, "use_sim_time")},
        given["params_file"],
        switches.sim,
        given["namespace"],
        switches.network,
    )
    shared = {
        "namespace": deployment.namespace,
        "remappings": deployment.remappings,
        "additional_env": deployment.environment,
        "output": "screen",
    }
    actions = []
    for node, values in deployment.nodes.items():
        # Typed, or launch would read a text such as "1" or "no" as YAML again.
        typed = {
            k: ParameterValue(v, value_type=str) if isinstance(v, str) else v
            for k, v in values.items()
        }
        respawn = {"respawn": True, "respawn_delay": 0.1}  # time for launch to notice a Ctrl-C
        fate: dict[str, Any] = respawn if node.own_process else {"on_exit": _end_on_bad_input}
        actions.append(
            Node(package=node.package, executable=node.name, parameters=[typed], **fate, **shared)
        )
    if switches.rviz:
        clock = {"use_sim_time": next(iter(deployment.nodes.values()))["use_sim_time"]}
        view = ["-d", str(config_file(f"rviz/{stack.view}.rviz"))]
        actions.append(
            Node(package="rviz2", executable="rviz2", arguments=view, parameters=[clock], **shared)
        )
    return actions


def _end_on_bad_input(event: Any, context: Any) -> Shutdown | None:
    return Shutdown(reason="a node refused its input") if event.returncode == 2 else None
