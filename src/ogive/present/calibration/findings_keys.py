"""Findings on items that are scored wrongly. They distort every other check, so they come alone."""

from collections.abc import Collection, Iterator, Sequence

import pandas as pd

from ogive.core.advice import Fix, option
from ogive.data.columns import show_value
from ogive.irt.checks.item_analysis import option_and_form
from ogive.irt.checks.review import Review
from ogive.irt.checks.slope_faults import surely_negative
from ogive.present.advice import Advice, joined, name_list
from ogive.present.calibration.findings_slopes import shown_slopes
from ogive.present.calibration.repair_advice import dropping
from ogive.present.findings import (
    HELD_BACK,
    PROBLEM,
    Finding,
    named,
    subject,
)

_LONGEST_INLINE_KEY = 60


def scoring_faults(review: Review) -> Iterator[Finding]:
    result, data = review.result, review.result.view.data
    correlations = result.view.backward_items()
    negative = result.view.items[surely_negative(result)]
    backward = pd.Index(list(dict.fromkeys([*correlations.index, *negative["item"]])))
    if review["options"]["likely_key"].any():
        keyed = backward.isin(list(data.keyed))
        yield _miskeys(review, list(backward[keyed]))
        backward = backward[~keyed]
    if len(backward):
        items = tuple(backward)
        columns = [
            column for item in items for column in result.form_bank.rules.repairs.sources(item)
        ]
        yield Finding(
            PROBLEM,
            "item fit",
            subject(items, "runs against the rest of the test", "run against the rest of the test"),
            f"{_backward_grounds(review, items, correlations)} {HELD_BACK}",
            backward_advice(
                list(dict.fromkeys(columns)), data.reversed, data.blank_rules is not None
            ),
            items,
        )


def _backward_grounds(review: Review, items: Sequence[str], correlations: pd.Series) -> str:
    sentences = []
    if not review.is_rasch:
        table = review.result.view.items
        if len(rows := table[table["item"].isin(items) & (table["slope"] < 0)]):
            sentences.append(
                f"A negative slope means that abler persons score lower: {shown_slopes(rows)}."
            )
    if shown := named(f"{item} {r:.2f}" for item, r in correlations.items() if item in items):
        sentences.append(f"Correlation with the other items: {shown}.")
    return " ".join(sentences)


def backward_advice(
    columns: Sequence[str], reversed_items: Collection[str], is_keyed: bool
) -> Advice:
    """What to do about items that run against the rest. Keyed ones cannot be reversed."""
    sentences: list[Advice] = []
    if again := [name for name in columns if name in reversed_items]:
        sentences.append(
            f"Take {', '.join(again)} out of `{option('reverse')}`, which was perhaps wrong."
        )
    others = [name for name in columns if name not in again]
    if others and is_keyed:
        sentences.append(f"Check the key of {named(others)}.")
    elif others:
        sentences.append(
            t"For items that are worded the other way round, pass "
            t"{Fix(reverse=name_list(others))}. Otherwise check their scoring."
        )
    return joined(sentences, " ")


def _miskeys(review: Review, backward: Sequence[str]) -> Finding:
    table, keyed = review["options"], review.result.view.data.keyed
    rivals = table[table["likely_key"].astype(bool)]
    cases = []
    for item, label in zip(rivals["item"], rivals["option"], strict=True):
        likely, form = option_and_form(label)
        right = (option_and_form(show_value(value)) for value in keyed[item].right)
        key = "|".join(sorted(answer for answer, key_form in right if key_form == form))
        cases.append((f"{item} on form {form}" if form else item, key, likely))
    items = tuple(dict.fromkeys(rivals["item"]))
    listed = "; ".join(f"{item}: key {key}, likely key {likely}" for item, key, likely in cases)
    others = [item for item in backward if item not in items]
    also = f" Also running against the rest: {named(others)}." if others else ""
    changes = ", ".join(f"{item} to {likely}" for item, _, likely in cases)
    inline = _corrected_key(review, {item: likely for item, _, likely in cases})
    first, key, likely = cases[0]
    return Finding(
        PROBLEM,
        "options",
        subject(items, "is probably miskeyed", "are probably miskeyed"),
        f"Abler persons chose another answer than the key. {listed}.{also} {HELD_BACK}",
        t"Read each item again. Where the key is wrong, change it: {changes}.{inline} If both "
        t"answers to {first} are right, key it as `{key}|{likely}`. If the key is right and the "
        t"item misleads, leave it out: {dropping(review, items)}.",
        items,
    )


def _corrected_key(review: Review, likely: dict[str, str]) -> Advice:
    """The whole key as an option, where that can say all that the present key says."""
    result, data = review.result, review.result.view.data
    keys = {name: sorted(map(show_value, item.right)) for name, item in data.keyed.items()}
    answers = [
        *likely.values(),
        *(answer for right_answers in keys.values() for answer in right_answers),
    ]
    if (
        len(keys) > _LONGEST_INLINE_KEY
        or result.form_bank.rules.repairs
        or data.export
        or result.control
        or any(item.top > 1 for item in data.keyed.values())
        or any(option_and_form(answer)[1] for answer in answers)
        or not set(",=|`").isdisjoint("".join([*keys, *answers]))
    ):
        return ""
    text = ",".join(
        f"{name}={likely.get(name, '|'.join(right_answers))}"
        for name, right_answers in keys.items()
    )
    return t" With every change, the key is {Fix(key=text)}."
