import json

import pytest

from grounding import Grounder, InputError, Inventory, OpenAIModel, ScriptedModel, Trace
from tests.fake_server import completion

NAMES = [f"part-{number}" for number in range(1500)]


@pytest.fixture(scope="module")
def parts():
    return Inventory.from_records({"name": name, "size": at % 3} for at, name in enumerate(NAMES))


def whole(inventory, model, **settings):
    return Grounder(inventory, model, embedder=None, scope="inventory", **settings)


def test_a_large_vocabulary_stays_out_of_the_prompt_and_the_trace(parts):
    model = ScriptedModel(ScriptedModel.picks("part-1499"))
    result = whole(parts, model).ask("part 7")
    [request], stored = model.requests, result.trace.model_dump_json()
    assert (result.items[0].name, result.mechanisms["vocabulary"]) == ("part-1499", "prompt")
    assert (len(request.form.names), request.form.unshown, len(request.allowed)) == (10, 1490, 1500)
    assert sum(json.dumps(name) in request.messages[1].content for name in NAMES) == 10
    assert len(stored) < 6000 and Trace.model_validate_json(stored) == result.trace


def test_the_trie_is_built_once_for_an_inventory_and_filter(parts):
    model = ScriptedModel(ScriptedModel.picks())
    for question, where in [("part 7", None), ("an alternative to part-8", None), ("part 7", "size=1")]:
        whole(parts, model).ask(question, where=where)
    everything, without_one, filtered = (request.allowed for request in model.requests)
    assert everything.trie is without_one.trie
    assert ("part-8" in everything, "part-8" in without_one) == (True, False)
    assert (len(filtered), len(model.requests[2].form.names), "part-3" in filtered) == (500, 500, False)


def test_whatever_must_list_the_names_refuses_a_large_vocabulary(parts, server):
    server.script(completion(ScriptedModel.picks("part-7")))
    remote = whole(parts, OpenAIModel("m", base_url=server.url))
    schema = {"type": "object", "properties": {"part": {"type": "string", "x-listed": True}}}
    for call in (remote.ask, lambda q: remote.ask(q, output=schema), remote.wrap(lambda q, vocabulary: q)):
        with pytest.raises(InputError, match=r"1,500 names .* --scope shortlist"):
            call("part 7")
    assert not server.requests
    assert remote.ask("part 7", where="size=1").status == "grounded"


@pytest.mark.parametrize("config", ["C2", "C7"])
def test_a_real_model_is_held_to_names_that_its_prompt_does_not_show(parts, local_model, config):
    def without_reasons(request):  # They would only take time.
        form = request.form.model_copy(update={"reasons": False})
        return local_model.complete(request.model_copy(update={"form": form}))

    grounder = whole(parts, ScriptedModel(without_reasons), config=config, shortlist=1)
    [attempt] = grounder.ask_bare("part 7", fill_slots=True).attempts
    assert len(attempt.request.form.names) == 1
    assert len({pick.item for pick in attempt.picks} & set(NAMES)) == 3
    assert attempt.mechanisms["vocabulary"] == "token_mask"


def test_a_small_inventory_is_listed_and_scored(tools, local_model):
    [attempt] = whole(tools, local_model, shortlist=1).ask("I need to look at Gerber files").trace.attempts
    assert set(attempt.reply.scores.names) == {"KiCad", "LTspice", "PLECS", "Gerbv"}
    assert (attempt.passed, attempt.request.form.unshown) == (True, 0)
