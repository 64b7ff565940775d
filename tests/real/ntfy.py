"""The real ntfy server on loopback, and a script in the place of a phone."""

import contextlib
import json
import os
import re
import socket
import subprocess
from pathlib import Path

import requests

from tests.project import wait_for


class Ntfy:
    """Topics named paneward-* are public, as on the hosted service. All others are closed."""

    def __init__(self, folder, limits="visitor-request-limit-exempt-hosts: 127.0.0.1"):
        self.program = Path(os.environ["PANEWARD_REAL_TOOLS"], "ntfy/bin/ntfy")
        self.folder, self.settings = folder, folder / "server.yml"
        with socket.create_server(("127.0.0.1", 0)) as free:
            address = f"127.0.0.1:{free.getsockname()[1]}"
        self.url, self.http = f"http://{address}", requests.Session()
        self.http.trust_env = False
        self.settings.write_text(
            f"listen-http: {address}\nbase-url: {self.url}\ncache-file: {folder}/cache.db\n"
            f"auth-file: {folder}/auth.db\nauth-default-access: deny-all\nauth-access: ['*:paneward-*:rw']\n"
            f"web-root: disable\n{limits}\n"
        )

    def __enter__(self):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                [self.program, "serve", "-c", self.settings], env={}, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        try:
            wait_for(self._is_up, (self.folder / "log").read_text, timeout=20)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def _is_up(self):
        with contextlib.suppress(requests.ConnectionError):
            return self.http.get(f"{self.url}/v1/health", timeout=10).ok

    def admin(self, command, *words):
        argv = [self.program, command, "-c", self.settings, *words]
        done = subprocess.run(argv, env={"NTFY_PASSWORD": "made-up"}, capture_output=True, text=True, check=True)
        return done.stdout + done.stderr

    def add_user(self, name):
        """Returns a token."""
        self.admin("user", "add", name)
        return re.search(r"tk_\w+", self.admin("token", "add", name))[0]


class Phone:
    def __init__(self, server, topic, token=None):
        self.http, self.topic, self.url = server.http, topic, f"{server.url}/{topic}"
        self.login = {"Authorization": f"Bearer {token}"} if token else {}

    def messages(self, scheduled=False):
        query = {"poll": 1, "scheduled": int(scheduled)}
        reply = self.http.get(f"{self.url}/json", params=query, headers=self.login, timeout=10)
        reply.raise_for_status()
        return [json.loads(line) for line in reply.text.splitlines()]

    def shown(self, words, scheduled=False):
        """The notifications with these words in their title, each as it was last updated."""
        latest = {each.get("sequence_id", each["id"]): each for each in self.messages(scheduled)}
        return [each for each in latest.values() if words in each.get("title", "")]

    def wait(self, words, text=""):
        def found():
            return [each for each in self.shown(words) if text in each["message"]]

        return wait_for(found, self.messages, timeout=20)[-1]

    def death_notices(self):
        return self.shown("no sign of life", scheduled=True)

    def tap(self, notification, label):
        (button,) = (each for each in notification["actions"] if each["label"] == label)
        self.http.post(button["url"], button["body"], headers=button.get("headers"), timeout=10).raise_for_status()

    def write(self, text):
        self.http.post(f"{self.url}-replies", text.encode(), timeout=10).raise_for_status()
