"""A throw-away Gitea on loopback. Its users are `owner` (an admin), `bot`, `alice`, `reader` and `stranger`."""

import getpass
import os
import socket
import sqlite3
import subprocess
from contextlib import closing, suppress
from pathlib import Path

import requests

from tests.project import wait_for

PASSWORD = "test-password"
SCOPES = ["write:repository", "write:issue", "read:user"]
_SETTINGS = """\
RUN_USER = {user}
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[oauth2]
ENABLED = false
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[cron.update_checker]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[log]
LEVEL = Warn
"""


class GiteaServer:
    def __init__(self, folder):
        self.folder = folder
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        (folder / "app.ini").write_text(_SETTINGS.format(user=getpass.getuser(), folder=folder, port=port))
        tools = Path(os.environ.get("PANEWARD_REAL_TOOLS") or Path.home() / ".cache/paneward-real-tools")
        self._command = [tools / "gitea/bin/gitea", "-w", folder, "-c", folder / "app.ini"]
        assert self._command[0].exists(), "Gitea is not installed; run make test-real"
        self._process = None
        self.tokens = {}

    def set_up(self):
        admin = ["--admin", "--username=owner", f"--password={PASSWORD}", "--email=owner@example.com"]
        assert self._run("migrate").wait() == 0
        assert self._run("admin", "user", "create", *admin, "--must-change-password=false").wait() == 0
        self.start()
        self.tokens["owner"] = self.new_token("owner", ["all"])
        for name in ("bot", "alice", "reader", "stranger"):
            user = {"username": name, "email": f"{name}@example.com", "password": PASSWORD}
            self.call("owner", "POST", "admin/users", must_change_password=False, **user)
            self.tokens[name] = self.new_token(name, SCOPES)

    def _run(self, *words):
        with (self.folder / "gitea.log").open("a") as log:
            env = {"HOME": str(self.folder), "PATH": os.environ["PATH"], "USER": getpass.getuser()}
            return subprocess.Popen([*self._command, *words], env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def start(self):
        def answers():
            assert self._process.poll() is None, (self.folder / "gitea.log").read_text()
            with suppress(requests.ConnectionError):
                return self._request("GET", "version").ok

        self._process = self._run("web")
        wait_for(answers, timeout=90)

    def kill(self):
        if self._process:
            self._process.kill()
            self._process.wait()

    def new_token(self, who, scopes):
        body = {"name": os.urandom(4).hex(), "scopes": scopes}
        return self._request("POST", f"users/{who}/tokens", json=body, auth=(who, PASSWORD)).json()["sha1"]

    def call(self, who, method, path, /, **body):
        reply = self._request(method, path, json=body, headers={"Authorization": f"token {self.tokens[who]}"})
        assert reply.ok, f"{method} {path}: {reply.status_code} {reply.text}"
        return reply.json() if reply.content else None

    def _request(self, method, path, **options):
        with requests.Session() as session:
            session.trust_env = False
            return session.request(method, f"{self.url}/api/v1/{path}", timeout=60, **options)

    def resolve_thread(self, comment):
        """Only its web pages can, so this does what they do."""
        with closing(sqlite3.connect(self.folder / "data/gitea.db", timeout=20)) as database, database:
            database.execute("update comment set resolve_doer_id = 1 where id = ?", (comment,))
