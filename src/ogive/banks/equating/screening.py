"""Finding the anchors that have changed, and removing them one at a time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ogive.banks.equating.anchors import FEWEST_ANCHORS, Anchors
from ogive.banks.equating.grids import Grid
from ogive.banks.equating.transformation import Transformation
from ogive.irt.models.categories import central_moments
from ogive.irt.models.item_model import ItemModel
from ogive.irt.scoring.roots import TINY, find_roots
from ogive.numerics.arrays import Flags, Floats, Ints

# Huynh and Meyer's (2010) limit. Alone, it flags over one sound anchor in twenty.
PUBLISHED_Z = 1.96
# For a statistic that has no standard error to vouch for it.
STRICT_Z = 2.7
LEAST_STANDARD_ERRORS = 2.5
LARGE_SLOPE_RATIO = 1.5
# Near its guess a curve is so flat that a trifling change in the share right is a long shift.
LEAST_CHANGE_WITH_GUESS = 0.05
# In SDs of the kept anchors' displacements. Chance may have put a removed anchor within it.
_REACH_OF_CHANCE = 4
# So that values which agree to rounding have a z near 0.
_LEAST_SPREAD = 1e-3
_FARTHEST = 10.0


def robust_z(differences: Floats, among: Flags | None = None) -> Floats:
    """Distances from the median, in units of 0.74 times the interquartile range."""
    basis = differences if among is None else differences[among]
    low, median, high = np.percentile(basis, [25, 50, 75])
    return np.asarray((differences - median) / max(0.74 * (high - low), _LEAST_SPREAD))


def parameter_z(anchors: Anchors) -> tuple[Floats, Floats]:
    """Huynh and Meyer's robust z of each log slope (new less old) and difficulty (old less new)."""
    ratios = np.log(anchors.new.slopes / anchors.old.slopes)
    if anchors.shares_unit:
        # The unit is known, and the Rasch items' zeros would hide the spread of the other ratios.
        slope_z, has_slope = np.zeros(len(anchors)), ratios != 0
        if has_slope.any():
            slope_z[has_slope] = robust_z(ratios[has_slope])
        return slope_z, robust_z(anchors.old.measures - anchors.new.measures)
    slope_z = robust_z(ratios)
    steady: Flags = np.abs(slope_z) <= PUBLISHED_Z
    unit = np.exp(ratios[steady].mean())
    return slope_z, robust_z(anchors.old.measures - unit * anchors.new.measures, steady)


def _mean_scores(model: ItemModel, items: Ints, measures: Floats, persons: Grid) -> Floats:
    expected = central_moments(model.chances(items[:, None], measures), 1)[0]
    return np.asarray(expected @ persons.weights)


def displacements(anchors: Anchors, link: Transformation, persons: Grid) -> Floats:
    """How far each old curve must move to give the new persons the mean score that they have.

    For a right/wrong Rasch item that is its change of difficulty. Otherwise it is far steadier
    than that change, whose error trades off against those of the slope, guess and rare steps.
    """
    items, measures = anchors.old.every_item, link.to_old(persons.nodes)
    targets = _mean_scores(anchors.new, items, persons.nodes[None], persons)

    def newton_step(shifts: Floats, unsolved: Flags) -> Floats:
        places = measures - shifts[:, None]
        here = _mean_scores(anchors.old, items[unsolved], places, persons)
        higher = _mean_scores(anchors.old, items[unsolved], places + 1e-4, persons)
        step = (here - targets[unsolved]) / np.maximum((higher - here) / 1e-4, TINY)
        # A mean below the old guess is out of any shift's reach.
        return np.asarray((shifts + step).clip(-_FARTHEST, _FARTHEST) - shifts)

    return find_roots(newton_step, np.zeros(len(anchors)))


@dataclass(frozen=True, eq=False, kw_only=True)
class Drift:
    """How each anchor has changed, under one link. All are arrays over the anchors.

    Attributes:
        displacement: In old logits. It is negative if the item has become easier.
        error: Its standard error, from those of the difficulties. NaN if they do not give it.
        displacement_z: Its distance from the median, in SDs as the median deviation gives them.
        is_trifling: The item has a guess, and the share who get it right has barely changed.
        slope_ratio: The new slope on the old scale, over the old slope.
        slope_z, difficulty_z: Huynh and Meyer's, which no link affects.
    """

    displacement: Floats
    error: Floats
    displacement_z: Floats
    is_trifling: Flags
    slope_ratio: Floats
    slope_z: Floats
    difficulty_z: Floats


def drift_under(anchors: Anchors, link: Transformation, persons: Grid) -> Drift:
    moves = displacements(anchors, link, persons)
    # The quartiles would give way to two leaks among six anchors, and the median deviation holds.
    deviations = moves - np.median(moves)
    spread = max(1.4826 * float(np.median(np.abs(deviations))), _LEAST_SPREAD)
    errors = np.hypot(link.slope * anchors.new_errors, anchors.old_errors)
    slope_z, difficulty_z = parameter_z(anchors)
    has_guess, items = anchors.new.guesses + anchors.old.guesses > 0, anchors.old.every_item
    now = _mean_scores(anchors.new, items, persons.nodes[None], persons)
    before = _mean_scores(anchors.old, items, link.to_old(persons.nodes)[None], persons)
    return Drift(
        displacement=moves,
        # Beside a guess, most of a difficulty's error leaves the curve where it is.
        error=np.where(has_guess, np.nan, errors),
        displacement_z=deviations / spread,
        is_trifling=has_guess & (np.abs(now - before) < LEAST_CHANGE_WITH_GUESS),
        slope_ratio=anchors.new.slopes / link.slope / anchors.old.slopes,
        slope_z=slope_z,
        difficulty_z=difficulty_z,
    )


@dataclass(frozen=True, kw_only=True)
class Limits:
    """What an anchor must pass to be removed. z: None leaves it to the rule."""

    displacement: float
    z: float | None


# For each reason, how far each anchor is at fault: 0 if it is not.
type Faults = dict[str, Floats]


def _large_and_sure(drift: Drift, limits: Limits) -> Faults:
    # From the median, since the anchors that have moved still pull the link towards themselves.
    size = np.abs(drift.displacement - np.median(drift.displacement))
    has_error, z = np.isfinite(drift.error), np.abs(drift.displacement_z)
    displaced = (
        (size >= limits.displacement)
        & ~drift.is_trifling
        & (z > (limits.z or np.where(has_error, PUBLISHED_Z, STRICT_Z)))
        & (~has_error | (size >= LEAST_STANDARD_ERRORS * drift.error))
    )
    tilt = np.abs(np.log(drift.slope_ratio))
    tilted = (tilt >= np.log(LARGE_SLOPE_RATIO)) & (np.abs(drift.slope_z) > (limits.z or STRICT_Z))
    return {
        "displacement": np.where(displaced, z, 0),
        "slope": np.where(tilted, np.abs(drift.slope_z), 0),
    }


def _as_published(drift: Drift, limits: Limits) -> Faults:
    sizes = {"difficulty": np.abs(drift.difficulty_z), "slope": np.abs(drift.slope_z)}
    return {name: np.where(z > (limits.z or PUBLISHED_Z), z, 0) for name, z in sizes.items()}


RULES: dict[str, Callable[[Drift, Limits], Faults]] = {
    "drift": _large_and_sure,
    "robust-z": _as_published,
    "none": lambda *_: {},
}


@dataclass(frozen=True)
class Stage:
    """The link once an anchor has been removed, for a reason. The first stage removes none."""

    link: Transformation
    removed: str | None = None
    reason: str | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Screening:
    """What became of the anchors.

    Attributes:
        kept: Those that carry the link.
        plausible: Those, and the removed ones that may only be extremes of chance. Without
            these the kept anchors would agree too well, and the linking error be too small.
        drift: Of all of them, under the last link.
        spared: Those at fault that stay, since too few would be left.
    """

    stages: tuple[Stage, ...]
    kept: Anchors
    plausible: Anchors
    drift: Drift
    spared: tuple[str, ...]


def screen(
    anchors: Anchors,
    find_link: Callable[[Anchors], Transformation],
    persons: Grid,
    rule: str,
    limits: Limits,
) -> Screening:
    """Remove the worst anchor and link again, until none is at fault. Most of them always stay.

    The spreads are always those of all the anchors. Those of the survivors would shrink with each
    removal, and condemn the next.
    """
    is_kept: Flags = np.ones(len(anchors), bool)
    kept, stages = anchors, [Stage(find_link(anchors))]
    fewest = max(FEWEST_ANCHORS, len(anchors) // 2 + 1)
    while True:
        drift = drift_under(anchors, stages[-1].link, persons)
        faults = RULES[rule](drift, limits)
        worst = np.where(is_kept, np.max([np.zeros(len(anchors)), *faults.values()], axis=0), 0)
        if not worst.any() or len(kept) == fewest:
            break
        place = int(worst.argmax())
        is_kept[place] = False
        kept = anchors.take(np.flatnonzero(is_kept))
        reason = " and ".join(name for name, sizes in faults.items() if sizes[place])
        stages.append(Stage(find_link(kept), anchors.names[place], reason))
    moves = drift.displacement
    is_near = np.abs(moves - moves[is_kept].mean()) < _REACH_OF_CHANCE * moves[is_kept].std(ddof=1)
    return Screening(
        stages=tuple(stages),
        kept=kept,
        plausible=anchors.take(np.flatnonzero(is_kept | is_near)),
        drift=drift,
        spared=tuple(anchors.names[place] for place in np.flatnonzero(worst)),
    )
