import json

import openai
import pytest

from tests.serve.conftest import ASKED


def saying(text):
    """The real server writes this text, in its own tokens. `grammar` is a parameter that OpenAI lacks."""
    return {"extra_body": {"grammar": f"root ::= {json.dumps(text)}"}, "temperature": 0, "max_tokens": 60}


@pytest.fixture
def llama(proxy, llama_url):
    return lambda **options: proxy(upstream=llama_url, settings={"shortlist": 2}, **options)


def test_a_listed_name_passes_whole_and_streamed(llama):
    one, text = llama(), "Use KiCad for this. It is free."
    reply = one.chat(**saying(text))
    got = one.stream(**saying(text), stream_options={"include_usage": True})
    assert reply.choices[0].message.content == got.text == text
    assert reply.grounding["status"] == got.outcome["status"] == "grounded"
    assert reply.usage.prompt_tokens == got.chunks[-1].usage.prompt_tokens > 50
    assert len(one.client.models.list().data) == 1


def test_an_unlisted_name_stops_the_stream_and_its_tokens_stay_behind(llama):
    one, fields = llama(), saying("Use KiCad for this. You could also try RouteWizard Pro. Bye.")
    got = one.stream(**fields, logprobs=True)
    assert got.text.startswith("Use KiCad for this. \n\n") and got.finish == "content_filter"
    assert "Route" not in got.dump + one.chat(**fields, logprobs=True).model_dump_json()


def test_the_callers_schema_is_kept(llama):
    schema = {"type": "object", "properties": {"tool": {"enum": ["KiCad"]}}, "required": ["tool"]}
    form = {
        "type": "json_schema",
        "json_schema": {"name": "a", "schema": schema | {"additionalProperties": False}},
    }
    reply = llama(name_fields="tool").chat(response_format=form, temperature=0, max_tokens=40)
    assert json.loads(reply.choices[0].message.content) == {"tool": "KiCad"}


def test_observing_gives_what_the_server_gives(llama, llama_url):
    fields = {"temperature": 0, "max_tokens": 12, "extra_body": {"cache_prompt": False}}
    with openai.OpenAI(base_url=llama_url, api_key="none") as client:
        direct = client.chat.completions.create(model="m", messages=ASKED, **fields)
    assert llama(policy="observe").stream(**fields).text == direct.choices[0].message.content


def test_the_servers_own_error_comes_through(llama):
    with pytest.raises(openai.BadRequestError) as raised:
        llama().chat([{"role": "user", "content": "circuit boards " * 1000}], stream=True)
    assert (raised.value.type, raised.value.body["n_ctx"]) == ("exceed_context_size_error", 1024)
