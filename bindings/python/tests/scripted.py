"""A stand-in for Anthropic's API on loopback, whose model makes the calls that it is given."""

import contextlib
import json
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any


@dataclass
class Model:
    url: str = ""
    requests: list[dict[str, Any]] = field(default_factory=list)

    def results(self) -> list[dict[str, Any]]:
        """What each call was answered with, in order."""
        last = (request["messages"][-1]["content"] for request in self.requests[1:])
        return [block for blocks in last for block in blocks if block["type"] == "tool_result"]


@contextlib.contextmanager
def anthropic_api(*calls: tuple[str, dict[str, Any]]) -> Iterator[Model]:
    model = Model()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            turn = len(model.requests)
            model.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            block: dict[str, Any] = {"type": "text", "text": "Done."}
            if turn < len(calls):
                name, arguments = calls[turn]
                block = {
                    "type": "tool_use",
                    "id": f"toolu_{turn}",
                    "name": name,
                    "input": arguments,
                }
            message = {
                "id": f"msg_{turn}",
                "type": "message",
                "role": "assistant",
                "model": "scripted",
                "content": [block],
                "stop_reason": "tool_use" if turn < len(calls) else "end_turn",
                "usage": {"input_tokens": 1, "output_tokens": 1},
            }
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(message).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        model.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield model
        finally:
            server.shutdown()
