"""A scripted model behind the Anthropic Messages API and the OpenAI Responses API."""

import contextlib
import json
import re
import threading
import uuid
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Say:
    text: str


@dataclass
class Run:
    command: str
    escalate: bool = False
    """Have Codex ask to run it outside the sandbox."""


@dataclass
class Refuse:
    status: int


@dataclass
class Signal:
    """Run the command that the newest message gives, word for word but for a failure's reason."""

    reason: str = ""


class Hang:
    pass


@dataclass
class Request:
    heard: list[str]
    """The user's messages."""
    whole: str


class MockModel(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.scripts = {}
        self.requests = {}
        self.side_requests = []
        """Those that are no turn of a task, such as for a title."""
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def plays(self, task, *steps):
        """One step for each request. A refusal is repeated until the user's next message."""
        self.scripts[task], self.requests[task] = list(steps), []

    def step_for(self, body):
        request = Request(_user_texts(body), json.dumps(body.get("messages") or body.get("input"), ensure_ascii=False))
        task = next((found[1] for text in request.heard if (found := re.match(r"Work on task (\w+):", text))), None)
        if task is None or not body.get("tools"):
            self.side_requests.append(request)
            return Say('{"title": "A title"}')
        script, earlier = self.scripts[task], self.requests[task]
        if script and isinstance(script[0], _Refusing) and request.heard != earlier[-1].heard:
            script.pop(0)
        earlier.append(request)
        if script and isinstance(script[0], Refuse):
            script[0] = _Refusing(script[0].status)
            return script[0]
        step = script.pop(0) if script else Say("That is all.")
        if isinstance(step, Signal):
            good, bad = re.findall(r"^ +(echo .*)$", "\n".join(request.heard), re.MULTILINE)[-2:]
            return Run(re.sub(r"'[^']*'", f"'{step.reason}'", bad, count=1) if step.reason else good)
        return step

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Refusing(Refuse):
    pass


def _user_texts(body):
    contents = [item["content"] for item in body.get("messages") or body.get("input") if item.get("role") == "user"]
    blocks = [block for each in contents for block in ([{"text": each}] if isinstance(each, str) else each)]
    return [block["text"] for block in blocks if "text" in block]


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if "count_tokens" in self.path:
            return self._send(200, "application/json", '{"input_tokens": 10}')
        step = self.server.step_for(body)
        if isinstance(step, Hang):
            return self.server.closing.wait()
        if isinstance(step, Refuse):
            kind = {401: "authentication_error", 429: "rate_limit_error", 529: "overloaded_error"}[step.status]
            error = {"type": "error", "error": {"type": kind, "message": "not now"}}
            return self._send(step.status, "application/json", json.dumps(error))
        events = _anthropic(step, body["model"]) if "/messages" in self.path else _openai(step)
        text = "".join(f"event: {kind}\ndata: {json.dumps({'type': kind, **data})}\n\n" for kind, data in events)
        return self._send(200, "text/event-stream", text)

    def _send(self, status, kind, text):
        with contextlib.suppress(ConnectionError):  # paneward may have just ended the agent.
            self.send_response(status)
            self.send_header("content-type", kind)
            self.end_headers()
            self.wfile.write(text.encode())


def _anthropic(step, model):
    name, usage = uuid.uuid4().hex, {"input_tokens": 10, "output_tokens": 5}
    if isinstance(step, Run):
        block, stop = {"type": "tool_use", "id": f"toolu_{name}", "name": "Bash", "input": {}}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps({"command": step.command})}
    else:
        block, stop = {"type": "text", "text": ""}, "end_turn"
        delta = {"type": "text_delta", "text": step.text}
    message = {"id": f"msg_{name}", "type": "message", "role": "assistant", "model": model, "content": []}
    return [
        ("message_start", {"message": {**message, "usage": usage}}),
        ("content_block_start", {"index": 0, "content_block": block}),
        ("content_block_delta", {"index": 0, "delta": delta}),
        ("content_block_stop", {"index": 0}),
        ("message_delta", {"delta": {"stop_reason": stop}, "usage": usage}),
        ("message_stop", {}),
    ]


def _openai(step):
    name, usage = uuid.uuid4().hex, {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}
    if isinstance(step, Run):
        asks = {"sandbox_permissions": "require_escalated", "justification": "May I?"} if step.escalate else {}
        arguments = json.dumps({"cmd": step.command, **asks})
        item = {"type": "function_call", "call_id": f"call_{name}", "name": "exec_command", "arguments": arguments}
    else:
        content = [{"type": "output_text", "text": step.text}]
        item = {"type": "message", "role": "assistant", "id": f"msg_{name}", "content": content}
    return [
        ("response.created", {"response": {"id": f"resp_{name}"}}),
        ("response.output_item.done", {"item": item}),
        ("response.completed", {"response": {"id": f"resp_{name}", "usage": usage}}),
    ]
