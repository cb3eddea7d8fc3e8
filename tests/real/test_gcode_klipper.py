"""Our Klipper times and extrusion limits against the real host's."""

import os
import random
import re
import time
from collections import Counter
from pathlib import Path

import attrs
import pytest

from shopwright.gcode import Setup, inspect
from tests.engines.gcode.programs import print_program
from tests.real.rig import running_rig

# The host's clock also runs while it waits, and its macros are not the slicer's.
_NOT_MOTION = re.compile(rb"(?im)^(?!G[0-3]\b|G9[0-2]|G4 P|M8[23]|M204|M22[01]|M400|SET_VEL).*\n")
_ROOMY = {f"stepper_{axis}": {"position_min": -30, "position_max": 300} for axis in "xyz"}
_ROOMY["gcode_arcs"] = {}
_ROOMY["extruder"] = {"max_extrude_cross_section": 50, "max_extrude_only_distance": 100}
PRINTERS = {
    "fast": {"max_velocity": 300, "max_accel": 3000},
    "slow": {
        "max_velocity": 120,
        "max_accel": 800,
        "max_z_velocity": 5,
        "max_z_accel": 100,
        "square_corner_velocity": 2,
    },
}


@pytest.fixture(scope="module", params=PRINTERS)
def rig(request):
    with running_rig(printer={"printer": PRINTERS[request.param], **_ROOMY}) as rig:
        yield rig


def host_time(rig, program):
    """Prints it. Gives the seconds that the host planned, and the printer's own set-up."""
    settings = rig.status("configfile")["configfile"]["settings"]
    limits = settings["printer"]
    rig.reset()
    rig.run(
        f"SET_VELOCITY_LIMIT ACCEL={limits['max_accel']} MINIMUM_CRUISE_RATIO=0.5 "
        f"SQUARE_CORNER_VELOCITY={limits['square_corner_velocity']}\n"
        "M220 S100\nM221 S100\nG28\nG92 E0\nG1 X10 Y10 Z1 F1500\nM400"
    )
    (rig.gcodes / "timed.gcode").write_bytes(program + b"M400\n")
    before = rig.status("toolhead")["toolhead"]["print_time"]
    rig.request("POST", "/printer/print/start", filename="timed.gcode")
    while (state := rig.status("print_stats")["print_stats"])["state"] in ("standby", "printing"):
        time.sleep(0.1)
    assert state["state"] == "complete", state["message"]
    after = rig.status("toolhead")["toolhead"]["print_time"]
    return after - before, attrs.evolve(Setup.for_klipper(settings), start_mm=(10, 10, 1))


@pytest.mark.parametrize("name", ["orcaslicer", "prusaslicer", "superslicer", "cura", "ideamaker"])
def test_slicer_output_takes_as_long_as_on_the_host(rig, name):
    path = Path(os.environ["SHOPWRIGHT_CORPUS"], "print", f"{name}.gcode")
    program = _NOT_MOTION.sub(b"", path.read_bytes())
    seconds, setup = host_time(rig, program)
    ours = inspect(program, setup).time_s
    print(f"{name}: host {seconds:.1f} s, ours {ours:.1f} s, {ours / seconds - 1:+.2%}")
    assert ours == pytest.approx(seconds, rel=0.03)


@pytest.mark.parametrize("seed", range(3))
def test_a_random_print_takes_as_long_as_on_the_host(rig, seed):
    program = print_program(seed, layers=12)
    seconds, setup = host_time(rig, program)
    ours = inspect(program, setup).time_s
    print(f"seed {seed}: host {seconds:.1f} s, ours {ours:.1f} s, {ours / seconds - 1:+.2%}")
    assert ours == pytest.approx(seconds, rel=0.03)


def random_extrusion(chance):
    """A few lines whose last move is near one of the limits, on either side."""
    size, near = 10 ** chance.uniform(-1.5, 1.5), chance.uniform(0.8, 1.2)
    fed = max(size, 0.4) * 0.266 * near
    moves = [
        f"G1 X{100 + size:.4f} E{fed:.5f}",
        f"G1 X{100 + size * 0.6:.4f} Z{50 + size * 0.8:.4f} E{fed:.5f}",
        f"G1 Z{50 + size:.4f} E{50 * near:.4f}",
        f"G1 Y{100 + size:.4f} E{-50 * near:.4f}",
        f"G1 E{50 * near:.4f}",
        f"G2 X{100 + (across := round(size * 0.32, 3)) * 2:.3f} I{across} E{fed:.5f}",
        f"G3 I{size / 6.3:.4f} E{fed:.5f}",
    ]
    modes = f"{chance.choice(['M82', 'M83'])}\nM221 S{chance.choice([100, 100, 110])}\nG92 E0"
    return f"M104 S200\nG1 X100 Y100 Z50 F6000\n{modes}\n{chance.choice(moves)}\n"


def test_we_refuse_just_the_extrusions_that_the_host_refuses():
    chance, verdicts = random.Random(1), Counter()
    with running_rig(printer={"gcode_arcs": {}}) as rig:
        setup = Setup.for_klipper(rig.status("configfile")["configfile"]["settings"])
        rig.run("G28")
        for _ in range(400):
            script, limit = random_extrusion(chance), None
            try:
                rig.run(script)
            except RuntimeError as error:
                limit = re.search(r"max_extrude_\w+", str(error))[0]
            ours = inspect(script.encode(), setup).finding("refused_line")
            assert (ours and re.search(r"max_extrude_\w+", str(ours.details))[0]) == limit, script
            verdicts[limit] += 1
    print(verdicts)
    assert len(verdicts) == 3
