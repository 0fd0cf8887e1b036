import asyncio
import json
from dataclasses import dataclass
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field

from grounding import ClosedInventoryWarning, Grounder, InputError, Listed, ScriptedModel
from tests.fake_server import completion, error
from tests.schemas.conftest import QUESTION, Step, Workflow, workflow


def ask(bench, output, *replies, **options):
    model = ScriptedModel(*replies)
    return Grounder(bench, model, embedder=None).ask(QUESTION, output=output, **options), model.requests


def test_references_at_any_depth_come_back_as_listed(bench):
    result, [request] = ask(bench, Workflow, workflow("kicad eda"))
    assert result.status == "grounded"
    assert result.output == Workflow(
        steps=[Step(task="Lay out the board.", tool="KiCad")], simulator="LTspice"
    )
    assert [item.name for item in result.items] == ["KiCad", "LTspice"]
    fields = request.form.json_schema()["properties"]
    assert sorted(fields["simulator"]["anyOf"][0]["enum"]) == ["LTspice", "PLECS"]
    assert "Protel" not in json.dumps(fields)
    assert "$ref" not in json.dumps(fields)


@pytest.mark.parametrize(
    ("bad", "told"),
    [
        (workflow("zapper"), "zapper"),
        (workflow("Protel"), "retired"),
        (workflow(simulator="KiCad"), "category=Simulation"),
        (workflow(spare="KiCat"), "KiCat"),
        (workflow(task="Use Altium Designer for the layout."), "Altium Designer"),
        (workflow(effort="some"), "effort"),
        ({"steps": "KiCad"}, "wrong shape"),
    ],
)
def test_a_bad_reply_is_repaired_or_rejected(bench, bad, told):
    result, requests = ask(bench, Workflow, bad, workflow())
    assert result.status == "grounded"
    assert told in requests[1].messages[-1].content
    result, _ = ask(bench, Workflow, bad)
    assert (result.status, result.output, result.items) == ("rejected", None, ())


@pytest.mark.parametrize("reply", [workflow(None), workflow(simulator=None), workflow(steps=[])])
def test_a_required_reference_that_nothing_fits_abstains(bench, reply):
    result, requests = ask(bench, Workflow, reply)
    assert (result.status, result.why, result.output, len(requests)) == ("abstained", "model", None, 1)


def test_a_required_reference_with_no_eligible_item_abstains_unasked(bench):
    result, requests = ask(bench, Workflow, workflow(), where="category=Layout")
    assert (result.status, result.why, requests) == ("abstained", "requirements", [])


def test_lists_keys_aliases_and_unions_are_marked(bench):
    class Simulate(BaseModel):
        kind: Literal["simulate"]
        using: Annotated[str, Listed("Simulation", where="price<1")]

    class Draw(BaseModel):
        kind: Literal["draw"]
        using: Annotated[str, Listed("Layout")]

    class Comparison(BaseModel):
        rivals: Annotated[list[str], Listed()] = Field(alias="Rivals")
        ratings: dict[Annotated[str, Listed()], int]
        first: Simulate | Draw = Field(discriminator="kind")

    good = {"Rivals": ["plecs"], "ratings": {"ltspice": 4}, "first": {"kind": "draw", "using": "KiCad"}}
    result, _ = ask(bench, Comparison, good)
    assert (result.output.rivals, result.output.ratings) == (["PLECS"], {"LTspice": 4})
    for bad in [
        {"Rivals": ["zap"]},
        {"ratings": {"zap": 1}},
        {"first": {"kind": "simulate", "using": "PLECS"}},
    ]:
        assert ask(bench, Comparison, good | bad)[0].status == "rejected"


def test_a_field_that_the_model_adds_is_not_shown(bench):
    result, _ = ask(bench, Workflow, workflow(bonus="zapper"))
    assert "zapper" not in result.text


def test_the_guard_warns_of_name_fields_that_are_not_marked(bench):
    class Loose(BaseModel):
        best: Annotated[str, Listed()]
        otherTools: list[str]

    with pytest.warns(ClosedInventoryWarning, match=r"otherTools"):
        result, _ = ask(bench, Loose, {"best": "KiCad", "otherTools": []})
    assert "otherTools" in result.warnings[0]


def test_unusable_schemas_are_refused_with_the_fix(bench):
    class Tree(BaseModel):
        tool: Annotated[str, Listed()]
        below: list["Tree"]

    class Counted(BaseModel):
        tool: Annotated[int, Listed()]

    cases = {"Flatten": Tree, "is a string": Counted, "Put a list": list[Step], "not a valid": {"type": 3}}
    for message, output in cases.items():
        with pytest.raises(InputError, match=message):
            ask(bench, output, "{}")
    with pytest.raises(InputError, match="needs a model"):
        Grounder(bench, None, embedder=None).ask(QUESTION, output=Workflow)


def test_marks_leave_the_users_own_schema_as_it_was():
    assert "x-listed" not in json.dumps(Workflow.model_json_schema())


def test_a_server_gets_a_strict_schema_and_a_refused_enum_shows(bench, server):
    def picky(body):
        refused = '"enum"' in json.dumps(body.get("response_format"))
        return error(400, "Invalid schema") if refused else completion(workflow("27″ Scope"))

    server.script(picky)
    grounder = Grounder(bench, "openai:m", base_url=server.url, embedder=None)
    result = asyncio.run(grounder.aask(QUESTION, output=Workflow))
    assert server.requests[0]["response_format"]["json_schema"]["strict"]
    assert result.output.steps[0].tool == '27" Scope'
    assert result.mechanisms["vocabulary"] == "prompt"


def test_a_wrapped_agents_own_marks_are_checked_exactly(bench):
    @dataclass
    class Plan:
        steps: list[Step]

    grounder = Grounder(bench, None, embedder=None)
    plan = Plan([Step(task="Draw it.", tool="KiCad"), Step(task="Check it.", tool="zapper")])
    assert grounder.wrap(lambda question: {"plan": plan})(QUESTION).status == "rejected"
    assert grounder.wrap(lambda question: plan, policy="remove")(QUESTION).output == Plan(plan.steps[:1])


def test_a_wrapped_agent_is_given_the_schema_of_its_output(bench):
    def agent(question, schema):
        return json.dumps(workflow(simulator=schema["properties"]["spare"]["anyOf"][0]["enum"][0]))

    result = Grounder(bench, None, embedder=None).wrap(agent, output=Workflow)("What lays out boards?")
    assert "ruled out by category=Simulation" in result.findings[0].message


class Pair(BaseModel):
    simulator: Annotated[str, Listed("Simulation")]
    layout: Annotated[list[str], Listed("Layout")] = Field(max_length=1)
    hours: int
    why: str


def test_a_local_model_is_held_to_the_schema(bench, local_model):
    result = Grounder(bench, local_model, max_tokens=120, max_attempts=1).ask(QUESTION, output=Pair)
    written = json.loads(result.trace.final.reply.text)
    assert written["simulator"] in ("LTspice", "PLECS", None)
    assert written["layout"] in ([], ["KiCad"])
    assert result.mechanisms["vocabulary"] == "token_mask"
