"""What a user of a questionnaire needs to score it by hand: a key, and a table from 0 to 100."""

import numpy as np
import pandas as pd

from ogive.banks.reporting.form_tables import form_measures
from ogive.irt.bank import Bank
from ogive.irt.calibration.estimates import Estimates
from ogive.irt.calibration.form_tables import stacked
from ogive.numerics.arrays import Ints


def conversion_table(result: Estimates) -> pd.DataFrame:
    """Each raw score on each form. All forms share one line from logits to scores.

    So the groups of a split item stay comparable: 0 is the lowest of any form, and 100 the highest.
    """
    bank, forms = result.form_bank, result.forms_sat
    if not forms:
        return pd.DataFrame()
    names = result.items["item"].to_numpy()
    found = [form_measures(bank, names[form.items].tolist()) for form in forms]
    logits = np.concatenate([measures.values for _, measures in found])
    lowest, slope = logits.min(), 100 / np.ptp(logits)
    tables = [
        pd.DataFrame(
            {
                "raw_score": raw,
                "logit": measures.values,
                "se": measures.errors,
                "score": slope * (measures.values - lowest),
                "score_se": slope * measures.errors,
            }
        )
        for raw, measures in found
    ]
    return stacked(forms, tables)


def scoring_key(bank: Bank) -> pd.DataFrame:
    """The points for each answer to each item. A testlet's answer is the sum of its parts'."""
    repairs, model = bank.rules.repairs, bank.model
    typical = np.array([bank.known_population.mean])
    usual = model.categories.lowest + model.chances(model.every_item, typical).argmax(axis=0)
    rows = []
    for position, item in enumerate(bank.items):
        sources = repairs.sources(item.name)
        parts = [_recoded(bank, column) for column in sources]
        answers, points = parts[0]
        if len(parts) > 1:
            rows += [
                (column, item.name, *part) for column, part in zip(sources, parts, strict=True)
            ]
            least, most = (sum(end(of_part) for _, of_part in parts) for end in (min, max))
            answers = points = np.arange(least, most + 1)
        # A score beyond those that were calibrated counts as the nearest, as it does in scoring.
        points = points.clip(item.categories[0], item.categories[-1])
        if not item.counts_in_scores:
            points = np.full(len(points), usual[position])
        rows.append((item.name, "", answers, points))
    return pd.DataFrame(
        [(*names, _listed(answers), _listed(points)) for *names, answers, points in rows],
        columns=["item", "part_of", "answers", "points"],
    )


def _recoded(bank: Bank, column: str) -> tuple[Ints, Ints]:
    """A column's codes as they are answered, and once reversed and collapsed."""
    lowest, highest = bank.answered_codes(column)
    answers: Ints = np.arange(lowest, highest + 1)
    pivot = bank.rules.reversed.get(column)
    return answers, bank.rules.repairs.collapse(
        column, answers if pivot is None else pivot - answers
    )


def _listed(codes: Ints) -> str:
    return " ".join(map(str, codes.tolist()))
