import pytest

from shopwright.engines.gcode import Modes, Setup, inspect


def run(text, **setup):
    """The report on a short program, in which `|` stands for a line end."""
    setup = {"modes": Modes()} | setup
    return inspect(text.replace("|", "\n").encode() + b"\n", Setup(**setup))


def found(report):
    return {finding.code: (finding.severity, list(finding.lines)) for finding in report.findings}


def roughly(value):
    """JSON data that equals any other with the same shape and nearly the same numbers."""
    if isinstance(value, dict):
        return {key: roughly(each) for key, each in value.items()}
    if isinstance(value, list):
        return [roughly(each) for each in value]
    return pytest.approx(value, rel=1e-5, abs=2e-4) if isinstance(value, float) else value
