"""What keeps tests and benchmarks away from the developer's own machines, files and browser."""

import os

_OUTSIDE = ("LIGHTBURN_", "UGS_", "PRINTER_MCP_", "MACROS_DIR", "RAPID_SPEED", "MCP_API_TOKEN")
_OUTSIDE += ("SHOPWRIGHT_CONFIG", "XDG_", "DISPLAY", "WAYLAND_DISPLAY")
_OUTSIDE += ("CLAUDE_CONFIG_DIR", "GEMINI_CLI_HOME")


def outside_variables():
    return [name for name in os.environ if name.startswith(_OUTSIDE)]
