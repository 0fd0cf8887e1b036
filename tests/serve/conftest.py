import contextlib
import threading
import time
from types import SimpleNamespace

import httpx2
import openai
import pytest
import uvicorn

from grounding import Grounder, Inventory
from grounding.serve import create_app
from grounding.serve.listening import listen, url_of
from tests.ask.conftest import TOOLS

INVENTORY = Inventory.from_records([*TOOLS, "Git", "GitLab", "Java", "JavaScript"])
GOOD = "Use KiCad for the layout. Then open Gerbv."
BAD = "Use KiCad for the layout. You could also try RouteWizard Pro. Then open Gerbv."
ASKED = [{"role": "user", "content": "What lays out circuit boards?"}]
FIND_PART = [{"type": "function", "function": {"name": "find_part", "parameters": {"type": "object"}}}]


def call(name, arguments="{}", id="c7"):
    return {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@contextlib.contextmanager
def running(app, key):
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1))
    with listen("127.0.0.1", 0, has_key=False) as listener:
        url = url_of(listener)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        with (
            openai.OpenAI(base_url=url, api_key=key, max_retries=0, timeout=120) as client,
            httpx2.Client(base_url=url.removesuffix("/v1"), timeout=120) as http,
        ):
            yield Proxy(client, http)
        server.should_exit = True
        thread.join()


class Proxy:
    def __init__(self, client, http):
        self.client, self.http = client, http

    def chat(self, messages=ASKED, **fields):
        return self.client.chat.completions.create(model="m", messages=messages, **fields)

    def stream(self, **fields):
        """A whole stream, with the text, calls and ending of its first choice."""
        chunks = list(self.chat(stream=True, **fields))
        parts = [part for chunk in chunks for part in chunk.choices if part.index == 0]
        last = next(part for part in parts if part.finish_reason)
        return SimpleNamespace(
            chunks=chunks,
            dump="".join(chunk.model_dump_json() for chunk in chunks),
            text="".join(part.delta.content or "" for part in parts),
            calls=[each.to_dict() for part in parts for each in part.delta.tool_calls or ()],
            finish=last.finish_reason,
            outcome=last.grounding,
        )


@pytest.fixture
def proxy(server):
    """Start a proxy on a free port, by default in front of the fake server."""
    with contextlib.ExitStack() as stack:

        def proxy(inventory=INVENTORY, upstream=server.url, key="client-secret", settings=None, **options):
            def grounder(inventory):
                return Grounder(inventory, **{"model": None, "embedder": None, **(settings or {})})

            return stack.enter_context(
                running(create_app(inventory, upstream, grounder=grounder, **options), key)
            )

        yield proxy
