"""Answering the clients that wait for a Nav2 node to become active."""

from collections.abc import Callable
from typing import Any

from lifecycle_msgs.msg import State
from lifecycle_msgs.srv import GetState
from rclpy.node import Node

ACTIVE = State(id=State.PRIMARY_STATE_ACTIVE, label="active")
INACTIVE = State(id=State.PRIMARY_STATE_INACTIVE, label="inactive")


def serve_state(node: Node, name: str, ready: Callable[[], bool]) -> None:
    def answer(_: Any, response: Any) -> Any:
        response.current_state = ACTIVE if ready() else INACTIVE
        return response

    node.create_service(GetState, f"{name}/get_state", answer)
