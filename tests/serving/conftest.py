import json
import os
import re
import subprocess
import sys
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from click.testing import CliRunner

from graphclue_server.cli import main


@pytest.fixture(autouse=True)
def _no_outside_settings(monkeypatch):
    """The developer's own endpoints and data stay out of these tests."""
    for name in list(os.environ):
        if name.startswith(("GRAPHCLUE_HTTP_", "GRAPHCLUE_LLM_", "GRAPHCLUE_NEO4J_", "GRAPHCLUE_DATA", "OPENAI_")):
            monkeypatch.delenv(name)


@pytest.fixture
def graphclue():
    """Runs the command line in this process."""
    return lambda *arguments: CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def json_server():
    """Starts a loopback server on which `answer(path, body)` gives each status and JSON reply. Returns its URL."""

    def start(answer):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                status, reply = answer(self.path, json.loads(body or "null"))
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.end_headers()
                self.wfile.write(json.dumps(reply).encode())

            do_POST = do_GET

            def log_message(self, *_):
                pass

        server = running.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        running.callback(server.shutdown)
        return f"http://127.0.0.1:{server.server_port}"

    with ExitStack() as running:
        yield start


@pytest.fixture
def scripted_model(json_server):
    """Starts an OpenAI-compatible endpoint, and returns the options that choose it.

    `script(request)` gives the model's text, a list of (tool, arguments), or an HTTP status to fail with.
    """

    def start(script):
        def complete(_path, request):
            turn = script(request)
            if isinstance(turn, int):
                return turn, {"error": {"message": "scripted failure"}}
            message = {"role": "assistant", "content": turn}
            if isinstance(turn, list):
                message |= {"content": None, "tool_calls": [_tool_call(*entry) for entry in enumerate(turn)]}
            usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
            return 200, {"choices": [{"index": 0, "message": message}], "usage": usage}

        return "--model", "scripted", "--base-url", json_server(complete)

    return start


def _tool_call(number, call):
    name, arguments = call
    function = {"name": name, "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments)}
    return {"id": f"call{number}", "type": "function", "function": function}


@pytest.fixture
def http_process(tmp_path):
    """`graphclue serve --http` on a free loopback port, which is in its `url`."""
    command = [sys.executable, "-m", "graphclue_server", "serve", "--http", "--port=0", f"--root={tmp_path}"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            process.url = re.search(r"http://127\.0\.0\.1:\d+/mcp", process.stderr.readline())[0]
            process.log = []
            reader = threading.Thread(target=lambda: process.log.extend(process.stderr))
            reader.start()
            yield process
        finally:
            process.kill()
        reader.join()
