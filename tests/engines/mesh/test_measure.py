import io
import math

import numpy as np
import pytest
from PIL import Image

from shopwright.engines.mesh import MeshError, Model, draw, measure
from tests.engines.mesh.shapes import box, bridge, torus


def measured(*parts):
    return measure(Model("test", np.concatenate(parts)))


def turned(triangles, degrees, axes=(0, 1)):
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    result = triangles.copy()
    result[..., axes] = triangles[..., axes] @ [[cos, sin], [-sin, cos]]
    return result


@pytest.mark.parametrize("at", [(0, 0, 0), (-5, 1e5, 40)])
@pytest.mark.parametrize("order", [1, -1], ids=["outward", "inside out"])
def test_a_box(at, order):
    found = measured(box((10, 20, 30), at)[:, ::order])
    assert (found.size_mm, found.watertight, found.span) == ((10, 20, 30), True, None)
    assert (found.volume_mm3, found.area_mm2) == pytest.approx((6000, 2200))
    assert (found.bed_contact_mm2, found.overhang_mm2) == (200, 0)
    assert str(found.steepest_overhang_degrees) == "0.0"  # not -0.0


def test_a_torus_agrees_with_its_formulas():
    found = measured(torus(200, 320))
    assert found.watertight
    assert found.volume_mm3 == pytest.approx(2 * math.pi**2 * 60 * 20**2, rel=1e-3)
    assert found.overhang_mm2 + found.bed_contact_mm2 == pytest.approx(
        math.pi**2 * 60 * 20, rel=1e-2
    )


def test_a_hole_or_a_flipped_face_leaves_no_volume():
    holed, flipped = measured(box((1, 1, 1))[1:]), box((1, 1, 1))
    assert (holed.watertight, holed.open_edges, holed.volume_mm3) == (False, 3, None)
    flipped[0] = flipped[0, ::-1].copy()
    assert (measured(flipped).flipped_edges, measured(flipped).volume_mm3) == (3, None)


def test_negative_zero_and_collapsed_faces_open_nothing():
    cube = box((1, 1, 1))
    cube[0][cube[0] == 0] = -0.0
    assert measured(cube, np.array([[[0, 0, 0], [0, 0, 0], [1, 1, 1]]])).watertight


@pytest.mark.parametrize(("degrees", "area"), [(45, 0), (30, 100)])
def test_overhangs_begin_past_45_degrees(degrees, area):
    assert measured(turned(box((10, 10, 10)), degrees, (0, 2))).overhang_mm2 == pytest.approx(area)


@pytest.mark.parametrize("degrees", [0, 33, 90])
@pytest.mark.parametrize("width", [2, 20, 200])
def test_a_bridge_spans_its_gap(degrees, width):
    span = measured(turned(bridge(155, width), degrees)).span
    assert (span.kind, span.length_mm) == ("bridge", pytest.approx(155, abs=0.1))


def test_a_closed_room_is_bridged_the_short_way():
    span = measured(box((165, 50, 30)), box((155, 40, 20), (5, 5, 5))[:, ::-1]).span
    assert (span.kind, span.length_mm) == ("bridge", pytest.approx(40, abs=0.1))


def test_an_arm_that_points_at_another_pillar_is_no_bridge():
    arm = [box((10, 10, 20)), box((40, 10, 3), (0, 0, 20)), box((10, 10, 40), (100, 0, 0))]
    span = measured(*arm).span
    assert (span.kind, span.length_mm) == ("cantilever", pytest.approx(30, abs=0.1))


def test_a_long_thin_bridge_beats_a_wide_short_one():
    span = measured(bridge(30, 150), bridge(80, 2) * (1, 1, 0.5) + (0, 200, 0)).span
    assert span.length_mm == pytest.approx(80, abs=0.1)


def test_a_body_that_rests_on_another_has_no_span_and_one_in_the_air_floats():
    assert measured(box((50, 50, 5)), box((40, 40, 5), (5, 5, 5))).span is None
    for beside in ([], [box((5, 5, 20), (200, 0, 0))]):
        span = measured(box((50, 50, 5)), box((30, 40, 5), (5, 5, 9)), *beside).span
        assert (span.kind, span.length_mm) == ("floating", 50)


@pytest.mark.parametrize("value", [math.nan, math.inf, 1e30])
def test_a_senseless_coordinate_is_an_error(value):
    cube = box((1, 1, 1))
    cube[5, 1, 2] = value
    with pytest.raises(MeshError, match="coordinate"):
        measured(cube)


def test_the_picture_shows_a_ceiling_only_from_below():
    model = Model("test", bridge(60))
    pixels = np.array(Image.open(io.BytesIO(draw(model, measure(model))))).astype(int)
    red = pixels[..., 0] > 2 * pixels[..., 2] + 20
    assert red[:, :420].sum() < 50 < 3000 < red[:, 420:].sum()


def test_a_model_with_no_thickness_can_be_drawn():
    model = Model("test", box((5, 5, 0)))
    assert draw(model, measure(model)).startswith(b"\x89PNG")


def test_a_model_of_zeros_is_no_watertight_model():
    with pytest.raises(MeshError, match="no area"):
        measured(np.zeros((12, 3, 3)))
