"""Why a specification gave no forms, in the user's words."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from ogive.adaptive.blueprint import LENGTH
from ogive.assembly.search import Found, best_forms, fractions_fail
from ogive.assembly.specification import LIMITS, Rule, Specification
from ogive.core.advice import Fix, option
from ogive.core.errors import InputError, counted, listing
from ogive.numerics.integer_programs import minimal_conflict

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
            f"{_setting(wanted, 'score_tolerance')} and "
            f"{_setting(wanted, 'information_tolerance')} ask. Pass {fix}, allow more "
            f"{option('overlap')}, or add items.",
            fixes=[fix],
        )
    if not (found.is_impossible or best_forms(wanted.alone(), any_will_do=True).is_impossible):
        return InputError(
            f"The search found no {forms} from the bank's {usable}, and no proof that there are "
            "none. Widen the blueprint, ask for less, or add items."
        )
    rules = conflict(wanted if found.is_impossible else wanted.alone())
    cause = "These cannot hold together" if len(rules) > 1 else "This cannot hold"
    return InputError(
        f"No {forms} can be made from the bank's {usable}. {cause}: "
        f"{'; '.join(_in_words(wanted, rules))}. Loosen {'one' if len(rules) > 1 else 'it'}, or "
        "add items."
    )


def _setting(wanted: Specification, name: str) -> str:
    return str(Fix({name: getattr(wanted, name)}))


def _in_words(wanted: Specification, rules: list[Rule]) -> Iterator[str]:
    """The rules as they were asked for. Those of one property with the same bounds go together."""
    names, alike = wanted.bank.names, defaultdict(list)
    for constraint in (wanted.constraint_of(rule) for rule in rules if rule.kind == "constraint"):
        alike[constraint.family, constraint.bounds_in_words].append(constraint)
    for (family, bounds), constraints in alike.items():
        if family == LENGTH:
            yield _setting(wanted, "length")
        elif len(constraints) > 1:
            yield f"{listing(c.name for c in constraints)} ({bounds} each)"
        else:
            stock = constraints[0].amounts[wanted.blueprint.usable].sum()
            yield f"{constraints[0]}, of which the bank has {stock:g}"
    if anchors := [names[rule.number] for rule in rules if rule.kind == "anchor"]:
        yield f"the anchor{'s' if len(anchors) > 1 else ''} {listing(anchors)}"
    if pairs := [wanted.enemies[rule.number] for rule in rules if rule.kind == "enemies"]:
        yield f"the enemies {listing(f'{names[one]} and {names[other]}' for one, other in pairs)}"
    yield from (_setting(wanted, rule.kind) for rule in rules if rule.kind in LIMITS)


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
