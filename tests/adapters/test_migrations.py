"""A state file that 0.2.0's own code wrote, with each way in which it kept finished work."""

import json

import msgspec
import pytest

from paneward.core.adapters.github.profile import GITHUB
from paneward.core.adapters.storage import state_format
from paneward.core.model.activity import Idle
from paneward.core.model.assignment import Lack
from paneward.core.model.batch import StartHold
from paneward.core.model.delivery import (
    Approval,
    Approved,
    AwaitingReview,
    BranchDeleted,
    HoldsDropped,
    InQueue,
    Merged,
    Rejected,
    SentBack,
    Unfinished,
    Unpushed,
)
from paneward.core.model.feedback import Veto, VetoKind
from paneward.core.model.flag import Flag, FlagKind
from paneward.core.model.forge import BotWork, ForgeProfile
from paneward.core.model.issue import ParentMark
from tests.pulls.samples import facts

SEEN = Approval("h", "c0")


@pytest.fixture
def batch(request):
    return state_format.decode((request.config.rootpath / "tests" / "data" / "state-v2.json").read_bytes(), "main", 0)


def test_each_flag_of_version_2_becomes_a_delivery(batch):
    assert {name: issue.delivery for name, issue in batch.issues.items()} == {
        "waiting": AwaitingReview(),
        "approved": Approved(SEEN.but(flags=(Flag(FlagKind.TESTS, "test_a"),))),
        "queued": InQueue(SEEN),
        "automatic": AwaitingReview(),
        "sent-back": SentBack("conflicts with main", SEEN),
        "returned": AwaitingReview(was_approved=True),
        "merged": Merged("h", "c1", 5, left_out=("notes",)),
        "undone": AwaitingReview(),
        "rejected": Rejected(),
        "deleted": BranchDeleted(),
        "dropped": HoldsDropped(("x",), SEEN),
        "unpushed": Unpushed(),
        "pull": Approved(SEEN),
        "pending": Unfinished(),
    }
    assert batch.pulls[8].delivery == Approved(Approval("theirs"))


def test_the_rest_of_version_2_is_kept(batch):
    issues = batch.issues
    assert [batch.deliverable(pull).fix_rounds for pull in batch.pulls.values()] == [2, 1]
    assert issues["undone"].feedback.veto == Veto(VetoKind.MERGE_UNDONE, "h")
    assert issues["rejected"].feedback.veto == Veto(VetoKind.REJECTED, "h")
    assert issues["waiting"].feedback.seen == "older" and issues["waiting"].checkout.may_change
    assert issues["waiting"].branch.merged_parent_heads == {
        "merged": ParentMark("c1", True),
        "approved": ParentMark("h"),
    }
    assert batch.is_checked(issues["queued"], ("make test",)) and issues["queued"].activity == Idle()
    assert (batch.held, issues["pending"].waits_for.lack) == (StartHold.DEADLINE, Lack.MEMORY)
    assert batch.reviews["review-8"].pull == 8 and batch.pulls[7].agent_review.text == "Add a test"
    assert state_format.decode(state_format.encode(batch, 0), "main", 0) == batch


def test_the_issues_of_version_2_are_githubs_and_its_bot_is_copilot(batch, request):
    assert batch.forge == ForgeProfile()
    old = json.loads((request.config.rootpath / "tests" / "data" / "state-v2.json").read_bytes())
    del old["paneward"]["tasksDir"]
    old["paneward"]["pulls"]["8"]["facts"] = msgspec.to_builtins(facts(8)) | {"copilot": "at_work"}
    of_issues = state_format.decode(json.dumps(old).encode(), "main", 0)
    assert (of_issues.forge, of_issues.pulls[8].facts.bot_work) == (GITHUB, BotWork.AT_WORK)
