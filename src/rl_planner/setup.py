from pathlib import Path

from setuptools import find_packages, setup

NODES = [
    "grid_planner",
    "grid_script",
    "navigator",
    "collision_guard",
    "planner_server",
    "robot_script",
    "roll_controller",
    "avoidance",
    "track_keeper",
    "farm_driver",
    "farm_script",
]

setup(
    name="rl_planner",
    version="0.1.0",
    packages=find_packages(),
    package_data={
        "rl_planner": ["config/*.yaml", "config/*/*", "policies/*", "learning/defaults/*"]
    },
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/rl_planner"]),
        ("share/rl_planner", ["package.xml"]),
        ("share/rl_planner/launch", [str(file) for file in Path("../../launch").glob("*.py")]),
    ],
    entry_points={
        "console_scripts": [
            "rl-nav = rl_planner.cli.main:main",
            *(f"{node} = rl_planner.nodes.{node}:main" for node in NODES),
        ]
    },
)
