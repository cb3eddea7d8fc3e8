"""An HTTP server on a free loopback port, in a thread or as the real command."""

import re
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from functools import partial
from threading import Thread

import attrs
import httpx2

from shopwright.config import load_config
from shopwright.server.http.serving import HttpOptions, HttpServer
from shopwright.server.http.tokens import stored_token
from shopwright.shop.surface import Surface
from tests.assistant import served, write_config

PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
_CLIENT = {"capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
HELLO = {**PING, "method": "initialize", "params": {"protocolVersion": "2025-11-25", **_CLIENT}}


def tool_call(name, number=1, **arguments):
    params = {"name": name, "arguments": arguments}
    return {"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params}


def reason(response):
    return response.status_code, response.json()["error"]["data"]["reason"]


@attrs.define
class HttpShop:
    url: str
    token: str
    http: httpx2.Client
    configure: object
    """Rewrites shopwright.toml with these top-level settings."""
    server: HttpServer

    def post(self, message=PING, **headers):
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        return self.http.post(f"{self.url}/{self.token}", json=message, headers=headers)


@contextmanager
def http_shop(folder, machines=None, *, http=None, only=None, prefix=True, wait_s=0, **options):
    """`machines` maps names to simulators, `http` is that table, `options` are `HttpOptions`."""
    with ExitStack() as stack:
        tables = {name: served(stack, each) for name, each in (machines or {}).items()}
        configure = partial(write_config, folder, tables)
        reload = partial(load_config, configure(http=http or {}, approval_wait_s=wait_s))
        config = reload()
        surface = Surface(config=config, only=only, prefix=prefix)
        server = HttpServer(surface, HttpOptions(host="127.0.0.1", port=0, **options), reload)
        thread = Thread(target=server.run)
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, server.uvicorn, "should_exit", True)
        client = stack.enter_context(httpx2.Client(trust_env=False, verify=False, timeout=30))
        token = options.get("token") or stored_token(config.secrets)
        yield HttpShop(server.url, token, client, configure, server)


@contextmanager
def serve_command(*arguments, output=None):
    """Yields the URL of `shopwright serve --http`. All that it prints is added to `output`."""
    command = [sys.executable, "-m", "shopwright.cli", "serve", *arguments]
    command += [] if "--transport" in arguments else ["--http"]
    command += ["--host", "127.0.0.1", "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, **pipes) as process:
        try:
            first = process.stdout.readline()
            assert "listening" in first, first + process.stdout.read()
            yield re.search(r"http://\S+", first)[0]
        finally:
            process.send_signal(signal.SIGTERM)
            printed = first + process.stdout.read()
            print(printed, file=sys.stderr)  # for the report of a test that fails
            if output is not None:
                output.append(printed)
