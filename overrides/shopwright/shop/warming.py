"""Imports ahead of need, since no stop is read while the event loop imports. Each step blocks."""

from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module

from .surface import Surface, Table


def load_stops(surface: Surface) -> None:
    """The least that sends a stop to any machine."""
    tables = {table for table, _ in surface.machines}
    if stoppable := [t for t in tables if any(tool.effect == "stop" for tool in t.tools)]:
        _load(stoppable, "filelock", "httpcore2")


def load_toolsets(surface: Surface) -> None:
    if surface.machines:
        _load(surface.toolsets.values(), "filelock", "httpcore2")


def load_checks(surface: Surface) -> None:
    """What arguments are judged with, and G-code before it is sent."""
    import_module("jsonschema")
    if any(table.code.sends_gcode for table, _ in surface.machines):
        import_module("shopwright.engines.gcode.survey")


def _load(tables: Iterable[Table], *modules: str) -> None:
    for module in modules:
        import_module(module)
    for table in tables:
        with suppress(Exception):  # the call that needs it reports it, for its own machines only
            _ = table.code
