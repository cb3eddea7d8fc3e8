"""A shop of simulated machines, for `demo`, `sim` and `serve --demo`."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import attrs
import msgspec

from shopwright.config import Config, Machine, load_config
from shopwright.config.laser import LaserSettings
from shopwright.config.lumit import LumitSettings
from shopwright.config.printer import PrinterSettings
from shopwright.config.printer_sections import Material, SlicerSettings
from shopwright.config.router import RouterSettings
from shopwright.sim import lumit, serve
from shopwright.sim.lightburn import LightBurnSimulator
from shopwright.sim.moonraker import MoonrakerSimulator
from shopwright.sim.ugs import UgsSimulator

ROUTER_SPEED = 10.0
"""Times as fast as a real router, whose homing and probing alone take half a minute."""
# Defaults that would lead the demo to a real machine, or make it log in to a simulator.
_OF_A_REAL_MACHINE = {"profile", "camera_url", "api_key", "username", "password", "ca_file"}
_STAND_INS = {"slicer", "materials", "process_profiles"}  # which give way to the user's own
_PLATE_MM = 3.0
_STOCK_TOP_Z = -25.0  # where the simulator's work zero starts


def _printer(name: str, url: str, folder: Path) -> PrinterSettings:
    """It can slice, if PrusaSlicer is installed."""
    process = folder / "draft.ini"
    process.write_text("layer_height = 0.3\n")
    return PrinterSettings(
        name=name,
        kind="moonraker",
        url=url,
        slicer=SlicerSettings(binary="prusa-slicer"),
        materials={"pla": Material(bed_temp=60, nozzle_temp=210)},
        process_profiles={"draft": process},
    )


@contextmanager
def simulated_machines(
    first_port: int = 0, *, printers: int = 1, router_speed: float = ROUTER_SPEED
) -> Iterator[list[Machine]]:
    """On free loopback ports, or on consecutive ones from `first_port`."""
    laser, router = LightBurnSimulator(), UgsSimulator(speed=router_speed)
    router.grbl.plate_z = _STOCK_TOP_Z + _PLATE_MM
    simulators = [laser, *(MoonrakerSimulator() for _ in range(printers)), router]
    with ExitStack() as running:
        laser_url, *printer_urls, router_url = (
            running.enter_context(serve(simulator, first_port and first_port + number))
            for number, simulator in enumerate(simulators)
        )
        folder = Path(running.enter_context(tempfile.TemporaryDirectory(prefix="shopwright-sim-")))
        project = lumit.write_sample(folder / "titles.lum")
        yield [
            LaserSettings(name="laser", kind="lightburn", url=laser_url, secret=laser.secret),
            *(
                _printer("printer" if number == 1 else f"printer{number}", url, folder)
                for number, url in enumerate(printer_urls, 1)
            ),
            RouterSettings(name="router", kind="ugs", url=router_url, plate_thickness_mm=_PLATE_MM),
            LumitSettings(name="lumit", kind="lumit", project=project, command=[*lumit.COMMAND]),
        ]


def _stated(value: Any) -> Any:
    """Settings as plain data, without what is at its default."""
    if isinstance(value, msgspec.Struct):
        fields = msgspec.structs.fields(value)
        value = {f.name: held for f in fields if (held := getattr(value, f.name)) != f.default}
    if isinstance(value, dict):
        return {key: _stated(item) for key, item in value.items() if item not in ([], {})}
    return str(value) if isinstance(value, Path) else value


def as_toml(machines: list[Machine]) -> str:
    """A configuration file that names `machines`."""
    import tomlkit

    return tomlkit.dumps(
        {"machines": {table.pop("name"): table for table in map(_stated, machines)}}
    )


@contextmanager
def simulated_shop(config_file: str | None) -> Iterator[Config]:
    """The user's settings and defaults, with simulated machines in place of all real ones."""
    config = load_config(config_file)
    shared = {
        kind: {key: value for key, value in table.items() if key not in _OF_A_REAL_MACHINE}
        for kind, table in config.defaults.items()
    }
    config = attrs.evolve(config, defaults=shared, sources={})
    with simulated_machines() as simulated:
        tables = {table.pop("name"): table for table in map(_stated, simulated)}
        for key in _STAND_INS & shared.get("moonraker", {}).keys():
            del tables["printer"][key]
        machines = {name: config.machine(name, table) for name, table in tables.items()}
        yield attrs.evolve(config, machines=machines)
