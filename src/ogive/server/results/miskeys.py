"""Questions whose key is probably wrong, judged from as little as one class.

A wrong answer's popularity says little, since a hard question draws a class to its misconception.
So each answer is tried as the right one: how well does that explain who gave it, and how the other
answers are spread? A right answer comes mostly from those who do well on the rest of the test, and
about as often as the bank, if there is one, expects.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, gammaln, logit, softmax

from ogive.data.answers.questions import Question
from ogive.numerics.arrays import Floats
from ogive.server.delivery.deliveries import Adaptive
from ogive.server.delivery.records import Given, Record
from ogive.server.results.tallies import commonest_spellings

# The share of keys that are taken to be wrong before any answer is seen.
_PRIOR = 0.05
_FEWEST_AGREEING, _MOST_RIVALS = 3, 3
# The work is bounded by judging from the first learners only.
_MOST_LEARNERS, _MOST_CELLS = 300, 10_000_000
# In logits: how easy a teacher's question is for an average learner, and how much that varies.
_USUAL_EASINESS, _SD_WITHOUT_BANK = 0.5, 1.3
# How far a class may depart from the bank on one item, in logits.
_SD_WITH_BANK = 1.0
# Those who do not know find the right option at this share of the chance rate, as the others lure.
_GUESSING = 0.5
_NODES = np.linspace(-4, 4, 41)
_LOG_WEIGHTS = np.log(softmax(-(_NODES**2) / 2))
# The concentration of the Dirichlet process that typed wrong answers follow.
_VARIETY = 2.0
# A wrong key of a short answer is one of about so many slips that a learner might also make.
_SLIPS = 3


class _Evidence(NamedTuple):
    """An answer, and the log odds of its being right, from the learner's other answers."""

    given: Given
    log_odds: float


def _from_class(sittings: Sequence[Sequence[Given]]) -> Iterator[_Evidence]:
    """Each answer's evidence, without a bank.

    A learner's ability is one Newton step from the mean of a standard normal prior.
    """
    asked = Counter(given.item for answers in sittings for given in answers)
    right = Counter(given.item for answers in sittings for given in answers if given.score)
    for answers in sittings:
        shares = np.array([(right[given.item] + 1) / (asked[given.item] + 2) for given in answers])
        residuals = np.array([given.score for given in answers]) - shares
        information = shares * (1 - shares)
        abilities = (residuals.sum() - residuals) / (1 + information.sum() - information)
        yield from map(_Evidence, answers, (abilities + _USUAL_EASINESS).tolist(), strict=True)


def _from_bank(sittings: Sequence[Sequence[Given]], delivery: Adaptive) -> Iterator[_Evidence]:
    states, cells = delivery.test.engine.states, 0
    for answers in sittings:
        items = np.array([delivery.test.positions[given.item] for given in answers])
        logs = states.log_likelihood(items, np.array([given.score for given in answers]))
        without_each = softmax(states.log_prior + logs.sum(axis=0) - logs, axis=1)
        if_right = np.exp(states.log_likelihood(items, np.ones_like(items)))
        chances = (without_each * if_right).sum(axis=1).clip(0.02, 0.98)
        yield from map(_Evidence, answers, logit(chances).tolist(), strict=True)
        if (cells := cells + logs.size) > _MOST_CELLS:
            return


def _log_spread(question: Question, counts: Floats) -> float:
    """The log chance that wrong answers fall into groups of these sizes."""
    if question.options:  # with every split among the wrong options equally likely
        kinds = max(len(question.options) - len(question.key), 1)
        return float(gammaln(kinds) - gammaln(kinds + counts.sum()) + gammaln(1 + counts).sum())
    groups = (np.log(_VARIETY) + gammaln(counts)).sum()
    return float(gammaln(_VARIETY) - gammaln(_VARIETY + counts.sum()) + groups)


def _likely_key(question: Question, evidence: Sequence[_Evidence], sd: float) -> str | None:
    wrong = Counter(answer.given.response or "" for answer in evidence if not answer.given.score)
    spelling = commonest_spellings(question, wrong)
    # None stands for whatever is marked right now.
    answers = [
        None if answer.given.score else spelling[answer.given.response or ""] for answer in evidence
    ]
    counts = Counter(answers)
    rivals = [
        response for response, n in counts.most_common() if response and n >= _FEWEST_AGREEING
    ]
    if not rivals:
        return None
    knowing = expit(np.array([answer.log_odds for answer in evidence]) + sd * _NODES[:, None])
    guessing = _GUESSING / len(question.options) if question.options else 0
    chances = guessing + (1 - guessing) * knowing
    log_odds, if_wrong = logit(chances), _LOG_WEIGHTS + np.log1p(-chances).sum(axis=1)

    def log_likelihood(right: str | None) -> float:
        who = if_wrong + log_odds @ np.array([answer == right for answer in answers])
        others = np.array([n for response, n in counts.items() if response != right], float)
        return float(np.logaddexp.reduce(who)) + _log_spread(question, others)

    by_rival = {rival: log_likelihood(rival) for rival in rivals[:_MOST_RIVALS]}
    best = max(by_rival, key=by_rival.__getitem__)
    slips = _SLIPS if counts[None] else 1
    wrong_keys = len(question.options) - 1 if question.options else slips
    against_key = by_rival[best] - log_likelihood(None) + logit(_PRIOR) - np.log(wrong_keys)
    return best if against_key > 0 else None


def likely_miskeys(records: Sequence[Record]) -> dict[str, str]:
    """By item, the response that is likelier to be right than the key is."""
    if not records:
        return {}
    delivery, questions = records[0].delivery, records[0].marking.questions
    keyed = (
        [given for given in record.marked if given.score is not None and questions[given.item].key]
        for record in records[:_MOST_LEARNERS]
    )
    sittings = [answers for answers in keyed if answers]
    evidence: Iterable[_Evidence] = _from_class(sittings)
    sds = dict.fromkeys(questions, _SD_WITHOUT_BANK)
    if isinstance(delivery, Adaptive):
        # A field-test item has no values to trust yet, so the class alone speaks for it.
        unscored = delivery.unscored
        scored = (
            [given for given in answers if given.item not in unscored] for answers in sittings
        )
        on_trial = (
            [answer for answer in evidence if answer.given.item in unscored] if unscored else []
        )
        evidence = [*_from_bank(list(filter(None, scored)), delivery), *on_trial]
        sds |= {item: _SD_WITH_BANK for item in questions if item not in unscored}
    by_item = defaultdict(list)
    for answer in evidence:
        if answer.given.response is not None:
            by_item[answer.given.item].append(answer)
    likely_keys = {
        item: _likely_key(questions[item], item_evidence, sds[item])
        for item, item_evidence in by_item.items()
    }
    return {item: response for item, response in likely_keys.items() if response is not None}
