import json
import os
import sys
from pathlib import Path

import anyio
import pytest

from tests.assistant import Person, open_shop
from tests.engines.mesh.shapes import binary_stl, box, bridge, simple_3mf
from tests.printer.workshop import BAD_FILES, CUBE, failed, new_printer

pytestmark = pytest.mark.anyio
JOB = {"model_path": "cube.stl", "process_profile": "fast", "material": "pla"}
PROFILES = {
    "system/Acme/machine/common": {"nozzle_diameter": ["0.4"], "printable_height": "100"},
    "system/Acme/machine/Acme One": {"inherits": "common", "printable_height": "245"},
    "system/Acme/process/base": {"wall_loops": "3", "layer_height": "0.1"},
    "system/Acme/process/0.2 @Acme": {"inherits": "base", "compatible_printers": ["Acme One"]},
    "system/Acme/filament/Generic PLA": {"filament_type": ["PLA"], "hot_plate_temp": ["35"]},
    "system/Aardvark/process/base": {"wall_loops": "9"},
    "system/Aardvark/filament/Generic PLA": {"filament_type": ["another vendor's"]},
    "user/default/machine/Mine": {"inherits": "Acme One", "from": "User"},
    "user/default/process/fast": {"inherits": "0.2 @Acme", "layer_height": "0.2"},
    "user/default/process/foreign": {"compatible_printers": ["Aardvark"]},
    "user/default/process/orphan": {"inherits": "gone"},
    "user/default/process/loop": {"inherits": "loop"},
    "user/default/filament/pla": {"inherits": "Generic PLA"},
}


@pytest.fixture
def orca(tmp_path):
    """Settings for the stand-in, with profiles laid out as OrcaSlicer keeps them."""
    home = Path.home()
    for name, profile in PROFILES.items():
        (path := home / f"{name}.json").parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps({"name": path.stem, **profile}))
    command = f'"{sys.executable}" "{Path(__file__).with_name("orca_stand_in.py")}"'
    program = home / ("orca.bat" if os.name == "nt" else "orca")
    program.write_text(f"@{command} %*" if os.name == "nt" else f'#!/bin/sh\n{command} "$@"\n')
    program.chmod(0o755)
    (home / "sliced.gcode").write_bytes(CUBE)
    (tmp_path / "cube.stl").write_bytes(binary_stl(box((20, 20, 20))))
    pla = {"bed_temp": 60, "nozzle_temp": 215}
    return {
        "slicer": {
            "binary": f"~/{program.name}",
            "env": {"STAND_IN": "~"},
            "machine_profile": "~/user/default/machine/Mine.json",
        },
        "materials": {"pla": pla | {"filament_profiles": ["~/user/default/filament/pla.json"]}},
        "process_profiles": {
            name: f"~/user/default/process/{name}.json"
            for name in ("fast", "foreign", "orphan", "loop")
        },
    }


def seen():
    return json.loads((Path.home() / "seen.json").read_text())


async def test_orca_gets_flat_profiles_and_the_materials_temperatures(tmp_path, orca):
    steps = []

    async def note(done, total, message):
        steps.append(message)

    async with open_shop(tmp_path, {"p": (new_printer(), orca)}) as call:
        reply = await call.client.call_tool("printer_slice_model_tool", JOB, progress_callback=note)
    result, given = reply.structured_content, seen()
    assert (result["verdict"], Path(result["gcode_path"]).parent) == ("pass", tmp_path)
    machine, process, filament = (given[kind] for kind in ("machine", "process", "filament"))
    assert (machine["printable_height"], machine["nozzle_diameter"]) == ("245", ["0.4"])
    assert (process["layer_height"], process["wall_loops"]) == ("0.2", "3")
    assert not any("inherits" in profile for profile in (machine, process, filament))
    assert (filament["filament_type"], filament["nozzle_temperature"]) == (["PLA"], ["215"])
    assert filament["hot_plate_temp"] == filament["textured_plate_temp_initial_layer"] == ["60"]
    assert given["arguments"]["curr_bed_type"] == "Textured PEI Plate"
    assert not os.path.lexists(given["folder"])  # noqa: ASYNC240
    assert "Halfway" in steps


async def test_bambus_settings_are_stripped(tmp_path, orca):
    configs = {f"Metadata/{name}_settings.config": "<config/>" for name in ("project", "model")}
    simple_3mf(tmp_path / "a.3mf", box((5, 5, 5)), configs)
    async with open_shop(tmp_path, {"p": (new_printer(), orca)}) as call:
        assert (await call("printer_slice_model_tool", **JOB | {"model_path": "a.3mf"}))["ok"]
    assert seen()["members"] == ["_rels/.rels", "3D/3dmodel.model"]


@pytest.mark.parametrize(
    ("fault", "process", "cause"),
    [
        ("fail", "fast", "exit code 3"),
        ("plates", "fast", "one bed"),
        ("silent", "fast", "0 G-code files"),
        ("hang", "fast", "timeout_s"),
        ("", "foreign", "compatible_printers"),
        ("", "orphan", "'gone'"),
        ("", "loop", "in turn"),
        ("", "typo", "There are: fast"),
    ],
)
async def test_a_failed_slice_says_why_and_leaves_nothing(
    tmp_path, orca, monkeypatch, fault, process, cause
):
    (scratch := Path.home() / "scratch").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    limit = 0.5 if fault == "hang" else 60
    orca["slicer"] |= {"extra_args": [f"--misbehave={fault}"], "timeout_s": limit}
    async with open_shop(tmp_path, {"p": (new_printer(), orca)}) as call:
        with anyio.fail_after(50):  # the wrapper's child would hang for a minute
            result = await call("printer_slice_model_tool", **JOB | {"process_profile": process})
    assert cause in result["error"]
    assert [*scratch.iterdir(), *tmp_path.glob("*.gcode")] == []


async def test_a_model_that_does_not_fit_is_measured_but_not_sliced(tmp_path, orca):
    (tmp_path / "cube.stl").write_bytes(binary_stl(bridge(210)))
    async with open_shop(tmp_path, {"p": (new_printer(), orca)}) as call:
        reply = await call.client.call_tool("printer_measure_model", {"model_path": "cube.stl"})
        assert failed(await call("printer_slice_model_tool", **JOB)) == ["fits_build_volume"]
    found = reply.structured_content
    assert (found["dimensions_mm"], found["volume_cm3"]) == ({"x": 230, "y": 20, "z": 34}, 30.4)
    assert found["longest_span"] == {"length_mm": 210, "kind": "bridge", "height_mm": 30}
    assert "another side" in found["bed_fit"]["detail"]
    assert reply.content[1].mime_type == "image/png"


async def test_two_models_never_share_a_name_and_an_approval_survives_slicing(tmp_path, orca):
    printer, person, names = new_printer(), Person(), set()
    async with open_shop(tmp_path, {"p": (printer, orca)}, person=person) as call:
        for height in (5, 6):
            (tmp_path / "cube.stl").write_bytes(binary_stl(box((5, 5, height))))
            names.add((await call("printer_upload_and_start", **JOB))["filename"])
            assert "printer_idle" in failed(await call("printer_upload_and_start", **JOB))
            await call("printer_cancel_print")
    assert (len(names), len(person.asked)) == (2, 1)


async def test_a_slice_that_fails_a_check_is_not_even_uploaded(tmp_path, orca):
    (Path.home() / "sliced.gcode").write_bytes(BAD_FILES["temperatures_within_limits"])
    async with open_shop(tmp_path, {"p": (printer := new_printer(), orca)}) as call:
        result = await call("printer_upload_and_start", **JOB, remote_name=None)
    assert (failed(result), printer.calls("files.upload")) == (["temperatures_within_limits"], [])
