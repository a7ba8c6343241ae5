"""The truth around the robot: the map, and boxes, glass, slow floor and walkers."""

from dataclasses import dataclass, field

import numpy as np

from rl_common.costmap import Costmap, CostSettings
from rl_common.geometry import Array
from rl_common.grid import OCCUPIED, Grid
from rl_common.settings import Settings, setting

SLOW_PACE = 0.3  # share of the commanded speed on slow floor
WALKER_RADIUS = 0.2
SIZES = {"boxes": (0.3, 0.7), "glass": (0.8, 1.6), "slow_floor": (1.5, 2.5)}


class ClutterSettings(Settings):
    boxes: int = setting(4, "Boxes that the map does not show.", ge=0, le=1000)
    walkers: int = setting(2, "People walking about.", ge=0, le=100)
    glass: int = setting(1, "Panes that the lidar misses.", ge=0, le=100)
    slow_floor: int = setting(1, "Patches of floor that slow the robot.", ge=0, le=100)


def _none() -> Array:
    return np.empty((0, 4))


@dataclass
class World:
    """Rectangles are rows of x0, y0, x1, y1; walkers are rows of x, y, heading, speed."""

    grid: Grid
    boxes: Array = field(default_factory=_none)
    glass: Array = field(default_factory=_none)
    slow_floor: Array = field(default_factory=_none)
    walkers: Array = field(default_factory=_none)

    def covered(self, rectangles: Array) -> Array:
        """[y, x]: the cells that the rectangles touch."""
        grid, touched = self.grid, np.zeros(self.grid.data.shape, bool)
        for x0, y0, x1, y1 in rectangles:
            xs, ys = (
                np.linspace(low, high, int(2 * (high - low) / grid.resolution) + 2)
                for low, high in ((x0, x1), (y0, y1))
            )
            cells = grid.cells(np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2))
            x, y = cells[grid.holds(cells)].T
            touched[y, x] = True
        return touched

    def true_grid(self) -> Grid:
        solid = self.covered(np.vstack((self.boxes, self.glass)))
        return Grid(
            np.where(solid, OCCUPIED, self.grid.data), self.grid.resolution, self.grid.origin
        )

    def roomy_places(self, radius: float) -> Array:
        """(N, 2) points among which a robot of that radius can really travel."""
        costmap = Costmap(self.true_grid(), CostSettings(robot_radius=radius, inflation_radius=0))
        return self.grid.centres(costmap.largest_region())


def cluttered(
    grid: Grid, places: Array, settings: ClutterSettings, random: np.random.Generator
) -> World:
    """Scatter things around some of the given points."""
    world = World(grid)
    for name, sizes in SIZES.items():
        count = getattr(settings, name)
        halves = random.uniform(*sizes, (count, 2)) / 2
        if name == "glass":
            halves[np.arange(count), random.integers(2, size=count)] = 0.02
        centres = random.choice(places, count)
        setattr(world, name, np.hstack((centres - halves, centres + halves)))
    gaits = random.uniform((-np.pi, 0.3), (np.pi, 0.9), (settings.walkers, 2))
    world.walkers = np.hstack((random.choice(places, settings.walkers), gaits))
    return world


def office() -> Grid:
    """12 x 8 m: two rooms, two doors and some furniture."""
    data = np.pad(np.zeros((158, 238), np.int8), 1, constant_values=OCCUPIED)
    data[:, 119:121] = OCCUPIED
    data[24:52, 119:121] = data[108:136, 119:121] = 0
    data[70:90, 40:76] = data[60:100, 170:184] = data[140:, 200:] = OCCUPIED
    return Grid(data)
