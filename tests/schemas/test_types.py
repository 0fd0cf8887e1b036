"""Awkward but ordinary ways to declare an answer."""

from __future__ import annotations

import enum
from dataclasses import dataclass, make_dataclass
from typing import Annotated, Any, NamedTuple, NotRequired

import pytest
from pydantic import AliasChoices, BaseModel, Field, RootModel, computed_field
from typing_extensions import TypedDict

from grounding import Grounder, InputError, Listed
from tests.schemas.conftest import QUESTION
from tests.schemas.test_asking import ask

Tool = Annotated[str, Listed()]
MARKED = {"type": "string", "x-listed": True}
# No detector takes this for a name, so only a mark can catch it.
UNLISTED = "do it by hand"
STRAY = "You could also try RouteWizard Pro."


@pytest.fixture
def wrapped(bench):
    grounder = Grounder(bench, None, embedder=None)
    return lambda answer, **terms: grounder.wrap(lambda question: answer, **terms)(QUESTION)


def test_a_mark_needs_no_brackets(bench):
    class Advice(BaseModel):
        using: Annotated[str, Listed]

    assert ask(bench, Advice, {"using": UNLISTED}, {"using": "kicad"})[0].output.using == "KiCad"


class Typed(TypedDict):
    using: Tool
    spare: NotRequired[Tool]


def test_null_leaves_an_optional_reference_out(bench):
    class Defaulted(BaseModel):
        using: Tool
        spare: Tool = "LTspice"

    plain = {"type": "object", "properties": {"using": MARKED, "spare": MARKED}, "required": ["using"]}
    reply = {"using": "kicad", "spare": None}
    assert ask(bench, plain, reply)[0].output == {"using": "KiCad"}
    assert [item.name for item in ask(bench, Defaulted, reply)[0].items] == ["KiCad", "LTspice"]
    assert ask(bench, Typed, reply)[0].output == {"using": "KiCad"}
    assert ask(bench, plain, {"using": None, "spare": "KiCad"})[0].status == "abstained"


def test_what_the_object_holds_is_checked_though_its_json_differs(bench):
    class Advice(BaseModel):
        using: Tool
        spare: Tool = Field("KiCad", validation_alias=AliasChoices("a", "b"), serialization_alias="c")
        notes: str = Field("", exclude=True)

    assert ask(bench, Advice, {"using": "KiCad", "b": "PLECS"})[0].status == "grounded"
    for extra in [{"b": UNLISTED}, {"notes": STRAY}]:
        assert ask(bench, Advice, {"using": "KiCad", **extra})[0].status == "rejected"


def test_a_type_that_cannot_be_read_is_named_with_the_cause(bench, wrapped):
    class Inner:
        pass

    @dataclass
    class Outer:
        inner: Inner

    @dataclass
    class Marked:
        using: Annotated[Inner, Listed()]

    with pytest.raises(InputError, match=r"Outer\. Define or import"):
        ask(bench, Outer, "{}")
    with pytest.raises(InputError, match=r"mark on Marked\.using"):
        wrapped(Marked("KiCad"))


class Client:
    pass


def test_an_unreadable_field_hides_no_mark(wrapped):
    class Local:
        pass

    @dataclass
    class Advice:
        using: Tool
        client: Client
        local: Local

    assert wrapped(Advice("KiCad", Client(), None)).status == "grounded"
    assert wrapped(Advice(UNLISTED, Client(), None)).status == "rejected"


class Choice(enum.Enum):
    LISTED = "KiCad"
    OTHER = UNLISTED


def test_a_marked_enum_is_judged_by_its_value(wrapped):
    class Advice(BaseModel):
        using: Annotated[Choice, Listed()]
        ratings: dict[Annotated[Choice, Listed()], int] = {}

    assert wrapped(Advice(using=Choice.LISTED, ratings={Choice.LISTED: 1})).status == "grounded"
    assert wrapped(Advice(using=Choice.OTHER)).status == "rejected"


def test_a_computed_field_is_audited_and_cannot_be_marked(wrapped):
    class Advice(BaseModel):
        using: Tool

        @computed_field
        def tip(self) -> str:
            return STRAY

    assert {wrapped(Advice(using="KiCad"), policy=p).status for p in ("reject", "annotate")} == {"rejected"}


def test_root_models_and_named_tuples_keep_their_shape(wrapped):
    class Pair(NamedTuple):
        why: str
        hours: int

    tools, notes = RootModel[list[Tool]], RootModel[dict[str, Any]]
    result = wrapped(tools(["KiCad", UNLISTED]), policy="remove")
    assert (result.output, result.text) == (tools(["KiCad"]), '["KiCad"]')
    assert wrapped(notes({"a": f"Use KiCad. {STRAY}"}), policy="remove").output == notes({"a": "Use KiCad."})
    assert wrapped(Pair(f"Use KiCad. {STRAY}", 2), policy="remove").output.why == "Use KiCad."


def test_a_json_schema_may_leave_types_out(bench):
    schema = {"properties": {"step": {"properties": {"using": {"items": True, "x-listed": True}}}}}
    exported = Grounder(bench, None, embedder=None).json_schema(output=schema)
    assert "KiCad" in exported["properties"]["step"]["properties"]["using"]["items"]["enum"]


def test_a_mark_that_would_not_be_checked_is_refused(bench):
    with pytest.raises(InputError, match="under patternProperties"):
        ask(bench, {"type": "object", "patternProperties": {".*": MARKED}}, "{}")
    assert ask(bench, {"type": "object", "properties": {"then": MARKED}}, {"then": "KiCad"})[0].items


def test_a_declared_field_is_not_taken_for_a_name(bench, wrapped):
    assert wrapped(make_dataclass("Advice", ["bestOne"])("KiCad")).status == "grounded"
    schema = {"type": "object", "properties": {"bestOne": MARKED}}
    result, _ = ask(bench, schema, {"bestOne": "KiCad"})
    assert (result.status, result.mentions) == ("grounded", ())
