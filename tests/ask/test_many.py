import itertools
import threading

import pytest

from grounding import Grounder, InputError, ScriptedModel
from tests.ask.conftest import TOOLS
from tests.fake_server import completion, error

GOOD = completion(ScriptedModel.picks("Gerbv"))
QUESTIONS = [f"Gerber viewer {number}" for number in range(13)]


def test_a_server_gets_four_questions_at_once_and_results_keep_their_order(server, remote):
    together, busy, most = threading.Barrier(4, timeout=60), [], []

    def with_three_others(_):
        busy.append(1)
        together.wait()
        most.append(len(busy))
        busy.pop()
        return GOOD

    server.script(GOOD, with_three_others)
    results = list(remote(TOOLS).ask_many(QUESTIONS))
    assert [(each.trace.question, each.status) for each in results] == [(q, "grounded") for q in QUESTIONS]
    assert max(most) == 4


def test_results_come_before_the_questions_end(tools):
    results = Grounder(tools, "none", embedder=None).ask_many(itertools.cycle(QUESTIONS), concurrency=3)
    assert [each.items[0].name for each in itertools.islice(results, 20)] == ["Gerbv"] * 20


@pytest.mark.parametrize(("status", "failures"), [(401, 1), (404, 1), (400, 5)])
def test_it_ends_on_a_failure_that_lasts_or_repeats(server, remote, status, failures):
    server.script(GOOD, error(status, "No."))
    statuses = [each.status for each in remote(TOOLS).ask_many(QUESTIONS)]
    assert statuses == ["grounded", *["error"] * failures]
    assert len({str(body["messages"]) for body in server.requests}) <= 1 + max(4, failures)


def test_one_failure_does_not_end_it(server, remote):
    server.script(lambda body: error(400, "No.") if "viewer 2" in str(body) else GOOD)
    failed = [bool(each.error) for each in remote(TOOLS).ask_many(QUESTIONS)]
    assert failed == [number == 2 for number in range(13)]


def test_one_question_in_place_of_a_list_is_refused(tools):
    with pytest.raises(InputError, match="list of questions"):
        Grounder(tools, "none", embedder=None).ask_many("Gerber viewer")


def test_a_local_model_answers_many_as_it_does_one(tools, local_model):
    grounder = Grounder(tools, local_model, embedder=None, shortlist=2, reasons="model", max_tokens=12)
    grounder = grounder.with_options(max_attempts=1)
    questions = ["View Gerber files", "Simulate power converters", "Lay out circuit boards"]
    replies = [each.trace.attempts[0].reply.text for each in grounder.ask_many(questions)]
    assert replies[2] == grounder.ask(questions[2]).trace.attempts[0].reply.text
    assert len(set(replies)) == 3
