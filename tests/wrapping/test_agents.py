import asyncio
import dataclasses
import json

import pytest
from openai.types.chat import ChatCompletion
from pydantic import BaseModel, Field

from grounding import AnswerRejected, InputError
from tests.fake_server import completion

GOOD = "Use KiCad for the layout."
BAD = "Use KiCad for the layout. You could also try RouteWizard Pro. It is free."


def saying(answer):
    return lambda question: answer


def test_a_good_answer_passes_as_it_is(grounder):
    result = grounder.wrap(saying(GOOD))("What lays out boards?")
    assert (result.status, result.text, result.output, result.action) == ("grounded", GOOD, GOOD, None)
    assert [item.name for item in result.items] == ["KiCad"]


def test_small_talk_passes(grounder):
    result = grounder.wrap(saying("You're welcome!"))("Thanks")
    assert (result.status, result.text) == ("abstained", "You're welcome!")


def test_a_rejected_draft_is_only_in_the_trace_and_the_agent_runs_once(grounder):
    calls = []
    result = grounder.wrap(lambda question: calls.append(question) or BAD)("Layout?")
    assert (result.status, result.items, result.output, calls) == ("rejected", (), None, ["Layout?"])
    assert "RouteWizard" not in result.model_dump_json() + repr(result)
    assert result.trace.attempts[0].reply.text == BAD


@pytest.mark.parametrize(
    ("policy", "status", "text"),
    [
        ("remove", "grounded", GOOD),
        ("annotate", "grounded", BAD.replace("Pro.", "Pro [not in the inventory].")),
        ("observe", "rejected", BAD),
    ],
)
def test_policies(grounder, policy, status, text):
    result = grounder.wrap(saying(BAD), policy=policy)("Layout?")
    assert (result.status, result.text, result.output) == (status, text, text)
    assert result.action and [finding.kind for finding in result.findings] == ["unlisted"]


def test_raise(grounder):
    with pytest.raises(AnswerRejected, match="RouteWizard Pro") as caught:
        grounder.wrap(saying(BAD), policy="raise")("Layout?")
    assert caught.value.result.status == "rejected"


def test_retry_gives_feedback_in_a_parameter_or_after_the_question(grounder):
    def with_parameter(question, feedback):
        return GOOD if "RouteWizard Pro" in feedback and question == "Layout?" else BAD

    def without(question):
        return GOOD if "not in the inventory" in question else BAD

    for agent in (with_parameter, without):
        result = grounder.wrap(agent, policy="retry")("Layout?")
        assert (result.text, len(result.trace.attempts)) == (GOOD, 2)
    assert grounder.wrap(saying(BAD), policy="retry")("Layout?").status == "rejected"


def test_a_near_miss_is_never_swapped(grounder):
    agent = saying("I recommend LTspyce for this.")
    assert grounder.wrap(agent)("?").status == grounder.wrap(agent, policy="remove")("?").status == "rejected"
    marked = grounder.wrap(agent, policy="annotate")("?")
    assert marked.text == "I recommend LTspyce [not in the inventory, which has LTspice] for this."
    assert marked.items == ()


def test_retired_and_filtered_items_fail(grounder):
    assert "[retired; use KiCad]" in grounder.wrap(saying("Use Protel."), policy="annotate")("?").text
    assert grounder.wrap(saying("Use PLECS."), where="price=0")("?").status == "rejected"


@pytest.mark.parametrize(
    ("answer", "left"),
    [
        (
            "Options:\n1. **RouteWizard Pro**: routes. Very fast.\n   - Has a free tier\n2. KiCad: free.\n\nEnjoy.",
            "Options:\n1. KiCad: free.\n\nEnjoy.",
        ),
        ("- KiCad: free.\n- RouteWizard Pro: fast.\n\nEnjoy.", "- KiCad: free.\n\nEnjoy."),
        ("- KiCad: free. Or try RouteWizard Pro.\n- Gerbv: views.", "- KiCad: free.\n- Gerbv: views."),
        ("### RouteWizard Pro\nIt routes.\n\nFast.\n### KiCad\nIt draws.", "### KiCad\nIt draws."),
        (
            "| Tool | Use |\n|---|---|\n| RouteWizard Pro | Routing |\n| KiCad | Layout |",
            "| Tool | Use |\n|---|---|\n| KiCad | Layout |",
        ),
        ("Use KiCad.\n```sh\npip install routewizardpro\n```\nDone.", "Use KiCad.\nDone."),
    ],
)
def test_removal_takes_what_belongs_to_the_name(grounder, answer, left):
    assert grounder.wrap(saying(answer), policy="remove")("?").text == left


class Step(BaseModel):
    tool: str
    why: str = ""


class Plan(BaseModel):
    steps: list[Step] = Field(min_length=1)


@dataclasses.dataclass
class Advice:
    tools: list[str]


def test_structured_answers_keep_their_type_and_the_original_is_untouched(grounder):
    plan = Plan(steps=[Step(tool="KiCad", why='Draws "nets". Or try RouteWizard Pro.'), Step(tool="thing")])
    remove = grounder.wrap(policy="remove", name_fields=["tool", "tools"])
    left = Plan(steps=[Step(tool="KiCad", why='Draws "nets".')])
    assert remove(saying(plan))("?").output == left
    assert remove(saying(plan.model_dump()))("?").output == left.model_dump()
    assert json.loads(remove(saying(plan.model_dump_json()))("?").output) == left.model_dump()
    assert remove(saying(Advice(["thing", "Gerbv"])))("?").output == Advice(["Gerbv"])
    assert len(plan.steps) == 2


@pytest.mark.parametrize("answer", [Plan(steps=[Step(tool="RouteWizard Pro")]), {"tool": "RouteWizard Pro"}])
def test_a_removal_that_leaves_no_valid_answer_rejects(grounder, answer):
    assert grounder.wrap(saying(answer), policy="remove")("?").status == "rejected"


def test_a_repeated_json_key_hides_nothing(grounder):
    assert grounder.wrap(saying('{"tool": "RouteWizard Pro", "tool": "KiCad"}'))("?").status == "rejected"


def test_an_agent_gets_what_it_asks_for(grounder):
    @grounder.wrap(where="price=0")
    def agent(question, context, vocabulary, schema, briefing, tone="dry"):
        assert "Views Gerber files" in context and "Gerbv" in briefing.instructions and tone == "warm"
        assert "PLECS" not in vocabulary
        assert schema["properties"]["picks"]["items"]["properties"]["name"]["enum"] == list(vocabulary)
        return {"picks": [{"name": vocabulary[0], "reason": "It fits."}]}

    result = agent("View Gerber files", tone="warm")
    assert ([item.name for item in result.items], agent.__name__) == (["Gerbv"], "agent")
    assert set(result.mechanisms.values()) == {"prompt"}
    assert grounder.wrap(lambda question, context: context)("?", context=GOOD).text == GOOD


def test_an_agent_is_not_called_with_an_empty_vocabulary(grounder):
    result = grounder.wrap(lambda question, schema: pytest.fail("called"), where="price>1000")("Layout?")
    assert (result.status, result.why) == ("abstained", "requirements")


def test_async_agents_methods_and_lambdas(grounder):
    calls = []

    async def agent(question):
        calls.append(question)
        return GOOD

    class Bot:
        @grounder.wrap
        async def answer(self, question):
            return await agent(question)

    async def main():
        return [
            await each("Layout?")
            for each in (grounder.wrap(agent), grounder.wrap(lambda q: agent(q)), Bot().answer)
        ]

    assert [(r.status, r.trace.question) for r in asyncio.run(main())] == [("grounded", "Layout?")] * 3
    assert len(calls) == 3


def test_the_agents_own_errors_pass_through(grounder):
    with pytest.raises(ZeroDivisionError):
        grounder.wrap(lambda question: 1 / 0)("?")


@pytest.mark.parametrize(
    ("terms", "advice"),
    [
        ({"policy": "drop"}, "reject"),
        ({"polcy": "x"}, "policy"),
        ({"where": "x=1"}, "price"),
        ({"arguments": "a"}, "tool"),
    ],
)
def test_bad_terms_fail_at_once(grounder, terms, advice):
    with pytest.raises(InputError, match=advice):
        grounder.wrap(**terms)


@pytest.mark.parametrize("returned", [None, 7, iter("stream")])
def test_an_answer_that_cannot_be_checked_is_an_error(grounder, returned):
    with pytest.raises(InputError, match="Return text"):
        grounder.wrap(saying(returned))("?")


def reply(content=None, *calls):
    tool_calls = [
        {"id": f"c{n}", "type": "function", "function": {"name": name, "arguments": arguments}}
        for n, (name, arguments) in enumerate(calls)
    ]
    return ChatCompletion(
        **completion(content, tool_calls=tool_calls)[1] | {"created": 0, "model": "RouteWizard"}
    )


def test_a_chat_completion_is_checked_and_edited_in_its_message_only(grounder):
    messages = [{"role": "user", "content": [{"type": "text", "text": "Layout?"}]}]
    result = grounder.wrap(saying(reply(BAD)), policy="remove")(messages)
    assert (result.output.choices[0].message.content, result.trace.question) == (GOOD, "Layout?")


TOOL_TERMS = {
    "tools": [{"type": "function", "function": {"name": "install"}}],
    "arguments": "install.apps.name",
}


def test_a_legitimate_call_passes_untouched(grounder):
    returned = reply(None, ("install", '{"apps": [{"name": "KiCad"}], "note": "RouteWizard Pro"}'))
    result = grounder.wrap(saying(returned), **TOOL_TERMS)("?")
    assert result.output is returned
    assert (result.status, result.items[0].name) == ("grounded", "KiCad")


@pytest.mark.parametrize("policy", ["reject", "remove", "annotate", "retry"])
@pytest.mark.parametrize(
    "call",
    [
        ("order_part", "{}"),
        ("Install", "{}"),
        ("install", '{"apps": [{"name": "thing"}]}'),
        ("install", '{"apps": ["K'),
    ],
)
def test_a_bad_call_never_passes(grounder, policy, call):
    result = grounder.wrap(saying(reply(GOOD, call)), policy=policy, **TOOL_TERMS)("?")
    assert (result.status, result.output) == ("rejected", None)


def test_by_default_the_tools_are_the_active_items(grounder):
    assert grounder.wrap(saying(reply(None, ("Gerbv", "{}"))))("?").status == "grounded"
    assert grounder.wrap(saying(reply(None, ("Protel", "{}"))))("?").status == "rejected"
