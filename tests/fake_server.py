"""An OpenAI-compatible server on loopback that misbehaves on request, beneath the real SDK."""

import contextlib
import json
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def completion(content, finish="stop", usage=None, **message):
    """A chat completion. `content` is text, or a value to send as JSON text."""
    text = content if content is None or isinstance(content, str) else json.dumps(content)
    choice = {
        "index": 0,
        "finish_reason": finish,
        "message": {"role": "assistant", "content": text, **message},
    }
    return 200, {"id": "c", "object": "chat.completion", "model": "m", "choices": [choice], "usage": usage}


def chunk(delta=None, finish=None, index=0, **fields):
    """A chunk of a stream. `delta` is text, or the fields of a delta."""
    delta = {"content": delta} if isinstance(delta, str) else delta or {}
    choice = {"index": index, "delta": delta, "finish_reason": finish, **fields}
    return {"id": "c", "object": "chat.completion.chunk", "model": "m", "choices": [choice]}


def streamed(*deltas, finish="stop"):
    """A whole stream. For any other, reply with an iterator of chunks, or of bytes to send as they are."""
    return lambda _: (200, iter([*map(chunk, deltas), chunk(finish=finish), b"data: [DONE]\n\n"]))


def error(status, message, **fields):
    return status, {"error": {"message": message, **fields}}


class FakeServer(ThreadingHTTPServer):
    """Give `script` the (status, body) replies in order, or functions from a request's body to one."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        self.heads = []  # The path and headers of each request.
        self.replies = []
        self.lock = threading.Lock()

    def script(self, *replies):
        """The last reply repeats."""
        self.replies = list(replies)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._answer(None)

    def do_POST(self):
        self._answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

    def _answer(self, body):
        with self.server.lock:
            self.server.heads.append((self.path, self.headers))
            self.server.requests.append(body)
            replies = self.server.replies
            reply = replies.pop(0) if len(replies) > 1 else replies[0]
        status, payload = reply(body) if callable(reply) else reply
        if isinstance(payload, Iterator):
            return self._stream(payload)
        is_page = isinstance(payload, str)
        data = (payload if is_page else json.dumps(payload)).encode()
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", "text/html" if is_page else "application/json")
            self.send_header("Content-Length", str(len(data)))
            self.send_header("retry-after-ms", "1")
            self.end_headers()
            self.wfile.write(data)

    def _stream(self, events):
        with contextlib.suppress(ConnectionError):
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in events:
                self.wfile.write(
                    event if isinstance(event, bytes) else f"data: {json.dumps(event)}\n\n".encode()
                )
        if close := getattr(events, "close", None):
            close()

    def log_message(self, *_):
        pass
