import asyncio

from grounding import Grounder, Inventory


def test_the_server_enforces_the_enum(tools, llama_url):
    grounder = Grounder(tools, "openai:smol", base_url=llama_url, max_picks=1, max_tokens=80)
    result = grounder.ask("I need to look at Gerber files")
    assert result.status == "grounded"
    assert tools.resolve(result.items[0].name).active
    assert result.mechanisms == {"context": "prompt", "vocabulary": "server", "schema": "server"}


def test_awkward_names_come_back_exactly_over_the_async_client(llama_url):
    names = ['12" Pro', "a\\b", "立创EDA"]
    grounder = Grounder(Inventory.from_records(names), "openai:smol", base_url=llama_url, reasons="record")
    result = asyncio.run(grounder.aask("Recommend the 12 inch one."))
    assert result.status == "grounded"
    assert {item.name for item in result.items} <= set(names)


def test_a_prompt_over_the_window_is_reported_not_downgraded(tools, llama_url):
    result = Grounder(tools, "openai:smol", base_url=llama_url).ask("circuit boards " * 1000)
    assert (result.status, result.error.kind) == ("error", "too_long")
