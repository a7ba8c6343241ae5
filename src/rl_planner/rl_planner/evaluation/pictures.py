"""Writing plots, images and animations."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from PIL import Image

from rl_common.errors import InputError
from rl_common.files import atomic_path

MAX_FRAMES = 300


def check_picture(path: Path) -> None:
    if path.suffix.lower() not in (".png", ".jpg", ".jpeg", ".pdf"):
        raise InputError(f"{path}: name a .png, .jpg or .pdf file")


def save_image(path: Path, image: Image.Image) -> None:
    check_picture(path)
    with atomic_path(path) as scratch:
        image.save(scratch)


def save_gif(path: Path, frames: Sequence[Image.Image], period: float) -> None:
    every = len(frames) // MAX_FRAMES + 1
    frames = [*frames[:-1:every], frames[-1]]
    times = [max(round(period * every * 1000), 20)] * (len(frames) - 1) + [1500]
    with atomic_path(path) as scratch:
        frames[0].save(
            scratch, "GIF", save_all=True, append_images=frames[1:], duration=times, loop=0
        )


@contextmanager
def figure(
    path: Path,
    rows: int = 1,
    columns: int = 1,
    size: tuple[float, float] = (4.2, 3.0),
    **options: Any,
) -> Iterator[Any]:
    """Yields a [row, column] array of axes, each of `size` inches, and saves them afterwards."""
    from matplotlib.figure import Figure

    check_picture(path)
    sheet = Figure((size[0] * columns, size[1] * rows), layout="constrained")
    axes = sheet.subplots(rows, columns, squeeze=False, **options)
    for plot in axes.flat:
        plot.grid(alpha=0.25)
    yield axes
    with atomic_path(path) as scratch:
        sheet.savefig(scratch, dpi=100)


def literal(text: str) -> str:
    """Keep Matplotlib from reading a user's text as mathematics."""
    return text.replace("$", r"\$")
