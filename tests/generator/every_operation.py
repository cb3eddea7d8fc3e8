"""Calls each method of a generated package on a loopback server, and says what arrived.

Run as `python -m tests.generator.every_operation FOLDER NAME`.
"""

import importlib
import inspect
import json
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import TCPServer
from urllib.parse import unquote

PLACEHOLDER = "v4lue"


@contextmanager
def _any_verb():
    arrivals = []

    class Handler(BaseHTTPRequestHandler):
        def __getattr__(self, do_verb):
            return self.record

        def record(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            arrivals.append((self.command, unquote(self.path.partition("?")[0])))
            self.wfile.write(b"HTTP/1.0 204 No Content\r\n\r\n")

    # HTTPServer would look the host's name up, which can take half a minute on macOS.
    with TCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.005]).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}", arrivals
        finally:
            server.shutdown()


def routes_reached(name):
    """The method and path of each request. Every argument is given, each as a plain word."""
    package = importlib.import_module(name)
    for model in getattr(package.models, "__all__", ()):
        getattr(package.models, model).from_json({})
    operations = importlib.import_module(f"{name}.operations").BY_ID
    with _any_verb() as (url, arrivals), package.Client(url) as client:
        for operation_id in operations:
            noun, verb = operation_id.split(".")
            method = getattr(getattr(client, noun), verb)
            parameters = inspect.signature(method).parameters.values()
            result = method(**{each.name: _sample(each.annotation) for each in parameters})
            if hasattr(result, "__exit__"):
                result.__exit__()
    return arrivals


def _sample(annotation):
    if "FileInput" in annotation:
        return b"bytes"
    return {} if annotation.startswith("dict") else PLACEHOLDER


if __name__ == "__main__":
    sys.path.insert(0, str(Path(sys.argv[1])))
    print(json.dumps(routes_reached(sys.argv[2])))
