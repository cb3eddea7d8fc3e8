"""`shopwright serve` as a process."""

import json
import os
import subprocess
import sys

import pytest

from tests.server.http_shop import HELLO

HTTP = ["--http", "--host", "127.0.0.1", "--port", "0"]


@pytest.mark.skipif(os.name == "nt", reason="Windows ends a process with no notice")
@pytest.mark.parametrize("transport", [[], HTTP], ids=["stdio", "http"])
def test_the_demo_leaves_no_folder_when_a_signal_ends_it(tmp_path, transport):
    command = [sys.executable, "-m", "shopwright.cli", "serve", "--demo", *transport]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(tmp_path)}, **pipes) as server:
        server.stdin.write(json.dumps(HELLO).encode() + b"\n")
        server.stdin.flush()
        assert server.stdout.readline()
        assert list(tmp_path.iterdir())
        server.terminate()
        server.wait(60)
    assert not list(tmp_path.iterdir())
