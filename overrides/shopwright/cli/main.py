"""Finds the subcommand and hands over. It imports next to nothing, so `--help` is instant."""

import os
import sys
from importlib import import_module

# Each is the module of that name here, with a `main(argv) -> int`.
COMMANDS = {
    "demo": "tour a simulated shop through a real MCP client",
    "serve": "run the MCP server",
    "sim": "run the simulated machines, for trying scripts",
    "setup": "add machines, pair and configure assistants, step by step",
    "pair": "pair with LightBurn or MillMage",
    "status": "show what each machine is doing",
    "check": "check the configuration and show where each value comes from",
    "config": "attach Shopwright to an MCP client",
    "token": "show or rotate the token for HTTP",
    "approve": "answer requests for approval in this terminal",
    "stop": "pause every machine that can be paused",
    "log": "show the audit log",
    "spec": "show or compare API descriptions",
    "generate": "generate a client and an MCP server for any API",
    "gcode": "inspect, time and preview G-code",
    "panel": "design, nest and quote facade panels",
}
_OPEN_FILES = 4096


def _usage() -> str:
    rows = "\n".join(f"  {name:<10}{text}" for name, text in COMMANDS.items())
    return (
        "usage: shopwright [--version] COMMAND ...\n\n"
        f"Work lasers, 3D printers and CNC routers from a script or an assistant.\n\n{rows}\n\n"
        "`shopwright COMMAND --help` says more."
    )


def main(argv: list[str] | None = None) -> int:
    """0 is done, 1 refused or failed, 2 bad usage."""
    command, *rest = (sys.argv[1:] if argv is None else argv) or [""]
    if command in ("-h", "--help"):
        print(_usage())
        return 0
    if command == "--version":
        from importlib.metadata import version

        print(f"shopwright {version('shopwright')}")
        return 0
    if command not in COMMANDS:
        problem = f"shopwright: there is no command {command!r}\n\n" * bool(command)
        print(problem + _usage(), file=sys.stderr)
        return 2
    return _run(command, rest)


def _allow_open_files() -> None:
    """macOS starts a program with 256, which a call to a whole farm would use up."""
    if sys.platform != "win32":
        import resource

        now, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _OPEN_FILES if most == resource.RLIM_INFINITY else min(most, _OPEN_FILES)
        if 0 <= now < wanted:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))


def _run(command: str, argv: list[str]) -> int:
    from shopwright.runtime.errors import ShopwrightError

    # Windows would write its code page into a pipe or a file, and our own readers take UTF-8.
    if reconfigure := getattr(sys.stdout, "reconfigure", None):
        reconfigure(encoding="utf-8", errors="backslashreplace")
    _allow_open_files()
    try:
        status: int = import_module(f"shopwright.cli.{command}").main(argv)
    except BrokenPipeError:  # `| head` has read enough; the flush at exit must not fail too
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (ShopwrightError, OSError) as error:
        print(f"shopwright {command}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return status
