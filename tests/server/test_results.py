"""Results that JSON or the protocol cannot carry as they are."""

import json

import pytest
from mcp.shared.exceptions import MCPError

from shopwright.runtime.errors import BadReply, InvalidInput
from shopwright.safety.redact import Redactor
from shopwright.server import results
from tests.assistant import open_shop
from tests.wire import answer, wire

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("padding", [0, 40_000])
@pytest.mark.parametrize("levels", [88, 100, 300, 900])
async def test_a_deeply_nested_reply_is_a_tool_error(tmp_path, levels, padding):
    nested = json.loads("[" * levels + "]" * levels)
    with wire(answer({"result": {"jobs": nested, "more": "x" * padding}})) as (url, _):
        async with open_shop(tmp_path, {"p": {"kind": "moonraker", "url": url}}) as call:
            history = {"operation": "moonraker.history.list"}
            result = await call.client.call_tool("api_call", history)
    assert result.is_error == (levels > 90)
    assert ("nested over 90 levels" in result.content[0].text) == (levels > 90)


def test_brackets_in_text_are_not_nesting():
    texts = {"a": "[" * 200, "b": '\\"{' * 200 + "\\", "c": "", "d": "]" * 200}
    assert results.success(texts, Redactor(), None)["structuredContent"] == {"ok": True, **texts}
    with pytest.raises(BadReply, match="nested"):
        results.success({**texts, "e": json.loads("[" * 90 + "]" * 90)}, Redactor(), None)


def test_a_name_that_is_not_unicode_spoils_only_itself():
    found = results.success({"files": ["caf\udce9.nc", "é.nc"]}, Redactor(), "")
    assert found["structuredContent"]["files"] == ["caf?.nc", "é.nc"]
    failed = results.failure(InvalidInput("No caf\udce9.nc"), Redactor(), str)
    assert failed["structuredContent"]["error"] == "No caf?.nc"


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_an_unknown_tool_is_an_error_of_the_protocol(tmp_path, mode):
    async with open_shop(tmp_path, {}, mode=mode, read_only=True) as call:
        with pytest.raises(MCPError, match="Did you mean shop_status") as raised:
            await call("shop_statos")
        assert "read-only" in (await call("shop_save_file"))["error"]
    assert raised.value.code == -32602


async def test_running_out_of_memory_is_named_as_the_cause(tmp_path, monkeypatch):
    def exhausted(*_):
        raise MemoryError

    monkeypatch.setattr("shopwright.shop.files.Folders.walk", exhausted)
    async with open_shop(tmp_path, {}) as call:
        assert "too little free memory" in (await call("shop_find_files"))["error"]
