"""The design of an adaptive test: how it selects, when it stops, and how it spreads the items."""

from dataclasses import dataclass, replace
from typing import Self

from ogive.core.advice import Fix, option
from ogive.core.errors import InputError, counted, refuse_options
from ogive.core.options.adaptive import (
    CUT_CERTAINTY,
    USUAL_LENGTH,
    USUAL_MAX_LENGTH,
    DesignOptions,
    SkipOptions,
)
from ogive.core.options.adaptive import LONGEST_TEST as LONGEST_TEST
from ogive.core.options.declaring import check_values, declarations, defaults
from ogive.core.options.shared import CERTAINTY
from ogive.irt.bank import Bank
from ogive.skills.bank import SkillBank

type AnyBank = Bank | SkillBank

RULE_NAMES = {
    "mi": "mutual information",
    "shannon": "expected Shannon entropy",
    "kl": "the Kullback-Leibler index",
    "pwkl": "the posterior-weighted Kullback-Leibler index",
    "mpwkl": "the modified posterior-weighted Kullback-Leibler index",
    "gdi": "the G-DINA discrimination index",
    "fisher": "Fisher information",
    "look-ahead": "mutual information with look-ahead",
    "random": "chance",
}
PRIORS = declarations(DesignOptions)["prior"].choices
_DEFAULTS = defaults(DesignOptions)


@dataclass(frozen=True)
class Design:
    """How an adaptive test selects, stops and spreads its items, as the engine reads it.

    `core.options.adaptive` declares each field's meaning and bounds. The fingerprints of stored
    sittings rest on the fields' names.
    """

    rule: str = _DEFAULTS["rule"]
    prior: str = _DEFAULTS["prior"]
    length: int | None = None
    min_length: int | None = None
    max_length: int | None = None
    stop_probability: float | None = None
    stop_decided: bool | None = None
    stop_se: float | None = None
    cut: float | None = None
    certainty: float | None = None
    max_exposure: float | None = None
    randomesque: int | None = None
    progressive: bool | None = None
    cover_skills: bool | None = None
    skips: str | None = None
    field_test_slots: int | None = None

    @property
    def has_stopping_rule(self) -> bool:
        return bool(self.stop_probability or self.stop_decided or self.stop_se)

    @property
    def shortest(self) -> int:
        return self.length or self.min_length or 1

    @property
    def longest(self) -> int:
        return self.length or self.max_length or max(USUAL_MAX_LENGTH, self.shortest)

    def length_before_cap(self, n_items: int) -> int:
        """The items that a test may have before the exposure cap can end it.

        The cap makes room in lumps, so a lone examinee may find every item full for the moment.
        """
        sustained = int((self.max_exposure or 1) * n_items + 1e-9)
        return self.length or self.min_length or max(min(USUAL_LENGTH, sustained), 1)

    @property
    def is_random(self) -> bool:
        return self.rule == "random" or bool(self.progressive) or (self.randomesque or 1) > 1

    @property
    def needed_certainty(self) -> float:
        return self.certainty or (CERTAINTY if self.cut is None else CUT_CERTAINTY)

    def in_words(self) -> str:
        cut = f"the side of the cut at {self.cut:g}" if self.cut is not None else "every skill"
        stops = {
            f"the profile has probability {self.stop_probability}": self.stop_probability,
            f"{cut} is decided with probability {self.needed_certainty:g}": self.stop_decided,
            f"the standard error is {self.stop_se}": self.stop_se,
        }
        until = " or ".join(words for words, given in stops.items() if given)
        slots = self.field_test_slots or 0
        parts = {
            counted(self.longest, "item"): self.length,
            f"{self.shortest} to {self.longest} items, until {until}": until,
            "every skill asked about": self.cover_skills,
            f"exposure at most {self.max_exposure}": self.max_exposure,
            f"at random among the best {self.randomesque}": self.randomesque,
            "progressive": self.progressive,
            f"and {counted(slots, 'unscored field-test item')}": slots,
        }
        return "; ".join(words for words, given in parts.items() if given)

    def checked(self, n_items: int) -> Self:
        """The design with a length, for a bank of so many items. Options that clash are refused."""
        check_values(vars(self), DesignOptions)
        check_values(vars(self), SkipOptions)
        chosen_rule = str(Fix(rule=self.rule))
        if self.rule == "random":
            refuse_options(chosen_rule, randomesque=self.randomesque)
        if self.rule in ("random", "look-ahead"):
            refuse_options(chosen_rule, progressive=self.progressive or None)
        length, shortest, longest = option("length"), option("min_length"), option("max_length")
        if self.has_stopping_rule:
            if self.length:
                raise InputError(
                    f"{length} fixes the length, so no stopping rule could act. Use {longest}."
                )
            if self.shortest > self.longest:
                raise InputError(f"{shortest} must not be more than {longest}.")
            return self
        if self.min_length or self.max_length:
            raise InputError(
                f"{shortest} and {longest} need a stopping rule: {option('stop_probability')}, "
                f"{option('stop_decided')} or {option('stop_se')}. For a fixed length, use "
                f"{length}."
            )
        return replace(self, length=self.length or min(USUAL_LENGTH, n_items))
