"""The demo's repo: eight tasks, among them a chain, a stall, a crash, a failure and an early stop."""

import shutil
import subprocess
from pathlib import Path

TASKS = {
    "1-schema": ("Design the product schema", ""),
    "2-api": ("Add the catalogue API", "1"),
    "3-cart": ("Build the cart page", "2"),
    "4-images": ("Cache product images", ""),
    "5-search": ("Add full-text search", ""),
    "6-payments": ("Take card payments", ""),
    "7-receipts": ("Email receipts", "6"),
    "8-export": ("Export orders as CSV", "1"),
}
FAILS = "6"
CONFIG = """\
merge = "auto"

[agent]
command = ["sh", "./scripted-agent.sh", "{pace}"]
resume_command = ["sh", "./scripted-agent.sh", "{pace}", "resume"]

[stall]
after = "{after}"

[alerts]
answer_within = "{wait}"

[verify]
commands = ["sh check.sh"]
"""


def build(folder: Path, *, is_watched: bool) -> None:
    """With nobody watching, it goes twice as fast."""
    timing = {"pace": 2, "after": "15s", "wait": "40s"} if is_watched else {"pace": 1, "after": "8s", "wait": "3s"}
    (folder / "tasks").mkdir(parents=True)
    for name, (title, parent) in TASKS.items():
        needs = f"\nDepends on #{parent}.\n" if parent else ""
        (folder / "tasks" / f"{name}.md").write_text(f"# {title}\n\nA demo task, for a scripted agent.\n{needs}")
    (folder / "README.md").write_text("# A shop that exists only for paneward's demo\n")
    (folder / "check.sh").write_text("! grep -rn TODO src\n")
    (folder / "paneward.toml").write_text(CONFIG.format(**timing))
    shutil.copy(Path(__file__).with_name("agent.sh"), folder / "scripted-agent.sh")
    settings = {
        "user.name": "Scripted agent",
        "user.email": "demo@localhost",
        "commit.gpgsign": "false",
        "core.hooksPath": "/dev/null",
    }
    steps = [
        ["init", "-qb", "main"],
        *(["config", *each] for each in settings.items()),
        ["add", "-f", "."],
        ["commit", "-qm", "Begin"],
    ]
    for step in steps:
        subprocess.run(["git", *step], cwd=folder, check=True, capture_output=True)
