"""Agents and answers that are not shaped as the examples are."""

import functools
from typing import Annotated, Any, Optional

import pytest
from pydantic import BaseModel, Field

from grounding import InputError, Listed
from tests.wrapping.test_agents import BAD, GOOD, saying

# No detector takes this for a name, so only an exact check can catch it.
UNLISTED = "do it by hand"


class Advice(BaseModel):
    best_one: Annotated[str, Listed()] = Field(alias="bestOne")
    spares: Annotated[list[str], Listed()] = []


def test_a_parameter_of_another_type_is_left_alone(grounder):
    def agent(
        question,
        context: dict[str, Any] | None = None,
        feedback: bool = True,
        schema: "type[dict]" = int,
        vocabulary: Optional[list[str]] = None,  # noqa: UP045
    ):
        assert (context, feedback, schema, "KiCad" in vocabulary) == (None, True, int, True)
        return GOOD

    assert grounder.wrap(agent)("KiCad?").status == "grounded"


def test_what_a_partial_passes_is_not_replaced(grounder):
    assert grounder.wrap(functools.partial(lambda question, context: context, context=GOOD))("?").text == GOOD


def test_an_agent_with_a_spread_or_no_signature(grounder):
    def agent(*args):
        return GOOD if "cannot be used" in args[0] and args[1] == 7 else BAD

    assert grounder.wrap(agent, policy="retry")("Layout?", 7).text == GOOD
    assert grounder.wrap(str)(GOOD).status == "grounded"


@pytest.mark.parametrize("policy", ["reject", "remove", "annotate"])
@pytest.mark.parametrize(
    "answer",
    [
        {"bestOne": [UNLISTED], "spares": ["KiCad"]},
        {"bestOne": 555, "spares": ["KiCad"]},
        {"best": UNLISTED, "spares": ["KiCad"]},
        {"best_one": UNLISTED, "spares": ["KiCad"]},
        f'Here it is: {{"bestOne": "{UNLISTED}", "spares": ["KiCad"]}}',
        f'{{"bestOne": "{UNLISTED}", "bestOne": "KiCad"}}',
    ],
)
def test_no_other_shape_gets_past_the_marks_of_an_output(grounder, answer, policy):
    assert grounder.wrap(saying(answer), output=Advice, policy=policy)("?").status == "rejected"


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        ({"bestOne": "KiCad"}, "grounded"),
        (Advice(bestOne="KiCad").model_dump(), "grounded"),
        ({"bestOne": "KiCad", "spares": [UNLISTED]}, "grounded"),
        ({"bestOne": None}, "abstained"),
        ("You're welcome!", "abstained"),
    ],
)
def test_what_fits_an_output_passes(grounder, answer, status):
    assert grounder.wrap(saying(answer), output=Advice, policy="remove")("?").status == status


def test_a_name_field_may_be_given_by_its_alias(grounder):
    class Plain(BaseModel):
        best_one: str = Field(alias="bestOne")

    assert grounder.wrap(saying([Plain(bestOne=UNLISTED)]), name_fields="bestOne")("?").status == "rejected"


@pytest.mark.parametrize("content", [{"advice": BAD}, [{"advice": BAD}]])
def test_a_message_that_holds_data_is_checked(grounder, content):
    assert grounder.wrap(saying({"role": "assistant", "content": content}))("?").status == "rejected"


@pytest.mark.parametrize(("name", "status"), [("order", "grounded"), ("buy", "rejected")])
def test_a_call_among_the_parts_of_a_message_is_checked(grounder, name, status):
    message = {"role": "assistant", "content": [{"type": "tool_use", "name": name, "input": {"a": "KiCad"}}]}
    one_tool = {"name": "order", "input_schema": {}}
    assert grounder.wrap(saying(message), tools=one_tool, arguments="order.a")("?").status == status


def test_the_unchecked_fields_of_a_state_are_named(grounder):
    state = {"messages": [{"role": "assistant", "content": GOOD}], "steps": 2}
    assert not grounder.wrap(saying(state))("?").warnings
    assert grounder.wrap(saying(state | {"answer": BAD}))("?").warnings[0].endswith("state: answer.")


def test_a_result_can_be_dumped_whatever_the_agent_wrote(grounder):
    assert GOOD in grounder.wrap(saying(f"{GOOD} \ud800"))("?").model_dump_json()


def test_a_result_and_its_drafts_are_no_answer(grounder):
    with pytest.raises(InputError, match="checked already"):
        grounder.wrap(grounder.wrap(saying(BAD)), policy="annotate")("?")


@pytest.mark.parametrize(
    ("terms", "advice"),
    [
        ({"tools": ["order"], "arguments": "ordr.part"}, "none of the tools: order"),
        ({"arguments": {"order.part": "x=1"}}, "price"),
        ({"output": {"type": "object", "properties": ["a"]}}, "not a valid JSON Schema"),
        ({"output": {}}, "An output is"),
    ],
)
def test_terms_that_would_check_nothing_fail_at_once(grounder, terms, advice):
    with pytest.raises(InputError, match=advice):
        grounder.wrap(**terms)


def test_a_screening_needs_the_question_as_text(grounder):
    with pytest.raises(InputError, match="is text"):
        grounder.screen([{"role": "user", "content": "Layout?"}])
