"""Findings on a model with slopes: on the slopes themselves, and on how well the model fits."""

from collections.abc import Collection, Iterator

import pandas as pd

from ogive.core.advice import Fix, option
from ogive.core.errors import counted
from ogive.core.results import figure
from ogive.irt.checks.overall_fit import pair_at_fault
from ogive.irt.checks.review import Review
from ogive.irt.checks.slope_faults import PERSONS_FOR_SLOPES, Shortfall, shortfall, surely_flat
from ogive.present.advice import Advice
from ogive.present.calibration.repair_advice import dropping, joining
from ogive.present.findings import CAUTION, PROBLEM, Finding, named, subject

# When more of the items misfit than this, the fault is the model's.
_COMMON_SHARE = 1 / 3


def shown_slopes(rows: pd.DataFrame) -> str:
    return named(
        f"{item} {figure(slope)} (SE {figure(error)})"
        for item, slope, error in rows[["item", "slope", "slope_se"]].to_numpy()
    )


def weak_slopes(review: Review) -> Iterator[Finding]:
    """In a sample that is too small, odd slopes are put down to that, unless they are sure."""
    items = review.result.view.items
    flat, steadied = surely_flat(review.result), items["status"] == "steadied"
    negative = (items["slope"] < 0) & (items["status"] != "anchored")
    if short := shortfall(review.result):
        # Among so few persons, the standard error of a slope is itself unsure.
        flat = flat & (short.persons >= PERSONS_FOR_SLOPES / 2)
        yield _small_sample(review, short, items[negative & ~flat], items[steadied])
        negative = steadied = pd.Series(False, items.index)
    if len(rows := items[flat | negative].sort_values("slope")):
        names = tuple(rows["item"])
        yield Finding(
            PROBLEM if flat.any() else CAUTION,
            "item fit",
            subject(names, "has a slope near 0", "have slopes near 0"),
            f"Slope: {shown_slopes(rows)}. Abler persons score hardly any higher on such an item, "
            "so it adds next to nothing, and its own measure means little.",
            t"Check its scoring, and read it again. If it is unclear or off the topic, leave it "
            t"out: {dropping(review, names)}.",
            names,
        )
    if len(rows := items[steadied & ~flat & ~negative]):
        names = tuple(rows["item"])
        yield Finding(
            CAUTION,
            "item fit",
            subject(names, "has a slope that was steadied", "have slopes that were steadied"),
            f"The data alone let it run away, so a prior holds it. Slope: {shown_slopes(rows)}. "
            "Such an item may count for more in the measures than it should.",
            t"See whether it repeats or sums up others, or nearly everyone answers it alike. If "
            t"so, leave it out: {dropping(review, names)}. Otherwise collect more responses.",
            names,
        )


def _small_sample(
    review: Review, short: Shortfall, negative: pd.DataFrame, steadied: pd.DataFrame
) -> Finding:
    fit = review.result.view
    lacking = "slopes" if short.persons < PERSONS_FOR_SLOPES else "guesses"
    grounds = (
        f"A typical item has {'the equivalent of ' if fit.sampling_weights is not None else ''}"
        f"{counted(round(short.persons), 'response')}, and this model needs about {short.needed}. "
        f"With fewer, the {lacking} say more of this sample than of the items, and the persons' "
        "measures look more precise than they are."
    )
    if len(negative):
        grounds += f" Below 0, perhaps by chance: {shown_slopes(negative)}."
    if len(steadied):
        grounds += f" Held by a prior, having run away: {named(steadied['item'])}."
    advice: Advice = f"Collect {short.needed} responses to each item."
    # Anchors keep their own model.
    if not fit.anchored_items.any():
        simpler = Fix(model="pcm" if lacking == "slopes" else "2pl")
        without = f", without `{option('item_models')}`" if fit.settings.item_models else ""
        advice = t"{advice} Until then, use a model without {lacking}: {simpler}{without}."
    return Finding(
        PROBLEM if short.persons < short.needed / 2 else CAUTION,
        "item fit",
        "The sample is too small for this model",
        grounds,
        advice,
    )


def hidden_pair(review: Review) -> Iterator[Finding]:
    """In a short test, two items that lean on each other take steep slopes, and Q3 misses them."""
    overall = review["overall_fit"].iloc[0]
    pair = (overall["item"], overall["other"])
    if overall["flagged"] and pair_at_fault(overall):
        yield Finding(
            PROBLEM,
            "overall fit",
            f"The model fits poorly, mostly because of {pair[0]} with {pair[1]}",
            f"{_overall_figures(overall)} How these two items go together accounts for "
            f"{overall['pair_share']:.0%} of the statistic. Items that share more than the trait "
            "get slopes that are too steep, and make the test look more reliable than it is.",
            t"If they say much the same, keep one: {dropping(review, pair[1:])}. Or join them: "
            t"{joining(review, [pair])}.",
            pair,
        )


def _overall_figures(overall: pd.Series) -> str:
    return (
        f"{overall['statistic']} is {overall['value']:,.1f} on {overall['df']:,.0f} df, RMSEA "
        f"{overall['rmsea']:.3f} ({overall['rmsea_low']:.3f} to {overall['rmsea_high']:.3f}) and "
        f"SRMSR {overall['srmsr']:.3f}, where a close fit has both below 0.05."
    )


def poor_fit(review: Review) -> Iterator[Finding]:
    overall = review["overall_fit"].iloc[0]
    if overall["flagged"]:
        pair = (overall["item"], overall["other"])
        yield Finding(
            PROBLEM,
            "overall fit",
            "The model fits poorly as a whole",
            f"{_overall_figures(overall)} The items do not go together as one trait would make "
            f"them. The worst pair is {pair[0]} with {pair[1]}, which accounts for "
            f"{overall['pair_share']:.0%} of the statistic.",
            t"Look for items that share a stem, a wording or a topic. Begin with that pair: join "
            t"them with {joining(review, [pair])}, and run again to see any next one.",
            pair,
        )


def stray_curves(review: Review, explained: Collection[str]) -> Iterator[Finding]:
    table = review["s_x2"]
    rows = table[table["flagged"] & ~table["item"].isin(explained)]
    if rows.empty:
        return
    rows = rows.sort_values("effect", ascending=False)
    names = tuple(rows["item"])
    shown = named(
        f"{row.item} {row.s_x2:,.1f} on {row.df:.0f} df (effect {row.effect:.2f})"
        for row in rows.itertuples()
    )
    yield Finding(
        PROBLEM,
        "item fit",
        subject(names, "does not follow its curve", "do not follow their curves"),
        "Among persons with the same summed score, the answers differ from the model's by more "
        f"than chance, and by enough to matter. S-X²: {shown}.",
        _for_stray_curves(review, rows),
        names,
    )


def _for_stray_curves(review: Review, rows: pd.DataFrame) -> Advice:
    """rows: of `s_x2`, the worst first."""
    fit, names = review.result.view, list(rows["item"])
    advice = t"Read each again, beside its chart of expected and observed scores."
    if len(names) > max(_COMMON_SHARE * len(fit.items), 1):
        advice += (
            t" With so many, the fault may be the model's, or one item's that bends the others. "
            t"Leave out no more than the worst, and run again: {dropping(review, names[:1])}."
        )
    else:
        advice += (
            t" Where the content explains the misfit, leave it out: {dropping(review, names)}."
        )
    models = {fit.item_models[item] for item in rows.index}
    if fit.anchored_items[rows.index].any():
        advice += t" An anchored item may have changed: `{option('unanchor')}` frees it."
    elif models == {"2pl"} and not fit.settings.item_models:
        advice += t" If answers can be guessed, first try {Fix(model='3pl')}."
    elif "pcm" in models:
        advice += t" A Rasch item may only need a slope, in `{option('item_models')}`."
    return advice
