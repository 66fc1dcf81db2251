"""The parts of a calibration's report that a journal asks of a questionnaire's validation."""

from collections.abc import Iterator, Mapping

import pandas as pd

from ogive.core.columns import checks
from ogive.core.errors import counted
from ogive.irt.checks import evidence
from ogive.irt.checks.conditional_fit import LEVEL
from ogive.irt.checks.review import Review
from ogive.present.page import Part, Section, Table


def p_words(p: float) -> str:
    return "p < .001" if p < 0.001 else f"p = {p:.3f}".replace("0.", ".", 1)


def conditional_section(review: Review) -> Iterator[Section]:
    if not (review.is_rasch and review.is_short):
        return
    overall, table = review["item_trait"].iloc[0], review["conditional_fit"]
    parts: list[Part] = [f"It was not tested. {overall['note']}"]
    if len(table):
        parts = [
            f"Over all the items, chi-square is {overall['chi_square']:,.1f} on "
            f"{overall['df']:.1f} degrees of freedom ({p_words(overall['p'])}), for "
            f"{counted(int(overall['persons']), 'person')} without an extreme score.",
            "These mean squares are taken given each person's raw score, so their tests hold their "
            f"level in large samples too. An item is flagged at an adjusted p below {LEVEL:g}. "
            "In a large sample a slight misfit is enough for that, and one erratic item makes the "
            "rest overfit. The findings also ask that a misfit be large.",
            Table.of(table, checks.CONDITIONAL_FIT, marked=table["flag"] == "underfit"),
        ]
    yield Section("Conditional item fit", parts)


def dimensionality_parts(review: Review) -> Iterator[Part]:
    if len(variance := review["variance_explained"]) and variance["share"].notna().all():
        measures, _, contrast = variance["share"]
        yield (
            f"The measures explain {measures:.1%} of the variance of the responses, and the first "
            f"contrast {contrast:.1%}. The first share grows with the spread of the persons and "
            "items, so it is no test of dimensionality."
        )
    if len(table := review["t_tests"]):
        row = table.iloc[0]
        yield (
            f"Smith's t-tests compare each person's measure on the items that load above 0 "
            f"({row['positive_items']}) with that on the rest ({row['negative_items']}). "
            "They differ for "
            f"{row['significant']:,} of {row['persons']:,} persons: {row['share']:.1%} (95% "
            f"interval {row['low']:.1%} to {row['high']:.1%}). With one dimension this design "
            f"gives {row['expected']:.1%}, and over {row['critical']:.1%} one time in 20. So the "
            f"share is {'beyond' if row['flagged'] else 'within'} what chance gives."
        )


def conversion_section(tables: Mapping[str, pd.DataFrame]) -> Iterator[Section]:
    if tables:
        conversion, key = tables["conversion"], tables["scoring_key"]
        words = "Give each answer its points, add them, and look up the sum."
        if key["part_of"].ne("").any():
            words += " A testlet's parts count only through it: their sum is its answer."
        if "form" in conversion:
            words += " Use the person's own form. All forms are on the same scale from 0 to 100."
        yield Section(
            "Scoring by hand, from 0 to 100",
            [
                f"{words} The table holds only for someone who answered every item.",
                Table.of(key, checks.SCORING_KEY),
                Table.of(conversion, checks.CONVERSION, most=300),
            ],
        )


def validation_methods(review: Review) -> Iterator[str]:
    if review.has_conditional_tests():
        yield (
            "Item fit was also tested by the conditional infit given the raw score, at conditional "
            "maximum likelihood estimates, with Holm's correction; these tests were summed to a "
            "chi-square with Satterthwaite's degrees of freedom."
        )
        if review.result.view.sampling_weights is not None:
            yield "The conditional tests did not use the weights."
    if len(review["t_tests"]):
        yield (
            "Each person's weighted likelihood estimates on the items with positive and with "
            "negative loadings on the first contrast were compared by a t-test (Smith, 2002), and "
            "the share of significant tests was set against that in "
            f"{len(evidence.replicates(review.result).differing_persons)} of the simulated samples."
        )
