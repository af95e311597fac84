"""A room from a Nav2 map or a rectangle, and obstacles."""

import math
import warnings
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, model_validator

from geese_swarm.core.errors import UserError
from geese_swarm.core.files import user_path
from geese_swarm.core.settings import read_yaml, validate
from geese_swarm.rooms.obstacles import Obstacle
from geese_swarm.rooms.room import FREE, OCCUPIED, UNKNOWN, Room

MAX_SIDE = 4096  # cells
#: Metres from the frame's origin. Farther out, single precision cannot hold a robot's step.
MAX_REACH = 2000
_UNKNOWN_GREY = 205  # as map_saver paints it
_FINE_SIDE = 400  # cells along a room that obstacles are drawn in, where there is a choice


class _MapFile(BaseModel):
    """Other keys are ignored, as Nav2 ignores them."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    image: str = Field(min_length=1)
    resolution: float = Field(ge=0.001, le=100)
    origin: tuple[float, float, float]
    negate: bool
    occupied_thresh: float = Field(ge=0, le=1)
    free_thresh: float = Field(ge=0, le=1)
    mode: Literal["trinary", "scale", "raw"] = "trinary"

    @model_validator(mode="after")
    def _is_in_order(self) -> "_MapFile":
        if self.free_thresh > self.occupied_thresh:
            raise ValueError("free_thresh should be less than occupied_thresh")
        if abs(self.origin[2]) > 6.3:
            raise ValueError(
                f"origin: the yaw {self.origin[2]:g} should be in radians, not degrees"
            )
        return self


def load_room(
    path: Path | None, obstacles: Sequence[Obstacle], width: float, height: float
) -> Room | None:
    """The map at `path`, or else the rectangle. None for a rectangle with nothing in it."""
    if not path:
        return _rectangle(width, height, tuple(obstacles)) if obstacles else None
    values = read_yaml(path)
    if isinstance(mode := values.get("mode"), str):
        values["mode"] = mode.lower()
    file = validate(_MapFile, values, path)
    image = user_path(file.image, path.parent)
    try:
        status = image.stat()
        room = _mapped(file, image, (status.st_mtime_ns, status.st_size), tuple(obstacles))
    except (OSError, ValueError) as error:
        raise UserError(
            f"{path}: image: {image}: {getattr(error, 'strerror', '') or error}"
        ) from None
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    return room


@lru_cache(4)
def _rectangle(width: float, height: float, obstacles: tuple[Obstacle, ...]) -> Room:
    longest = max(width, height)
    least = max(min(longest / _FINE_SIDE, 0.05), longest / 1990)
    sizes = (digit * 10.0**power for power in range(-3, 4) for digit in (1, 2, 5))
    resolution = next(size for size in sizes if size >= least - 1e-12)
    columns, rows = (math.ceil(side / 2 / resolution - 1e-9) for side in (width, height))
    cells = np.zeros((2 * rows, 2 * columns), np.int8)
    origin = -columns * resolution, -rows * resolution, 0.0
    return _furnished(Room(cells, resolution, origin), obstacles)


@lru_cache(4)
def _mapped(file: _MapFile, image: Path, version: object, obstacles: tuple[Obstacle, ...]) -> Room:
    cells = _occupancy(file, image)
    if not (cells == FREE).any():
        raise UserError("no cell is free: check negate, mode and free_thresh")
    room = Room(cells, file.resolution, file.origin)
    if max(map(abs, room.bounds)) > MAX_REACH:
        raise UserError(f"its floor lies more than {MAX_REACH} m from the frame's origin")
    if obstacles and (finer := _FINE_SIDE // max(room.cropped.cells.shape)) > 1:
        cells = room.cropped.cells.repeat(finer, 0).repeat(finer, 1)
        room = Room(cells, room.resolution / finer, room.cropped.origin)
    return _furnished(Room(room.cells, room.resolution, room.origin), obstacles)


def _furnished(room: Room, obstacles: Sequence[Obstacle]) -> Room:
    for obstacle in obstacles:
        obstacle.draw(room)
    if not (room.cells == FREE).any():
        raise UserError("the obstacles cover the whole floor")
    return room


def _occupancy(file: _MapFile, path: Path) -> NDArray[np.int8]:
    from PIL import Image  # here, since the guard of a robot with no map starts sooner without it

    too_large = UserError(f"{path.name} is past the limit of {MAX_SIDE} x {MAX_SIDE} cells")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", Image.DecompressionBombWarning)
        try:
            image = Image.open(path, formats=("PPM", "PNG", "BMP", "JPEG"))
        except Image.DecompressionBombError:
            raise too_large from None
        except Image.UnidentifiedImageError:
            raise ValueError("not a PGM, PNG, BMP or JPEG image") from None
    with image:
        if max(image.size) > MAX_SIDE:
            raise too_large
        columns, rows = image.size
        greys, opaque = np.empty((rows, columns), np.uint8), np.ones((rows, columns), bool)
        for top in range(0, rows, 256):  # in strips, to spare a robot's memory
            strip, part = image.crop((0, top, columns, min(top + 256, rows))), slice(top, top + 256)
            if strip.mode.startswith("I"):  # 16 bits
                greys[part] = np.rint(np.asarray(strip) / 257)
            else:  # Pillow makes grey of colour by its luma, as Nav2 does
                pixels = np.asarray(strip.convert("RGBA").convert("LA"))
                greys[part], opaque[part] = pixels[..., 0], pixels[..., 1] == 255
    table = _table(file)
    if file.mode != "raw" and not file.negate:
        # map_saver often writes a free_thresh by which its own unknown grey would be free.
        blur = 24 if image.format == "JPEG" else 1  # greys; its free one lies 49 above
        if greys.max(where=opaque, initial=0) > _UNKNOWN_GREY + blur:
            alike = table[_UNKNOWN_GREY - blur : _UNKNOWN_GREY + blur + 1]
            alike[alike == FREE] = UNKNOWN
    cells = table[greys]
    if file.mode != "raw":
        cells[~opaque] = UNKNOWN
    return np.ascontiguousarray(cells[::-1])


def _table(file: _MapFile) -> NDArray[np.int8]:
    """The occupancy for each grey."""
    grey = np.arange(256)
    if file.mode == "raw":
        return np.where(grey <= OCCUPIED, grey, UNKNOWN).astype(np.int8)
    p = grey / 255 if file.negate else (255 - grey) / 255
    share = (p - file.free_thresh) / max(file.occupied_thresh - file.free_thresh, 1e-9)
    between = (100 * share).round().clip(1, 99) if file.mode == "scale" else UNKNOWN
    sure = [p <= file.free_thresh, p >= file.occupied_thresh]
    return np.select(sure, [FREE, OCCUPIED], between).astype(np.int8)
