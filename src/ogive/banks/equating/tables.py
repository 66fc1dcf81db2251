"""The tables of an equating. Constants are in logits, and measures in the old bank's units."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from ogive.banks.equating.anchors import common_names, curves_of
from ogive.banks.equating.equivalents import LONGEST_FORM, conversion, lowest_score, top_score
from ogive.banks.equating.linking import Linking
from ogive.banks.equating.methods import METHODS, total_curve
from ogive.banks.equating.transformation import Transformation, persons_of
from ogive.irt.bank import Bank, Population
from ogive.numerics.arrays import Floats

ANCHOR, REMOVED, UNANCHORED, EXTREME = "anchor", "removed", "unanchored", "extreme"


def link_table(linking: Linking) -> pd.DataFrame:
    """A row for each common item."""
    link, units, drift = linking.transformation, linking.old.units, linking.screening.drift
    names = common_names(linking.new, linking.old)
    new, old = curves_of(linking.new, names), curves_of(linking.old, names)
    reasons = {stage.removed: stage.reason for stage in linking.screening.stages[1:]}
    roles = (
        dict.fromkeys(linking.plan.released, UNANCHORED)
        | dict.fromkeys(linking.anchors.names, ANCHOR)
        | dict.fromkeys(reasons, REMOVED)
    )
    table = pd.DataFrame(
        {
            "item": names,
            "role": [roles.get(name, EXTREME) for name in names],
            "reason": [reasons.get(name, "") for name in names],
            "old": units.measure(old.locations),
            "new": units.measure(link.to_old(new.locations)),
        }
    )
    screened = {
        "displacement": units.unit * drift.displacement,
        "se": units.error(drift.error),
        "displacement_z": np.sign(units.unit) * drift.displacement_z,
        "difficulty_z": drift.difficulty_z,
    }
    table = table.join(pd.DataFrame(screened, index=list(linking.anchors.names)), on="item")
    if not (new.is_rasch and old.is_rasch):
        table["old_slope"], table["new_slope"] = old.slopes, new.slopes / link.slope
        table["slope_z"] = table["item"].map(pd.Series(drift.slope_z, list(linking.anchors.names)))
    if linking.plan.testlets:
        table["testlet"] = table["item"].map(dict(linking.plan.testlets))
    return table


def constants_table(linking: Linking) -> pd.DataFrame:
    """Every method's constants on the anchors that were kept."""
    rows = []
    for name, method in METHODS.items():
        link = method.link(linking.screening.kept, linking.plan.grids)
        row = {"method": name, **_constants(linking, link), "used": name == linking.plan.method}
        if name == linking.plan.method:
            row["slope_se"] = linking.replicates.slope_error
            row["intercept_se"] = linking.replicates.error_at(0)
        rows.append(row)
    columns = ["method", "slope", "intercept", "slope_se", "intercept_se", "mean", "used"]
    return pd.DataFrame(rows)[columns]


def _constants(linking: Linking, link: Transformation) -> dict[str, float]:
    mean = link.to_old(linking.centre) if persons_of(linking.new) else np.nan
    return {
        "slope": link.slope,
        "intercept": link.intercept,
        "mean": linking.old.units.measure(mean),
    }


def removals_table(linking: Linking) -> pd.DataFrame:
    """The link with all the anchors, and after each removal; a row for each cut, if any."""
    rows = []
    for step, stage in enumerate(linking.screening.stages):
        row = {
            "step": step,
            "removed": stage.removed or "",
            "reason": stage.reason or "",
            "anchors": len(linking.anchors) - step,
            **_constants(linking, stage.link),
        }
        rows += [row | _at_cut(linking, stage.link, cut) for cut in linking.plan.cuts] or [row]
    return pd.DataFrame(rows)


def _at_cut(linking: Linking, link: Transformation, cut: float) -> dict[str, float]:
    form, place = linking.forms[0], link.to_new(cut)
    return {
        "cut": linking.old.units.measure(cut),
        "raw_cut": lowest_score(form) + float(total_curve(form, np.array([place]))[0]),
        "passing": _passing(linking.new, place),
    }


def share_above(population: Population, measures: Floats) -> Floats:
    return np.asarray(ndtr((population.mean - measures) / np.sqrt(population.variance)))


def _passing(bank: Bank, cut: float) -> float:
    population = persons_of(bank)
    return float(share_above(population, np.array(cut))) if population else np.nan


def impact_table(linking: Linking) -> pd.DataFrame | None:
    """What the link and its error mean at each cut."""
    link, rows = linking.transformation, []
    for cut in linking.plan.cuts:
        margin = linking.replicates.margin_at(link.to_new(cut))
        lenient, strict = (_at_cut(linking, link, end) for end in (cut - margin, cut + margin))
        error = linking.replicates.error_at(link.to_new(cut))
        rows.append(
            _at_cut(linking, link, cut)
            | {
                "linking_error": abs(linking.old.units.unit) * error,
                "raw_cut_low": lenient["raw_cut"],
                "raw_cut_high": strict["raw_cut"],
                "passing_low": strict["passing"],
                "passing_high": lenient["passing"],
                "old_passing": _passing(linking.old, cut),
            }
        )
    return pd.DataFrame(rows) if rows else None


def conversion_table(linking: Linking) -> pd.DataFrame | None:
    """None if either form is too long to be one."""
    new, old = linking.forms
    if max(top_score(new), top_score(old)) > LONGEST_FORM:
        return None
    persons = linking.plan.grids.persons
    return conversion(new, old, linking.transformation, persons, linking.old.units)
