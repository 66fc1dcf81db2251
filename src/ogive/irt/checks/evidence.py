"""The costly ingredients that several diagnostics share, each worked out once for a calibration."""

from ogive.irt.checks import residuals
from ogive.irt.checks.chance_limits import Replicates
from ogive.irt.checks.slopes import Sample, SlopeFit, draw_sample, fit_slopes
from ogive.irt.checks.view import FitView, once_per_fit
from ogive.irt.scoring.person_measures import likeliest_measures
from ogive.numerics.arrays import Floats, Ints


@once_per_fit
def measures(fit: FitView) -> Floats:
    """Each group's MLE on the responses that calibrated the items."""
    # With slopes nearly everyone is a group, and solving again would take as long as the fit.
    if not fit.model.is_rasch and fit.person_groups is fit.groups:
        return fit.units.logit(fit.persons["mle"].to_numpy()[fit.groups.member])
    return likeliest_measures(fit.uncorrected, fit.groups).values


@once_per_fit
def paired(fit: FitView) -> Ints:
    """The items whose residuals are set against each other."""
    return fit.groups.matrix.items_to_pair(fit.uncorrected.categories.active)


@once_per_fit
def pair_sums(fit: FitView) -> residuals.PairSums:
    return residuals.pair_sums(fit.uncorrected, fit.groups, measures(fit), paired(fit))


@once_per_fit
def replicates(fit: FitView) -> Replicates:
    return fit.replicates(paired(fit))


@once_per_fit
def slope_sample(fit: FitView) -> Sample:
    return draw_sample(fit, paired(fit))


@once_per_fit
def slopes(fit: FitView) -> SlopeFit:
    return fit_slopes(slope_sample(fit))
