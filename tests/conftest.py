import os
from pathlib import Path

import pytest

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"
os.environ["ROS_DOMAIN_ID"] = str(40 + os.getpid() % 60)
os.environ.pop("ROS_STATIC_PEERS", None)


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("RL_NAV_DATA"):
        pytest.skip("RL_NAV_DATA does not name the folder of public maps and scenarios")
    return Path(os.environ["RL_NAV_DATA"])


@pytest.fixture(autouse=True)
def private_state(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("ROS_LOG_DIR", str(tmp_path / "log"))
