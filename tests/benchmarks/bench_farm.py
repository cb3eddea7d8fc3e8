"""A farm on a real `shopwright serve`: status when printers hang, and how soon stops arrive."""

import asyncio
import json
import os
import queue
import sys
import time
from contextlib import closing, suppress
from statistics import median
from threading import Thread

from tests.assistant import write_config
from tests.benchmarks.bench_server import Session
from tests.benchmarks.rounds import Target, shown, table
from tests.benchmarks.sized_shop import print_file

PRINTERS, HANGING, TIMEOUT_S, ROUNDS = 100, 20, 2.0, 7
SERVE = [sys.executable, "-m", "shopwright.cli", "serve"]
STOPS = {
    "printer_cancel_print": b"/printer/print/cancel",
    "printer_emergency_stop": b"/printer/emergency_stop",
}
STANDBY = {"webhooks": {"state": "ready"}, "print_stats": {"state": "standby"}}
SHUT_DOWN = {"webhooks": {"state": "shutdown"}, "print_stats": {"state": "cancelled"}}
JOB = {"filename": "part@2.gcode", "metadata": {f"field_{n}": "a: b" for n in range(25)}}
HISTORY = json.dumps({"result": {"count": 10_000, "jobs": [JOB] * 10_000}}).encode()


class Farm:
    """A port for each printer. The first `HANGING` take a request and never answer it."""

    def __init__(self):
        self.arrivals, self.stopped = queue.Queue(), False
        self._loop = asyncio.new_event_loop()
        handlers = [self._hang] * HANGING + [self._answer] * (PRINTERS - HANGING)
        self._servers = [
            self._loop.run_until_complete(asyncio.start_server(handler, "127.0.0.1", 0))
            for handler in handlers
        ]
        self.ports = [server.sockets[0].getsockname()[1] for server in self._servers]
        Thread(target=self._loop.run_forever, daemon=True).start()

    async def _hang(self, reader, writer):
        with closing(writer), suppress(OSError):
            await reader.read()

    async def _answer(self, reader, writer):
        with closing(writer), suppress(OSError, asyncio.IncompleteReadError):
            while head := await reader.readuntil(b"\r\n\r\n"):
                now, path = time.perf_counter(), head.split()[1]
                length = head.lower().partition(b"content-length:")[2].split(b"\r")[0]
                await reader.readexactly(int(length or 0))
                result = {"eventtime": 1, "status": SHUT_DOWN if self.stopped else STANDBY}
                if path in STOPS.values():
                    result, self.stopped = "ok", True
                    self.arrivals.put((path, now))
                body = HISTORY if b"history" in path else json.dumps({"result": result}).encode()
                writer.write(b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n")
                writer.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))


def post(session, tool, **arguments):
    """Calls a tool, and does not wait."""
    session.count += 1
    call = {"method": "tools/call", "params": {"name": tool, "arguments": arguments}}
    line = json.dumps({"jsonrpc": "2.0", "id": session.count, **call}) + "\n"
    os.write(session.process.stdin.fileno(), line.encode())


def status_s():
    """As the first call after the start."""
    with closing(Session(SERVE)) as session:
        started = time.perf_counter()
        reply = session.ask("tools/call", {"name": "shop_status", "arguments": {}})
        took = time.perf_counter() - started
    states = [m["state"] for m in json.loads(reply)["result"]["structuredContent"]["machines"]]
    assert states == ["unreachable"] * HANGING + ["standby"] * (PRINTERS - HANGING), reply
    return took


def stop_delay_s(farm, tool, before):
    with closing(Session(SERVE)) as session:
        before(session)
        started = time.perf_counter()
        post(session, tool, machine=f"p{PRINTERS - 1}")
        path, arrived = farm.arrivals.get(timeout=30)
        assert path == STOPS[tool]
        return arrived - started


def situations(gcode):
    def hanging(session):
        for number in range(HANGING):
            post(session, "printer_status", machine=f"p{number}")

    def analysis(session):
        post(session, "gcode_safety_check", file_path_or_code=str(gcode))
        post(session, "printer_inspect_gcode", machine="p50", gcode_path=str(gcode))

    def history(session):
        post(session, "api_call", operation="moonraker.history.list", machine="p50")

    def after(earliest_s, latest_s, *loads):
        """The rounds are spread over that time, to meet each stage of the other work."""
        waits = (earliest_s + (latest_s - earliest_s) * n / (ROUNDS - 1) for n in range(ROUNDS))

        def before(session):
            time.sleep(1)
            for load in loads:
                load(session)
            time.sleep(next(waits))

        return before

    return {
        "The first call, at once after `tools/list`": lambda session: None,
        "The first call, 0.15 s later": lambda session: time.sleep(0.15),
        "The first call, 1 s later": after(0, 0),
        "20 calls hang": after(0, 0.3, hanging),
        "20 hang, and two analyses of 90 MB run": after(0.02, 1, hanging, analysis),
        "A reply of 6 MB is being handled": after(0.01, 0.25, history),
        "`shop_status` is reading 100 printers": after(0, 0.12, lambda s: post(s, "shop_status")),
    }


def main(folder):
    farm = Farm()
    machines = {
        f"p{number}": {"kind": "moonraker", "url": f"http://127.0.0.1:{port}"}
        for number, port in enumerate(farm.ports)
    }
    write_config(folder, machines, defaults={"moonraker": {"timeout_s": TIMEOUT_S}})
    measure = f"`shop_status` on {PRINTERS} printers, {HANGING} hanging"
    yield Target(measure, median(status_s() for _ in range(3)), 1.5, "one timeout", TIMEOUT_S)
    (large := folder / "large.gcode").write_bytes(print_file(90))
    tools = [list(STOPS)[number % 2] for number in range(ROUNDS)]
    delays = {
        name: [stop_delay_s(farm, tool, before) for tool in tools]
        for name, before in situations(large).items()
    }
    rows = ((name, shown(median(each)), shown(max(each))) for name, each in delays.items())
    table(("A stop arrives after", "Median", "Worst"), *rows)
    yield Target(
        "A stop's way through a busy server, at worst", max(map(max, delays.values())), 0.1
    )
