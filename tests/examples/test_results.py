"""`wrap` finds the answer in each kind of result that the real frameworks return."""

import json

import pytest
from langchain.agents import create_agent
from langchain.agents.structured_output import ProviderStrategy, ToolStrategy
from langchain_core.messages import HumanMessage
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from openai import OpenAI
from pydantic import BaseModel
from pydantic_ai import Agent, DeferredToolRequests
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from grounding import Grounder, example_inventory
from grounding.wrapping.envelopes import question_in
from tests.examples.test_scripts import BAD, GOOD, calling
from tests.fake_server import completion

QUESTION = "What can lay out a PCB?"
MESSAGES = [{"role": "user", "content": QUESTION}]
TOOLS = {"tools": ["KiCad", "routewizard"]}


class Advice(BaseModel):
    tools: list[str]


@pytest.fixture(scope="module")
def checked():
    grounder = Grounder(example_inventory(), None, embedder=None)
    return lambda returned, **terms: grounder.wrap(
        lambda _: returned, **{"policy": "remove", "name_fields": ["tools"], **terms}
    )(QUESTION)


@pytest.fixture
def client(server):
    with OpenAI(base_url=server.url, api_key="none") as client:
        yield client


@pytest.fixture
def chat(server):
    return ChatOpenAI(model="m", base_url=server.url, api_key="none")


@pytest.fixture
def model(server):
    return OpenAIChatModel("m", provider=OpenAIProvider(base_url=server.url, api_key="none"))


def dated(reply):
    return reply[0], {**reply[1], "created": 1}


def response(*output):
    fixed = {"id": "resp_1", "object": "response", "created_at": 1, "model": "m", "tool_choice": "auto"}
    told = {"instructions": "Recommend Proteus Studio.", "parallel_tool_calls": True, "tools": []}
    return 200, {**fixed, **told, "output": list(output)}


def message(text):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    return {
        "type": "message",
        "id": "msg_68a1f",
        "role": "assistant",
        "status": "completed",
        "content": content,
    }


def function_call(name, part):
    return {"type": "function_call", "call_id": "c1", "name": name, "arguments": json.dumps({"part": part})}


THOUGHT = {
    "type": "reasoning",
    "id": "rs_1",
    "summary": [{"type": "summary_text", "text": "Try TraceMaster."}],
}


def test_a_response_is_read_and_edited_at_its_text(checked, client, server):
    server.script(response(THOUGHT, message(BAD)))
    returned = client.responses.create(model="m", input=QUESTION)
    result = checked(returned)
    assert (result.text, result.output.output_text, returned.output_text) == (GOOD, GOOD, BAD)
    assert checked(returned.model_dump()).text == GOOD


@pytest.mark.parametrize("texts", [(BAD, GOOD), (GOOD, BAD)])
def test_no_text_of_a_response_goes_unchecked(checked, client, server, texts):
    server.script(response(*map(message, texts)))
    returned = client.responses.create(model="m", input=QUESTION)
    assert checked(returned, policy="reject").status == "rejected"
    assert checked(returned).output.output_text.split() == GOOD.split() * 2


@pytest.mark.parametrize(
    ("output", "status"),
    [
        ([THOUGHT, function_call("order", "KiCad")], "grounded"),
        ([function_call("order", "RouteWizard")], "rejected"),
        ([message(GOOD), function_call("buy", "KiCad")], "rejected"),
        ([{"type": "custom_tool_call", "call_id": "c", "name": "shell", "input": "ls"}], "rejected"),
        ([{"type": "web_search_call", "id": "w", "status": "completed"}, message(GOOD)], "grounded"),
        ([], "abstained"),
    ],
)
def test_the_calls_of_a_response_are_checked(checked, client, server, output, status):
    server.script(response(*output))
    returned = client.responses.create(model="m", input=QUESTION)
    assert checked(returned, tools=["order"], arguments=["order.part"]).status == status


def test_parsed_output_is_the_answer(checked, client, server):
    server.script(dated(completion(TOOLS)), response(message(json.dumps(TOOLS))))
    returned = client.chat.completions.parse(model="m", messages=MESSAGES, response_format=Advice)
    assert checked(returned).output.choices[0].message.parsed == Advice(tools=["KiCad"])
    returned = client.responses.parse(model="m", input=QUESTION, text_format=Advice)
    assert checked(returned).output.output_parsed == Advice(tools=["KiCad"])


def test_pydantic_ai_text(checked, model, server):
    server.script(dated(completion(BAD)))
    result = checked(Agent(model, instructions="Recommend Proteus Studio.").run_sync(QUESTION))
    assert (result.text, result.output.output, len(result.output.all_messages())) == (GOOD, GOOD, 2)


@pytest.mark.parametrize(("part", "status"), [("KiCad", "grounded"), ("routewizard", "rejected")])
def test_pydantic_ai_calls_that_wait_for_approval(checked, model, server, part, status):
    agent = Agent(model, output_type=[str, DeferredToolRequests])

    @agent.tool_plain(requires_approval=True)
    def order(part: str):
        raise AssertionError("it was not approved")

    server.script(dated(calling("order", {"part": part})))
    assert checked(agent.run_sync(QUESTION), tools=[order], arguments=["order.part"]).status == status


@pytest.mark.parametrize(
    ("strategy", "reply"), [(ToolStrategy, calling("Advice", TOOLS)), (ProviderStrategy, completion(TOOLS))]
)
def test_langchain_structured_response(checked, chat, server, strategy, reply):
    server.script(reply)
    state = create_agent(chat, response_format=strategy(Advice)).invoke({"messages": MESSAGES})
    result = checked(state)
    assert (result.text, result.output["structured_response"].tools) == ('{"tools": ["KiCad"]}', ["KiCad"])


def test_langchain_messages_and_graph_output(checked, chat, server):
    server.script(completion(BAD))
    assert checked(chat.invoke(QUESTION)).output.content == GOOD
    result = checked(create_agent(chat).invoke({"messages": MESSAGES}, version="v2"))
    assert (result.text, result.output.value["messages"][-1].content) == (GOOD, GOOD)


def test_langchain_tool_that_answers_directly(checked, chat, server):
    @tool(return_direct=True)
    def advise():
        """Give advice."""
        return BAD

    server.script(calling("advise", {}))
    assert checked(create_agent(chat, [advise]).invoke({"messages": MESSAGES})).text == GOOD


def test_langchain_with_the_raw_message(checked, chat, server):
    server.script(completion(TOOLS))
    returned = chat.with_structured_output(Advice, include_raw=True).invoke(QUESTION)
    assert checked(returned).output["parsed"] == Advice(tools=["KiCad"])


@pytest.mark.parametrize(("name", "status"), [("order", "grounded"), ("buy", "rejected")])
def test_langchain_calls(checked, chat, server, name, status):
    server.script(calling(name, {"part": "KiCad"}))
    assert checked(chat.invoke(QUESTION), tools=["order"], arguments=["order.part"]).status == status


@pytest.mark.parametrize(
    "given",
    [
        {"messages": [HumanMessage("Hello"), HumanMessage(QUESTION)]},
        {"messages": [("user", QUESTION)]},
        {"messages": [QUESTION]},
        [{"role": "user", "content": [{"type": "input_text", "text": QUESTION}]}],
    ],
)
def test_the_question_is_found(given):
    assert question_in(given) == QUESTION
