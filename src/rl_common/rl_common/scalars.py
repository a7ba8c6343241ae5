"""Small functions of plain numbers, for compiled code."""

from rl_common import geometry, robot
from rl_common.jit import inlined

wrap = inlined(geometry.wrap)
clip = inlined(robot.clip)
