"""What the proxy adds, and whether it holds up under load. All on loopback.

    python benchmarks/proxy.py [--clients 64] [--requests 5000] [--samples 200] [--embedder none]

The upstream is a fake that fails one call in ten: in turn an HTTP 500, an unlisted name, and a connection that
breaks half-way. Half of the requests are streamed. Each carries a number that its answer must repeat.
The exit status is 1 if any was lost, crossed with another, let through, or otherwise not as expected.
"""

import argparse
import asyncio
import contextlib
import json
import re
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import httpx2
import openai
import uvicorn

from grounding import DEFAULT_EMBEDDER, example_questions
from grounding.serve.listening import listen, url_of

FAULTS = ("http_error", "unlisted", "broken")
LISTED = ("KiCad", "LTspice", "Altium Designer")
UNLISTED = ("RouteWizard Pro", "CircuitForge", "TraceMaster Studio", "Voltaro", "LTspyce")
QUESTIONS = [question.query for question in example_questions()]
SECONDS_PER_WORD = 0.02


def fault_of(number: int) -> str | None:
    """Two in twenty, one of them streamed."""
    return FAULTS[number // 20 % 3] if number % 20 in (8, 19) else None


def answer_to(number: int) -> str:
    other = UNLISTED[number // 60 % 5] if fault_of(number) == "unlisted" else LISTED[(number + 1) % 3]
    return (
        f"For request {number}, I would start with {LISTED[number % 3]}. It is easy to set up, and it covers "
        f"what you describe. If that does not suit you, you could also try {other}. Either way, begin with a "
        f"small design and check the results by hand. That settles request {number}."
    )


async def upstream(scope: Any, receive: Any, send: Any) -> None:
    data = b""
    while (message := await receive()).get("more_body"):
        data += message["body"]
    body = json.loads(data + message["body"])
    number = int(re.findall(r"request (\d+)", body["messages"][-1]["content"])[-1])
    fault, text, streamed = fault_of(number), answer_to(number), body.get("stream")

    def reply(key: str, content: str, finish: str | None) -> str:
        choice = {"index": 0, key: {"role": "assistant", "content": content}, "finish_reason": finish}
        return json.dumps({"id": str(number), "model": "m", "choices": [choice]})

    if fault == "http_error":
        parts, streamed = [json.dumps({"error": {"message": f"request {number} failed"}})], False
    elif streamed:
        events = [
            *(reply("delta", word, None) for word in re.findall(r"\s*\S+", text)),
            reply("delta", "", "stop"),
        ]
        parts = [f"data: {event}\n\n" for event in (*events, "[DONE]")]
    else:
        parts = [reply("message", text, "stop")]
    headers = [(b"content-type", b"text/event-stream" if streamed else b"application/json")]
    await send(
        {"type": "http.response.start", "status": 500 if fault == "http_error" else 200, "headers": headers}
    )
    for part in parts[: len(parts) // 2 if fault == "broken" else None]:
        await send({"type": "http.response.body", "body": part.encode(), "more_body": True})
        await asyncio.sleep(SECONDS_PER_WORD if body["model"] == "paced" else 0)
    if fault != "broken":  # Otherwise the server drops the connection.
        await send({"type": "http.response.body"})


class Seen(NamedTuple):
    text: str
    ending: str | None
    first_text: float
    seconds: float


async def request(client: openai.AsyncOpenAI, number: int, *, stream: bool, model: str = "m") -> Seen:
    messages: Any = [{"role": "user", "content": f"{QUESTIONS[number % len(QUESTIONS)]} (request {number})"}]
    text, ending, first, started = "", None, 0.0, time.perf_counter()
    try:
        if stream:
            async for chunk in await client.chat.completions.create(
                model=model, messages=messages, stream=True
            ):
                text, ending = text + (chunk.choices[0].delta.content or ""), chunk.choices[0].finish_reason
                first = first or (time.perf_counter() - started if text else 0.0)
        else:
            choice = (await client.chat.completions.create(model=model, messages=messages)).choices[0]
            text, ending = choice.message.content or "", choice.finish_reason
    except (openai.APIConnectionError, httpx2.HTTPError):
        ending = None
    except openai.APIError as error:
        text, ending = f"{text} {error.message}", error.code or "http_error"
    return Seen(text, ending, first, time.perf_counter() - started)


def verdict(number: int, seen: Seen) -> str:
    fault = fault_of(number)
    wanted = {
        None: "stop",
        "http_error": "http_error",
        "unlisted": "content_filter",
        "broken": "upstream_connection",
    }
    if seen.ending is None:
        return "lost"
    if set(re.findall(r"request (\d+)", seen.text)) - {str(number)}:
        return "crossed"
    if any(name in seen.text for name in UNLISTED):
        return "let_through"
    if seen.ending != wanted[fault] or not (fault or seen.text == answer_to(number)):
        return "unexpected"
    return fault or "answered"


async def latency(direct: openai.AsyncOpenAI, proxied: openai.AsyncOpenAI, samples: int) -> dict[str, Any]:
    """One client, which asks the upstream and the proxy in turn."""
    figures = {}
    for label, field, count, how in [
        ("whole_reply_ms", "seconds", samples, {"stream": False}),
        ("first_text_ms", "first_text", samples, {"stream": True}),
        (
            "first_text_at_50_words_a_second_ms",
            "first_text",
            samples // 10,
            {"stream": True, "model": "paced"},
        ),
    ]:
        times: dict[str, list[float]] = {"direct": [], "proxy": []}
        for number in range(0, 20 * max(2, count), 20):
            for name, client in (("direct", direct), ("proxy", proxied)):
                times[name].append(getattr(await request(client, number + number // 20 % 8, **how), field))
        figures[label] = {name: spread(each) for name, each in times.items()}
    return figures


async def load(client: openai.AsyncOpenAI, clients: int, requests: int, *, watch: bool) -> dict[str, Any]:
    numbers, verdicts, times, memory = iter(range(requests)), Counter[str](), [], []

    async def one_client() -> None:
        for number in numbers:
            seen = await request(client, number, stream=number % 2 == 1)
            verdicts[verdict(number, seen)] += 1
            times.append(seen.seconds)
            if watch and len(times) % max(1, requests // 5) == 0:
                memory.append(round(await metric(client, "process_resident_memory_bytes") / 1e6))

    cpu = await metric(client, "process_cpu_seconds_total") if watch else 0
    started = time.perf_counter()
    await asyncio.gather(*(one_client() for _ in range(clients)))
    figures = {"per_second": round(requests / (time.perf_counter() - started), 1), "ms": spread(times)}
    if not watch:
        return figures
    cpu_ms = round(1000 * (await metric(client, "process_cpu_seconds_total") - cpu) / requests, 1)
    faults = {name: verdicts.pop(name, 0) for name in ("lost", "crossed", "let_through", "unexpected")}
    return figures | {"cpu_ms": cpu_ms, "megabytes_at_each_fifth": memory, "right": verdicts, "wrong": faults}


async def metric(client: openai.AsyncOpenAI, name: str) -> float:
    """Prometheus measures a process on Linux only. Elsewhere this is 0."""
    page = await client.get(str(client.base_url.copy_with(path="/metrics")), cast_to=httpx2.Response)
    return float(found[1]) if (found := re.search(rf"^{name} (\S+)", page.text, re.MULTILINE)) else 0.0


def spread(seconds: list[float]) -> dict[str, float]:
    cuts = statistics.quantiles(seconds, n=20, method="inclusive")
    return {"median": round(1000 * cuts[9], 1), "p95": round(1000 * cuts[18], 1)}


@contextlib.contextmanager
def started(*arguments: str) -> Iterator[str]:
    """Run a server that prints its URL."""
    with subprocess.Popen([sys.executable, *arguments], stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr
            yield next(url[0] for line in process.stderr if (url := re.search(r"http://127\S+/v1", line)))
        finally:
            process.kill()


async def measure(upstream_url: str, proxy_url: str, given: argparse.Namespace) -> bool:
    async with (
        openai.AsyncOpenAI(base_url=upstream_url, api_key="none", max_retries=0) as direct,
        openai.AsyncOpenAI(base_url=proxy_url, api_key="none", max_retries=0) as proxied,
    ):
        print(json.dumps(await latency(direct, proxied, given.samples)), flush=True)
        print(
            json.dumps({"direct": await load(direct, given.clients, given.requests, watch=False)}), flush=True
        )
        print(
            json.dumps({"proxy": (figures := await load(proxied, given.clients, given.requests, watch=True))})
        )
    return not any(figures["wrong"].values())


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--clients", type=int, default=64)
    parser.add_argument("--requests", type=int, default=5000)
    parser.add_argument("--samples", type=int, default=200)
    parser.add_argument("--embedder", default=DEFAULT_EMBEDDER)
    parser.add_argument("--be-upstream", action="store_true", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.be_upstream:
        listener = listen("127.0.0.1", 0, has_key=False)
        print(url_of(listener), file=sys.stderr, flush=True)
        config = uvicorn.Config(upstream, log_level="critical", lifespan="off", timeout_keep_alive=600)
        uvicorn.Server(config).run([listener])
        return 0
    with started(__file__, "--be-upstream") as upstream_url:
        serve = f"-m grounding serve --inventory example --upstream {upstream_url} --port 0"
        with started(*serve.split(), "--embedder", given.embedder) as proxy_url:
            return 0 if asyncio.run(measure(upstream_url, proxy_url, given)) else 1


if __name__ == "__main__":
    sys.exit(main())
