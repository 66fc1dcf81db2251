"""Findings on a diagnosis of skills."""

from collections.abc import Iterator

import pandas as pd

from ogive.diagnosis.identification import identification_sentence
from ogive.diagnosis.review import SkillReview
from ogive.errors import counted
from ogive.findings.wording import (
    CAUTION,
    PROBLEM,
    Finding,
    as_table,
    named,
    not_converged,
    subject,
)
from ogive.results import figure

_WEAK_ITEM = 0.2
_LOW_ACCURACY = 0.85
_SEVERAL_ITEMS = 3
_SAME_OPTIMUM = 2.0
_ENOUGH_LEARNERS = 20


def find_in_diagnosis(result: SkillReview) -> pd.DataFrame:
    return as_table([*_estimation(result), *_q_matrix(result), *_items(result), *_skills(result)])


def _estimation(result: SkillReview) -> Iterator[Finding]:
    summary = result.summary
    if not result.converged:
        yield not_converged(
            "it reached the limit of iterations", "try a simpler model or population"
        )
    levels = sorted(summary["start_log_likelihoods"], reverse=True)
    if len(levels) > 1 and levels[0] - levels[1] > _SAME_OPTIMUM:
        yield Finding(
            CAUTION,
            "estimation",
            "Only one start reached the best solution",
            f"The next best is {levels[0] - levels[1]:.1f} lower in log-likelihood, so a better "
            "one may exist.",
            f"Try `--starts {4 * len(levels)}`, or a simpler model or population.",
        )
    if (persons := result.bank.persons or 0) < 3 * summary["parameters"]:
        yield Finding(
            PROBLEM if persons < summary["parameters"] else CAUTION,
            "estimation",
            "The sample is small for this model",
            f"{counted(persons, 'person')} estimate "
            f"{counted(summary['parameters'], 'parameter')}, so the items look better, and the "
            "verdicts surer, than they are.",
            "Collect more responses, or score these learners on a bank from a larger sample."
            + " A simpler model needs fewer: `--model dina`." * (summary["model"] != "dina"),
        )


def _q_matrix(result: SkillReview) -> Iterator[Finding]:
    certain = result.summary["indistinguishable_skills"]
    if skills := certain or result.summary["if_all_skills_are_needed"]["indistinguishable_skills"]:
        yield Finding(
            PROBLEM if certain else CAUTION,
            "skills",
            f"The items {'cannot' if certain else 'may not'} tell all the profiles apart",
            identification_sentence(result.summary)
            + " The prevalence of these skills rests partly on an assumption.",
            "Add an item that needs only "
            f"{skills[0]}{', and likewise for the others' * (len(skills) > 1)}; or merge skills; "
            "or state prerequisites with `--hierarchy`.",
        )
    changed = result.q_validation[result.q_validation["changed"]]
    if len(changed):
        items = tuple(changed["item"])
        cases = (
            f"{row.item} needs [{row.suggested}], not [{row.skills}]"
            for row in changed.itertuples()
        )
        yield Finding(
            PROBLEM,
            "q",
            subject(
                items,
                "may need other skills than the Q-matrix says",
                "may need other skills than the Q-matrix says",
            ),
            f"The data suggest that {named(cases)}. Nothing was changed.",
            "Ask whether each change makes sense for the item. Make those that do, a few at a "
            "time; `suggested_q.csv` has them all.",
            items,
        )


def _items(result: SkillReview) -> Iterator[Finding]:
    pairs, checked = result.item_pairs, result.q_validation
    # A wrong row of the Q-matrix accounts for its item's pairs, and has its own finding.
    accounted = pairs[["item", "other"]].isin(list(checked["item"][checked["changed"]])).any(axis=1)
    opposed = pairs[pairs["flagged"] & (pairs["observed"] < 0)]
    times = pd.concat([opposed["item"], opposed["other"]]).value_counts()
    if backward := tuple(times.index[times >= max(2, 0.6 * times.max())]) if len(times) else ():
        yield Finding(
            PROBLEM,
            "fit",
            subject(backward, "runs against the other items", "run against the other items"),
            "Learners who get it right tend to get related items wrong.",
            "Check its key and its scoring.",
            backward,
        )
    pairs = pairs[
        pairs["flagged"] & ~accounted & ~pairs[["item", "other"]].isin(backward).any(axis=1)
    ]
    if len(pairs):
        cases = (f"{row.item} with {row.other} {row.residual:+.2f}" for row in pairs.itertuples())
        yield Finding(
            PROBLEM,
            "fit",
            f"The skills do not explain how {counted(len(pairs), 'pair')} of items go together",
            f"Observed less modelled correlation: {named(cases)}. SRMSR is {result.srmsr:.3f}.",
            "Look for a skill that the Q-matrix lacks, or for items that share a stem or give "
            "each other away.",
            tuple(dict.fromkeys(pairs[["item", "other"]].to_numpy().ravel())),
        )
    gaps = (
        (1 - result.items["slip"] - result.items["guess"])
        .set_axis(result.items["item"])
        .sort_values()
    )
    if len(weak := gaps[gaps < _WEAK_ITEM]):
        yield Finding(
            CAUTION,
            "items",
            subject(
                weak.index,
                "barely separates masters from others",
                "barely separate masters from others",
            ),
            "Gap between their chances of success: "
            + named(f"{item} {figure(gap)}" for item, gap in weak.items())
            + ".",
            "Check the key and the skills of such an item. If both are right, replace it.",
            tuple(weak.index),
        )


def _skills(result: SkillReview) -> Iterator[Finding]:
    persons = result.persons[result.persons["responses"] > 0]
    success = (persons["raw_score"] / persons["responses"]).astype(float)
    mastery = persons[[f"p_{skill}" for skill in result.q.skills]].set_axis(result.q.skills, axis=1)
    together = mastery.mul(success - success.mean(), axis=0).mean()
    if len(persons) >= _ENOUGH_LEARNERS and len(adrift := together.index[together < 0]):
        yield Finding(
            PROBLEM,
            "skills",
            "Some skills came out more common among weaker learners",
            f"So the data do not pin down {named(adrift)}, and those verdicts mean little.",
            "Try `--model dina` or `--population higher-order`, or add items that need such a "
            "skill alone.",
        )
    table = result.skills
    if len(open_ := table[table["undecided"] > table["mastered"] + table["not_yet"]]):
        yield Finding(
            PROBLEM,
            "skills",
            "Most learners get no verdict on some skills",
            f"The answers say little about {named(open_['skill'])}, so the prevalence means "
            "little too.",
            "If nearly everyone gets those items right, or wrong, the skill does not vary here. "
            "Otherwise add better items.",
        )
    rates = result.classification[result.classification["level"] == "skill"]
    if len(low := rates[rates["accuracy"] < _LOW_ACCURACY]):
        yield Finding(
            CAUTION,
            "skills",
            "Some skills are often misjudged",
            "Accuracy: "
            + named(f"{row.name} {row.accuracy:.0%}" for row in low.itertuples())
            + ".",
            "Add items that need such a skill alone. Until then, act on verdicts, not on the "
            "likeliest profile.",
        )
    if len(few := result.skills[result.skills["items"] < _SEVERAL_ITEMS]):
        yield Finding(
            CAUTION,
            "skills",
            "Some skills have too few items",
            f"Fewer than {_SEVERAL_ITEMS} items need {named(few['skill'])}, which is too few to "
            "tell guessing and slipping from the skill's prevalence.",
            "Add items for them, or merge them with related skills.",
        )
