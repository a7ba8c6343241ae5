from setuptools import find_packages, setup

NODES = ["grid_sim", "robot_sim", "auv_sim", "vessel_sim", "farm_sim"]

setup(
    name="rl_sim",
    version="0.1.0",
    packages=find_packages(),
    package_data={"": ["*.yaml", "hulls/*.yaml"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/rl_sim"]),
        ("share/rl_sim", ["package.xml"]),
    ],
    entry_points={"console_scripts": [f"{node} = rl_sim.nodes.{node}:main" for node in NODES]},
)
