"""Whether a Q-matrix can tell all the profiles apart. This needs no responses."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ogive.data.q_matrix import QMatrix
from ogive.data.table import match_names
from ogive.diagnosis.profiles import MODELS, MOST_SKILLS_PER_ITEM, Classes, Rule, possible_profiles
from ogive.errors import InputError, listing, require_choice


def make_classes(
    q: QMatrix, model: str, item_models: Mapping[str, str], hierarchy: Sequence[tuple[int, int]]
) -> Classes:
    found = match_names(item_models, q.items)
    if unknown := [name for name in item_models if name not in found]:
        raise InputError(
            f"--item-models names {listing(unknown)}, but the items are {listing(q.items)}.",
            items=unknown,
        )
    own = {found[name]: chosen for name, chosen in item_models.items()}
    require_choice("model", model, MODELS)
    for chosen in own.values():
        require_choice("item-models", chosen, MODELS)
    rules = [
        Rule(own.get(name, model), tuple(np.flatnonzero(row).tolist()))
        for name, row in zip(q.items, q.entries, strict=True)
    ]
    if wide := [
        name
        for name, rule in zip(q.items, rules, strict=True)
        if rule.n_groups > 2**MOST_SKILLS_PER_ITEM
    ]:
        raise q.error(
            f"{listing(wide)} needs more than {MOST_SKILLS_PER_ITEM} skills, which only DINA and "
            "DINO allow.",
            wide,
        )
    return Classes(rules, len(q.skills), possible_profiles(len(q.skills), hierarchy))


def skill_coverage(q: QMatrix, classes: Classes) -> pd.DataFrame:
    """For each skill: its items, those that need it alone, and the share of profiles in which no
    responses can tell whether it is mastered."""
    return pd.DataFrame(
        {
            "skill": q.skills,
            "items": q.entries.sum(axis=0),
            "items_alone": q.entries[q.entries.sum(axis=1) == 1].sum(axis=0),
            "share_indistinguishable": classes.sizes @ classes.mixed / classes.sizes.sum(),
        }
    )


def identification_summary(q: QMatrix, classes: Classes) -> dict[str, object]:
    return {
        "profiles": int(classes.possible.sum()),
        "distinguishable_profiles": int(np.count_nonzero(classes.sizes)),
        "indistinguishable_skills": [
            q.skills[k] for k in np.flatnonzero(classes.mixed.any(axis=0))
        ],
    }


def identification_sentence(summary: Mapping[str, object]) -> str:
    skills = summary["indistinguishable_skills"]
    if not isinstance(skills, list) or not skills:
        return f"The items can tell all {summary['profiles']:,} profiles apart."
    return (
        f"The {summary['profiles']:,} profiles fall into only "
        f"{summary['distinguishable_profiles']:,} classes; within a class they are "
        f"indistinguishable. For some learners no answers can decide {listing(skills, 16)}."
    )
