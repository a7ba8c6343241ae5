"""Fixed traffic situations: the Imazu problem, and files in DNV's JSON format."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from rl_common.errors import InputError
from rl_common.files import read_json
from rl_common.geometry import Array
from rl_sim.vessel.hull import KNOT, MILE

MAX_TARGETS, MAX_WAYPOINTS, MAX_FILES, MAX_BYTES = 200, 200, 2000, 8 * 1024 * 1024
MAX_REACH, MAX_HOURS = 500_000.0, 24  # metres from own ship's start; of own ship's route
SLOWEST, FASTEST = 1.0, 60.0  # knots
EQUATOR, FLATTENING = 6_378_137.0, 1 / 298.257223563
# The targets' courses in Sawada et al. (2021); a negative one is sailed at 8.4 knots, not 12.
IMAZU = (
    *([180], [270], [-360], [45], [180, 270], [350, 315], [-360, 315], [180, 270], [330, 270]),
    *([270, 15], [90, 330], [315, 350], [180, 10, 45], [350, 315, 270], [-360, 315, 270]),
    *([-45, 90, 270], [-360, 10, 315], [225, 345, 330], [15, 345, 225], [-360, 345, 270]),
    *([345, 15, 270], [-360, 315, 270]),
)


@dataclass(frozen=True)
class Ship:
    legs: Array  # rows of time, north, east, and the velocity from then on
    length: float = 320.0
    width: float = 58.0


@dataclass(frozen=True)
class Scenario:
    name: str
    route: Array  # rows of north, east, and the speed from there on
    targets: list[Ship]
    length: float = 320.0
    heading: float | None = None  # at the start, if not along the route


def imazu() -> list[Scenario]:
    def ship(code: int) -> Ship:
        course, speed = math.radians(abs(code) % 360), (8.4 if code < 0 else 12) * KNOT
        velocity = speed * np.array([math.cos(course), math.sin(course)])
        return Ship(np.array([[0, *(-1800 * velocity), *velocity]]))

    route = np.array([[-6 * MILE, 0, 12 * KNOT], [6 * MILE, 0, 12 * KNOT]])
    return [Scenario(f"imazu {i}", route, list(map(ship, case))) for i, case in enumerate(IMAZU, 1)]


def read_scenarios(path: Path) -> list[Scenario]:
    """One file, or each JSON file in a folder."""
    files = [path]
    if path.is_dir():
        files = sorted(
            f for f in path.iterdir() if f.suffix.lower() == ".json" and f.name[0] != "."
        )
    if not 0 < len(files) <= MAX_FILES:
        raise InputError(f"{path}: holds {len(files)} JSON files; 1 to {MAX_FILES:,} are accepted")
    return [_read(file) for file in files]


class _Field:
    """A place in the JSON that can name itself. Keys match in any case, with or without `_`."""

    def __init__(self, value: Any, name: str) -> None:
        self.value, self.name = value, name

    def get(self, *keys: str) -> "_Field":
        field = self
        for key in keys:
            inner = field.value.items() if isinstance(field.value, dict) else ()
            found = [value for name, value in inner if name.replace("_", "").lower() == key.lower()]
            field = _Field(found[0] if found else None, f"{field.name}.{key}".lstrip("."))
            if len(found) > 1:
                raise InputError(f"'{field.name}' is given twice")
        return field

    def items(self, fewest: int, most: int) -> list["_Field"]:
        if self.value is None:
            raise InputError(f"'{self.name}' is missing")
        if not (isinstance(self.value, list) and fewest <= len(self.value) <= most):
            raise InputError(f"'{self.name}' must be a list of {fewest} to {most}")
        return [_Field(value, f"{self.name}[{i}]") for i, value in enumerate(self.value)]

    def number(self, low: float, high: float, why: str = "") -> float:
        if self.value is None:
            raise InputError(f"'{self.name}' is missing")
        try:
            if not isinstance(self.value, bool) and low <= float(self.value) <= high:
                return float(self.value)
        except (TypeError, ValueError, OverflowError):
            pass
        raise InputError(f"'{self.name}' is {self.value!r:.40}: give {low:g} to {high:g}{why}")


def _earth_frame(waypoint: _Field) -> tuple[Array, Array]:
    """A point on WGS 84 from the Earth's centre, and the directions north and east there."""
    latitude = math.radians(waypoint.get("position", "lat").number(-90, 90))
    longitude = math.radians(waypoint.get("position", "lon").number(-180, 360))
    sin, cos, squash = math.sin(latitude), math.cos(latitude), (1 - FLATTENING) ** 2
    out = np.array([math.cos(longitude), math.sin(longitude), 0])
    point = (cos * out + [0, 0, squash * sin]) * EQUATOR / math.sqrt(cos**2 + squash * sin**2)
    return point, np.array([[0, 0, cos] - sin * out, [-out[1], out[0], 0]])


def _route(ship: _Field, origin: _Field, own: bool) -> Array:
    centre, axes = _earth_frame(origin)
    waypoints, rows = ship.get("waypoints").items(2, MAX_WAYPOINTS), list[list[float]]()
    for waypoint in waypoints:
        offset, knots = _earth_frame(waypoint)[0] - centre, waypoint.get("leg", "sog")
        if np.linalg.norm(offset) > MAX_REACH:
            raise InputError(f"'{waypoint.name}' is over {MAX_REACH / 1000:g} km from own ship")
        if waypoint is waypoints[-1]:
            speed = rows[-1][2]  # no leg starts here
        else:
            why = " knots; the manoeuvring model is singular at rest" if own else " knots"
            speed = knots.number(SLOWEST * own, FASTEST, why) * KNOT
        place = axes @ offset
        if rows and math.dist(rows[-1][:2], place) < 1:
            rows.pop()  # the same waypoint twice
        rows.append([*place, speed])
    if own and len(rows) < 2:
        raise InputError("own ship's waypoints are all in one place")
    return np.array(rows)


def _target(ship: _Field, origin: _Field) -> Ship:
    route, legs, time = _route(ship, origin, own=False), [], 0.0
    for (*start, speed), end in zip(route, route[1:, :2], strict=False):
        length = math.dist(start, end)
        legs.append([time, *start, *((end - start) * speed / length)])
        if not speed:
            break
        time += length / speed
    size = (ship.get("static", "dimensions", key).number(0.5, 500) for key in ("length", "width"))
    return Ship(np.array(legs or [[0, *route[0, :2], 0, 0]]), *size)


def _read(file: Path) -> Scenario:
    whole = _Field(read_json(file, MAX_BYTES), "")
    try:
        own = whole.get("ownShip")
        origin = own.get("waypoints").items(2, MAX_WAYPOINTS)[0]
        route, heading = _route(own, origin, own=True), own.get("initial", "heading")
        if (np.hypot(*np.diff(route[:, :2], axis=0).T) / route[:-1, 2]).sum() > MAX_HOURS * 3600:
            raise InputError(f"own ship's route takes over {MAX_HOURS} hours")
        return Scenario(
            file.stem,
            route,
            [_target(ship, origin) for ship in whole.get("targetShips").items(0, MAX_TARGETS)],
            own.get("static", "dimensions", "length").number(5, 500),
            None if heading.value is None else math.radians(heading.number(-360, 360)),
        )
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
