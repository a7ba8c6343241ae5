import pytest

from rl_common.errors import InputError
from rl_planner.deployment import deploy
from rl_planner.stacks import STACKS

pytestmark = pytest.mark.ros


def settings(tmp_path, text, **arguments):
    (tmp_path / "p.yaml").write_bytes(text.encode())
    nodes = deploy(STACKS["grid"], arguments, str(tmp_path / "p.yaml")).nodes
    return {node.name: values for node, values in nodes.items()}


@pytest.mark.parametrize(
    "text",
    [
        "robot_radius: 1.0",
        "\ufeffRobot_Radius: 1\r\n\r\n",
        "/**:\n  ros__parameters:\n    robot_radius: 1",
        "/grid/grid_planner:\n  ros__parameters:\n    robot_radius: '1'",
        "grid:\n  grid_planner:\n    ros__parameters:\n      robot_radius: 1e0",
    ],
)
def test_a_parameter_file_in_any_usual_form_reaches_the_node(tmp_path, text):
    assert repr(settings(tmp_path, text)["grid_planner"]["robot_radius"]) == "1.0"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("robot_raduis: 1", "did you mean 'robot_radius'"),
        ("grid_planer:\n  ros__parameters:\n    moves: 4", "did you mean 'grid_planner'"),
        ("robot_radius: -1", "p.yaml: 'robot_radius' is -1"),
    ],
)
def test_a_bad_parameter_file_is_refused_before_anything_starts(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        settings(tmp_path, text)


def test_the_method_follows_the_map_unless_it_is_chosen(tmp_path):
    cases = [{}, {"map": "m.yaml"}, {"map": "m.yaml", "method": "Episodes"}]
    methods = [settings(tmp_path, "", **case)["grid_planner"]["method"] for case in cases]
    assert methods == ["episodes", "sweep", "episodes"]


def test_a_simulator_is_shut_in_and_the_users_robot_is_not():
    demo, real = (deploy(STACKS["grid"], {}, sim=sim) for sim in (True, False))
    assert demo.environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
    assert {("/tf", "/grid/tf"), ("/clock", "/grid/clock")} <= set(demo.remappings)
    assert (real.namespace, real.remappings, real.environment) == ("", [], {})


def test_a_folder_that_is_called_like_a_controller_does_not_hide_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a2c").mkdir()
    assert (
        list(deploy(STACKS["auv"], {"controller": "a2c"}).nodes.values())[1]["controller"] == "a2c"
    )
