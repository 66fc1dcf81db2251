"""A measure as a learner can use it: the score to expect on all of the test's questions."""

from typing import NamedTuple

import numpy as np

from ogive.data.answers.questions import RATING
from ogive.irt.scoring.score_table import expected_and_information
from ogive.server.delivery.records import Record

_Z_95 = 1.96
_OTHER_SIDE = {"above": "below", "below": "above"}


class ExpectedScore(NamedTuple):
    """Scores over the questions that a test draws on. Beside keyed ones, ratings are left out.

    Attributes:
        low, high: The scores to expect at the ends of the measure's 95% interval.
        least, most: The ends of the range of scores.
        mark, side: The score to expect at the cut, and whether the learner's is above or below it.
    """

    questions: int
    are_ratings: bool
    score: int
    low: int
    high: int
    least: int
    most: int
    mark: int | None
    side: str | None


def expected_score(record: Record) -> ExpectedScore | None:
    """The score to expect of this learner, or None unless the sitting has a measure."""
    bank, result = record.delivery.material.scale, record.standing()
    if bank is None or not result:
        return None
    questions = record.delivery.questions
    counting = [
        question
        for name, question in questions.items()
        if name not in record.marking.dropped and name not in record.delivery.unscored
    ]
    keyed = [question for question in counting if question.type != RATING]
    items = np.isin(bank.names, [question.name for question in keyed or counting])
    cut, side = record.delivery.settings.cut, result.get("decision")
    middle, reach = bank.units.logit(result["measure"]), _Z_95 * result["se"] / abs(bank.units.unit)
    logits = np.array([middle, middle - reach, middle + reach, bank.units.logit(cut or 0.0)])
    least = int(bank.model.categories.lowest[items].sum())
    expected = least + expected_and_information(bank.posterior_model, logits)[0][items].sum(axis=0)
    score, low, high, mark = (round(points) for points in expected.tolist())
    return ExpectedScore(
        questions=int(items.sum()),
        are_ratings=not keyed,
        score=score,
        # Where slopes are negative, the expected score can fall as the measure rises.
        low=min(low, score, high),
        high=max(low, score, high),
        least=least,
        most=least + int(bank.model.categories.top[items].sum()),
        mark=None if cut is None else mark,
        # On a scale with a negative unit, a higher measure is a lower score.
        side=_OTHER_SIDE.get(side or "", side) if bank.units.unit < 0 else side,
    )
