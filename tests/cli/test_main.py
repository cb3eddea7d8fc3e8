import json
import os
import subprocess
import sys
import tomllib

import pytest
from openapi_spec_validator import validate

from shopwright.cli.main import COMMANDS, main
from shopwright.shop import Shop
from tests.assistant import write_config
from tests.wire import HANG, wire

SHOPWRIGHT = [sys.executable, "-m", "shopwright.cli"]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command, capsys):
    with pytest.raises(SystemExit) as ended:
        main([command, "--help"])
    assert ended.value.code == 0
    assert f"shopwright {command}" in capsys.readouterr().out


def test_bad_usage_is_2_and_a_failure_1(tmp_path, capsys):
    assert [main([]), main(["prnt"])] == [2, 2]
    assert main(["status", "--config", str(tmp_path / "missing.toml")]) == 1
    assert "missing.toml" in capsys.readouterr().err


def test_spec_show_prints_one_whole_document(capsysbinary):
    assert main(["spec", "show", "lightburn"]) == 0
    document = json.loads(capsysbinary.readouterr().out)
    validate(document)
    assert len(document["paths"]) == 18


def test_sim_prints_a_configuration_that_works(tmp_path):
    with subprocess.Popen([*SHOPWRIGHT, "sim"], stdout=subprocess.PIPE, text=True) as sim:
        try:
            text = "".join(iter(sim.stdout.readline, "# Press Ctrl+C to stop.\n"))
            (tmp_path / "sim.toml").write_text(text)
            with Shop.load(tmp_path / "sim.toml") as shop:
                glances = shop.status().machines
        finally:
            sim.kill()
    assert [glance.name for glance in glances] == list(tomllib.loads(text)["machines"])
    assert [glance.error for glance in glances if glance.error] == []


def test_the_demo_runs_to_its_end():
    result = subprocess.run([*SHOPWRIGHT, "demo"], capture_output=True, text=True, errors="replace")
    assert (result.returncode, result.stderr) == (0, "")
    assert "refused by temperatures_within_limits" in result.stdout


def test_a_pipe_gets_utf_8_whatever_the_code_page(tmp_path):
    name = "Dr\u00fccker \u5de5"
    (folder := tmp_path / name).mkdir()
    write_config(folder, {})
    variables = os.environ | {"PYTHONIOENCODING": "cp1252"}
    result = subprocess.run([*SHOPWRIGHT, "check"], capture_output=True, env=variables)
    assert name in result.stdout.decode()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such limit on sockets")
def test_a_farm_needs_more_open_files_than_a_shell_allows(tmp_path):
    with wire(HANG) as (url, arrivals):
        hanging = {"kind": "moonraker", "timeout_s": 3}
        write_config(tmp_path, {f"p{n}": hanging | {"url": f"{url}/{n}"} for n in range(50)})
        shell = ["sh", "-c", 'ulimit -Sn 40; exec "$@"', "sh"]
        subprocess.run([*shell, *SHOPWRIGHT, "status"], capture_output=True)
    assert len(arrivals) == 50
