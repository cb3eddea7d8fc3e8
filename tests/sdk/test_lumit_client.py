"""The client generated from a tool list, against a stand-in for `call_tool`."""

import json

import mcp_types as types
import pytest

from shopwright.api.lumit import models, operations
from shopwright.api.lumit.client import AsyncClient, Client
from shopwright.runtime.errors import ApiError, BadReply


def answering(text, calls, is_error=False):
    def call_tool(name, arguments):
        calls.append((name, arguments))
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=is_error)

    return call_tool


def test_all_48_tools_are_there():
    assert len(operations.BY_ID) == 48


def test_unset_is_left_out_null_is_sent_and_keywords_keep_their_wire_name():
    calls = []
    lumit = Client(answering('{"id": "l1", "in": {"num": 1, "den": 2}}', calls))
    layer = lumit.layer.set(comp="Main", layer="Title", parent=None, in_=12)
    assert calls == [("layer_set", {"comp": "Main", "layer": "Title", "parent": None, "in": 12})]
    assert layer.in_ == models.Fraction(num=1, den=2)


def test_a_schema_with_no_top_level_properties_still_has_arguments():
    calls = []
    keys = [models.ScalarKey(time=0, value=0), models.ScalarKey(time=30, value=100, interp="hold")]
    Client(answering("{}", calls)).layer.keys(comp="c", layer="l", property="opacity", keys=keys)
    assert calls[0][1]["keys"] == [
        {"time": 0, "value": 0},
        {"time": 30, "value": 100, "interp": "hold"},
    ]


def test_a_failed_tool_raises_with_its_reason():
    with pytest.raises(ApiError, match="No comp named Intro"):
        Client(answering("No comp named Intro", [], is_error=True)).comp.get(comp="Intro")


@pytest.mark.parametrize("text", ["[]", "7", "null", '"done"'])
def test_an_answer_of_another_type_than_the_spec_gives_is_a_bad_reply(text):
    with pytest.raises(BadReply, match="not an object"):
        Client(answering(text, [])).comp.list()


@pytest.mark.anyio
async def test_an_answer_may_be_a_bare_array():
    answer = answering(json.dumps([{"id": "g", "name": "Night", "members": 2}]), [])

    async def call_tool(name, arguments):
        return answer(name, arguments)

    assert [group.name for group in await AsyncClient(call_tool).grade.groups()] == ["Night"]
