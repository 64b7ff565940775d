"""What is quoted of a failed run. Each format is modelled on that runner's real output."""

import pytest

from paneward.core.model.examination import SplitWork
from paneward.core.model.outcomes import Ran
from paneward.core.rules.examining import comparison, failures
from paneward.core.rules.lifecycle import verification

STRICT = "AssertionError [ERR_ASSERTION]: Expected values to be strictly equal:"
OUTPUTS = {
    "unittest": (
        'FAIL: test_tax (t.T.test_tax)\n  File "t.py", line 3\n    self.assertEqual(tax(1), 8)\nAssertionError: 7 != 8',
        "AssertionError: 7 != 8",
    ),
    "pytest": (
        "=== FAILURES ===\n___ test_tax ___\n" + "    step()\n" * 300 + ">   assert tax(1) == 8\nE   assert 7 == 8",
        "E assert 7 == 8",
    ),
    "pytest, an import": (
        "=== ERRORS ===\n___ ERROR collecting t.py ___\nt.py:1: in <module>\nE   ImportError: cannot import name 'tax'",
        "E ImportError: cannot import name 'tax'",
    ),
    "go": ("--- FAIL: TestTax (0.00s)\n    tax_test.go:9: 7 is too low\nFAIL", "tax_test.go:9: 7 is too low"),
    "go, in several lines": (
        "--- FAIL: TestTax\n    tax_test.go:9: Expected\n        8\n        Actual 7\n    tax_test.go:10: more",
        "tax_test.go:9: Expected 8 Actual 7",
    ),
    "go -v": (
        "    a_test.go:3: a log\n--- PASS: TestA\n=== RUN   TestTax\n    tax_test.go:9: got 7\n--- FAIL: TestTax",
        "tax_test.go:9: got 7",
    ),
    "tape": (
        "ok 1 throws an error\nnot ok 2 later # TODO\nnot ok 3 is equal\n  ---\n    operator: deepEqual\n"
        "    expected: |-\n      [ 8 ]\n    actual: |-\n      [ 7 ]\n    stack: |-\n      Error: is equal",
        "not ok 3 is equal: expected: [ 8 ], actual: [ 7 ]",
    ),
    "TAP with no reason": ("ok 1\nnot ok 2 tax\n# 1 failed", "not ok 2 tax"),
    "mocha": (
        f"  ✔ throws an error for a bad rate\n  1) rounds\n  1 failing\n  1) tax\n    {STRICT}\n\n7 !== 8",
        f"{STRICT} 7 !== 8",
    ),
    "node": (f"  ✔ throws an error for it\n  ✖ rounds (1ms)\n    {STRICT}\n\n    7 !== 8", f"{STRICT} 7 !== 8"),
    "node, a throw": ("  ✖ rounds (1ms)\n    TypeError: no rate\n        at tax (t.js:1:2)", "TypeError: no rate"),
    "jest": (
        "FAIL ./t.js\n  ● Console\n    Error: a log\n  ✓ throws an error for it\n  ✕ rounds\n  ● tax rounds\n"
        "    expect(received).toBe(expected)\n    Expected: 8\n    Received: 7",
        "● tax rounds: Expected: 8, Received: 7",
    ),
    "vitest": ("  ✓ throws an error for it\n  \u00d7 rounds 7ms\n    → expected 7 to be 8", "→ expected 7 to be 8"),
    "cargo": (
        "test tax ... FAILED\nthread 'tax' panicked at src/lib.rs:1:9:\n  left: 7\n right: 8\nerror: test failed",
        "test tax ... FAILED: left: 7, right: 8",
    ),
}
PASSING = "".join(f"ok {number} throws an error for it\n" for number in range(300))


def flag_for(output):
    verdict = verification.command_verdict(Ran("check", "failed", output, 1))
    return comparison.old_tests_flag(SplitWork(edited_tests=("t",)), verdict), verdict


@pytest.mark.parametrize("around", ["", PASSING], ids=["alone", "among many that pass"])
@pytest.mark.parametrize("runner", OUTPUTS)
def test_the_person_and_the_agent_are_shown_what_failed(runner, around):
    output, gist = OUTPUTS[runner]
    flag, verdict = flag_for(f"{around}{output}\n{around}the end")
    assert flag.text == f"it changed t, and the old tests fail on its code: {gist}"
    for shown in (flag.detail, verdict.advice):
        assert gist.rpartition(": ")[2] in " ".join(shown.split()) and shown.endswith("the end")
    assert len(flag.detail.splitlines()) <= 1 + 25


@pytest.mark.parametrize(
    ("output", "gist"),
    [
        ("# shop\n./t_test.go:4:6: undefined: Tax\nFAIL\tshop [build failed]", "./t_test.go:4:6: undefined: Tax"),
        ("✓ throws an error for it\ntax: got 7, want 8\ndone", "tax: got 7, want 8"),
        ("tax FAILED\ndone", "tax FAILED"),
        ("something\nelse", "else"),
        ("", ""),
    ],
)
def test_output_that_names_no_failed_test(output, gist):
    assert failures.gist(output) == gist
    assert failures.excerpt(PASSING + output, 3).splitlines() == (PASSING + output).splitlines()[-3:]
