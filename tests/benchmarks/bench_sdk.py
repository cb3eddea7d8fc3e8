"""Our Moonraker client beside those that other generators make from the same spec."""

import compileall
import subprocess
import sys
from functools import partial

from tests.benchmarks.rounds import Target, medians, print_table
from tests.benchmarks.stub import BIG, TINY, running_stub
from tests.peers import generate_dcg, generate_opc

OPC, PYDANTIC = "openapi-python-client", "datamodel-code-generator, pydantic"
DCG_SETUP = "from {}.client import Client; client = Client(base_url=URL).default"
DCG_CALLS = "client.spoolman_active_spool().result.spool_id", "client.history_list().result.jobs"

# What a script would say: its set-up, a tiny call and a big one. OPC imports each call's module.
SCRIPTS = {
    "Shopwright": (
        "from shopwright.printer import Moonraker; client = Moonraker(URL)",
        "client.spoolman.active_spool().spool_id",
        "client.history.list().jobs",
    ),
    OPC: (
        "from opc_moonraker import Client; client = Client(URL)\n"
        "from opc_moonraker.api.default import history_list, spoolman_active_spool",
        "spoolman_active_spool.sync(client=client).result.spool_id",
        "history_list.sync(client=client).result.jobs",
    ),
    PYDANTIC: (DCG_SETUP.format("dcg_pydantic"), *DCG_CALLS),
    "datamodel-code-generator, msgspec": (DCG_SETUP.format("dcg_msgspec"), *DCG_CALLS),
    "bare httpx2, untyped": (
        "import httpx2; client = httpx2.Client(base_url=URL)",
        f"client.get('{TINY}').json()['result']['spool_id']",
        f"client.get('{BIG}').json()['result']['jobs']",
    ),
}


def main(folder):
    with running_stub(60_000) as url:
        generate_opc("moonraker", folder)
        generate_dcg("moonraker", folder, "dcg_pydantic", "pydantic_v2.BaseModel")
        generate_dcg("moonraker", folder, "dcg_msgspec", "msgspec.Struct")
        compileall.compile_dir(folder, quiet=2)
        sys.path.append(str(folder))

        tiny, big, start = {}, {}, {}
        for name, (setup, tiny_call, big_call) in SCRIPTS.items():
            scope = {"URL": url}
            exec(setup, scope)
            tiny[name], big[name] = (eval(f"lambda: {c}", scope) for c in (tiny_call, big_call))
            script = f"URL = {url!r}\n{setup}\nassert {big_call}"
            command = [sys.executable, "-c", script]
            start[name] = partial(subprocess.run, command, cwd=folder, check=True)
        assert len({(tiny[name](), len(big[name]())) for name in SCRIPTS}) == 1

        columns = {
            "60 KB reply": medians(big, 15, 40),
            "tiny reply": medians(tiny, 15, 200),
            "start to first result": medians(start, 15),
        }
        print_table("Client", columns, OPC)
    for peer, limits in ((OPC, (0.4, 0.8, 0.5)), (PYDANTIC, (1, 1, 1))):
        for (measure, times), limit in zip(columns.items(), limits, strict=True):
            yield Target(f"SDK: {measure}", times["Shopwright"], limit, peer, times[peer])
