"""For each chart of an equating: what makes its result, and a check that it draws that result."""

import numpy as np
import pandas as pd
from support import assert_close
from two_years import two_years

import ogive


def equated():
    return ogive.equate(*two_years(1, "2pl", persons=400, unique=2)[:2], cuts=0.5)


def rows(chart, layer):
    return pd.DataFrame(chart.spec["layer"][layer]["data"]["values"])


def height(chart, layer, measure):
    curve = rows(chart, layer)
    return np.interp(measure, curve["measure"], curve["value"])


def anchor_difficulties(chart, result):
    assert_close(rows(chart, 1)[["old", "new"]], result.link[["old", "new"]], 0.001)


def anchor_slopes(chart, result):
    columns = ["old_slope", "new_slope"]
    assert_close(rows(chart, 1)[columns], result.link[columns], 0.001)


def anchor_curves(chart, result):
    kept = result.link[result.link["role"] == "anchor"]
    for layer, bank in enumerate(("old", "new")):
        expected = (1 / (1 + np.exp(kept[f"{bank}_slope"] * kept[bank]))).sum()
        assert_close(height(chart, layer, 0), expected, 0.01)


def form_curves(chart, result):
    assert_close(height(chart, 1, 0.5), result.impact["raw_cut"][0], 0.01)


def linked_information(chart, result):
    link, items = result.summary, result.linking.new.items
    slopes = np.array([item.slope for item in items]) / link["slope"]
    places = np.array([item.steps[0] for item in items]) * link["slope"] + link["intercept"]
    chances = 1 / (1 + np.exp(slopes * places))
    assert_close(height(chart, 1, 0), (slopes**2 * chances * (1 - chances)).sum(), 0.01)


def equating_impact(chart, result):
    shares = result.impact.loc[0, ["old_passing", "passing"]]
    assert_close([height(chart, layer, 0.5) for layer in (0, 1)], 100 * shares, 0.05)


def score_equivalents(chart, result):
    for layer, column in ((1, "true_score"), (2, "observed_score")):
        drawn = rows(chart, layer)
        assert_close(drawn["raw"] + drawn["gap"], result.conversion[column], 0.001)


CHECKS = {
    check.__name__: (equated, check)
    for check in (
        anchor_difficulties,
        anchor_slopes,
        anchor_curves,
        form_curves,
        linked_information,
        equating_impact,
        score_equivalents,
    )
}
