"""The simulator, spoiling one answer whenever `stage` has asked for that."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

COMMAND = [sys.executable, __file__]


def stage(project, tool, kind, detail=None):
    """Lumit carries out the next `tool`, and then misbehaves."""
    project.with_suffix(".fault").write_text(json.dumps([tool, kind, detail]))


def wake(project):
    project.with_suffix(".awake").touch()


def _line(reply):
    return json.dumps(reply, separators=",:", sort_keys=True).encode() + b"\n"


def _spoilt(project, reply, kind, detail):
    whole = _line(reply)
    match kind:
        case "text":
            reply["result"]["content"][0]["text"] = detail
        case "picture":
            reply["result"]["content"][1]["data"] = detail
        case "result":
            reply["result"] = detail
        case "schema":
            reply = json.loads(whole)  # a copy, since the simulator goes by its schemas
            reply["result"]["tools"][0]["inputSchema"] |= detail
        case "before":
            return detail.encode("latin-1") + whole
        case "half":
            return whole[: len(whole) // 2] + detail.encode()
        case "hang":
            while not project.with_suffix(".awake").exists():
                time.sleep(0.01)
        case "exit":
            # Like a plugin's process, it has Lumit's output open and does not notice the end.
            subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)", project])
            if detail == "while writing":
                project.write_bytes(project.read_bytes()[:100])
            os.write(1, whole[:40])
            os._exit(101)
    return _line(reply)


def _main():
    from shopwright.sim.lumit.host import Host
    from shopwright.sim.lumit.protocol import Protocol

    project = Path(sys.argv[-1])
    protocol, staged = Protocol(host := Host(project)), project.with_suffix(".fault")
    for line in sys.stdin.buffer:
        if (reply := protocol.answer(line)) is None:
            continue
        request, output = json.loads(line), _line(reply)
        tool, *fault = json.loads(staged.read_text()) if staged.exists() else [""]
        if tool == request.get("params", {}).get("name", request["method"]):
            staged.unlink()
            output = _spoilt(project, reply, *fault)
        sys.stdout.buffer.write(output)
        sys.stdout.buffer.flush()
    host.close()


if __name__ == "__main__":
    _main()
