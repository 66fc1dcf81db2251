"""Each learner's profile, chance of mastery and verdict for every skill."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ogive.arrays import Flags, Floats, Ints
from ogive.data.blanks import Scored
from ogive.data.generated import Generated, Sitting
from ogive.data.matrix import ScoreMatrix
from ogive.data.responses import Responses, data_overview
from ogive.diagnosis.bank import SkillBank
from ogive.diagnosis.patterns import Patterns, Posterior
from ogive.diagnosis.profiles import spell
from ogive.errors import InputError, listing
from ogive.results import PersonResult

CERTAINTY = 0.8
VERDICTS = ("mastered", "not yet", "undecided", "not tested")
_NO_EVIDENCE = 1e-9
# The log of how much likelier the answers must be with a verdict than with its opposite.
_CLEAR_EVIDENCE = np.log(2)


@dataclass(frozen=True, eq=False)
class Classified:
    """By pattern. mastery, lean, known, tested: (skills, patterns).

    lean: 1 or -1 where the learner's own answers favour having or lacking the skill, given the
    rest of the likeliest profile; 0 unless they do so clearly. known: they say anything at all.
    """

    profile: Ints
    probability: Floats
    mastery: Floats
    lean: Ints
    known: Flags
    tested: Flags


def classify(bank: SkillBank, patterns: Patterns) -> Classified:
    classes, n_skills = bank.classes, len(bank.skills)
    prior = classes.class_sums(bank.prior)
    safe, within = np.maximum(prior, 1e-300), np.lexsort([-bank.prior, classes.of_profile])
    masters = np.array([classes.class_sums(bank.prior * own) for own in classes.profiles.T]) / safe
    likeliest = within[np.unique(classes.of_profile[within], return_index=True)[1]]
    top_share = bank.prior[likeliest] / safe
    needs = np.array(
        [[skill in item.skills for item in bank.items] for skill in bank.skills], float
    )
    alone = needs * (needs.sum(axis=0) == 1)
    bits, likelihoods = (
        1 << np.arange(n_skills)[::-1, None],
        patterns.coefficients(bank.chances, 0.0),
    )

    def judge(block: Posterior) -> tuple[Any, ...]:
        joint = block.odds * top_share[:, None]
        best, columns = joint.argmax(axis=0), np.arange(len(block.totals))
        profile = likeliest[best]
        flipped = classes.of_profile[profile ^ bits]
        # The odds hold the prior and are floored, so the likelihoods are worked out afresh.
        involved, place = np.unique_inverse(np.vstack([best, flipped]))
        logs = (likelihoods[involved] @ block.features)[place, columns]
        support = logs[0] - logs[1:]
        has, answered = (profile & bits) > 0, patterns.answered(block.features)
        tested = (needs[:, :1] + 1 if patterns.complete else needs) @ answered > 0
        # Where the answers are silent on a skill, a prerequisite may still settle it.
        implied = (bank.prior[profile ^ bits] == 0) & (np.abs(support) < _CLEAR_EVIDENCE)
        known = (implied | (np.abs(support) > _NO_EVIDENCE)) & tested & ~classes.mixed[best].T
        known &= classes.twins @ has.astype(float) % classes.twins.sum(axis=1, keepdims=True) == 0
        # No fitted model overrules a learner who got all of a skill's own items right, or wrong.
        right = alone @ block.features[: patterns.n_items]
        asked = alone.sum(axis=1, keepdims=True) if patterns.complete else alone @ answered
        lean = np.sign(np.where(implied, 1, support)) * np.where(has, 1, -1)
        denied = (asked > 0) & (right == np.where(lean > 0, 0, asked))
        lean *= known & ~denied & (implied | (np.abs(support) >= _CLEAR_EVIDENCE))
        mastery = masters @ block.odds / block.totals
        return (
            profile,
            joint[best, columns] / block.totals,
            mastery,
            lean.astype(np.int8),
            known,
            tested,
        )

    parts = zip(*patterns.each_block(bank.chances, prior, judge), strict=True)
    return Classified(*(np.hstack(part) for part in parts))


def check_certainty(certainty: float) -> None:
    if not 0.5 < certainty < 1:
        raise InputError("--certainty must lie between 0.5 and 1.")


def learner_table(
    bank: SkillBank,
    persons: pd.Index,
    scored: Scored,
    certainty: float,
    patterns: Patterns | None = None,
) -> pd.DataFrame:
    """patterns: those of the calibration responses, if they are at hand."""
    matrix, same = scored.scoring, scored.scoring is scored.calibration
    patterns = patterns if patterns and same else Patterns(matrix)
    found, rows, silent = classify(bank, patterns), patterns.of_person, matrix.lengths == 0
    # A profile and its unknown skills as one number, so that each text is made once.
    unknown = ~found.known.T @ (1 << np.arange(len(bank.skills))[::-1])
    numbers, distinct = pd.factorize(((found.profile & ~unknown) << len(bank.skills)) + unknown)
    texts = spell(*(bank.classes.profiles[part] for part in np.divmod(distinct, len(bank.prior))))
    cases = [
        ~found.tested,
        (found.mastery >= certainty) & (found.lean > 0),
        (found.mastery <= 1 - certainty) & (found.lean < 0),
    ]
    verdicts = np.select(cases, [3, 0, 1], 2).astype(np.int8)[:, rows]
    kinds = pd.CategoricalDtype(list(VERDICTS))
    if not same:  # an item that was not reached costs a point, but tests no skill
        for own, skill in zip(verdicts, bank.skills, strict=True):
            needing = np.array([int(skill in item.skills) for item in bank.items])
            own[scored.calibration.item_totals(needing) == 0] = VERDICTS.index("not tested")
    columns = {
        "person": persons,
        "raw_score": pd.arrays.IntegerArray(matrix.raw_scores.astype(np.int64), silent),
        "responses": matrix.lengths,
        "profile": pd.array(texts, "str").take(numbers[rows]),
        "profile_probability": np.where(silent, np.nan, found.probability[rows]),
        **{
            f"p_{skill}": np.where(silent, np.nan, own[rows])
            for skill, own in zip(bank.skills, found.mastery, strict=True)
        },
        **{
            f"verdict_{skill}": pd.Categorical.from_codes(own, dtype=kinds)
            for skill, own in zip(bank.skills, verdicts, strict=True)
        },
    }
    return pd.DataFrame(columns, index=pd.RangeIndex(len(persons)), copy=False)


def require_right_or_wrong(data: Responses, items: Flags) -> None:
    matrix = data.answers.keep_items(items)
    if matrix.code_range[0] < 0 or matrix.code_range[1] > 1:
        first = int(((matrix.scores < 0) | (matrix.scores > 1)).argmax())
        name, row = (
            data.items[matrix.items[first]],
            matrix.person_of(first),
        )
        raise data.error(
            f"item {name}, {data.place(row)} holds {matrix.scores[first]}, but skills are "
            "diagnosed from 0 for wrong and 1 for right. Recode the scores, or pass --missing or "
            "--key.",
            [name],
        )


class SkillScores(PersonResult):
    """The result of `ogive.score` on a bank of skills."""

    def overview(self) -> list[tuple[str, str]]:
        verdicts = {skill: self.persons[f"verdict_{skill}"] for skill in self.summary["skills"]}
        shares = (
            f"{skill} {(own == 'mastered').sum():,} of {(own != 'not tested').sum():,}"
            for skill, own in verdicts.items()
        )
        return [*data_overview(self.summary), ("Mastered", f"{', '.join(shares)} tested")]

    def preview(self) -> pd.DataFrame:
        return self.persons[["person", "raw_score", "profile", "profile_probability"]]


def score(as_read: Responses, bank: SkillBank, certainty: float) -> SkillScores:
    check_certainty(certainty)
    data = as_read.as_in_bank(bank.names, {})
    positions = data.positions_in(bank.names)
    require_right_or_wrong(data, positions >= 0)
    scored = data.scored(bank.blank_rules)
    matrix = scored.scoring.renumber(positions, len(bank.items))
    reached = (
        matrix
        if scored.calibration is scored.scoring
        else scored.calibration.renumber(positions, len(bank.items))
    )
    notes = data.mismatch_notes(bank.names)
    if bank.population is None:
        notes.append("The bank has no population, so every profile is taken as equally likely.")
    if (mixed := bank.classes.doubtful_skills).any():
        notes.append(
            f"The items cannot always tell {listing(np.array(bank.skills)[mixed], 16)}; it is "
            "then undecided."
        )
    used = [bank.names[i] for i in positions if i >= 0]
    summary = data.describe(scored, []) | {
        "items": len(used),
        "item_names": used,
        "responses": len(matrix.scores),
    }
    summary |= {"skills": list(bank.skills), "certainty": certainty, "notes": notes}
    return SkillScores(
        learner_table(bank, data.persons, Scored(reached, matrix), certainty), summary
    )


def draw_answers(
    bank: SkillBank, pattern: ScoreMatrix, profiles: Ints, rng: np.random.Generator
) -> ScoreMatrix:
    chances = bank.chances.astype(np.float32)[
        pattern.items,
        np.repeat(bank.classes.of_profile[profiles].astype(np.int32), pattern.lengths),
    ]
    return replace(
        pattern, scores=(rng.random(len(chances), np.float32) < chances).astype(np.int16)
    )


def generate(
    bank: SkillBank, persons: int | pd.Series | None, like: Responses | None, seed: int | None
) -> Generated:
    """persons: how many to draw from the population, or profile numbers indexed by person."""
    sitting = Sitting.plan(
        bank.names, persons.index if isinstance(persons, pd.Series) else persons, like, seed
    )
    rng = np.random.default_rng(sitting.seed)
    profiles = (
        persons.to_numpy(int)
        if isinstance(persons, pd.Series)
        else rng.choice(len(bank.prior), len(sitting.persons), p=bank.prior)
    )
    if not bank.prior[profiles].all():
        raise InputError(
            "--persons has profiles that the bank's hierarchy rules out. Correct them."
        )
    truth = dict(zip(bank.skills, bank.classes.profiles[profiles].T.astype(np.int8), strict=True))
    return sitting.result(draw_answers(bank, sitting.pattern, profiles, rng), truth, {})
