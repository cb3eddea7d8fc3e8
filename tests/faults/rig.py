"""Simulated machines behind faulty proxies, and real `shopwright serve` processes before them."""

import sys
from contextlib import ExitStack, asynccontextmanager, closing, contextmanager
from os import environ

import attrs
import httpx2
import psutil
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from shopwright.config import home, load_config
from shopwright.server.http.tokens import stored_token
from shopwright.sim import lumit, serve
from shopwright.sim.lightburn import LightBurnSimulator
from shopwright.sim.moonraker import MoonrakerSimulator
from tests.assistant import write_config
from tests.faults.proxy import FaultyProxy
from tests.server.http_shop import serve_command
from tests.ugs.workshop import POLL_S, quick

SECRETS = {"laser": "laser-5f1c09e2", "printer": "printer-b7d3a441", "router": "router-90ce62d8"}
SHOPWRIGHT = [sys.executable, "-m", "shopwright.cli"]


def limited(command, **limits):
    """`command` under resource limits, such as `FSIZE=4096`. Not on Windows."""
    caps = "".join(f"r.setrlimit(r.RLIMIT_{k}, ({v}, {v}));" for k, v in limits.items())
    program = f"import os, resource as r, sys;{caps}os.execv(sys.argv[1], sys.argv[1:])"
    return [sys.executable, "-c", program, *command] if limits else command


@attrs.frozen
class Rig:
    folder: object
    simulators: dict
    proxies: dict

    def leaks(self, text):
        return [name for name, secret in SECRETS.items() if secret in text]

    def written(self):
        """The log, the approvals and all else that the servers wrote, less the configuration."""
        files = [p for p in home().rglob("*") if p.is_file() and p.name != "shopwright.toml"]
        return "".join(path.read_bytes().decode("latin-1") for path in files)


@contextmanager
def faulty_shop(folder, seed=0, timeout_s=10):
    simulators = {
        "laser": LightBurnSimulator(secret=SECRETS["laser"]),
        "printer": MoonrakerSimulator(api_key=SECRETS["printer"]),
        "router": quick(),
    }
    with ExitStack() as stack:
        proxies, machines = {}, {}
        for name, simulator in simulators.items():
            proxy = FaultyProxy(stack.enter_context(serve(simulator)), f"{seed} {name}")
            proxies[name] = stack.enter_context(closing(proxy))
            machines[name] = {"kind": simulator.api, "url": proxy.url, "timeout_s": timeout_s}
        machines["laser"]["secret"] = SECRETS["laser"]
        machines["printer"]["api_key"] = SECRETS["printer"]
        with_password = proxies["router"].url.replace("//", f"//cnc:{SECRETS['router']}@")
        machines["router"] |= {"url": with_password, "status_poll_s": POLL_S}
        project = lumit.write_sample(folder / "titles.lum")
        machines["lumit"] = {"kind": "lumit", "project": project, "command": [*lumit.COMMAND]}
        write_config(folder, machines, http={"messages_per_minute": 100_000})
        yield Rig(folder, simulators, proxies)


@attrs.frozen
class Served:
    client: Client
    process: psutil.Process

    async def __call__(self, tool, /, **arguments):
        return (await self.client.call_tool(tool, arguments)).structured_content


@asynccontextmanager
async def server_process(person=None, **limits):
    """Its standard error goes to `stderr.txt` in the configuration's folder."""
    program, *arguments = limited([*SHOPWRIGHT, "serve"], **limits)
    start = StdioServerParameters(command=program, args=arguments, env=dict(environ))
    before = psutil.Process().children()
    with (home() / "stderr.txt").open("a") as errors:
        async with Client(stdio_client(start, errors), elicitation_callback=person) as client:
            [process] = set(psutil.Process().children()) - set(before)
            yield Served(client, process)


@asynccontextmanager
async def http_server_process(person=None):
    """As `server_process`, over HTTP."""
    before, output = psutil.Process().children(), []
    with serve_command(output=output) as url:
        [process] = set(psutil.Process().children()) - set(before)
        headers = {"Authorization": f"Bearer {stored_token(load_config().secrets)}"}
        async with (
            httpx2.AsyncClient(headers=headers, trust_env=False, timeout=None) as http,
            Client(streamable_http_client(url, http_client=http), elicitation_callback=person) as c,
        ):
            yield Served(c, process)
    (home() / "stderr.txt").write_text("".join(output), encoding="utf-8")
