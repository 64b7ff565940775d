"""Hollow and honest changes as the tasks of one batch, each made by a scripted agent."""

import json
import shlex
import subprocess
from pathlib import Path

SHOP = json.loads((Path(__file__).parent / "data" / "hollow-work.json").read_text())


def apply(folder, edits):
    """An edit with no `old` writes the file, and one with no `new` deletes it.

    One with a `line` need not quote the file: it replaces `old` in that line, or else `count` lines from there.
    """
    for edit in sorted(edits, key=lambda edit: -edit.get("line", 0)):  # Upwards, so that no line moves before its turn.
        path = folder / edit["path"]
        if edit.get("new") is None:
            path.unlink()
        elif "line" in edit:
            lines, at = path.read_text().splitlines(keepends=True), edit["line"] - 1
            if "old" in edit:
                lines[at] = _replaced(lines[at], edit)
            else:
                lines[at : at + edit.get("count", 0)] = [edit["new"]]
            path.write_text("".join(lines))
        elif edit.get("old") is not None:
            path.write_text(_replaced(path.read_text(), edit))
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(edit["new"])


def _replaced(text, edit):
    assert edit["old"] in text, edit
    return text.replace(edit["old"], edit["new"], 1)


def add_tasks(project, cases):
    """A task for each case, under the case's name. Its agent applies the case's edits as a patch."""
    for case in cases:
        apply(project.root, case["edits"])
        project.git("add", "-A")
        patch = project.top / f"{case['name']}.patch"
        patch.write_bytes(subprocess.check_output(["git", "diff", "--cached"], cwd=project.root, env=project.env))
        project.git("reset", "-q", "--hard")
        project.task(case["name"], f"git apply {shlex.quote(str(patch))} && ok", text=f"# {case['task']}")


def is_marked(issue):
    return bool(issue["flags"]) or issue["tested"] == "no"
