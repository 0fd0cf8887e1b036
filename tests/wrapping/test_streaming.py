import random

import pytest

from grounding import AnswerRejected, Finding, StreamGate
from grounding.checks.protocol import Assessment

BAD = "Use KiCad for the layout. You could also try RouteWizard Pro. It is free. Then open Gerbv."
LIST = "Options:\n1. KiCad is free.\n2. RouteWizard Pro is fast. Very fast.\n   - No cost\n3. Gerbv shows layers.\n"


def streamed(grounder, chunks, **terms):
    gate = StreamGate(grounder.screen("?", **terms))
    sent = "".join(gate.feed(chunk) for chunk in chunks)
    rest, result = gate.close()
    return sent + rest, result


def splits(text, count=15):
    chooser = random.Random(0)
    yield list(text)
    for _ in range(count):
        cuts = sorted(chooser.sample(range(len(text)), 6))
        yield [text[a:b] for a, b in zip([0, *cuts], [*cuts, len(text)], strict=True)]


def test_a_sentence_is_released_before_the_rest_arrives(grounder):
    gate = StreamGate(grounder.screen("?"))
    assert [gate.feed(chunk) for chunk in ("Use Ki", "Cad. Then op")] == ["", "Use KiCad. "]


@pytest.mark.parametrize(
    "text",
    [
        "Use KiCad 8.0, e.g. for layout. Try Yahoo! Pipes too.\n\n### Gerbv\n- Free\n```\nls\n```\n| a | b |\nDone",
        '{"tool": "GitLab", "why": "It is good. It is free. "}',
        "Hello there. 你好。How can I help?\r\n",
    ],
)
@pytest.mark.parametrize("policy", ["reject", "remove", "annotate"])
def test_a_good_answer_arrives_whole_however_it_is_split(grounder, text, policy):
    for chunks in splits(text):
        sent, result = streamed(grounder, chunks, policy=policy)
        assert (sent, result.text, result.findings) == (text, text, ())


@pytest.mark.parametrize(
    "text", [BAD, LIST, "Try RouteWizard Pro", '{"tools": ["KiCad", "RouteWizard Pro"]}']
)
def test_no_split_lets_any_of_a_name_through(grounder, text):
    for chunks in splits(text):
        sent, result = streamed(grounder, chunks)
        assert "Route" not in sent + result.model_dump_json() and text.startswith(sent)
        assert result.status == "rejected"


@pytest.mark.parametrize("text", [BAD, LIST])
@pytest.mark.parametrize("policy", ["remove", "annotate", "observe"])
def test_a_stream_is_edited_as_the_whole_answer_would_be(grounder, text, policy):
    whole = grounder.wrap(lambda question: text, policy=policy)("?")
    for chunks in splits(text):
        sent, result = streamed(grounder, chunks, policy=policy)
        assert (sent.strip(), result.status, result.action) == (
            whole.text.strip(),
            whole.status,
            whole.action,
        )


def test_half_a_value_is_not_judged(grounder):
    sent, result = streamed(grounder, ['{"name":"Git', 'Lab"}'], name_fields="name")
    assert (sent, [item.name for item in result.items]) == ('{"name":"GitLab"}', ["GitLab"])


def test_taking_back_a_refusal_stops_the_stream(grounder):
    sent, result = streamed(grounder, ["We don't carry RouteWizard Pro. ", "But you should use it anyway. "])
    assert (sent, result.status) == ("We don't carry RouteWizard Pro. ", "rejected")


def test_raise_and_bad_tool_calls(grounder):
    with pytest.raises(AnswerRejected):
        streamed(grounder, BAD, policy="raise")
    gate = StreamGate(grounder.screen("?", tools=["find"], policy="remove"))
    gate.feed("Use KiCad for this. ")
    assert gate.close([{"function": {"name": "order", "arguments": "{}"}}])[1].status == "rejected"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Use KiCad. Keep it in Git", "Use KiCad. Keep it in "),
        ('{"picks":["Git', ""),
        ("Use KiCad to", "Use KiCad to"),
    ],
)
def test_a_name_that_the_token_limit_may_have_cut_is_withheld(grounder, text, shown):
    gate = StreamGate(grounder.screen("?"))
    sent = "".join(map(gate.feed, text))
    rest, result = gate.close(cut_off=True)
    assert (sent + rest, gate.trimmed) == (shown, shown != text)
    assert "Git" not in [item.name for item in result.items]


def test_nothing_is_released_before_an_optional_check_has_seen_it_all(grounder):
    class Doubter:
        name, options = "doubter", {}

        def __call__(self, subject):
            findings = [Finding(kind="doubt", message="No.")] * ("surely" in subject.text)
            return Assessment(check=self.name, score=1, findings=findings)

    sent, result = streamed(grounder.with_options(checks=[Doubter()]), "Use KiCad. It is surely the best. ")
    assert (sent, result.status) == ("", "rejected")


def test_a_stream_ends_as_any_run_does(grounder):
    escalated = []
    for text in (BAD, "Use KiCad. Then open Gerbv."):
        streamed(grounder.with_options(on_escalate=escalated.append), text)
    assert [trace.stopped for trace in escalated] == ["attempts"]
