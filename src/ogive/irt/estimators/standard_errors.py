"""Standard errors of the reported item and population values."""

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from ogive.irt.design.parameters import Parameters, StepIndex
from ogive.irt.estimators.curvature import MOST_DENSE_TERMS, Entries
from ogive.irt.estimators.optimise import Optimum
from ogive.irt.scoring.fit_statistics import ItemFit
from ogive.numerics.arrays import Floats, Ints, ratio, starts_of

_FIXED = 1e-20


@dataclass(frozen=True, eq=False, kw_only=True)
class Errors:
    """The standard errors of a calibration, in logits. NaN for a value that is fixed or unknown.

    measures: (items,). steps, taus: (categories - 1, items). shapes: (shape parameters, items).
    means, log_sds: (populations,). slopes: of a latent regression.
    """

    kind: str
    measures: Floats
    steps: Floats
    taus: Floats
    shapes: Floats = field(default_factory=lambda: np.empty((0, 0)))
    means: Floats = field(default_factory=lambda: np.full(1, np.nan))
    log_sds: Floats = field(default_factory=lambda: np.full(1, np.nan))
    slopes: Floats = field(default_factory=lambda: np.empty(0))


def errors_of_optimum(
    optimum: Optimum,
    parameters: Parameters,
    index: StepIndex,
    *,
    origin: Floats,
    inflation: float,
    if_approximate: float = 1,
    n_slopes: int = 0,
    sensitivities: Floats | None = None,
) -> Errors:
    """The errors from the curvature at an optimum.

    origin: weights the terms whose mean is the zero of the scale, which is itself estimated.
    if_approximate: a further factor on the variances, where the full matrix is too large.
    sensitivities: the model's, if what it reports is not what was estimated.
    """
    kind, curvature = "full information", optimum.curvature
    if len(parameters.varying) > MOST_DENSE_TERMS:
        kind, inflation = "approximate", inflation * if_approximate
    if not curvature.regular:
        kind, inflation = "unavailable", np.nan
    top, n_steps, design = index.categories.top, len(index), parameters.design
    if sensitivities is not None:
        design = _as_reported(index, sensitivities, design)
    averaging = sparse.csr_array(
        (1 / top[index.item], np.arange(n_steps), starts_of(top * index.categories.active)),
        shape=(len(top), design.shape[0]),
    )
    measures = averaging @ design
    combinations = sparse.vstack([measures, design, design[:n_steps] - measures[index.item]], "csr")
    variances = curvature.variances(combinations)
    centre = parameters.transposed @ origin
    with_centre = curvature.solve(centre)
    n_populations = (design.shape[0] - index.n_terms - n_slopes) // 2
    sizes = [len(top), n_steps, index.n_terms - n_steps, n_populations, n_slopes, n_populations]
    ends = np.cumsum(sizes)
    # The measures, the steps and the means are places on the scale, so they move with its zero.
    located = np.r_[: ends[1], ends[2] : ends[3]]
    variances[located] += centre @ with_centre - 2 * (combinations @ with_centre)[located]
    errors = np.sqrt(np.where(variances > _FIXED, variances * inflation, np.nan))
    of_measures, of_steps, of_shapes, of_means, of_slopes, of_log_sds, of_taus = np.split(
        errors, ends
    )
    if kind == "approximate":
        of_means[:] = of_log_sds[:] = np.nan
    of_measures[~index.categories.active] = np.nan
    return Errors(
        kind=kind,
        measures=of_measures,
        steps=index.unflatten(of_steps, np.nan),
        taus=index.unflatten(of_taus, np.nan),
        shapes=index.unflatten_shapes(of_shapes),
        means=of_means,
        log_sds=of_log_sds,
        slopes=of_slopes,
    )


def _as_reported(
    index: StepIndex, sensitivities: Floats, design: sparse.csr_array
) -> sparse.csr_array:
    """The design of the reported values near the optimum: the delta method."""
    within = Entries.of_blocks(index, sensitivities)
    rest = np.ones(design.shape[0] - index.n_terms)
    entries = within.with_diagonal(index.n_terms, rest)
    return sparse.csr_array((entries.values, (entries.rows, entries.columns))) @ design


def model_errors(fit: ItemFit, index: StepIndex, scale: Ints, inflation: float) -> Errors:
    """Winsteps' errors: each value's own information, with all else held fixed."""
    measures = np.sqrt(ratio(inflation, fit.sums.information))
    threshold = index.thresholds(scale)
    pooled = np.bincount(threshold, index.flatten(fit.step_information))[threshold]
    taus = np.sqrt(ratio(inflation, pooled))
    shares_scale = (np.bincount(scale, index.categories.active) > 1)[scale[index.item]]
    single = (index.categories.used.sum(axis=0) == 2)[index.item]
    steps = np.where(
        single, measures[index.item], np.hypot(taus, shares_scale * measures[index.item])
    )
    return Errors(
        kind="model",
        measures=measures,
        steps=index.unflatten(steps, np.nan),
        taus=index.unflatten(np.where(single, np.nan, taus), np.nan),
    )
