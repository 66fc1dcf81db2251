"""Each dimension's usual findings, with advice that holds for the whole run."""

from collections.abc import Iterable
from dataclasses import replace

from ogive.core.advice import Fix, Note, option
from ogive.irt.checks.review import Review
from ogive.present.advice import Advice, joined, name_list, quoted, worded
from ogive.present.calibration.findings import find
from ogive.present.calibration.repair_advice import columns_of
from ogive.present.findings import Finding, named

type Placed = tuple[tuple[str, ...], Finding]  # with the dimensions that it is about


def usual_findings(review: Review, everything: list[str]) -> list[Finding]:
    """The findings on one dimension's items. everything: the items of all the dimensions."""
    names = review.result.items["item"].tolist()
    return [
        Finding(
            row["level"],
            row["topic"],
            row["title"],
            row["evidence"],
            _for_the_run(review, row["advice"], everything),
            tuple(name for name in names if f", {name}, " in f", {row['items']}, "),
        )
        for row in find(review).to_dict("records")
    ]


def _for_the_run(review: Review, note: Note, everything: list[str]) -> Advice:
    """The same advice, where an option given to the whole run would reach other items too."""
    parts: list[Advice] = []
    rest = str(note)
    for fix in note.fixes:
        before, _, rest = rest.partition(quoted(fix))
        if "key" in fix:
            # The key of one dimension is no key for the run. The changes have been listed.
            before, rest = before[: before.rfind(". ") + 1], rest.removeprefix(".")
            parts.append(before)
            continue
        if "collapse" in fix:
            columns = name_list(columns_of(review, review.result.items["item"]))
            fix = Fix(collapse=[s if ":" in s else f"{columns}:{s}" for s in fix["collapse"]])
        parts.append(t"{before}{fix}{_clash(review, fix, everything)}")
    return joined([*parts, rest], "")


def _clash(review: Review, fix: Fix, everything: list[str]) -> str:
    """A collapse that is the same throughout this dimension may still have named its items."""
    collapsed = review.result.form_bank.rules.repairs.collapsed
    merges = {collapsed.get(column) for column in columns_of(review, everything)}
    within = {collapsed.get(column) for column in columns_of(review, review.result.items["item"])}
    both = [column for column in fix.get("drop", "").split(",") if column in collapsed]
    if both and len(within) == 1 < len(merges):
        return f" (and take {', '.join(both)} out of the earlier `{option('collapse')}`)"
    return ""


def gathered(found: Iterable[tuple[str, Finding]]) -> list[Placed]:
    """The findings of all the dimensions, where those with the same title become one."""
    alike: dict[tuple[str, str], dict[str, Finding]] = {}
    for name, finding in found:
        alike.setdefault((finding.level, finding.title), {})[name] = finding
    return [(tuple(group), _as_one(group)) for group in alike.values()]


def _as_one(group: dict[str, Finding]) -> Finding:
    first = next(iter(group.values()))
    grounds, advice = first.grounds, first.advice
    if len({finding.grounds for finding in group.values()}) > 1:
        grounds = " ".join(f"{name}: {finding.grounds}" for name, finding in group.items())
    if len({worded(finding.advice) for finding in group.values()}) > 1:
        advice = joined((t"{name}: {finding.advice}" for name, finding in group.items()), " ")
    return replace(
        first,
        title=f"{named(group)}: {first.title}",
        grounds=grounds,
        advice=advice,
        items=tuple(item for finding in group.values() for item in finding.items),
    )
