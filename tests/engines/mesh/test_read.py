import random
import sys
import tracemalloc
import zipfile
from contextlib import suppress

import numpy as np
import pytest

from shopwright.engines.mesh import MeshError, measure, read, without_settings
from tests.engines.mesh.shapes import (
    QUADS,
    ascii_stl,
    binary_stl,
    box,
    bridge,
    mesh_xml,
    model_xml,
    simple_3mf,
    write_3mf,
)

BOX = box((10, 20, 30))
TEXT = ascii_stl(BOX)
VERTICES = "".join(f"v {x} {y} {z}\n" for x in (0, 10) for y in (0, 20) for z in (0, 30))
OBJ = VERTICES + "".join("f " + " ".join(f"{at + 1}/1/1" for at in q) + "\n" for q in QUADS)
FILES = {
    "binary.stl": binary_stl(BOX),
    "padded.STL": binary_stl(BOX) + bytes(300),
    "text.stl": TEXT.encode(),
    "windows.stl": b"\xef\xbb\xbf" + TEXT.upper().replace("\n", "\r\n").encode(),
    "old mac.stl": TEXT.replace("\n", "\r").replace(" ", "\t").encode(),
    "one line.stl": TEXT.replace("\n", " ").encode(),
    "quads.obj": OBJ.encode(),
    "continued.obj": b"\xef\xbb\xbf" + OBJ.replace("f ", "f \\\r\n").encode() + b"# caf\xe9",
    "relative.obj": (
        VERTICES + "".join("f " + " ".join(str(at - 8) for at in q) + "\n" for q in QUADS)
    ).encode(),
}


def saved(folder, name, content):
    (folder / name).write_bytes(content)
    return folder / name


@pytest.mark.parametrize("name", FILES)
def test_every_spelling_gives_the_same_box(tmp_path, name):
    found = measure(read(saved(tmp_path, name, FILES[name])))
    assert (found.size_mm, found.volume_mm3) == ((10, 20, 30), pytest.approx(6000))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.stl", b"", "empty"),
        ("a.stl", b"Dear reader, " * 20, "no triangles"),
        ("a.stl", binary_stl(BOX)[:-60], "10 of its 12"),
        ("a.stl", binary_stl(BOX) + binary_stl(BOX)[84:], "counts 12"),
        ("a.stl", TEXT[: TEXT.rindex("facet normal")].encode(), "cut short"),
        ("a.stl", TEXT.replace(".", ",").encode(), "0,000"),
        ("a.stl", TEXT.encode("utf-16"), "UTF-8"),
        ("a.obj", b"v 0 0 0\nf 1 2 3", "vertex"),
        ("a.obj", b"v 0 0 0\nv 1,5 0 0", "line 2"),
        ("a.3mf", b"PK\3\4 and no more", "3MF"),
    ],
    ids=range(10),
)
def test_a_bad_file_is_an_error_with_its_cause(tmp_path, name, content, cause):
    with pytest.raises(MeshError, match=cause):
        read(saved(tmp_path, name, content))


def test_a_concave_face_keeps_its_area(tmp_path):
    corners = [(3, 1), (1, 1), (1, 3), (0, 3), (0, 0), (3, 0)]
    text = "".join(f"v {x} {y} 0\n" for x, y in corners) + "f 1 2 3 4 5 6"
    triangles = read(saved(tmp_path, "l.obj", text.encode())).triangles[:]
    areas = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])[:, 2] / 2
    assert (areas.sum(), areas.min() > 0) == (5, True)


@pytest.mark.parametrize(("unit", "mm"), [("inch", 25.4), ("micron", 0.001), ("meter", 1000)])
def test_3mf_units(tmp_path, unit, mm):
    found = measure(read(simple_3mf(tmp_path / "a.3mf", BOX, unit=unit)))
    assert found.size_mm == pytest.approx((10 * mm, 20 * mm, 30 * mm))


def test_3mf_transforms_apply_from_the_inside_out_and_a_mirror_keeps_the_volume(tmp_path):
    objects = (
        f'<object id="1">{mesh_xml(BOX)}</object><object id="2"><components>'
        '<component objectid="1" transform="1 0 0 0 1 0 0 0 1 5 0 0"/>'
        '<component objectid="1" transform="-1 0 0 0 1 0 0 0 1 0 0 0"/></components></object>'
    )
    build = '<item objectid="2" transform="0 1 0 -1 0 0 0 0 2 100 0 0"/>'
    found = measure(read(write_3mf(tmp_path / "a.3mf", model_xml(objects, build))))
    assert (found.min_mm, found.max_mm) == ((80, -10, 0), (100, 15, 60))
    assert found.volume_mm3 == pytest.approx(24000)


def test_bambus_meshes_lie_in_other_files_and_its_modifiers_are_left_out(tmp_path):
    part = '<component p:path="/3D/Objects/object_1.model" objectid="{}"/>'
    root = f'<object id="1"><components>{part.format(1)}{part.format(2)}</components></object>'
    meshes = f'<object id="1">{mesh_xml(BOX)}</object><object id="2">{mesh_xml(BOX * 9)}</object>'
    others = {
        "3D/Objects/object_1.model": model_xml(meshes),
        "Metadata/model_settings.config": '<config><object id="1"><part id="1"'
        ' subtype="normal_part"/><part id="2" subtype="modifier_part"/></object><plate/></config>',
    }
    model = read(write_3mf(tmp_path / "a.3mf", model_xml(root, '<item objectid="1"/>'), others))
    assert (measure(model).size_mm, model.helper_parts) == ((10, 20, 30), 1)


def test_prusas_modifiers_are_left_out_and_only_its_print_settings_are_stripped(tmp_path):
    others = {
        "Metadata/Slic3r_PE.config": "; post_process = script",
        "Metadata/project_settings.config": "{}",
        "Metadata/Slic3r_PE_model.config": '<config><object id="1"><volume firstid="12"'
        ' lastid="23"><metadata key="volume_type" value="ParameterModifier"/></volume></object>'
        "</config>",
    }
    source = simple_3mf(tmp_path / "a.3mf", np.concatenate([BOX, BOX + 50]), others)
    without_settings(source, copy := tmp_path / "b.3mf")
    assert measure(read(copy)).size_mm == (10, 20, 30)
    with zipfile.ZipFile(copy) as archive:
        assert [n for n in archive.namelist() if "Meta" in n] == ["Metadata/Slic3r_PE_model.config"]


@pytest.mark.parametrize(("last", "cause"), [(0, "loop"), (99, "limit")])
def test_components_that_loop_or_multiply_are_refused(tmp_path, last, cause):
    def holder(number, inner):
        return f'<object id="{number}">' + f'<component objectid="{inner}"/>' * 10 + "</object>"

    objects = "".join(holder(n, n + 1) for n in range(20)) + holder(20, last)
    objects += f'<object id="99">{mesh_xml(BOX)}</object>'
    with pytest.raises(MeshError, match=cause):
        read(write_3mf(tmp_path / "a.3mf", model_xml(objects, '<item objectid="0"/>')))


@pytest.mark.parametrize("name", ["binary.stl", "text.stl", "quads.obj", "a.3mf"])
def test_a_damaged_file_gives_a_measurement_or_our_own_error(tmp_path, name):
    whole = FILES.get(name) or simple_3mf(tmp_path / name, BOX).read_bytes()
    chance, measured = random.Random(6), 0
    for _ in range(60):
        content = bytearray(whole)
        for _ in range(chance.randint(1, 3)):
            content[chance.randrange(len(content))] = chance.choice(b"\0\xff\x7f 9-e\n")
        with suppress(MeshError):
            measure(read(saved(tmp_path, name, content)))
            measured += 1
    assert 0 < measured < 60


def test_text_files_are_read_the_same_in_small_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(sys.modules[read.__module__], "_BLOCK", 300)
    for name in FILES:
        assert measure(read(saved(tmp_path, name, FILES[name]))).volume_mm3 == pytest.approx(6000)
    with pytest.raises(MeshError, match="Line 2 is longer"):
        read(saved(tmp_path, "a.obj", b"\n" + b"v " * 200))


def test_a_file_that_is_saved_again_while_it_is_measured_is_an_error(tmp_path):
    model = read(saved(tmp_path, "a.stl", binary_stl(BOX)))
    saved(tmp_path, "a.stl", binary_stl(BOX[:6]))
    with pytest.raises(MeshError, match="changed"):
        measure(model)


def test_a_model_larger_than_its_buffers_is_measured_right_in_less_memory(tmp_path, monkeypatch):
    monkeypatch.setattr("shopwright.engines.mesh.edges._KEYS_AT_ONCE", 50_000)
    monkeypatch.setattr("shopwright.engines.mesh.rows._IN_MEMORY_BYTES", 100_000)
    posts = [box((1, 1, 1), (x, y, 0)) for x in range(100, 700, 2) for y in range(0, 200, 2)]
    triangles = np.concatenate([*posts, bridge(40)])
    triangles[24] = triangles[24, ::-1].copy()
    triangles = np.random.default_rng(0).permutation(triangles[1:])
    path = saved(tmp_path, "a.stl", binary_stl(triangles))
    measure(read(saved(tmp_path, "b.stl", binary_stl(bridge(40)))))  # loads the libraries
    tracemalloc.start()
    try:
        found = measure(read(path))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (found.open_edges, found.flipped_edges) == (3, 3)
    assert found.span.length_mm == pytest.approx(40)
    assert peak < path.stat().st_size / 2
