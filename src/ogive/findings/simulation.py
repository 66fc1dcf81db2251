"""What a simulation says is wrong with a design. With several rules, it judges the first."""

from collections.abc import Iterator

import pandas as pd

from ogive.adaptive.simulation import Simulated
from ogive.errors import counted
from ogive.findings.wording import (
    CAUTION,
    LOW_RELIABILITY,
    PROBLEM,
    SURE_Z,
    Finding,
    as_table,
    named,
)

_EXPOSURE_SLACK = 0.01
_OFTEN_UNTESTED, _OFTEN_WRONG, _OFTEN_CUT_SHORT, _OFTEN_UNDECIDED = 0.05, 0.2, 0.25, 0.25


def find_in_simulation(result: Simulated) -> pd.DataFrame:
    checks = (_blueprint, _exposure, _skills, _precision, _stopping, _better_rule)
    return as_table(finding for check in checks for finding in check(result))


def _first(result: Simulated, table: pd.DataFrame) -> pd.DataFrame:
    return table[table["rule"] == result.design.rule]


def _blueprint(result: Simulated) -> Iterator[Finding]:
    if (count := result.summary["blueprint_breaches"]) and result.blueprint is not None:
        table = _first(result, result.blueprint)
        yield Finding(
            PROBLEM,
            "blueprint",
            f"{counted(count, 'test')} could not meet the blueprint",
            "The items open to those examinees could not satisfy "
            f"{named(table['constraint'][table['breaches'] > 0])}. They had seen the others, or "
            "have no recorded response to them.",
            "Add items of those kinds, or lower the minimums.",
        )


def _exposure(result: Simulated) -> Iterator[Finding]:
    summary, cap = result.summary, result.design.max_exposure
    if cap and summary["exposure_conflicts"]:
        table = (
            _first(result, result.exposure)
            .query("over_cap > 0")
            .sort_values("exposure", ascending=False)
        )
        broken = summary["max_exposure"] > cap + max(_EXPOSURE_SLACK, 1 / summary["examinees"])
        yield Finding(
            PROBLEM if broken else CAUTION,
            "exposure",
            "The exposure cap does not hold" if broken else "The exposure cap sometimes gave way",
            f"{counted(summary['exposure_conflicts'], 'time')}, only items at their cap could "
            f"complete a test: {named(table['item'])}. The highest exposure is "
            f"{summary['max_exposure']:.3f}, against a cap of {cap:g}.",
            "Add items like these, loosen the blueprint, or raise `--max-exposure`.",
            tuple(table["item"]),
        )


def _rates(table: pd.DataFrame, column: str) -> str:
    ranked = table.sort_values(column, ascending=False)
    return named(
        f"{skill} {share:.0%}" for skill, share in zip(ranked["skill"], ranked[column], strict=True)
    )


def _skills(result: Simulated) -> Iterator[Finding]:
    if result.skills is None:
        return
    table = _first(result, result.skills)
    longer = "Lengthen the test, or let it run until `--stop-decided`."
    if len(untested := table[table["not_tested"] > _OFTEN_UNTESTED]):
        yield Finding(
            CAUTION,
            "skills",
            "Some examinees are never asked about some skills",
            f"Not tested: {_rates(untested, 'not_tested')}. For them the likeliest profile rests "
            "on the prior.",
            longer
            if result.design.cover_skills
            else "Pass `--cover-skills`, as live tests do by default.",
        )
    errors = {
        "told_mastered_wrongly": ("lack a skill are told that they have it", "lack"),
        "told_not_yet_wrongly": ("have a skill are told that they lack it", "have"),
    }
    for column, (words, verb) in errors.items():
        if len(wrong := table[table[column] - 2 * table[f"{column}_se"] > _OFTEN_WRONG]):
            yield Finding(
                PROBLEM,
                "skills",
                f"Many who {words}",
                f"Of those who {verb} it: {_rates(wrong, column)}.",
                "Raise `--certainty`, lengthen the test, or use `--prior uniform`.",
            )
    if len(undecided := table[table["undecided"] > _OFTEN_UNDECIDED]):
        yield Finding(
            CAUTION,
            "skills",
            "Many verdicts are undecided",
            f"Undecided: {_rates(undecided, 'undecided')}.",
            "Lengthen the test, or add items that need those skills alone.",
        )


def _precision(result: Simulated) -> Iterator[Finding]:
    if (reliability := result.summary.get("reliability", 1)) < LOW_RELIABILITY:
        yield Finding(
            CAUTION,
            "accuracy",
            "The measures are too rough for decisions about individuals",
            f"Their squared correlation with the truth is {reliability:.2f}.",
            "Lengthen the test, or stop at a standard error with `--stop-se`.",
        )


def _stopping(result: Simulated) -> Iterator[Finding]:
    shares = _first(result, result.lengths).groupby("stop_reason")["share"].sum()
    if (share := shares.get("maximum length", 0)) > _OFTEN_CUT_SHORT:
        yield Finding(
            CAUTION,
            "length",
            f"{share:.0%} of the tests end before the stopping rule is met",
            f"They reach the maximum length of {result.design.longest}.",
            "Raise `--max-length`, or ask for less certainty.",
        )
    remedies = {
        "bank exhausted": "Add items, or ask for a shorter test.",
        "blueprint allows no more": "Raise the blueprint's maximums, if longer tests are welcome.",
        "exposure cap allows no more": "Add items, or raise `--max-exposure`.",
    }
    for reason, remedy in remedies.items():
        if share := shares.get(reason, 0):
            yield Finding(
                CAUTION,
                "length",
                f"{share:.1%} of the tests run out of items",
                f"They end before their length or their stopping rule is reached: {reason}.",
                remedy,
            )


def _better_rule(result: Simulated) -> Iterator[Finding]:
    if len(table := result.rules) < 2:
        return
    gains = table["difference"] * (1 if result.has_skills else -1)
    best = table.iloc[int(gains.argmax())]
    if gains.max() > SURE_Z * best["difference_se"]:
        what = "pattern recovery is higher" if result.has_skills else "RMSE is lower"
        yield Finding(
            CAUTION,
            "accuracy",
            f"The rule {best['rule']} does better than {result.summary['rule']}",
            f"On the same examinees its {what} by {gains.max():.3f} (standard error "
            f"{best['difference_se']:.3f}).",
            f"Consider `--rule {best['rule']}`, and compare the lengths and exposure too.",
        )
