"""Shapes for RViz."""

from collections.abc import Sequence

import numpy as np
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker

from rl_common.geometry import Array
from rl_common.ros import convert

Colour = tuple[float, float, float, float]


def marker(
    header: Header,
    name: str,
    kind: int,
    size: Sequence[float],
    colour: Colour,
    points: Array | None = None,
) -> Marker:
    """One marker, replacing the last of that name. A list of no points removes it."""
    shape = Marker(header=header, ns=name, type=kind, scale=convert.vector(size))
    shape.color = ColorRGBA(**dict(zip("rgba", map(float, colour), strict=True)))
    if points is not None:
        shape.points = [convert.point(point) for point in points.tolist()]
        shape.action = Marker.ADD if len(points) else Marker.DELETE
    return shape


def lines(header: Header, name: str, ends: Array, width: float, colour: Colour) -> Marker:
    """Segments between consecutive pairs of points."""
    return marker(header, name, Marker.LINE_LIST, [width], colour, ends.reshape(-1, ends.shape[-1]))


def outlines(header: Header, name: str, polygons: Array, width: float, colour: Colour) -> Marker:
    """Closed shapes, given as [shape, corner, x y]."""
    edges = np.stack((polygons, np.roll(polygons, -1, axis=1)), axis=2)
    return lines(header, name, edges, width, colour)


def opaque(rgb: Sequence[int]) -> Colour:
    return rgb[0] / 255, rgb[1] / 255, rgb[2] / 255, 1.0
