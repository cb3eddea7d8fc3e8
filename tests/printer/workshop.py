"""Printers, files and profiles for the toolset's tests."""

import json
import math
import sys

from shopwright.sim.moonraker import MoonrakerSimulator, sliced_cube

CUBE = sliced_cube(5)
TIME = b"estimated printing time (normal mode) = "
# What a printer-mcp profile must refuse, by the check that does.
BAD_FILES = {
    "gcode_complete": CUBE[: CUBE.index(b"M104 S0")],
    "print_time_within_limit": CUBE.replace(TIME + b"0m 20s", TIME + b"1d 2h 0m 0s"),
    "filament_within_limit": CUBE.replace(b"[cm3] = 0.03", b"[cm3] = 0.00, 350.0"),
    "nozzle_matches_profile": CUBE.replace(b"nozzle_diameter = 0.4", b"nozzle_diameter = 0.2"),
    "gcode_runs": CUBE.replace(b"M104 S0", b"G1 E-80\nM104 S0"),
    "temperatures_within_limits": CUBE.replace(b"M109 S210", b"M109 S300"),
    "fits_build_volume": CUBE.replace(b"X120 Y120", b"X260 Y120"),
}


def with_lines(*lines, gcode=CUBE):
    """The cube, with more in its start code."""
    return gcode.replace(b"M83\n", "\n".join(["M83", *lines, ""]).encode(), 1)


# Files that mean one thing to other firmware and another to Klipper, with what a person is told.
# Each has what real Klipper makes of it: its state at the end, and the nozzle's target then.
MISREAD = {
    "'M0104'": (CUBE.replace(b"M104 S0", b"M0104 S0"), "complete", 210),
    "'M 104'": (CUBE.replace(b"M104 S0", b"m 104 S0"), "complete", 210),
    "'M104.0'": (CUBE.replace(b"M104 S0", b"M104.0 S0"), "complete", 210),
    "'(OFF)'": (CUBE.replace(b"M104 S0", b"(off) M104 S0"), "complete", 210),
    "'M104 0'": (CUBE.replace(b"M104 S0", b"M104 0"), "complete", 210),
    "command 'M104'": (CUBE.replace(b"M140 S0", b"N M104 S99"), "complete", 99),
    "no line end": (CUBE.replace(b"M104 S0\n", b"") + b"M104 S0", "complete", 210),
    "M84 E on line 11": (with_lines("M84 E"), "error", 0),
    "N5 M18 on line 11": (with_lines("n5 m18", "G28 X Y", "M117 G28"), "error", 0),
    "before any homing": (CUBE.replace(b"G28\n", b""), "error", 0),
}


def new_printer(content=CUBE, *, seconds=math.inf, **options):
    """Idle, cool and with no history. It holds `content` as part.gcode."""
    printer = MoonrakerSimulator(**options)
    printer.history.clear()
    printer.klipper.print_seconds = seconds
    printer.add_file("part.gcode", content)
    return printer


def running(printer, *then):
    """As if another client had started it."""
    printer.klipper.run("\n".join(["SDCARD_PRINT_FILE FILENAME=part.gcode", *then]))
    return printer


def failed(result, severity="refuse"):
    return [check["check"] for check in result["checks"] if check["severity"] == severity]


def write_profile(folder, name="profile.json", **changes):
    """A printer-mcp profile. Its host is never reached: tests give a URL beside it."""
    profile = {
        "name": "Test printer",
        "printer": {"host": "printer.invalid", "camera_port": None},
        "machine": {"nozzle_diameter": 0.4, "build_volume": [220, 220, 245]},
        "slicer": {"binary": sys.executable},
        **changes,
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(json.dumps(profile), encoding="utf-8")
    return folder / name
