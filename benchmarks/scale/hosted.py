"""The client's share of a hosted call, beside Instructor's. The server is on loopback, in another process."""

import json
import random
import statistics
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Literal

from .common import Row, measure, names, records

TARGET_SIZE = 10_000
WARM_UP, CALLS = 5, 100
SHORTLIST = 10
ASKS = ["What can I use for {}?", "I need a library for {}.", "Which package is best for {}?"]
REASONS = [
    "It is made for {}, which is what you describe.",
    "A lighter choice if you mostly care about {}.",
    "Its description mentions {}, so it is worth a look too.",
]
Call = Callable[[str], Any]


def run(sizes: list[int], source: Path | None) -> Iterator[Row]:
    import instructor  # noqa: F401  (If it is missing, say so before anything is measured.)

    with server() as url:
        for size in (size for size in sizes if size <= TARGET_SIZE):

            def median(client: Callable[..., Call], *options: Any, size: int = size) -> float:
                return measure(timed_calls, client, url, size, source, *options).result

            target = "ours < 25" * (size == TARGET_SIZE)
            usual, lexical = median(ours, {}), median(ours, {"embedder": None})
            same = median(with_instructor, SHORTLIST)
            yield Row("Hosted call", size, usual, same, "Instructor, same enum", "ms", target)
            yield Row("Hosted call, no embedder", size, lexical, same, "Instructor, same enum", "ms")
            yield Row(
                "Hosted call", size, usual, median(with_instructor, size), "Instructor, every name", "ms"
            )
            yield Row("Hosted call", size, usual, median(with_sdk), "the SDK alone", "ms")


def timed_calls(client: Callable[..., Call], url: str, size: int, source: Path | None, *options: Any) -> Any:
    """No question is asked twice, so that no cache of answers could help."""
    chance = random.Random(2)
    descriptions = [record["description"].lower().split() for record in records(size, source)]
    needs = dict.fromkeys(" ".join(chance.sample(chance.choice(descriptions), 4)) for _ in range(2 * CALLS))
    questions = [chance.choice(ASKS).format(need) for need in needs]
    call = client(url, size, source, *options)

    def work() -> float:
        times = []
        for question in questions:
            start = time.process_time()
            if call(question):
                times.append(time.process_time() - start)
            if len(times) == WARM_UP + CALLS:
                break
        return 1000 * statistics.median(times[WARM_UP:])

    return work


def ours(url: str, size: int, source: Path | None, options: dict[str, Any]) -> Call:
    from grounding import Grounder, Inventory

    grounder = Grounder(Inventory.from_records(records(size, source)), "openai:m", base_url=url, **options)

    def call(question: str) -> bool:
        """An abstention that needed no call would flatter us, so it is not counted."""
        result = grounder.ask(question)
        assert result.status != "error", result.text
        return bool(result.trace.attempts)

    return call


def with_instructor(url: str, size: int, source: Path | None, offered: int) -> Call:
    """Its response model is built once, although a shortlist would need a new one for each question."""
    import instructor
    from openai import OpenAI
    from pydantic import create_model

    pick = create_model("Pick", name=Literal[tuple(names(size, source)[:offered])], reason=str)
    picks = create_model("Picks", picks=list[pick])
    client = instructor.from_openai(OpenAI(base_url=url, api_key="none"), mode=instructor.Mode.JSON_SCHEMA)
    return lambda question: client.create(model="m", response_model=picks, messages=_messages(question)).picks


def with_sdk(url: str, size: int, source: Path | None) -> Call:
    from openai import OpenAI

    from grounding.models import AnswerForm

    schema = AnswerForm(names=tuple(names(size, source)[:SHORTLIST])).json_schema()
    form: Any = {"type": "json_schema", "json_schema": {"name": "picks", "schema": schema}}
    create = OpenAI(base_url=url, api_key="none").chat.completions.create
    return lambda question: create(model="m", messages=_messages(question), response_format=form)


def _messages(question: str) -> Any:
    return [{"role": "system", "content": "You recommend tools."}, {"role": "user", "content": question}]


@contextmanager
def server() -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), _Picker) as listening:
        threading.Thread(target=listening.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{listening.server_port}/v1"
        finally:
            listening.shutdown()


class _Picker(BaseHTTPRequestHandler):
    """Picks the first three names of the request's enum, with reasons in words from the question."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        enums: list[list[str]] = []
        body = json.loads(
            self.rfile.read(int(self.headers["Content-Length"])),
            object_hook=lambda node: enums.append(node.get("enum")) or node,
        )
        need = " ".join(body["messages"][-1]["content"].split()[-3:]).strip('"?.')
        offered = next(filter(None, enums))
        picks = [
            {"name": name, "reason": why.format(need)} for name, why in zip(offered, REASONS, strict=False)
        ]
        message = {"role": "assistant", "content": json.dumps({"picks": picks})}
        choice = {"index": 0, "finish_reason": "stop", "message": message}
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        reply = json.dumps(
            {"id": "c", "object": "chat.completion", "model": "m", "choices": [choice], "usage": usage}
        )
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply.encode())

    def log_message(self, *_: Any) -> None:
        pass
