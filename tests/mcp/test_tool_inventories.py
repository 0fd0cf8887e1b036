"""Inventories made of tool definitions."""

import asyncio
import json

import pytest
import yaml
from mcp import Client
from openai.types.chat import ChatCompletionFunctionTool
from openai.types.responses import FunctionTool

from grounding import Grounder, InputError, Inventory
from grounding.mcp_server import mcp_server
from inventory import ClosedInventoryWarning

SCHEMA = {"type": "object", "properties": {"part": {"type": "string", "maxLength": 9}}, "required": ["part"]}
FIND = {"name": "find_part", "description": "Look a part up."}
CHAT = {"type": "function", "function": {**FIND, "parameters": SCHEMA, "strict": True}}
RESPONSES = {"type": "function", **FIND, "parameters": SCHEMA, "strict": True}
MCP = {**FIND, "inputSchema": SCHEMA, "outputSchema": SCHEMA, "_meta": {"a": 1}}
EXPECTED = Inventory.from_records([{**FIND, "parameters": ["part"]}])
DOCUMENTS = [
    [CHAT],
    [RESPONSES],
    [MCP],
    {"tools": [MCP]},
    {"jsonrpc": "2.0", "id": 1, "result": {"tools": [MCP]}},
    {"model": "m", "messages": [{"role": "user", "content": "Hi"}], "tools": [CHAT]},
]


@pytest.mark.parametrize(
    "tools", [*DOCUMENTS, [ChatCompletionFunctionTool(**CHAT)], (FunctionTool(**RESPONSES),)]
)
def test_every_form_gives_the_same_item(tools):
    assert Inventory.from_tools(tools).items == EXPECTED.items


@pytest.mark.parametrize("document", [*DOCUMENTS, CHAT, MCP])
@pytest.mark.parametrize(("name", "dump"), [("tools.json", json.dumps), ("tools.yaml", yaml.safe_dump)])
def test_a_file_needs_no_option(tmp_path, document, name, dump):
    (tmp_path / name).write_text(dump(document))
    assert Inventory.load(tmp_path / name).items == EXPECTED.items


def test_a_live_mcp_list_survives_a_file_and_an_export(tmp_path, run):
    async def listed():
        async with Client(mcp_server(Grounder(EXPECTED, None))) as client:
            return await client.list_tools()

    result = asyncio.run(listed())
    tools = Inventory.from_tools(result)
    assert tools.resolve("get_item").attributes == {"parameters": ["name", "where"], "read_only": True}
    assert Inventory.from_tools(result.tools).digest == tools.digest
    tools.export(tmp_path / "exported.json")
    (tmp_path / "tools.json").write_text(result.model_dump_json(by_alias=True))
    assert Inventory.load(tmp_path / "tools.json").digest == tools.digest
    ran = run("inventory", "list", "--inventory", tmp_path / "tools.json", "--json")
    assert {line["name"] for line in ran.lines()} == {tool.name for tool in result.tools}


def test_other_kinds_of_tool_and_added_keys():
    tools = Inventory.from_tools(
        [
            {"type": "namespace", "name": "stock", "description": "Stock.", "tools": [RESPONSES]},
            {"type": "custom", "custom": {"name": "run_sql", "format": {"type": "text"}}},
            {"type": "function", "name": "ping", "parameters": None},
            {"type": "file_search", "vector_store_ids": ["a"]},
            {"type": "file_search", "vector_store_ids": ["b"]},
            {**MCP, "name": "old", "title": "Old search", "active": False, "replacement": "find_part"},
        ]
    )
    assert [item.name for item in tools] == ["find_part", "run_sql", "ping", "file_search", "old"]
    assert (tools.get("find_part").category, tools.get("run_sql").attributes) == ("stock", {})
    assert (tools.get("old").active, tools.get("old").attributes["title"]) == (False, "Old search")


def test_ordinary_records_are_not_taken_for_definitions(tmp_path):
    record = {"name": "SUM", "type": "function", "parameters": {"range": "cells"}, "format": "text"}
    (tmp_path / "functions.json").write_text(json.dumps({"tools": [record]}))
    assert {"name": "SUM", **Inventory.load(tmp_path / "functions.json").get("SUM").attributes} == record


@pytest.mark.parametrize(
    ("tools", "said"),
    [
        ({"tools": [MCP], "nextCursor": "2"}, "one page"),
        (
            [CHAT, {"type": "mcp", "server_label": "erp", "authorization": "secret"}],
            "tool 2 points to an MCP",
        ),
    ],
)
def test_a_partial_list_warns(tools, said):
    with pytest.warns(ClosedInventoryWarning, match=said):
        assert Inventory.from_tools(tools).items == EXPECTED.items


@pytest.mark.parametrize(
    ("tools", "said"),
    [
        ("tools.json", "use Inventory.load"),
        (None, "Expected a list"),
        (CHAT, "Expected a list"),
        ([CHAT, {"type": "function", "function": {"description": "No name."}}], "tool 2: the name is empty"),
        ([CHAT, MCP], "listed twice"),
        ([print], "tool 1: expected a record"),
    ],
)
def test_bad_definitions_are_explained(tools, said):
    with pytest.raises(InputError, match=said):
        Inventory.from_tools(tools)


@pytest.mark.parametrize(("name", "status"), [("find_part", "grounded"), ("order_part", "rejected")])
def test_only_its_tools_may_be_called(name, status):
    call = {"id": "c7", "type": "function", "function": {"name": name, "arguments": "{}"}}
    agent = Grounder(Inventory.from_tools([CHAT]), None).wrap(
        lambda _: {"role": "assistant", "content": None, "tool_calls": [call]}
    )
    assert agent("Get me an LM358.").status == status
