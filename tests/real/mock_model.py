"""A scripted model on loopback."""

import contextlib
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.real import model_apis
from tests.real.model_apis import Reply, Tokens

# Agents that obey the first give up sooner. The others are a plan's allowance.
HEADERS = {"retry-after-ms": "10", "x-codex-primary-used-percent": "37", "x-codex-primary-window-minutes": "300"}
SHELL_TOOLS = {"claude": "Bash", "codex": "exec_command", "gemini": "run_shell_command"}
TITLE = '{"title": "A title"}'
SCORE = '{"complexity_reasoning": "None.", "complexity_score": 1}'
"""For Gemini's router."""


@dataclass
class Say:
    text: str


@dataclass
class Run:
    command: str
    escalate: bool = False
    """Have Codex ask to run it outside the sandbox."""


@dataclass
class Call:
    tool: str
    arguments: dict = field(default_factory=dict)


@dataclass
class Refuse:
    status: int
    message: str = "not now"
    code: str | None = None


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
    model: str


class MockModel(ThreadingHTTPServer):
    def __init__(self, agent):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.agent = agent
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.scripts = {}
        self.requests = {}
        self.served = {}
        """The tokens of each reply by task, and those of side requests under None."""
        self.side_requests = []
        """Those that are no turn of a task, such as for a title."""
        self.refusing = {}
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def plays(self, task, *steps):
        """One step for each request. A refusal is repeated until paneward's next message."""
        self.scripts[task], self.requests[task] = list(steps), []

    def step_for(self, path, body):
        whole = json.dumps(model_apis.conversation(body), ensure_ascii=False)
        request = Request(model_apis.user_texts(body), whole, body.get("model") or path)
        found = re.search(r"(?m)^Work on task (\w+):", "\n".join(request.heard))
        if found is None or not (body.get("tools") or self.agent == "aider"):  # Aider has no tools.
            self.side_requests.append(request)
            return None, Say(SCORE if self.agent == "gemini" else TITLE)
        task, script = found[1], self.scripts[found[1]]
        self.requests[task].append(request)
        prompts = [text for text in request.heard if "write the signal file" in text]
        refusal, refused = self.refusing.get(task, (None, None))
        if prompts == refused:
            return task, refusal
        step = script.pop(0) if script else Say("That is all.")
        if isinstance(step, Refuse):
            self.refusing[task] = step, prompts
        if isinstance(step, Signal):
            good, bad = re.findall(r"^ +(echo .*)$", prompts[-1], re.MULTILINE)[-2:]
            step = Run(re.sub(r"'[^']*'", f"'{step.reason}'", bad, count=1) if step.reason else good)
        return task, step

    def reply(self, task, step):
        served = self.served.setdefault(task, [])
        # No two replies or kinds are alike, so that one counted twice or in the wrong place shows.
        turn = len(served)
        served.append(tokens := Tokens(100 + turn, 20 + turn, 300 + turn, (40 + turn) * (self.agent == "claude")))
        if isinstance(step, Say):
            return Reply(tokens, step.text)
        if isinstance(step, Call):
            return Reply(tokens, "", step.tool, step.arguments)
        if self.agent == "aider":
            return Reply(tokens, f"Run this:\n\n```bash\n{step.command}\n```\n")
        arguments = {"command": step.command, "description": "Run a command"}
        if self.agent == "codex":
            asks = {"sandbox_permissions": "require_escalated", "justification": "May I?"} if step.escalate else {}
            arguments = {"cmd": step.command, **asks}
        return Reply(tokens, "", SHELL_TOOLS.get(self.agent, "bash"), arguments)

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if re.search("count_?tokens", self.path, re.IGNORECASE):
            return self._send(200, "application/json", '{"input_tokens": 10, "totalTokens": 10}')
        task, step = self.server.step_for(self.path, body)
        if isinstance(step, Hang):
            return self.server.closing.wait()
        if isinstance(step, Refuse):
            error = model_apis.error(self.path, step.status, step.message, step.code)
            if "/responses" in self.path and step.code:  # This API reports a full context inside the stream.
                failed = {"type": "response.failed", "response": error}
                return self._send(200, "text/event-stream", f"event: response.failed\ndata: {json.dumps(failed)}\n\n")
            return self._send(step.status, "application/json", json.dumps(error))
        return self._send(200, *model_apis.stream(self.path, body, self.server.reply(task, step)))

    def _send(self, status, kind, text):
        with contextlib.suppress(ConnectionError):  # paneward may have just ended the agent.
            self.send_response(status)
            self.send_header("content-type", kind)
            for name, value in HEADERS.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(text.encode())
