"""Stands between paneward and a forge, to count requests, lose replies, and let something happen first."""

import contextlib
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import requests


class Relay(ThreadingHTTPServer):
    """A pattern is searched for in a request's method, path and body."""

    def __init__(self, target):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.target = target
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.answered = []
        """Each request that the forge has answered, with the status."""
        self.before = {}
        """By pattern, what to call with each match before the request goes on."""
        self.lost = {}
        """By pattern: the next such request gets through, and then its connection is to "hang" or "drop"."""
        self._closed = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._closed.set()
        self.shutdown()
        self.server_close()

    def count(self, pattern):
        """How many such requests the forge has accepted."""
        return sum(status < 300 and bool(re.search(pattern, text)) for text, status in list(self.answered))

    def pass_on(self, method, path, headers, body):
        """The reply; None if it is lost."""
        text = f"{method} {path} {body.decode()}"
        for pattern, action in list(self.before.items()):
            if match := re.search(pattern, text):
                action(match)
        with requests.Session() as session:
            session.trust_env = False
            reply = session.request(method, self.target + path, headers=headers, data=body, allow_redirects=False)
        fault = next((self.lost.pop(p) for p in list(self.lost) if reply.ok and re.search(p, text)), None)
        self.answered.append((text, reply.status_code))
        if fault == "hang":
            self._closed.wait()
        return None if fault else reply


class _Handler(BaseHTTPRequestHandler):
    def _relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with contextlib.suppress(OSError):  # One side is down, so the other gets no reply.
            reply = self.server.pass_on(self.command, self.path, dict(self.headers), body)
            if reply is not None:
                self.send_response(reply.status_code)
                for name, value in reply.headers.items():
                    if name.lower() not in ("content-length", "content-encoding", "transfer-encoding", "connection"):
                        self.send_header(name, value)
                self.end_headers()
                self.wfile.write(reply.content)

    do_GET = do_POST = do_PATCH = do_DELETE = _relay

    def log_message(self, *args):
        pass
