from setuptools import find_packages, setup

setup(
    name="rl_common",
    version="0.1.0",
    packages=find_packages(),
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/rl_common"]),
        ("share/rl_common", ["package.xml"]),
    ],
)
