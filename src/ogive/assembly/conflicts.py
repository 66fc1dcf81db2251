"""Why a specification gave no forms, in the user's words."""

from dataclasses import replace
from functools import cache

from ogive.assembly.search import Found, best_forms, fractions_fail
from ogive.assembly.specification import Rule, Specification
from ogive.core.advice import Fix, option
from ogive.core.errors import InputError, counted
from ogive.numerics.integer_programs import minimal_conflict

_MOST_NAMED = 12
_WIDENINGS = (2, 4, 8, 16)


def refusal(wanted: Specification, found: Found) -> InputError:
    """The error for a search that found no forms."""
    usable = counted(wanted.blueprint.usable.sum(), "usable item")
    forms = "form" if wanted.n_forms == 1 else f"{wanted.n_forms} forms"
    fix = None if fractions_fail(wanted) else _wider_tolerances(wanted)
    if fix:
        verdict = "are" if found.is_impossible else "were found"
        return InputError(
            f"No {forms} from the bank's {usable} {verdict} as parallel as "
            f"{wanted.in_words(Rule('score_tolerance'))} and "
            f"{wanted.in_words(Rule('information_tolerance'))} ask. Pass {fix}, allow more "
            f"{option('overlap')}, or add items.",
            fixes=[fix],
        )
    if not (found.is_impossible or best_forms(wanted.alone(), any_will_do=True).is_impossible):
        return InputError(
            f"The search found no {forms} from the bank's {usable}, and no proof that there are "
            "none. Widen the blueprint, ask for less, or add items."
        )
    named = list(map(wanted.in_words, conflict(wanted if found.is_impossible else wanted.alone())))
    if rest := named[_MOST_NAMED:]:
        named[_MOST_NAMED:] = [f"and {len(rest):,} more"]
    cause = "These cannot hold together" if len(named) > 1 else "This cannot hold"
    return InputError(
        f"No {forms} can be made from the bank's {usable}. {cause}: {'; '.join(named)}. Loosen "
        f"{'one' if len(named) > 1 else 'it'}, or add items."
    )


def conflict(wanted: Specification) -> list[Rule]:
    """Rules that are proved not to hold together, none of which the proof can do without."""
    rules = wanted.rules()
    if fractions_fail(wanted):
        rules = minimal_conflict(rules, lambda kept: fractions_fail(wanted.with_only(kept)))

    @cache
    def is_impossible(kept: frozenset[Rule]) -> bool:
        return best_forms(wanted.with_only(kept), any_will_do=True).is_impossible

    return minimal_conflict(rules, lambda kept: is_impossible(frozenset(kept)))


def _wider_tolerances(wanted: Specification) -> Fix | None:
    """Tolerances under which the same search succeeds, if they are what stops it."""
    score, information = wanted.score_tolerance, wanted.information_tolerance
    if wanted.n_forms == 1 or score is None or information is None:
        return None
    unlike = replace(wanted, score_tolerance=None, information_tolerance=None)
    if best_forms(unlike, any_will_do=True).forms is None:
        return None
    fixes = [
        Fix(score_tolerance=score * times, information_tolerance=min(information * times, 1))
        for times in _WIDENINGS
    ]
    fixes.append(
        Fix(
            score_tolerance=int(abs(wanted.expected).max(axis=0).sum()) * 2, information_tolerance=1
        )
    )
    return next((f for f in fixes if best_forms(replace(wanted, **f)).forms is not None), None)
