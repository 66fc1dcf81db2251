"""A paragraph on how a calibration was done, ready for a paper."""

from collections.abc import Iterator
from pathlib import PurePath

import numpy as np
import pandas as pd

from ogive.core.errors import counted, listing
from ogive.core.records import DataUsed
from ogive.data.responses import Responses
from ogive.data.score_matrix import ScoreMatrix
from ogive.data.scoring.blanks import TREATMENTS
from ogive.irt.calibration.estimates import Estimates
from ogive.irt.checks import evidence
from ogive.irt.checks.review import Review
from ogive.irt.checks.slope_faults import free_slopes
from ogive.irt.checks.summed_score_fit import SMALLEST_EFFECT
from ogive.irt.estimators.methods import METHODS
from ogive.irt.models.sloped import GUESS
from ogive.irt.scoring.equations import EXTREME_ADJUSTMENT
from ogive.present.calibration.report_dif import dif_method
from ogive.present.calibration.report_validation import validation_methods
from ogive.present.calibration.scale_words import model_words
from ogive.version import __version__

_ESTIMATORS = {
    "wle": "Warm's weighted likelihood estimates",
    "mle": "maximum likelihood estimates, with extreme scores moved "
    f"{EXTREME_ADJUSTMENT} points inward",
    "prox": "those of PROX",
    "graphic": "the log-odds of the raw scores",
    "map": "maximum a posteriori estimates",
    "eap": "expected a posteriori estimates",
}


def methods_paragraph(review: Review) -> str:
    result = review.result
    parts = (_estimation, _scale, _persons, _preparation, _exclusions)
    return " ".join([*(words for part in parts for words in part(result)), *_checks(review)])


def _estimation(result: Estimates) -> Iterator[str]:
    fit, data_used = result.view, result.data_used
    settings = fit.settings
    method = result.method_name.replace("JMLE", "joint maximum likelihood").replace(
        "CML", "conditional maximum likelihood"
    )
    if METHODS[result.estimation.method].assumes_population:
        method = "marginal maximum likelihood, assuming a normal population"
        if (count := len(result.populations)) > 1:
            field = fit.group_field
            method += f" in each of {count} " + (f"groups by {field}" if field else "booklets")
        if regression := result.bank.regression:
            method += (
                ", with a latent regression on "
                f"{listing(dict.fromkeys(t.field for t in regression.terms), 20)}"
            )
    yield (
        f"The responses of {counted(data_used.persons, 'person')} to "
        f"{counted(data_used.items, 'item')} were analysed with the {model_words(result)} in Ogive "
        f"{__version__}. Item parameters were estimated by {method}."
    )
    if not fit.model.is_rasch:
        yield from _shapes(result)
    if settings.population_variance is not None:
        variance = settings.units.unit**2 * settings.population_variance
        yield f"The variance of {_first_population(result)} was fixed at {variance:g}."
    if not result.converged:
        yield "The estimation did not converge."
    yield from weight_sentences(fit.data)


def _shapes(result: Estimates) -> Iterator[str]:
    fit = result.view
    yield "Slopes are in the logistic metric (D = 1)."
    free = free_slopes(fit)
    if GUESS.prior and fit.model.guesses[free].any():
        mean, sd = GUESS.prior
        yield (
            f"The logit of each guessing parameter had a normal prior with mean {mean:g} and SD "
            f"{sd:g}, so the estimates are posterior modes."
        )
    if len(steadied := result.items["item"][result.items["status"] == "steadied"]):
        yield f"A prior steadied the slope of {listing(steadied, 20)}, which had run away."


def _first_population(result: Estimates) -> str:
    names = result.view.population_names
    return f"group {names[0]}" if len(names) > 1 else "the population"


def _scale(result: Estimates) -> Iterator[str]:
    fit, estimation, units = result.view, result.estimation, result.bank.units
    origin = f"the mean of the {estimation.origin} was set to {units.mean:g}"
    if estimation.origin == "anchors":
        anchored = {
            "anchored item": estimation.anchored_items,
            "anchored person": int((result.persons["status"] == "anchored").sum()),
        }
        causes = [counted(count, what) for what, count in anchored.items() if count]
        if (mean := fit.settings.population_mean) is not None:
            value = units.mean + units.unit * mean
            causes.append(f"fixing the mean of {_first_population(result)} at {value:g}")
        origin = f"the origin was set by {' and '.join(causes)}"
    unit = "in logits" if units.unit == 1 else f"at {units.unit:g} units to the logit"
    if fit.model.is_rasch:
        yield f"Measures are {unit}, and {origin}."
    else:
        if estimation.origin == "persons":
            origin = f"the mean of {_first_population(result)} was set to {units.mean:g}"
        yield f"{_sloped_unit(result)}, and {origin}."
    if len(short := np.flatnonzero(fit.model.offsets)):
        yield (
            f"An end category was unused in {listing((fit.data.items[i] for i in short), 20)}; "
            "such items were located with the usual thresholds of their scale."
        )


def _sloped_unit(result: Estimates) -> str:
    fit = result.view
    unit = abs(fit.units.unit)
    if fit.persons_set_unit or fit.settings.population_variance is not None:
        sd = unit * np.sqrt(fit.settings.population_variance or 1)
        which = "residual SD" if fit.regression else "SD"
        return f"The unit was set by fixing the {which} of {_first_population(result)} at {sd:g}"
    source = "the anchors' slopes" if fit.anchored_items.any() else "the Rasch items' slope of 1"
    return f"The unit was set by {source}" + (f", and multiplied by {unit:g}" if unit != 1 else "")


def _persons(result: Estimates) -> Iterator[str]:
    fit, estimator = result.view, result.estimation.estimator
    words = _ESTIMATORS[estimator]
    if estimator == "prox" and fit.categories.top.max() > 1 and result.converged:
        words = _ESTIMATORS["mle"]
    if estimator == "eap":
        words += ", with the fitted normal population as the prior"
        if fit.allows_for_population_error:
            words += ", allowing for the uncertainty of its mean and variance"
        if fit.allows_for_item_error:
            words += ". Their standard errors include the sampling error of the items"
    yield f"Person measures are {words}."
    if count := fit.settings.plausible_values:
        yield f"For each person we drew {counted(count, 'plausible value')}."


def _preparation(result: Estimates) -> Iterator[str]:
    fit, data_used = result.view, result.data_used
    data = fit.data
    if data.keyed:
        yield "Answers were scored with a key."
    if codes := result.form_bank.rules.coding.missing:
        yield f"These codes were read as no answer: {listing(codes, 20)}."
    # A report travels, and the folders on its author's machine should not travel with it.
    for note in data_used.reading_notes:
        yield note.replace(data.source, PurePath(data.source).name).removesuffix(".") + "."
    if data_used.reversed_items:
        yield f"Scoring was reversed for {listing(data_used.reversed_items, 20)}."
    if data_used.repairs:
        yield f"Before the analysis we {'; '.join(data_used.repairs)}."
    # Nobody can answer more than one version of a split item, and the others are not missing.
    spare = sum(len(split.labels) - 1 for split in fit.settings.repairs.splits.values())
    if data_used.blanks or fit.matrix.lengths.min() < len(data.items) - spare:
        yield from blank_sentences(data_used, fit.matrix)


def _exclusions(result: Estimates) -> Iterator[str]:
    fit, persons = result.view, result.persons
    data_used, estimation = result.data_used, result.estimation
    data, repairs = fit.data, fit.settings.repairs
    counts = pd.Series(data.weights if data.weights_are_counts else 1, persons.index)
    weighted = fit.groups.person_weights > 0
    usable = (fit.groups.of_person >= 0) & weighted
    placed = np.append(fit.placed_groups, False)[fit.groups.of_person]
    left_out = {
        "item dropped before the analysis": len(repairs.dropped),
        "column excluded from the items": len(data.excluded),
        "item with no responses, or none that vary": int((~fit.categories.active).sum()),
        "person with a weight of 0": counts[~weighted].sum(),
        "person without usable responses": counts[weighted & ~usable].sum(),
    }
    if not METHODS[estimation.method].assumes_population:
        left_out["person with extreme scores"] = counts[usable & ~placed].sum()
    named = [
        f"{counted(count, what.split()[0])} {what.partition(' ')[2]}"
        for what, count in left_out.items()
        if count
    ]
    if named:
        yield f"Left out of the estimation: {'; '.join(named)}."
    yield from estimation.lost_responses
    # A note on the reading may tell of rows that were left out, and a choice of items of columns.
    is_all = data.items_were_inferred and not data_used.reading_notes
    if is_all and not named and not estimation.lost_responses:
        yield "No person or item was left out of the estimation."


def _checks(review: Review) -> Iterator[str]:
    count = len(evidence.replicates(review.result).infit)
    if not review.is_rasch:
        yield from _fit_statistics(review)
    judged = ["Infit and outfit mean squares" if review.is_rasch else "Persons' mean squares"]
    if len(review["dimensionality"]):
        judged.append("principal components of the standardised residuals")
    if len(review["local_dependence"]):
        judged.append("Yen's Q3")
    listed = f"{', '.join(judged[:-1])} and {judged[-1]}" if len(judged) > 1 else judged[0]
    yield (
        f"{listed} were judged against "
        f"critical values from {count} samples simulated from the fitted model."
    )
    yield from validation_methods(review)
    if len(review["andersen"]):
        yield "The invariance of the items was tested with Andersen's likelihood ratio."
    if len(table := review["dif"]):
        yield dif_method(table)
    if review.cuts is not None:
        yield "Decision accuracy and consistency were estimated by simulating two further sittings."


def _fit_statistics(review: Review) -> Iterator[str]:
    if review["s_x2"]["s_x2"].notna().any():
        yield (
            "Item fit was tested with S-X² and Holm's correction, and flagged from a Cohen's w of "
            f"{SMALLEST_EFFECT}."
        )
    overall = review["overall_fit"].iloc[0]
    if not np.isnan(overall["value"]):
        is_part = overall["items"] < review.result.view.categories.active.sum()
        part = f", on {overall['items']} of the items" if is_part else ""
        yield f"Overall fit was judged by {overall['statistic']}, RMSEA and SRMSR{part}."


def weight_sentences(data: Responses) -> Iterator[str]:
    if data.weights is not None:
        yield (
            "Rows were weighted by their frequencies."
            if data.weights_are_counts
            else (
                "Sampling weights were applied, and standard errors allow for Kish's design effect."
            )
        )


def blank_sentences(data_used: DataUsed, matrix: ScoreMatrix) -> Iterator[str]:
    for kind, words in (
        ("omitted", "Omitted responses"),
        ("not_reached", "Items not reached"),
        ("outside_booklet", "Items outside a person's booklet"),
    ):
        if (blanks := data_used.blanks.get(kind)) and blanks["count"]:
            yield (
                f"{words} ({blanks['count']:,}) were treated as {TREATMENTS[blanks['treated_as']]}."
            )
    if not data_used.blanks and not matrix.is_complete:
        yield "Missing responses were treated as not administered."
