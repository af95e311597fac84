import math

import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from support import SHARED, needs_shared

from geese_swarm.core.errors import UserError
from geese_swarm.rooms import Obstacle, load_room

GREYS = np.array([[254, 205, 0], [255, 128, 30]], np.uint8)
TRINARY = [[0, -1, 100], [0, -1, 100]]
USUAL = {"resolution": 0.5, "origin": [1, 2, 0], "negate": 0}
USUAL |= {"occupied_thresh": 0.65, "free_thresh": 0.196}


def mapped(folder, picture, name="map.png", obstacles=(), **values):
    if isinstance(picture, bytes):
        (folder / name).write_bytes(picture)
    elif picture:
        picture.save(folder / name)
    (folder / "map.yaml").write_text(yaml.safe_dump(USUAL | {"image": name} | values))
    return load_room(folder / "map.yaml", obstacles, 1, 1)


@pytest.mark.parametrize(
    ("name", "picture"),
    [
        *((f"map.{kind}", Image.fromarray(GREYS)) for kind in ("pgm", "png", "bmp")),
        *(("map.png", Image.fromarray(GREYS).convert(mode)) for mode in ("RGB", "RGBA", "LA", "P")),
        ("map.bmp", Image.fromarray(GREYS).convert("RGB")),
        ("map.png", Image.fromarray(GREYS.astype(np.uint16) * 257)),
        ("map.pgm", b"P2\n# CREATOR: an editor\n3 2\n255\n254 205 0\n255 128 30\n"),
        ("map.pgm", b"P2\r\n3 2\r\n65535\r\n65278 52685 0\r\n65535 32896 7710\r\n"),
    ],
)
def test_every_kind_of_image_gives_the_same_cells(tmp_path, name, picture):
    assert mapped(tmp_path, picture, name).cells.tolist() == TRINARY


@pytest.mark.parametrize(
    ("values", "cells"),
    [
        ({"negate": True}, [[100, -1, 0], [100, 100, 0]]),
        ({"negate": 1, "mode": "Trinary"}, [[100, -1, 0], [100, 100, 0]]),
        ({"mode": "scale"}, [[0, 67, 100], [0, 1, 100]]),
        ({"mode": "raw"}, [[-1, -1, 30], [-1, -1, 0]]),
    ],
)
def test_modes_and_negate_are_nav2_s_and_the_bottom_row_comes_first(tmp_path, values, cells):
    assert mapped(tmp_path, Image.fromarray(GREYS), **values).cells.tolist() == cells


@pytest.mark.parametrize("name", ["map.pgm", "map.jpg"])
@pytest.mark.parametrize(("greys", "cells"), [([254, 205, 0], [0, -1, 100]), ([205, 0], [0, 100])])
def test_map_saver_s_unknown_grey_is_free_only_where_none_is_lighter(tmp_path, name, greys, cells):
    picture = Image.fromarray(np.array([greys], np.uint8).repeat(8, 0).repeat(8, 1))
    assert mapped(tmp_path, picture, name, free_thresh=0.25).cells[4, 4::8].tolist() == cells


def test_colour_counts_by_its_luma(tmp_path):
    picture = Image.fromarray(np.array([[[255, 255, 0], [255, 0, 255], [0, 255, 0]]], np.uint8))
    assert mapped(tmp_path, picture).cells.tolist() == [[0, -1, -1]]


def test_a_pixel_that_is_not_opaque_is_unknown(tmp_path):
    picture = Image.fromarray(np.array([[[255, 255], [255, 254]]], np.uint8))
    assert mapped(tmp_path, picture).cells.tolist() == [[0, -1]]


def test_a_turned_origin_turns_the_map_about_its_lower_left_corner(tmp_path):
    room = mapped(tmp_path, Image.fromarray(GREYS), origin=[1, 2, math.pi / 2])
    assert [room.is_free(*at) for at in [(0.2, 2.2), (1.2, 2.2), (0.2, 2.7)]] == [1, 0, 0]
    (bearing, distance), *_ = sorted(room.walls_near(0.4, 2.4, 0.2), key=lambda wall: wall[1])
    assert (math.remainder(bearing, math.tau), distance) == pytest.approx((math.pi / 2, 0.1))


@pytest.mark.parametrize(
    ("picture", "values", "cause"),
    [
        (None, {}, "map.png: No such file"),
        (b"not a picture", {}, "not a PGM, PNG, BMP or JPEG"),
        (b"P5\n3 2\n255\n\0", {}, "image: "),
        (b"P5\n4097 2\n255\n", {}, "limit of 4096 x 4096"),
        (b"P5\n99999 99999\n255\n", {}, "limit of 4096 x 4096"),
        (Image.new("L", (3, 3)), {}, "no cell is free"),
        (Image.fromarray(GREYS), {"resolution": 0}, "resolution"),
        (Image.fromarray(GREYS), {"origin": [0, 0, 90]}, "radians"),
        (Image.fromarray(GREYS), {"origin": [5e5, 0, 0]}, "from the frame's origin"),
        (Image.fromarray(GREYS), {"free_thresh": 0.9}, "free_thresh"),
        (Image.fromarray(GREYS), {"mode": "binary"}, "mode"),
    ],
)
def test_a_bad_map_is_refused_with_its_file_and_the_cause(tmp_path, picture, values, cause):
    with pytest.raises(UserError, match=f"map.yaml: .*{cause}"):
        mapped(tmp_path, picture, **values)


def test_an_edited_image_is_read_again(tmp_path):
    before = mapped(tmp_path, Image.fromarray(GREYS))
    assert mapped(tmp_path, None) is before
    assert mapped(tmp_path, Image.new("L", (9, 9), 255)).digest != before.digest


@needs_shared
def test_nav2_s_own_maps(tmp_path):
    folder = SHARED / "data" / "maps"
    rooms = [
        mapped(tmp_path, None, str(folder / f"testmap.{kind}")) for kind in ("pgm", "png", "bmp")
    ]
    assert len({room.digest for room in rooms}) == 1
    sandbox = load_room(folder / "tb3_sandbox.yaml", (), 1, 1)
    assert (sandbox.is_free(0.55, 0.55), sandbox.is_free(0, 0)) == (True, False)
    assert sandbox.bounds == pytest.approx((-2.9, -2.6, 2.7, 2.6), abs=0.15)


@pytest.mark.parametrize(
    ("shape", "area"),
    [
        ({"box": [1, 1, -1, 0.5]}, 1.0),
        ({"circle": [1, 0, 0.5]}, math.pi / 4),
        ({"polygon": [[0, 0], [2, 0], [2, 2], [1, 1], [0, 2]]}, 3.0),
        ({"outside": [[-3, 0], [0, 3], [3, 0], [0, -3]]}, 18.0),
        ({"box": [2, 2, 99, 99]}, 1.0),
    ],
)
def test_an_obstacle_covers_its_area_and_little_more(shape, area):
    room = load_room(None, [Obstacle(**shape)], 6, 6)
    assert area - 1e-9 <= (room.cells != 0).sum() * room.resolution**2 < 1.06 * area
    covered = np.zeros_like(room.cells)
    for column, row, columns, rows in room.boxes():
        covered[row : row + rows, column : column + columns] += 1
    assert np.array_equal(covered, room.cells != 0)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.floats(-1, 1), st.floats(-1, 1)), min_size=3, max_size=3))
def test_no_edge_of_a_triangle_is_left_open_however_thin_it_is(corners):
    room = load_room(None, [Obstacle(polygon=corners)], 4, 4)
    for one, other in zip(corners, corners[1:] + corners[:1], strict=True):
        for x, y in np.linspace(one, other, 9):
            assert room.walls_near(x, y, 1e-3)
