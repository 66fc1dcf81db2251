"""One dimension's items as a calibration of their own, which the usual checks can take."""

from collections import Counter
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ogive.data.naming import match_names
from ogive.data.responses import Responses
from ogive.data.scoring.blanks import Scored
from ogive.dimensions.estimates import DimensionEstimates
from ogive.irt.calibration.calibrating import calibrate_scored
from ogive.irt.calibration.estimates import Estimates
from ogive.irt.design.problem import Problem
from ogive.irt.design.settings import Settings
from ogive.numerics.arrays import Flags, Ints

_FIT = ("infit", "infit_z", "outfit", "outfit_z")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Subscale(Estimates):
    """A dimension's items, fitted alone on the same origin.

    The checks simulate one dimension, so residuals and mean squares are those of this fit. The
    tables of items, steps and populations otherwise hold the joint values, as does the map.

    Attributes:
        joint_measures: The joint `measure` and `se` of the `persons` who answered these items.
    """

    joint_measures: pd.DataFrame

    @cached_property
    def measure_counts(self) -> pd.DataFrame:
        return self.joint_measures

    @cached_property
    def regression(self) -> None:
        """The joint one is shown once, for all the dimensions."""
        return None


def subscale_of(joint: DimensionEstimates, name: str) -> Subscale:
    """The dimension of this name. It raises `InputError` if its items cannot stand alone."""
    problem = joint.reported.problem
    members: Flags = joint.reported.dimension == joint.names.index(name)
    data, scored = _responses(problem.data, joint.scored, members)
    alone = calibrate_scored(data, scored, _settings(problem, members), Counter())

    def rows(table: pd.DataFrame) -> pd.DataFrame:
        return table[table["dimension"] == name].drop(columns="dimension").reset_index(drop=True)

    weights = alone.person_groups.person_weights
    measures = pd.DataFrame(
        {
            "measure": joint.persons[f"measure_{name}"],
            "se": joint.persons[f"se_{name}"],
            "persons": weights,
        }
    )
    parts = {field.name: getattr(alone, field.name) for field in fields(Estimates)}
    parts |= {
        "items": rows(joint.items).assign(**{column: alone.items[column] for column in _FIT}),
        "steps": rows(joint.steps),
        "populations": rows(joint.populations),
    }
    answered = (alone.person_groups.of_person >= 0) & (weights > 0)
    return Subscale(**parts, joint_measures=measures[answered].reset_index(drop=True))


def _responses(data: Responses, scored: Scored, members: Flags) -> tuple[Responses, Scored]:
    numbers: Ints = np.where(members, members.cumsum() - 1, -1)
    items = tuple(item for item, is_member in zip(data.items, members, strict=True) if is_member)
    calibration = scored.calibration.renumber(numbers, len(items))
    same = scored.scoring is scored.calibration
    scoring = calibration if same else scored.scoring.renumber(numbers, len(items))
    part = replace(
        data,
        answers=data.answers.renumber(numbers, len(items)),
        items=items,
        keyed={item: key for item, key in data.keyed.items() if item in items},
    )
    return part, replace(scored, calibration=calibration, scoring=scoring)


def _settings(problem: Problem, members: Flags) -> Settings:
    """The run's settings, without what they say of other items."""
    settings, places = problem.settings, np.flatnonzero(members).tolist()
    items = {place: problem.data.items[place] for place in places}
    scales: dict[str, list[str]] = {}
    for place, item in items.items():
        if (scale := problem.structure.scales.names[place]) is not None:
            scales.setdefault(scale, []).append(item)
    anchors = settings.anchors
    if anchors and not match_names(anchors.items, list(items.values())):
        anchors = None
    models = {item: problem.item_models[place] for place, item in items.items()}
    return replace(
        settings,
        anchors=anchors,
        scales=None if settings.scales is None else scales,
        item_models=models if settings.item_models else None,
        # The joint calibration has already looked into who was given which items.
        assignment=settings.assignment or "random",
        estimator=None,
        plausible_values=None,
    )
