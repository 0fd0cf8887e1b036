"""An OpenAI-compatible server on loopback that misbehaves on request, beneath the real SDK."""

import contextlib
import json
import threading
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


def error(status, message, **fields):
    return status, {"error": {"message": message, **fields}}


class FakeServer(ThreadingHTTPServer):
    """Give `script` the (status, body) replies in order, or functions from a request's body to one."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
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
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with self.server.lock:
            self.server.requests.append(body)
            replies = self.server.replies
            reply = replies.pop(0) if len(replies) > 1 else replies[0]
        status, payload = reply(body) if callable(reply) else reply
        is_page = isinstance(payload, str)
        data = (payload if is_page else json.dumps(payload)).encode()
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", "text/html" if is_page else "application/json")
            self.send_header("Content-Length", str(len(data)))
            self.send_header("retry-after-ms", "1")
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass
