"""Nothing here makes a request."""

import os
import subprocess
import sys

import pytest

from paneward.core.adapters.ntfy.pairing import PairingFile, new_pairing, subscription_link
from paneward.core.model.errors import UserError


@pytest.mark.parametrize(
    ("url", "link"),
    [
        ("https://ntfy.example/night/", "ntfy://ntfy.example/night"),
        ("http://[::1]:8080/a-b_c", "ntfy://[::1]:8080/a-b_c?secure=false"),
    ],
)
def test_a_named_topic_is_kept(url, link):
    assert subscription_link(new_pairing(url, "")) == link


@pytest.mark.parametrize(
    "url",
    ["", "night", "ftp://h", "https://pat:secret@h/t", "https://h/a/b", "https://h/t?a=b", "https://h/" + "t" * 57],
)
def test_another_url_is_refused_and_not_quoted(url):
    with pytest.raises(UserError, match="no URL of an ntfy server") as caught:
        new_pairing(url, "")
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize(("config", "folder"), [("", "/h/.config"), ("here", "/h/.config"), ("/c", "/c")])
def test_the_pairing_is_never_kept_in_the_repo(config, folder):
    assert str(PairingFile({"HOME": "/h", "XDG_CONFIG_HOME": config}).path) == f"{folder}/paneward/phone.json"


def test_a_damaged_pairing_names_the_way_out(tmp_path):
    file = PairingFile({"HOME": str(tmp_path)})
    file.write(new_pairing("https://ntfy.example", ""))
    file.path.write_text("{")
    with pytest.raises(UserError, match="--off"):
        file.read()
    file.remove()
    assert file.read() is None and file.path.parent.is_dir()


def test_status_and_signal_import_nothing_of_the_phone_or_of_power(project):
    project.task("1")
    project.run_tasks()
    env = project.env | {"PANEWARD_SIGNAL_FILE": os.fspath(project.trace / "signal")}
    for words in (["status"], ["signal", "ok"]):
        argv = [sys.executable, "-X", "importtime", "-m", "paneward.tui", *words]
        imports = subprocess.run(argv, cwd=project.root, env=env, capture_output=True, text=True, check=True).stderr
        assert [name for name in (".phone", ".ntfy", ".power", ".battery", "segno") if name in imports] == []
