"""Streamable HTTP as clients meet it: both protocol eras, the card, bare requests and batches."""

import subprocess
import sys

import anyio
import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from shopwright.cli.main import main
from shopwright.sim.lightburn import LightBurnSimulator
from shopwright.sim.ugs import UgsSimulator
from tests.assistant import Person
from tests.server.http_shop import HELLO, PING, http_shop, reason, serve_command, tool_call

ERAS = pytest.mark.parametrize("mode", ["auto", "legacy"])
DISCONNECT = {"operation": "ugs.machine.disconnect"}
PYRAMID = {"familyId": "pyramid", "params": {"reliefMm": 60}, "thicknessMm": 4}


@ERAS
@pytest.mark.anyio
async def test_a_client_with_a_bearer_token_is_asked_and_then_acts(tmp_path, mode):
    router, person = UgsSimulator(speed=0), Person()
    with http_shop(tmp_path, {"mill": router}) as shop:
        headers = {"Authorization": f"Bearer {shop.token}"}
        async with httpx2.AsyncClient(headers=headers, trust_env=False) as http:
            transport = streamable_http_client(shop.url, http_client=http)
            async with Client(transport, mode=mode, elicitation_callback=person) as client:
                result = await client.call_tool("api_call", DISCONNECT)
    assert result.structured_content == {"ok": True}
    assert len(person.asked) == len(router.calls("machine.disconnect")) == 1


@ERAS
@pytest.mark.anyio
async def test_a_client_with_the_token_in_its_url_works_a_stateless_server(tmp_path, mode):
    with http_shop(tmp_path, {"mill": UgsSimulator(speed=0)}, stateless=True) as shop:
        async with Client(f"{shop.url}/{shop.token}", mode=mode) as client:
            result = await client.call_tool("shop_status", {})
    assert [machine["name"] for machine in result.structured_content["machines"]] == ["mill"]


@ERAS
@pytest.mark.anyio
async def test_rotation_ends_a_call_that_waits_for_the_person(tmp_path, mode):
    router = UgsSimulator(speed=0)

    async def approves_too_late(context, params):
        main(["token", "--rotate"])
        await anyio.sleep(0.6)
        return await Person()(context, params)

    with http_shop(tmp_path, {"mill": router}) as shop:
        url = f"{shop.url}/{shop.token}"
        async with Client(url, mode=mode, elicitation_callback=approves_too_late) as client:
            with pytest.raises(Exception, match=r"unauthorized|ended|closed"), anyio.fail_after(9):
                await client.call_tool("api_call", DISCONNECT)
    assert router.calls("machine.disconnect") == []


def test_printer_mcps_transport_option_is_taken(capsys):
    with serve_command("--transport", "streamable-http") as url:
        assert httpx2.get(url, trust_env=False).status_code == 401
    with pytest.raises(SystemExit):
        main(["serve", "--transport", "sse"])
    assert "has replaced sse" in capsys.readouterr().err


def test_rotation_ends_an_open_stream_and_its_session(tmp_path, capsys):
    with http_shop(tmp_path) as shop:
        opened = shop.post(HELLO)
        session = opened.headers["mcp-session-id"]
        headers = {"mcp-session-id": session, "accept": "text/event-stream"}
        with shop.http.stream("GET", f"{shop.url}/{shop.token}", headers=headers) as stream:
            assert stream.status_code == 200
            main(["token", "--rotate"])
            stream.read()
        shop.token = capsys.readouterr().out.strip()
        assert shop.post(mcp_session_id=session).status_code == 404


def test_shutdown_ends_a_subscription_quietly(tmp_path, caplog):
    version, prefix = "2026-07-28", "io.modelcontextprotocol/"
    meta = {f"{prefix}protocolVersion": version, f"{prefix}clientCapabilities": {}}
    params = {"_meta": meta, "notifications": {"toolsListChanged": True}}
    message = {**PING, "method": "subscriptions/listen", "params": params}
    headers = {"mcp-protocol-version": version, "mcp-method": message["method"]}
    with httpx2.Client(trust_env=False, headers=headers) as http:
        with http_shop(tmp_path, {"laser": LightBurnSimulator()}) as shop:
            request = http.build_request("POST", f"{shop.url}/{shop.token}", json=message)
            stream = http.send(request, stream=True)
        assert b"acknowledged" in stream.read()
    assert caplog.text == ""


@pytest.mark.parametrize("stateless", [False, True])
def test_a_plain_get_gives_the_card(tmp_path, stateless, capsys):
    with http_shop(tmp_path, {"mill": UgsSimulator(speed=0)}, stateless=stateless) as shop:
        card = shop.http.get(f"{shop.url}/{shop.token}", headers={"accept": "text/html,*/*"}).json()
    main(["--version"])
    assert f"{card['name']} {card['version']}\n" == capsys.readouterr().out
    assert (card["authentication"], card["stateless"]) == ("bearer", stateless)
    assert {"shop_status", "api_call"} <= set(card["tools"])


def test_the_command_stands_in_for_the_panel_service():
    options = ["--stateless", "--only", "panel", "--no-prefix", "--path", "/api/mcp"]
    with serve_command(*options) as url, httpx2.Client(trust_env=False, timeout=60) as http:
        card = http.get(url).json()
        # As `curl -d` sends it: no handshake, no Accept and a form's content type.
        body = httpx2.Request("POST", url, json=tool_call("build_panel", **PYRAMID)).content
        form = {"content-type": "application/x-www-form-urlencoded"}
        reply = http.send(httpx2.Request("POST", url, content=body, headers=form))
    assert url.endswith("/api/mcp")
    assert card["authentication"] == "none"
    assert {"list_families", "export_dxf"} <= set(card["tools"])
    assert reply.headers["content-type"] == "application/json"
    assert "exportable" in reply.json()["result"]["structuredContent"]


@pytest.mark.parametrize(
    ("only", "token"), [(("panel",), None), (("panel",), "t" * 20), (None, None)]
)
def test_stateless_panel_tools_reach_no_file_though_folders_are_set(tmp_path, only, token):
    with http_shop(tmp_path, only=only, token=token, stateless=True) as shop:
        path = str(tmp_path / "blank.dxf")
        reply = shop.post(tool_call("panel_export_dxf", familyId="pyramid", path=path)).json()
    assert "reach no file" in reply["result"]["structuredContent"]["error"]
    assert list(tmp_path.iterdir()) == []


def test_other_tools_reach_the_listed_folders_and_by_default_none(tmp_path, shop_home):
    save = tool_call("shop_save_file", path=str(tmp_path / "a.nc"), content="G0 X1\n")
    with http_shop(tmp_path, stateless=True) as shop:
        assert shop.post(save).json()["result"]["structuredContent"]["ok"]
    (shop_home / "shopwright.toml").unlink()
    with serve_command("--stateless") as url:
        reply = httpx2.post(f"{url}/{shop.token}", json=save, trust_env=False).json()
    assert "No folder is allowed" in reply["result"]["structuredContent"]["error"]


def test_a_batch_gets_a_reply_for_each_request_in_order(tmp_path):
    notification = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    batch = [{**PING, "id": "a"}, notification, 7, {**PING, "id": 2, "method": "nothing"}, PING]
    with http_shop(tmp_path, stateless=True) as shop:
        replies = shop.post(batch).json()
        assert shop.post([notification] * 2).status_code == 202
        assert len(shop.post([PING] * 20).json()) == 20
        assert reason(shop.post([PING] * 21)) == reason(shop.post([])) == (400, "batch_size")
    codes = [(reply["id"], reply.get("error", {}).get("code")) for reply in replies]
    assert codes == [("a", None), (None, -32600), (2, -32601), (1, None)]


def test_a_stop_does_not_wait_for_the_rest_of_its_batch(tmp_path):
    router = UgsSimulator(speed=0)
    operations = ["ugs.status.get", "ugs.machine.soft_reset"]
    with http_shop(tmp_path, {"mill": router}, stateless=True) as shop:
        batch = [tool_call("api_call", n, operation=name) for n, name in enumerate(operations)]
        assert [reply["id"] for reply in shop.post(batch).json()] == [0, 1]
    assert router.requests[0].operation_id == "machine.soft_reset"


def test_a_server_with_sessions_takes_no_batch(tmp_path):
    with http_shop(tmp_path) as shop:
        assert shop.post([PING]).status_code == 400


def test_a_body_that_is_no_json_gets_a_parse_error(tmp_path):
    with http_shop(tmp_path, stateless=True) as shop:
        for body in (b"", b"{", b"[1,", b'{"a": "\xff"}', b'{"a":' + b"[" * 200_000):
            reply = shop.http.post(f"{shop.url}/{shop.token}", content=body)
            assert (reply.status_code, reply.json()["error"]["code"]) == (400, -32700)


@pytest.mark.parametrize(
    "arguments",
    [
        ["--stateless"],
        ["--port", "0"],
        ["--http", "--port", "70000"],
        ["--http", "--port", "0", "--path", "mcp"],
        ["--http", "--port", "0", "--token", ""],
        ["--http", "--port", "0", "--host", ""],
    ],
)
def test_options_that_do_not_fit_are_bad_usage(arguments):
    with pytest.raises(SystemExit, match="2"):
        main(["serve", *arguments])


def test_a_port_in_use_is_named(tmp_path, capsys):
    with http_shop(tmp_path) as shop:
        port = str(httpx2.URL(shop.url).port)
        assert main(["serve", "--http", "--host", "127.0.0.1", "--port", port]) == 1
    assert f"Cannot listen on 127.0.0.1:{port}" in capsys.readouterr().err


def test_a_server_that_has_failed_exits(monkeypatch, capsys):
    async def fail(_):
        await anyio.sleep(0.1)
        raise RuntimeError("a task of the server broke")

    monkeypatch.setattr("shopwright.server.app.ShopServer._warm_up", fail)
    assert main(["serve", "--http", "--host", "127.0.0.1", "--port", "0"]) == 1
    assert "has stopped" in capsys.readouterr().err


def test_the_stdio_server_does_not_import_the_http_one():
    code = (
        "import sys; from shopwright.cli.main import main; main(['serve']);"
        " sys.exit(any(name.startswith('shopwright.server.http') for name in sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], input=b"").returncode == 0
