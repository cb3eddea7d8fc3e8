"""What the simulator starts with. The speeds and powers are invented, and are no recipes."""

from typing import Any

from .cuts import FIRST_IMAGE_CUT, Json, image_cut, vector_cut, with_sub_layer
from .machine import Device
from .milling import MillOperation
from .overlay import Overlay
from .project import Box, Project, Shape

_FIBER: Json = {"override_frequency": True, "frequency": 45000, "interval": 0.03}


def demo_device(kind: str) -> Device:
    """A gantry, galvo or millmage device, or the lack of one, `unknown`. Raises `KeyError`."""
    return {
        "gantry": Device("CO2 60 W", "gantry", "GRBL", (600.0, 400.0)),
        "galvo": Device("MOPA 30 W", "galvo", "JCZFiber", (175.0, 175.0), False, mopa_source=1),
        "millmage": Device("Router 800", "gantry", "GRBL", (800.0, 800.0)),
        "unknown": Device("", "unknown", "", (300.0, 300.0), False),
    }[kind]


def demo_overlay(device: Device) -> Overlay:
    width, height = device.bed_mm
    return Overlay(
        Box(0.0, 0.0, width, height), Box(width / 30, height / 20, width * 0.8, height / 2)
    )


def demo_project(kind: str) -> Project:
    if kind == "millmage":
        return Project("tray.mage", shapes=[Shape(0)] * 7, operations=_operations())
    return _tags() if kind == "galvo" else _coasters()


def _coasters() -> Project:
    """Four coasters: lettering and a photo on black, a blue ring, a red outline, and a guide."""
    project = Project("coasters.lbrn2")
    lettering = vector_cut("Lettering", 0, "scan", speed=300.0, min_power=18.0, max_power=18.0)
    project.cuts[:3] = [
        with_sub_layer(lettering, "Edge", "cut", speed=120.0, min_power=10.0, max_power=12.0),
        vector_cut("Score", 1, speed=120.0, min_power=10.0, max_power=14.0),
        vector_cut("Outline", 2, speed=15.0, min_power=55.0, max_power=65.0, kerf=0.08),
    ]
    project.cuts[FIRST_IMAGE_CUT] = image_cut("Photo", 0, speed=250.0, max_power=22.0)
    for x in (30, 140, 250, 360):
        project.shapes += [
            Shape(0, Box(x + 20, 50, 60, 12)),
            Shape(1, Box(x + 5, 35, 90, 90)),
            Shape(2, Box(x, 30, 100, 100)),
        ]
    project.shapes += [
        Shape(FIRST_IMAGE_CUT, Box(60, 70, 40, 40)),
        Shape(30, Box(20, 20, 480, 200)),
    ]
    return project


def _tags() -> Project:
    """Two steel tags: deep lettering that is then cleaned, and a border."""
    project = Project("tags.lbrn2")
    project.cuts[:2] = [
        _deep_engraving("Lettering", 0),
        vector_cut("Border", 1, speed=500.0, max_power=40.0, **_FIBER),
    ]
    for x in (15, 80):
        project.shapes += [Shape(0, Box(x + 5, 30, 40, 10)), Shape(1, Box(x, 20, 50, 30))]
    return project


def _deep_engraving(name: str, layer: int) -> Json:
    cut = vector_cut(name, layer, "scan", speed=1000.0, max_power=80.0, num_passes=2, **_FIBER)
    cut["global_passes"] = 5
    return with_sub_layer(cut, "Clean", "scan", speed=2000.0, max_power=25.0, **_FIBER)


def demo_library(kind: str) -> list[Json]:
    """The material library's entries, with their cuts as a project stores them."""

    def line(name: str, speed: float, power: float, mode: str = "cut", **params: Any) -> Json:
        return vector_cut(name, -1, mode, speed=speed, min_power=10.0, max_power=power, **params)

    if kind == "galvo":
        rows = [
            ("Stainless steel", -1.0, "Engraving", _deep_engraving("Deep engrave", -1)),
            ("Stainless steel", -1.0, "Marking", line("Anneal", 150.0, 30.0, "scan", **_FIBER)),
            ("Anodised aluminium", -1.0, "Marking", line("White", 2000.0, 35.0, "scan", **_FIBER)),
            ("Brass", 0.2, "", line("Cut", 200.0, 90.0, num_passes=20, **_FIBER)),
        ]
    else:
        tabbed = line("Cut with tabs", 7.0, 70.0, num_passes=2, z_per_pass=1.5)
        tabbed["tabs"] |= {"enabled": True, "size": 0.8}
        edged = with_sub_layer(line("Engrave and edge", 280.0, 22.0, "scan"), "Edge", "cut")
        photo = image_cut("Photo", -1, speed=220.0, max_power=20.0, dither_mode="Jarvis", dpi=300.0)
        rows = [
            ("Plywood", 3.0, "", line("Cut", 18.0, 60.0, kerf=0.08)),
            ("Plywood", 3.0, "", line("Score", 120.0, 14.0)),
            ("Plywood", 3.0, "", line("Engrave", 300.0, 18.0, "scan")),
            ("Plywood", 6.0, "", tabbed),
            ("Plywood", -1.0, "Surface", edged),
            ("Plywood", -1.0, "Surface", photo),
            ("Cast acrylic", 3.0, "", line("Cut", 12.0, 65.0)),
            ("Cast acrylic", 3.175, "", line("Cut", 11.0, 65.0)),
            ("Cast acrylic", -1.0, "Surface", line("Frost", 350.0, 15.0, "scan")),
            ("Cardboard", 2.0, "", line("Cut", 45.0, 30.0)),
        ]
    return [
        {
            "guid": guid,
            "material": material,
            "description": cut["name"],
            "no_thick_title": title,
            "thickness": thickness,
            "locked": False,
            "cut": cut,
        }
        for guid, (material, thickness, title, cut) in enumerate(rows, 101)
    ]


def _operations() -> list[MillOperation]:
    def operation(
        name: str, kind: str, shapes: int, bit: str, diameter: float, depth: float, **more: Any
    ) -> MillOperation:
        tool = {"name": bit, "diameter": diameter, "feed_rate": 25.0, "plunge_rate": 8.0}
        settings: Json = {"startDepth": 0.0, "finalDepth": depth, "passDepth": 1.5}
        settings |= {"feedRate": 25.0, "cutDirection": "climb", "vacuum": True, "coolant": False}
        settings |= {"plungeRate": 8.0, "rampRate": 8.0, "spindleSpeed": 18000.0} | more
        return MillOperation(name, kind, tool | {"spindle_rpm": 18000.0}, settings, shapes)

    pocket = operation("Wells", "pocket", 2, "6 mm end mill", 6.0, 12.0, stepOver=2.4)
    corners = operation("Corners", "rest_pocket", 2, "3 mm end mill", 3.0, 12.0, stepOver=1.2)
    corners.primary = pocket
    return [
        pocket,
        operation("Feet", "drill", 4, "4 mm drill", 4.0, 6.0),
        corners,
        operation("Lettering", "vcarve", 0, "60 degree V-bit", 12.7, 2.0),
        operation("Outline", "profile", 1, "6 mm end mill", 6.0, 18.2, whichSide="outside"),
    ]
