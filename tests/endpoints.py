"""A loopback stand-in for an LLM endpoint or an OAuth issuer."""

import json
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


@pytest.fixture
def json_server():
    """Starts a loopback server, and returns its URL.

    `answer(request)` sees the `path`, `headers` and parsed `body`. It gives a status and a reply, which is sent as
    JSON unless it is text; or None, to hang up.
    """

    def start(answer):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
                if answered := answer(self):
                    status, reply = answered
                    self.send_response(status)
                    self.send_header("Content-Type", "application/json")
                    self.end_headers()
                    self.wfile.write((reply if isinstance(reply, str) else json.dumps(reply)).encode())

            do_POST = do_GET

            def log_message(self, *_):
                pass

        server = running.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        running.callback(server.shutdown)
        return f"http://127.0.0.1:{server.server_port}"

    with ExitStack() as running:
        yield start
