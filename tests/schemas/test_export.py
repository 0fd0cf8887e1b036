import json
from typing import Annotated

import jsonschema
import openai
import pytest
from pydantic import BaseModel, Field

from grounding import Grounder, Inventory, Listed
from grounding.schemas import gbnf
from tests.fake_server import completion
from tests.schemas.conftest import RECORDS, Workflow, workflow

MARKED = {
    "type": "object",
    "properties": {"best": {"type": "string", "x-listed": {"category": "Simulation"}}},
    "required": ["best"],
}


def test_an_exported_schema_admits_listed_names_only(bench):
    schema = Grounder(bench, None, embedder=None).json_schema(output=Workflow)
    jsonschema.validate(workflow(effort="low"), schema)
    for bad in (workflow("zapper", effort="low"), workflow(simulator="KiCad", effort="low")):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(bad, schema)


def test_the_commands_take_a_schema_file(run, server, tmp_path):
    (tmp_path / "tools.json").write_text(json.dumps(RECORDS))
    (tmp_path / "answer.json").write_text(json.dumps(MARKED))
    common = (
        "--inventory",
        tmp_path / "tools.json",
        "--embedder",
        "none",
        "--output",
        tmp_path / "answer.json",
    )
    exported = json.loads(run("schema", *common, "--where", "price<1").out)
    assert exported["properties"]["best"]["anyOf"][0]["enum"] == ["LTspice"]
    assert run("schema", *common, "--format", "gbnf").out.startswith("root ::= ")
    server.script(completion({"best": "plecs"}))
    asked = run(
        "ask", *common, "--model", "openai:m", "--base-url", server.url, "--json", "Simulate circuits"
    )
    assert asked.lines()[0]["output"] == {"best": "PLECS"}
    (tmp_path / "answer.json").write_text("{")
    assert run("schema", *common).status == 2


class Choice(BaseModel):
    best: Annotated[str, Listed()]
    others: Annotated[list[str], Listed()] = Field(max_length=2)
    sure: bool


@pytest.mark.parametrize("as_grammar", [False, True])
def test_llama_server_enforces_what_is_exported(llama_url, as_grammar):
    inventory = Inventory.from_records(['12" Pro', "a\\b", "立创EDA", "C", "C++"])
    schema = Grounder(inventory, None, embedder=None).json_schema(output=Choice)
    reply = openai.OpenAI(base_url=llama_url, api_key="none").chat.completions.create(
        model="smol",
        messages=[{"role": "user", "content": "Name the best database, in JSON."}],
        max_tokens=90,
        temperature=0,
        extra_body={"grammar": gbnf(schema)} if as_grammar else {"json_schema": schema},
    )
    answer = json.loads(reply.choices[0].message.content)
    jsonschema.validate(answer, schema)
    assert set(answer) == {"best", "others", "sure"}
