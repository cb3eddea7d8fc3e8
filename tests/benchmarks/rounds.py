"""Times rivals in turn, so that a busy moment hits them all alike, and prints the figures."""

import time
from importlib import import_module
from statistics import median

import attrs


@attrs.frozen
class Target:
    """With a peer, `limit` is the most that ours may be of theirs. Without, the most it may be."""

    measure: str
    ours: float
    limit: float
    peer: str = ""
    theirs: float = 1
    unit: str = "s"

    def row(self):
        ratio = self.ours / self.theirs
        cells = ("", "", shown(self.limit, self.unit))
        if self.peer:
            beside = f"{self.peer}: {shown(self.theirs, self.unit)}"
            cells = (beside, f"{ratio:.3f}" if ratio < 0.1 else f"{ratio:.2f}", f"{self.limit:g}")
        met = "yes" if ratio <= self.limit else "**no**"
        return self.measure, shown(self.ours, self.unit), *cells, met


def run_alone(name, folder):
    return [target.row() for target in import_module(f"tests.benchmarks.bench_{name}").main(folder)]


def shown(value, unit="s"):
    if unit == "s" and value < 0.9995:
        value, unit = value * 1e3, "ms"
    return f"{float(f'{value:.3g}'):,g} {unit}".strip()


def medians(rivals, rounds, repeats=1):
    """Seconds for one call of each function, after one round to warm up."""
    samples = {name: [] for name in rivals}
    for _ in range(rounds + 1):
        for name, call in rivals.items():
            started = time.perf_counter()
            for _ in range(repeats):
                call()
            samples[name].append((time.perf_counter() - started) / repeats)
    return {name: median(times[1:]) for name, times in samples.items()}


def table(heading, *rows):
    lines = (" | ".join(map(str, row)) for row in (heading, ["---"] * len(heading), *rows))
    print("\n" + "\n".join(f"| {line} |" for line in lines), flush=True)


def print_table(title, columns, baseline):
    """`columns` maps a heading to seconds by rival. Each is also given relative to `baseline`."""
    rows = [
        (name, *(f"{shown(t[name])} ({t[name] / t[baseline]:.2f})" for t in columns.values()))
        for name in next(iter(columns.values()))
    ]
    table((title, *columns), *rows)
