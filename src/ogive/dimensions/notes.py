"""Sentences on what a calibration of several dimensions assumed, or could not tell."""

import numpy as np

from ogive.core.errors import counted, listing
from ogive.dimensions.covariance import LEAST_UNIQUENESS
from ogive.dimensions.reported import ReportedFit
from ogive.irt.bank import LEAST_VARIANCE, is_at_floor
from ogive.irt.estimators.curvature import MOST_DENSE_TERMS
from ogive.numerics.arrays import Flags, totals

_FEW_ITEMS = 2


def dimension_notes(reported: ReportedFit) -> list[str]:
    fit, notes = reported.fit, list(reported.fit.notes)
    rows, active = fit.likelihood.rows, reported.model.categories.active

    def named(flags: Flags) -> str:
        return listing(fit.names[n] for n in np.flatnonzero(flags))

    if (flat := is_at_floor(reported.covariance.diagonal())).any():
        notes.append(
            f"On {named(flat)} the persons differ no more than chance would make them. The "
            f"variance was held at the floor of {LEAST_VARIANCE} squared logits, and the "
            "correlations mean nothing."
        )
    errors = reported.covariance_errors[0].diagonal()
    if (unsure := ~flat & (reported.covariance.diagonal() < 2 * errors)).any():
        notes.append(
            f"The variance of {named(unsure)} is under twice its standard error, so these data say "
            "little about the correlations there. More persons or more items are needed."
        )
    if reported.at_limit.any():
        pairs = np.argwhere(np.triu(reported.at_limit, 1)).tolist()
        notes.append(
            f"{listing(f'{fit.names[a]} and {fit.names[b]}' for a, b in pairs)} cannot be told "
            f"apart: the correlation is at or next to its limit of {1 - LEAST_UNIQUENESS}, where "
            "it has no standard error."
        )
    if reported.is_singular and len(fit.names) > 2:
        notes.append(
            "Some dimension follows from the others all but exactly, so these data support fewer "
            "dimensions than were fitted. The errors of the correlations are then too small."
        )
    if (short := totals(reported.dimension, active.astype(float)) <= _FEW_ITEMS).any():
        notes.append(
            f"Only two items measure {named(short)}. Whatever else they share, such as their "
            "wording, counts as the dimension, and the measures lean on the other dimensions."
        )
    if "anchors" in reported.origins and (free := np.array(reported.origins) != "anchors").any():
        notes.append(f"No item of {named(free)} is anchored, so the scale there is a new one.")
    if len(reported.means) > 1:
        notes.append("The groups have their own means, and share one covariance matrix.")
    lacking = np.any([part.of_row < 0 for part in rows.subtests], axis=0)
    if count := int(np.append(lacking, False)[rows.of_person].sum()):
        notes.append(
            f"{counted(count, 'person')} answered nothing on some dimension. Their measure on it "
            "is predicted from the others."
        )
    if fit.parameters.width > MOST_DENSE_TERMS:
        notes.append(
            f"With over {MOST_DENSE_TERMS:,} parameters, the items' errors are approximate, and "
            "the population's are not worked out."
        )
    return notes
