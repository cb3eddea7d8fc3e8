"""Runs the benchmarks, or those named, and ends with one table of every target.

Each is a `bench_<name>.py` whose `main()` prints its details and gives its `Target`s.
"""

import argparse
import compileall
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import shopwright
from tests.benchmarks.rounds import run_alone, table
from tests.isolation import outside_variables

NAMES = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*"))


def main():
    parser = argparse.ArgumentParser(prog="nox -s bench --", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NAMES))
    names = parser.parse_args().names or NAMES
    if unknown := set(names) - set(NAMES):
        parser.error(f"there is no benchmark {', '.join(unknown)}")
    if "gcode" in names and "SHOPWRIGHT_CORPUS" not in os.environ:
        parser.error("`gcode` needs SHOPWRIGHT_CORPUS, as docs/testing.md says")
    for variable in outside_variables():
        del os.environ[variable]
    for root in shopwright.__path__:  # as an installed package is
        compileall.compile_dir(root, quiet=2)
    rows = []
    for name in names:
        print(f"\n## {name}", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            os.environ |= {"SHOPWRIGHT_HOME": str(Path(folder, "home")), "BROWSER": "none"}
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                rows += process.submit(run_alone, name, Path(folder)).result()
    if rows:
        print("\n## Targets")
        table(("Measure", "Shopwright", "Beside", "Ratio", "Target", "Met"), *rows)


if __name__ == "__main__":
    main()
