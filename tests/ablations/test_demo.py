from grounding import ScriptedModel
from tests.fake_server import completion


def test_the_demo_shows_all_four_parts(run, server):
    def reply(body):
        if "response_format" not in body:
            return completion("Try RouteWizard.")
        name = body["response_format"]["json_schema"]["schema"]["properties"]["picks"]["items"]["properties"][
            "name"
        ]
        podcast = "podcast" in body["messages"][1]["content"]
        return completion(ScriptedModel.picks(*([] if podcast else name.get("enum", ["RouteWizard"])[:1])))

    server.script(reply)
    done = run("demo", "--model", "openai:m", "--base-url", server.url, "--questions", 2)
    assert done.status == 0
    assert all(
        part in done.out
        for part in ("Not in the inventory: RouteWizard", "Confidence:", "Nothing fits", "C5")
    )
