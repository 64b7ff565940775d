"""The lines of a headless run, with a reader that lags."""

import threading

from paneward.tui.cli import printer


def test_the_oldest_lines_are_left_out_and_counted(monkeypatch):
    printed, is_stuck, goes_on = [], threading.Event(), threading.Event()
    monkeypatch.setattr(printer, "MOST_WAITING", 3)
    monkeypatch.setattr(printer.click, "echo", lambda line, err: (is_stuck.set(), goes_on.wait(), printed.append(line)))
    lines = printer.Printer()
    lines.add("first", err=False), is_stuck.wait()
    for number in range(10):
        lines.add(str(number), err=False)
    goes_on.set(), lines.wait()
    first, note, *rest = "\n".join(printed).splitlines()
    assert (first, rest) == ("first", ["7", "8", "9"]) and note.startswith("(7 lines left out")
