from contextlib import ExitStack

import pytest
from ros_bench import NAMESPACES, Bench

from rl_planner.deployment import deploy
from rl_planner.nodes.composing import composed
from rl_planner.stacks import STACKS


@pytest.fixture
def start():
    """Starts a stack in a namespace of its own, leaving out the nodes named in `without`."""
    with ExitStack() as running:

        def start(stack, sim=True, without=(), **arguments):
            deployment = deploy(STACKS[stack], arguments, sim=sim, namespace=next(NAMESPACES))
            for node in [node for node in deployment.nodes if node.name in without]:
                del deployment.nodes[node]
            return Bench(*running.enter_context(composed(deployment)))

        yield start
