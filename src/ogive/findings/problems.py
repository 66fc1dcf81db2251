"""Evidence against the model or the key that chance rarely gives."""

from collections.abc import Iterator

import numpy as np

from ogive.diagnostics.review import Review
from ogive.findings.wording import CAUTION, PROBLEM, SURE_Z, Finding, named, option, subject


def estimation(review: Review) -> Iterator[Finding]:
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
            subject(items, "has drifted from its anchor", "have drifted from their anchors"),
            named(f"{row.item} by {row.drift:+.2f}" for row in drifted.itertuples()) + ".",
            "A drifted anchor shifts everyone's measure. Release it with "
            f"{option(review, 'unanchor', items)}.",
            items,
        )


def miskeys(review: Review) -> Iterator[Finding]:
    table = review["options"]
    rivals = table[table["likely_key"].astype(bool)]
    if len(rivals):
        keys = table[table["keyed"].astype(bool)].groupby("item")["option"].agg("|".join)
        items = tuple(dict.fromkeys(rivals["item"]))
        yield Finding(
            PROBLEM,
            "options",
            subject(items, "is probably miskeyed", "are probably miskeyed"),
            "Abler persons chose "
            + named(
                f"{row.option}, not the key {keys[str(row.item)]}, on {row.item}"
                for row in rivals.itertuples()
            )
            + ".",
            "Check the key, correct it, and calibrate again. If both answers are right, key them "
            "as A|B.",
            items,
        )


def backward_items(review: Review, explained: set[str]) -> Iterator[Finding]:
    table, fit, result = review["classical"], review["item_fit"], review.result
    z = table["item_rest"] * np.sqrt(table["responses"] / result.problem.design_effect)
    backward = table[(z < -SURE_Z) & (fit["flag"] == "underfit") & ~table["item"].isin(explained)]
    # In an adaptive test, the rest score says little about ability.
    if len(backward) and result.summary["assignment"] != "adaptive":
        items, advice = tuple(backward["item"]), "Check its key and its scoring."
        if ratings := [item for item in items if item not in result.problem.data.keyed]:
            advice = (
                f"If it is worded the other way round, pass {option(review, 'reverse', ratings)}. "
                "Otherwise check its scoring."
            )
        yield Finding(
            PROBLEM,
            "item fit",
            subject(items, "runs against the rest of the test", "run against the rest of the test"),
            "Item-rest correlation: "
            + named(f"{row.item} {row.item_rest:.2f}" for row in backward.itertuples())
            + ".",
            advice,
            items,
        )


def item_misfit(review: Review, explained: set[str]) -> Iterator[Finding]:
    fit = review["item_fit"][~review["item_fit"]["item"].isin(explained)]

    def flagged(flag: str, statistic: str, limit: str) -> tuple[tuple[str, ...], str]:
        rows = fit[fit["flag"] == flag]
        rows = rows.iloc[
            np.argsort(-np.abs(np.log(rows[statistic] / rows[f"{statistic}_{limit}"])).to_numpy())
        ]
        values = zip(rows["item"], rows[statistic], rows[f"{statistic}_{limit}"], strict=True)
        shown = named(f"{item} {value:.2f} (limit {bound:.2f})" for item, value, bound in values)
        return tuple(rows["item"]), f"{statistic.capitalize()}: {shown}."

    items, shown = flagged("underfit", "infit", "high")
    if items:
        yield Finding(
            PROBLEM,
            "item fit",
            subject(items, "is answered too erratically", "are answered too erratically"),
            f"{shown} Such an item adds noise: it may be unclear, or measure something else.",
            "Read it again. If the content explains the misfit, try "
            f"{option(review, 'drop', items[:1])}, one item at a time.",
            items,
        )
    items, shown = flagged("outliers", "outfit", "high")
    if items:
        yield Finding(
            PROBLEM,
            "item fit",
            subject(items, "draws too many surprising answers", "draw too many surprising answers"),
            f"{shown} The surprises come from persons far above or below the item.",
            "Look at the most unexpected responses for guessing, carelessness or entry errors.",
            items,
        )
    items, shown = flagged("overfit", "infit", "low")
    if items:
        yield Finding(
            CAUTION,
            "item fit",
            subject(
                items, "is more predictable than expected", "are more predictable than expected"
            ),
            f"{shown} This does little harm, and misfit elsewhere can cause it.",
            "Mend other problems first. If it remains, see whether the item repeats or sums up "
            "others.",
            items,
        )


def dependence(review: Review) -> Iterator[Finding]:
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
            f"where chance reaches {first['critical']:.1f}. It sets {named(one)} against "
            f"{named(other) if other else 'the rest'}.",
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
            + named(f"{row.item} with {row.other} {row.excess:.2f}" for row in pairs.itertuples())
            + ". Dependence makes the test look more reliable than it is.",
            "If they share a stem or one gives the other away, join them with "
            f"{option(review, 'testlet', top)}, or drop one.",
            tuple(dict.fromkeys(pairs[["item", "other"]].to_numpy().ravel())),
        )


def differences(review: Review) -> Iterator[Finding]:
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
            subject(items, f"works differently by {field}", f"work differently by {field}"),
            "At the same ability, "
            + named(
                f"{item} is {abs(size):.2f} {'harder' if size / unit > 0 else 'easier'} for "
                f"{focal} than for {reference} (class {grade})"
                for item, size, focal, reference, grade in cases
            )
            + ".",
            "Have the content reviewed for fairness. Then drop the item, or give each group its "
            f"own difficulty with {option(review, 'split', items[:1], f':{field}')}.",
            items,
        )
