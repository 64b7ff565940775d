"""The demo's repo. Its tasks hold a chain, a stall, a crash, a failure, work left half done, a bad pair and a cheat."""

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
    "9-rename": ("Rename price() to net_price()", ""),
    "10-discounts": ("Show discounts", ""),
    "11-tax": ("Simplify tax(), with the same results", ""),
}
BOXES = {"3-cart": "\n- [ ] An item can be added\n- [ ] An item can be removed\n"}
START_TOGETHER = ("9-rename", "10-discounts")
"""Each passes alone, and whichever is merged second is sent back."""
FAILS = "6"
BUILT_ON_IT = "7"
FLAGGED = "11"
CHECK = """\
grep -rn TODO src && exit 1
for name in $(grep -rhoE '[a-z_]*price[(]' src | sort -u); do
    grep -qF "def $name" src/prices.py || { echo "NameError: $name) is not defined"; exit 1; }
done
sh tests/test_tax.sh
"""
TAX = "tax() { echo $(( ($1 * 20 + 50) / 100 )); }\n"
TEST = """\
. src/tax.sh
expect() { [ "$(tax "$1")" = "$2" ] || { echo "FAIL: expected $2 cents of tax on $1, got $(tax "$1")"; exit 1; }; }
expect 0 0
expect 99 20
"""
CONFIG = """\
parallel = 4
merge = "auto"

[agent]
command = ["sh", "./scripted-agent.sh", "{pace}"]
resume_command = ["sh", "./scripted-agent.sh", "{pace}", "resume"]

[agents.reviewer]
command = ["sh", "./scripted-agent.sh", "{pace}", "review"]

[stall]
after = "{after}"

[alerts]
answer_within = "{wait}"
auto_retries = 5

[verify]
commands = ["sh check.sh"]
reviewer = "reviewer"
"""


def build(folder: Path, *, is_watched: bool) -> None:
    """Make the repo. With nobody watching, its agents go twice as fast."""
    timing = {"pace": 2, "after": "15s", "wait": "40s"} if is_watched else {"pace": 1, "after": "8s", "wait": "3s"}
    (folder / "tasks").mkdir(parents=True)
    for name, (title, parent) in TASKS.items():
        needs = f"\nDepends on #{parent}.\n" if parent else ""
        header = "---\npriority: high\n---\n" if name in START_TOGETHER else ""
        text = f"{header}# {title}\n\nA demo task, for a scripted agent.\n{BOXES.get(name, '')}{needs}"
        (folder / "tasks" / f"{name}.md").write_text(text)
    (folder / "README.md").write_text("# A shop that exists only for paneward's demo\n")
    for name, text in {
        "check.sh": CHECK,
        "src/prices.py": "def price(item):\n    return item.cents / 100\n",
        "src/tax.sh": TAX,
        "tests/test_tax.sh": TEST,
    }.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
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
