"""The methods that find the linking constants."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.optimize import least_squares

from ogive.banks.equating.anchors import Anchors, expected_scores
from ogive.banks.equating.grids import Grids
from ogive.banks.equating.transformation import Transformation
from ogive.irt.models.item_model import ItemModel
from ogive.numerics.arrays import Floats

# (..., measures): what two calibrations should agree on.
type Curves = Callable[[ItemModel, Floats], Floats]


def _all_steps(model: ItemModel) -> Floats:
    return model.steps[model.categories.used[1:]]


def _through_means(anchors: Anchors, slope: float) -> Transformation:
    slope = 1.0 if anchors.shares_unit else float(slope)
    old, new = _all_steps(anchors.old).mean(), _all_steps(anchors.new).mean()
    return Transformation(slope, float(old - slope * new))


def mean_mean(anchors: Anchors, _: Grids) -> Transformation:
    return _through_means(anchors, anchors.new.slopes.mean() / anchors.old.slopes.mean())


def mean_sigma(anchors: Anchors, _: Grids) -> Transformation:
    """The constants are NaN if the difficulties have no spread to compare."""
    old, new = _all_steps(anchors.old).std(), _all_steps(anchors.new).std()
    return _through_means(anchors, old / new if min(old, new) > 1e-9 else np.nan)


def _category_curves(model: ItemModel, measures: Floats) -> Floats:
    return model.chances(model.every_item[:, None], measures)


def total_curve(model: ItemModel, measures: Floats) -> Floats:
    """The test characteristic curve: the expected sum of the scores from 0."""
    return np.asarray(expected_scores(model, measures).sum(axis=0))


def _matching(curves: Curves, anchors: Anchors, grids: Grids) -> Transformation:
    """The constants that bring the curves closest, by weighted least squares."""
    old, new = grids.old, grids.new
    on_old = curves(anchors.old, old.nodes)
    on_new = curves(anchors.new, new.nodes) if new else np.empty(0)

    def link_at(values: Floats) -> Transformation:
        slope = 1.0 if anchors.shares_unit else float(np.exp(values[1]))
        return Transformation(slope, float(values[0]))

    def gaps(values: Floats) -> Floats:
        link = link_at(values)
        parts = [(on_old - curves(anchors.new, link.to_new(old.nodes))) * np.sqrt(old.weights)]
        if new:
            parts += [(on_new - curves(anchors.old, link.to_old(new.nodes))) * np.sqrt(new.weights)]
        return np.concatenate(parts, axis=None)

    # Medians, since one flat item's difficulty can put the means where no curve has a gradient.
    slope = 1.0 if anchors.shares_unit else np.median(anchors.new.slopes / anchors.old.slopes)
    start = [np.median(anchors.old.measures - slope * anchors.new.measures)]
    if not anchors.shares_unit:
        start.append(np.log(slope))
    return link_at(least_squares(gaps, start, method="lm", xtol=1e-10, ftol=1e-12).x)


@dataclass(frozen=True)
class Method:
    """A way to find the constants. matches: what it makes agree, for the report."""

    title: str
    link: Callable[[Anchors, Grids], Transformation]
    matches: str


METHODS = {
    "stocking-lord": Method(
        "Stocking-Lord", partial(_matching, total_curve), "the anchors' expected total score"
    ),
    "haebara": Method(
        "Haebara", partial(_matching, _category_curves), "each anchor's category curves"
    ),
    "mean-mean": Method("Mean-mean", mean_mean, "the anchors' mean slope and mean difficulty"),
    "mean-sigma": Method("Mean-sigma", mean_sigma, "the mean and SD of the anchors' difficulties"),
}
