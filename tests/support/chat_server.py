"""A stand-in for a model's server, on loopback."""

import contextlib
import json
import re
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def by_its_prompt(prompt):
    """A legal move that depends on nothing else, so that any two runs play the same games."""
    numbers = re.findall(r"^(\d+)\. (?!accuse)", prompt.rpartition("Legal moves:")[2], re.M)
    lot = zlib.crc32(prompt.encode())
    return f"Lot {lot}.\nAnswer: {numbers[lot % len(numbers)] if numbers else 1}"


def completion(content, finish_reason="stop", **message):
    choice = {"message": {"content": content, **message}, "finish_reason": finish_reason}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 7}}


class ChatServer(ThreadingHTTPServer):
    """`trouble` gets each request's number and prompt. It may give (status, body, headers)."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.trouble = lambda number, prompt: None
        self.requests, self.answered, self.lock = [], [], threading.Lock()
        #: For a request to wait on, until the test ends.
        self.closing = threading.Event()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        with self.server.lock:
            number = len(self.server.requests)
            self.server.requests.append({"path": self.path, "headers": self.headers, "body": body})
        prompt = body["messages"][-1]["content"]
        if (answer := self.server.trouble(number, prompt)) is None:
            answer = completion(by_its_prompt(prompt), reasoning_content=f"{len(prompt)} letters")
            self.server.answered.append(prompt)
        status, content, *headers = answer
        sent = content.encode() if isinstance(content, str) else json.dumps(content).encode()
        with contextlib.suppress(OSError):  # the client may have given up
            self.send_response(status)
            plain = {"content-type": "application/json", "content-length": len(sent)}
            for name, value in {**plain, "retry-after-ms": 1, **dict(*headers)}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(sent)

    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def chat_server():
    with ChatServer() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
