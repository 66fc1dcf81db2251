"""A measure on one scale of logits, as the trait of an adaptive test."""

from itertools import compress
from typing import Any

import numpy as np

from ogive.adaptive.design import Design
from ogive.adaptive.scale_states import ScaleStates
from ogive.adaptive.trait import Trait
from ogive.core.advice import is_offered, option
from ogive.core.errors import InputError, refuse_options
from ogive.irt.bank import WIDEST_LOGIT, Bank
from ogive.numerics.arrays import Floats
lazy from ogive.adaptive.simulation.scale_simulation import ScaleSimulation

_SD_RANGE = (0.01, 20)


class ScaleTrait(Trait[Bank]):
    """What a bank on a scale measures. A prior is a mean and an SD."""

    states_depend_on_priors = True

    def check_design(self, design: Design) -> None:
        called = "a Rasch bank" if self.bank.is_rasch else "a bank with slopes"
        refuse_options(
            called,
            stop_probability=design.stop_probability,
            cover_skills=design.cover_skills or None,
        )
        if design.cut is None and (design.stop_decided or design.certainty):
            needing = f"{option('stop_decided')} needs"
            if is_offered("certainty"):
                needing = f"{option('stop_decided')} and {option('certainty')} need"
            raise InputError(f"On {called}, {needing} a {option('cut')}.")

    def states(self, design: Design, priors: Floats | None = None) -> ScaleStates:
        return ScaleStates(self.bank, design, priors)

    @property
    def scale(self) -> Bank:
        return self.bank

    def offered_codes(self) -> dict[str, tuple[int, int]]:
        offered = compress(self.bank.names, self.bank.for_everyone)
        return {name: self.bank.answered_codes(name) for name in offered}

    def field_test_codes(self) -> dict[str, tuple[int, int]]:
        splits = self.bank.rules.repairs.splits
        by_group = {name for item, split in splits.items() for name in split.names(item)}
        return {
            item.name: self.bank.answered_codes(item.name)
            for item in self.bank.items
            if item.status == "field test" and item.name not in by_group
        }

    def known_names(self) -> set[str]:
        return set(self.bank.column_codes)

    def may_be_rating(self, item: int) -> bool:
        return self.bank.may_be_rating(item)

    @property
    def prior_columns(self) -> list[str]:
        return ["measure", "se"]

    def checked_priors(self, values: Floats) -> Floats:
        units, population = self.bank.units, self.bank.known_population.prior
        given = np.column_stack([units.logit(values[:, 0]), values[:, 1] / abs(units.unit)])
        usual = [population.mean, population.variance**0.5]
        logits: Floats = np.where(np.isnan(given), usual, given)
        means, sds = logits.T
        if not ((np.abs(means) <= WIDEST_LOGIT) & (sds == sds.clip(*_SD_RANGE))).all():
            raise InputError(
                f"A prior needs a measure within {WIDEST_LOGIT} logits of 0, and an se from "
                f"{_SD_RANGE[0]} to {_SD_RANGE[1]} logits, both in the bank's units."
            )
        return logits

    def content(self) -> dict[str, Any]:
        bank, population = self.bank, self.bank.known_population
        content = {
            "kind": "rasch",
            "items": [
                {"name": item.name, "categories": item.categories, "steps": item.steps}
                for item in bank.items
            ],
            "usable": bank.for_everyone.tolist(),
            "population": {
                "mean": population.mean,
                "variance": population.variance,
                "prior_variance": population.prior.variance,
                "group": population.group,
            },
            "units": {"mean": bank.units.mean, "unit": bank.units.unit},
            "codes": bank.column_codes,
            "reversed": bank.rules.reversed,
            "collapsed": bank.rules.repairs.collapsed,
        }
        if not bank.is_rasch:
            content["curves"] = [
                {"model": item.model, "shapes": item.shapes} for item in bank.items
            ]
        if error := bank.scale_error:
            content["scale_error"] = {
                "centre": error.centre,
                "origin": error.origin,
                "spread": error.spread,
                "unit": error.unit,
                "steps": error.steps,
            }
        return content

    @property
    def simulation(self) -> ScaleSimulation:
        return ScaleSimulation(self.bank)
