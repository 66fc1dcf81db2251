"""Repairs for findings to advise, in terms that hold beside the repairs already made."""

from collections.abc import Iterable, Sequence

from ogive.core.advice import Fix, option
from ogive.irt.checks.review import Review
from ogive.present.advice import Advice, name_list, quoted


def columns_of(review: Review, items: Iterable[str]) -> list[str]:
    """The file's columns behind these items. Most repairs name those, not what repairs made."""
    repairs = review.result.form_bank.rules.repairs
    return list(dict.fromkeys(column for item in items for column in repairs.sources(item)))


def dropping(review: Review, items: Iterable[str]) -> Advice:
    """The option that leaves these items out."""
    columns = columns_of(review, items)
    fix = Fix(drop=name_list(columns))
    if clashes := _clashes(review, "drop", columns):
        return quoted(fix) + clashes
    return t"{fix}"


def joining(review: Review, bundles: Sequence[Sequence[str]]) -> Advice:
    """The options that make a testlet of each bundle of items."""
    testlets = [columns_of(review, bundle) for bundle in bundles]
    clashes = [_clashes(review, "testlet", columns) for columns in testlets]
    if not any(clashes):
        return t"{Fix(testlet=[name_list(columns) for columns in testlets])}"
    return " ".join(
        quoted(Fix(testlet=name_list(columns))) + clash
        for columns, clash in zip(testlets, clashes, strict=True)
    )


def _clashes(review: Review, name: str, columns: list[str]) -> str:
    """Words on the earlier repairs that could not stand beside this one."""
    result, repairs = review.result, review.result.form_bank.rules.repairs
    earlier = {
        "testlet": {part for parts in repairs.testlets.values() for part in parts},
        "split": {source for item in repairs.splits for source in repairs.sources(item)},
    }
    # A collapse comes before a testlet, and one that is the same for every item names none.
    merges = {
        repairs.collapsed.get(c) for item in result.items["item"] for c in repairs.sources(item)
    }
    if name == "drop" and len(merges) > 1:
        earlier["collapse"] = set(repairs.collapsed)
    return "".join(
        f" (and take {', '.join(both)} out of the earlier `{option(other)}`)"
        for other, earlier_columns in earlier.items()
        if (both := [column for column in columns if column in earlier_columns])
    )
