"""What is wrong with a test and what to do about it, in plain words.

A *problem* is evidence against the model or the key that chance rarely gives. A *caution* is a fact
about the test that may be fine for its purpose.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from glob import escape
from shlex import quote

import numpy as np
import pandas as pd

from ogive.diagnostics import evidence
from ogive.diagnostics.review import Review
from ogive.errors import counted, listing
from ogive.results import figure

PROBLEM, CAUTION = "problem", "caution"
_MOST_NAMED = 6
_SURE_Z = 3
_LOW_RELIABILITY = 0.7
_CROWDED_END = 0.15
_RARE_CATEGORY = 10


@dataclass(frozen=True)
class Finding:
    level: str
    topic: str
    title: str
    grounds: str
    advice: str
    items: tuple[str, ...] = ()


def find(review: Review) -> pd.DataFrame:
    """Problems first. A miskeyed or backward item is not blamed again for its fit."""
    scoring = [*_miskeys(review)]
    scoring += _backward_items(review, {item for finding in scoring for item in finding.items})
    explained = {item for finding in scoring for item in finding.items}
    found = [*_estimation(review), *scoring, *_item_misfit(review, explained), *_dependence(review)]
    found += [*_differences(review), *_precision(review), *_categories(review), *_persons(review)]
    rows = [
        (f.level, f.topic, f.title, f.grounds, f.advice, ", ".join(f.items))
        for f in sorted(found, key=lambda finding: finding.level != PROBLEM)
    ]
    return pd.DataFrame(rows, columns=["level", "topic", "title", "evidence", "advice", "items"])


def _named(names: Iterable[str]) -> str:
    return listing(names, _MOST_NAMED)


def _subject(names: Iterable[str], singular: str, plural: str) -> str:
    """ "q1 is ...", "q1, q2 are ..." or "12 items are ..."."""
    names = list(names)
    if len(names) == 1:
        return f"{names[0]} {singular}"
    return f"{_named(names) if len(names) <= 3 else counted(len(names), 'item')} {plural}"


def _option(name: str, items: Iterable[str], suffix: str = "") -> str:
    """An option to paste. A comma would split a name, so a wildcard stands in for it."""
    patterns = [
        escape(item).replace(",", "?") if "," in item else item
        for item in list(items)[:_MOST_NAMED]
    ]
    value = quote(",".join(patterns) + suffix)
    return f"`--{name}{'=' if value.startswith('-') else ' '}{value}`"


def _estimation(review: Review) -> Iterator[Finding]:
    result = review.result
    if not result.converged:
        yield Finding(
            PROBLEM,
            "estimation",
            "The estimation did not converge",
            f"It stopped because {result.summary['stop_reason']}.",
            "Do not rely on these values. Raise `--max-iterations`, or look for rare categories "
            "and thin links between forms.",
        )
    if result.link is not None and len(drifted := result.link[result.link["drifted"]]):
        items = tuple(drifted["item"])
        yield Finding(
            PROBLEM,
            "link",
            _subject(items, "has drifted from its anchor", "have drifted from their anchors"),
            _named(f"{row.item} by {row.drift:+.2f}" for row in drifted.itertuples()) + ".",
            "A drifted anchor shifts everyone's measure. Release it with "
            f"{_option('unanchor', items)}.",
            items,
        )


def _miskeys(review: Review) -> Iterator[Finding]:
    table = review["options"]
    rivals = table[table["likely_key"].astype(bool)]
    if len(rivals):
        keys = table[table["keyed"].astype(bool)].groupby("item")["option"].agg("|".join)
        items = tuple(dict.fromkeys(rivals["item"]))
        yield Finding(
            PROBLEM,
            "options",
            _subject(items, "is probably miskeyed", "are probably miskeyed"),
            "Abler persons chose "
            + _named(
                f"{row.option}, not the key {keys[str(row.item)]}, on {row.item}"
                for row in rivals.itertuples()
            )
            + ".",
            "Check the key, correct it, and calibrate again. If both answers are right, key them "
            "as A|B.",
            items,
        )


def _backward_items(review: Review, explained: set[str]) -> Iterator[Finding]:
    table, fit, result = review["classical"], review["item_fit"], review.result
    z = table["item_rest"] * np.sqrt(table["responses"] / result.problem.design_effect)
    backward = table[(z < -_SURE_Z) & (fit["flag"] == "underfit") & ~table["item"].isin(explained)]
    # In an adaptive test, the rest score says little about ability.
    if len(backward) and result.summary["assignment"] != "adaptive":
        items = tuple(backward["item"])
        yield Finding(
            PROBLEM,
            "item fit",
            _subject(
                items, "runs against the rest of the test", "run against the rest of the test"
            ),
            "Item-rest correlation: "
            + _named(f"{row.item} {row.item_rest:.2f}" for row in backward.itertuples())
            + ".",
            f"If it is worded the other way round, pass {_option('reverse', items)}. Otherwise "
            "check its scoring.",
            items,
        )


def _item_misfit(review: Review, explained: set[str]) -> Iterator[Finding]:
    fit = review["item_fit"][~review["item_fit"]["item"].isin(explained)]

    def flagged(flag: str, statistic: str, limit: str) -> tuple[tuple[str, ...], str]:
        rows = fit[fit["flag"] == flag]
        rows = rows.iloc[
            np.argsort(-np.abs(np.log(rows[statistic] / rows[f"{statistic}_{limit}"])).to_numpy())
        ]
        values = zip(rows["item"], rows[statistic], rows[f"{statistic}_{limit}"], strict=True)
        shown = _named(f"{item} {value:.2f} (limit {bound:.2f})" for item, value, bound in values)
        return tuple(rows["item"]), f"{statistic.capitalize()}: {shown}."

    items, shown = flagged("underfit", "infit", "high")
    if items:
        yield Finding(
            PROBLEM,
            "item fit",
            _subject(items, "is answered too erratically", "are answered too erratically"),
            f"{shown} Such an item adds noise: it may be unclear, or measure something else.",
            "Read it again. If the content explains the misfit, try "
            f"{_option('drop', items[:1])}, one item at a time.",
            items,
        )
    items, shown = flagged("outliers", "outfit", "high")
    if items:
        yield Finding(
            PROBLEM,
            "item fit",
            _subject(
                items, "draws too many surprising answers", "draw too many surprising answers"
            ),
            f"{shown} The surprises come from persons far above or below the item.",
            "Look at the most unexpected responses for guessing, carelessness or entry errors.",
            items,
        )
    items, shown = flagged("overfit", "infit", "low")
    if items:
        yield Finding(
            CAUTION,
            "item fit",
            _subject(
                items, "is more predictable than expected", "are more predictable than expected"
            ),
            f"{shown} This does little harm, and misfit elsewhere can cause it.",
            "Mend other problems first. If it remains, see whether the item repeats or sums up "
            "others.",
            items,
        )


def _dependence(review: Review) -> Iterator[Finding]:
    pairs, first = review["local_dependence"], review["dimensionality"].iloc[0]
    pairs = pairs[pairs["flagged"]].sort_values("excess", ascending=False)
    loadings = review["loadings"].set_index("item")["contrast_1"].sort_values(ascending=False)
    # One dependent pair makes a contrast too, but it is no second dimension.
    pair_alone = (
        len(pairs)
        and set(loadings.index[:2]) == {pairs["item"].iloc[0], pairs["other"].iloc[0]}
        and (loadings[:2] ** 2).sum() > 0.6 * first["eigenvalue"]
    )
    if first["flagged"] and not pair_alone:
        strong = loadings[loadings.abs() > loadings.abs().max() / 2]
        one, other = tuple(strong.index[strong > 0]), tuple(strong.index[strong < 0][::-1])
        yield Finding(
            PROBLEM,
            "dimensionality",
            "The test seems to measure more than one thing",
            f"The first residual contrast has the strength of {first['eigenvalue']:.1f} items, "
            f"where chance reaches {first['critical']:.1f}. It sets {_named(one)} against "
            f"{_named(other) if other else 'the rest'}.",
            "If these sets differ in content, calibrate each on its own with `--items` and "
            "report both measures. If one shares a passage or a format, join it with `--testlet`.",
            one + other,
        )
    if len(pairs):
        top = (pairs["item"].iloc[0], pairs["other"].iloc[0])
        title = (
            f"{top[0]} and {top[1]} depend on each other"
            if len(pairs) == 1
            else f"{len(pairs):,} pairs of items depend on each other"
        )
        yield Finding(
            PROBLEM,
            "local dependence",
            title,
            "Q3 above its mean: "
            + _named(f"{row.item} with {row.other} {row.excess:.2f}" for row in pairs.itertuples())
            + ". Dependence makes the test look more reliable than it is.",
            "If they share a stem or one gives the other away, join them with "
            f"{_option('testlet', top)}, or drop one.",
            tuple(dict.fromkeys(pairs[["item", "other"]].to_numpy().ravel())),
        )


def _differences(review: Review) -> Iterator[Finding]:
    table = review["dif"]
    flagged = table[table["class"] != "A"].sort_values("contrast", key=abs, ascending=False)
    unit = review.result.bank.units.unit
    for field, rows in flagged.groupby("field", sort=False):
        items = tuple(dict.fromkeys(rows["item"]))
        cases = zip(
            rows["item"],
            rows["contrast"],
            rows["focal"],
            rows["reference"],
            rows["class"],
            strict=True,
        )
        yield Finding(
            PROBLEM,
            "dif",
            _subject(items, f"works differently by {field}", f"work differently by {field}"),
            "At the same ability, "
            + _named(
                f"{item} is {abs(size):.2f} {'harder' if size / unit > 0 else 'easier'} for "
                f"{focal} than for {reference} (class {grade})"
                for item, size, focal, reference, grade in cases
            )
            + ".",
            "Have the content reviewed for fairness. Then drop the item, or give each group its "
            f"own difficulty with {_option('split', items[:1], f':{field}')}.",
            items,
        )


def _precision(review: Review) -> Iterator[Finding]:
    result = review.result
    figures = review["targeting"].set_index("statistic")["value"]
    reliability = result.reliability.set_index("estimate").loc["WLE"]
    value = result.summary["reliability"]["WLE"]
    if not value >= _LOW_RELIABILITY:
        times = 4 * (1 - value) / value if value > 0.2 else 0
        yield Finding(
            CAUTION,
            "precision",
            "The measures are too imprecise for decisions about individuals",
            f"WLE reliability is {figure(value)}. {reliability['note']}".strip(),
            f"A test about {times:.1f} times as long would reach 0.80."
            if times
            else "Add items that suit these persons, or report group results only.",
        )
    offset = figures["offset_logits"]
    ends = [
        f"{figures[f'share_at_{end}']:.0%} are at the {end}"
        for end in ("floor", "ceiling")
        if figures[f"share_at_{end}"] > _CROWDED_END
    ]
    if abs(offset) > 1 or ends:
        easy = (
            offset > 0
            if abs(offset) > 1
            else figures["share_at_ceiling"] > figures["share_at_floor"]
        )
        yield Finding(
            CAUTION,
            "targeting",
            f"The test is too {'narrow' if len(ends) == 2 else 'easy' if easy else 'hard'} for "
            "these persons",
            "; ".join(
                [
                    f"They average {abs(offset):.1f} logits {'above' if offset > 0 else 'below'} "
                    "the items",
                    *ends,
                ]
            )
            + ".",
            f"Add {'easier and harder' if len(ends) == 2 else 'harder' if easy else 'easier'} "
            "items, unless the test is meant to sort persons at one point only.",
        )


def _categories(review: Review) -> Iterator[Finding]:
    table, unit = review["categories"], review.result.bank.units.unit
    table = table[table.groupby("scale")["category"].transform("size") > 2]
    below = table.groupby("scale").shift()
    items = review.result.items

    def surely_lower(value: str, error: str, z: float) -> pd.Series:
        fall: pd.Series = (below[value] - table[value]) * np.sign(unit)
        return fall.gt(z * np.hypot(table[error], below[error]))

    def report(rows: pd.DataFrame, title: str, meaning: str) -> Iterator[Finding]:
        if len(rows):
            scale, code = rows["scale"].iloc[0], int(rows["category"].iloc[0])
            code += code == table["category"][table["scale"] == scale].min()
            members = items["item"][(items["scale"] == scale) | (items["item"] == scale)]
            merge = f"{code - 1}={code}"
            option = (
                f"`--collapse {merge}`"
                if len(members) == len(items)
                else _option("collapse", members, f":{merge}")
            )
            places = zip(rows["scale"], rows["category"], strict=True)
            yield Finding(
                CAUTION,
                "categories",
                title,
                f"{meaning}: {_named(f'category {c} of {s}' for s, c in places)}.",
                f"If neighbouring categories mean much the same, try {option}.",
                tuple(
                    items["item"][
                        items["item"].isin(rows["scale"]) | items["scale"].isin(rows["scale"])
                    ]
                ),
            )

    yield from report(
        table[surely_lower("average_measure", "average_se", 2.5)],
        "Higher categories do not always go with higher measures",
        "Chosen by less able persons than the category below",
    )
    disordered = surely_lower("tau", "tau_se", 2.5)
    yield from report(
        table[disordered.shift(-1, fill_value=False)],
        "Some thresholds are disordered",
        "Never the likeliest answer, at any measure",
    )
    yield from report(
        table[table["count"] < _RARE_CATEGORY],
        "Some categories are too rare to estimate well",
        f"Used fewer than {_RARE_CATEGORY} times",
    )


def _persons(review: Review) -> Iterator[Finding]:
    result = review.result
    count, judged = len(review["person_misfit"]), int(result.persons["infit"].notna().sum())
    by_chance = np.nan_to_num(evidence.replicates(result).misfitting_persons).mean()
    if count > max(
        1.5 * by_chance * judged, by_chance * judged + _SURE_Z * np.sqrt(by_chance * judged + 1)
    ):
        yield Finding(
            CAUTION,
            "person fit",
            "More persons answer erratically than chance explains",
            f"{counted(count, 'person')} ({count / judged:.1%}) misfit, where {by_chance:.1%} "
            "would by chance.",
            "Look at their answers before using their measures. Faulty items cause this too.",
        )
