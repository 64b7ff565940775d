"""Whether all of a feature's required checkboxes are ticked."""

from paneward.core.model.outcomes import Verdict
from paneward.core.model.text import one_line
from paneward.core.parsing.boxes import Box, tally


def box_verdict(name: str, found: list[Box], wanted: list[Box]) -> Verdict:
    """`found` are the required boxes in the agent's copy, and `wanted` those in the user's."""
    if len(found) < len(wanted):
        titles = {box.title for box in found}
        return Verdict(
            problem=f"{name} has {len(found)} of the task's {len(wanted)} required boxes",
            advice="Put these in as required boxes, do them and tick them:"
            + _listed([box for box in wanted if box.title not in titles]),
        )
    if not found:
        return Verdict(problem=f"{name} has no box", advice="List its steps there as `- [x] step`, once each is done.")
    if left := [box for box in found if not box.is_ticked]:
        return Verdict(
            problem=f"{name} has {tally(found)} required boxes ticked",
            advice="Finish these, and tick each:" + _listed(left),
        )
    return Verdict(evidence=(f"{name} has {tally(found)} required boxes ticked",))


def _listed(boxes: list[Box]) -> str:
    more = f"\n- and {len(boxes) - 20} more" if len(boxes) > 20 else ""
    return "\n" + "".join(f"\n- {one_line(box.title, 200)}" for box in boxes[:20]) + more
