"""What a user should know about a link, and what to do about it."""

from collections.abc import Iterator

import pandas as pd

from ogive.banks.equating.linking import Linking
from ogive.core.advice import Fix
from ogive.core.errors import counted
from ogive.present.advice import name_list
from ogive.present.findings import CAUTION, PROBLEM, Finding, as_table, named, subject

# In SDs of the new persons. At a cut near their mean, it is four points of the pass rate.
LARGE_ERROR = 0.1
# Of the anchors. Beyond it, those that stay are no longer clearly the ones that kept still.
LARGE_SHARE_REMOVED = 1 / 3


def find_in_link(linking: Linking) -> pd.DataFrame:
    return as_table([*_changed_anchors(linking), *_precision(linking)])


def _changed_anchors(linking: Linking) -> Iterator[Finding]:
    screening, anchors = linking.screening, linking.anchors
    removed = tuple(stage.removed for stage in screening.stages if stage.removed)
    if screening.spared or len(removed) > LARGE_SHARE_REMOVED * len(anchors):
        changed = (*removed, *screening.spared)
        stay = f" {named(screening.spared)} had to stay in the link." if screening.spared else ""
        yield Finding(
            PROBLEM,
            "anchors",
            "Too many anchors have changed",
            f"{len(changed)} of {len(anchors)} disagree with the rest, so the data cannot show "
            f"which kept still.{stay}",
            "Check that each name is the same question, with the same key, in both banks. Then "
            "link through more common items.",
            changed,
        )
    if not removed:
        return
    drift, cases = screening.drift, []
    for stage in screening.stages[1:]:
        place = anchors.names.index(stage.removed or "")
        move = drift.displacement[place]
        if stage.reason == "slope":
            cases.append(f"{stage.removed} has {drift.slope_ratio[place]:.2f} times its old slope")
        else:
            way = "easier" if move < 0 else "harder"
            cases.append(f"{stage.removed} is {abs(move):.2f} logits {way}")
    bias = screening.stages[0].link.to_old(linking.centre)
    bias -= linking.transformation.to_old(linking.centre)
    released = name_list([*sorted(linking.plan.released), *removed])
    yield Finding(
        CAUTION,
        "anchors",
        f"{subject(removed, 'has', 'have')} changed, and left the link",
        f"{named(cases)}. With every anchor, the new persons would measure {abs(bias):.3f} logits "
        f"{'higher' if bias > 0 else 'lower'}.",
        t"Look for a cause, such as a leak, a new key or another place in the form, and retire "
        t"any item that has leaked. The written bank has the new values. To record the decision, "
        t"pass {Fix(unanchor=released, screen='none')}.",
        removed,
    )


def _precision(linking: Linking) -> Iterator[Finding]:
    if linking.was_anchored:
        yield Finding(
            CAUTION,
            "constants",
            "The banks are already on one scale",
            "The anchors have the very same values in both, so neither drift nor the linking "
            "error can be seen.",
            "To check the link, calibrate the new responses without anchors, and equate that bank.",
        )
    spread = linking.transformation.slope * linking.new.known_population.prior.variance**0.5
    share, count = linking.error / spread, len(linking.screening.kept)
    if share > LARGE_ERROR:
        needed = counted(count * (share / LARGE_ERROR) ** 2 + 0.5, "such anchor")
        yield Finding(
            CAUTION,
            "constants",
            "The link is imprecise",
            f"Its error, {linking.error:.2f} logits, is {share:.2f} of the persons' SD. It moves "
            "every measure alike, so it does not average out over the persons who are scored.",
            f"Read no smaller change than {linking.replicates.margin_at(linking.centre):.2f} "
            f"logits as real. An error of {LARGE_ERROR} SD needs about {needed}, or anchors "
            "calibrated on more persons.",
        )
