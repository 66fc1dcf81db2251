"""How the stored state of a sitting names its test: by a hash of all that could change it.

Users keep these states, so nothing here may change what is hashed without a new version.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from ogive.adaptive.blueprint import Requirements

STATE_VERSION = 2

# The options of a design in version 1, each with the value at which it was left out.
_VERSION_1_DEFAULTS = frozendict(
    rule="mi",
    prior="population",
    length=None,
    min_length=None,
    max_length=None,
    stop_probability=None,
    stop_decided=None,
    stop_se=None,
    cut=None,
    certainty=None,
    max_exposure=None,
    randomesque=None,
    progressive=None,
    cover_skills=None,
    skips="wrong",
)


@dataclass(frozen=True, kw_only=True)
class TestContent:
    """All that decides the course and the result of a sitting, but for its answers and seed.

    Attributes:
        bank: As `Trait.content` gives it.
        options: The design's, by name.
        skips_are_wrong: For each item, whether a skip scores 0.
        required: The blueprint.
        on_trial: The items for field-test slots, in order, each with its ends.
    """

    bank: Mapping[str, Any]
    options: Mapping[str, Any]
    skips_are_wrong: Sequence[bool]
    required: Requirements
    on_trial: Sequence[tuple[str, tuple[int, int]]] = ()

    def fingerprint(self) -> str:
        """The hash of the content as JSON. An option that is off is left out, as a new one is."""
        options = {name: value for name, value in self.options.items() if _is_set(value)}
        options["skips"] = self.skips_are_wrong
        content = {
            "bank": self.bank,
            "design": options,
            "constraints": [
                {"amounts": bound.amounts, "least": bound.least, "most": bound.most}
                for bound in self.required.constraints
            ],
            "enemies": sorted(sorted(pair) for pair in self.required.enemies),
        }
        if self.on_trial:
            content["field_test"] = self.on_trial
        return _hashed(json.dumps(_canonical(content), sort_keys=True, separators=(",", ":")))

    def version_1_fingerprints(self) -> set[str]:
        """The hashes that a state of version 1 may have; none if there was no such test then.

        That version hashed the text of a Python tuple, which is written out here.
        """
        if any(_is_set(self.options[name]) for name in self.options.keys() - _VERSION_1_DEFAULTS):
            return set()
        options = sorted(
            (name, value if isinstance(value, str) else float(value))
            for name, default in _VERSION_1_DEFAULTS.items()
            if (value := self.options[name]) not in (None, default)
        )
        bounds = [
            (bound.amounts.tolist(), bound.least, bound.most) for bound in self.required.constraints
        ]
        rest = f"{options!r}, {bounds!r}, {list(self.required.enemies)!r}"
        return {_hashed(f"({bank}, {rest})") for bank in _version_1_banks(self.bank)}


def _is_set(value: object) -> bool:
    return value is not None and value is not False


def _hashed(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _canonical(value: Any) -> Any:
    """Plain lists, dicts and floats, so that equal values are written alike."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, Mapping):
        return {name: _canonical(part) for name, part in value.items()}
    if isinstance(value, np.ndarray):
        return (value + 0.0).tolist()
    if isinstance(value, Sequence):
        return [_canonical(part) for part in value]
    return float(value) + 0.0  # the sum turns -0.0 into 0.0


def _version_1_banks(bank: Mapping[str, Any]) -> list[str]:
    """Each text that version 1 may have written for this bank."""
    if bank["kind"] == "skills" and bank["evidence_weight"] == 1:
        items = [
            (item["name"], item["model"], item["skills"], item["chances"]) for item in bank["items"]
        ]
        return [repr((bank["skills"], bank["population"], items))]
    if bank["kind"] == "rasch" and bank.keys().isdisjoint({"scale_error", "curves"}):
        population = "Population(mean={mean!r}, variance={variance!r}, group={group!r})".format_map(
            bank["population"]
        )
        steps = [(item["name"], item["categories"], item["steps"]) for item in bank["items"]]
        coding = [sorted(bank[part].items()) for part in ("codes", "reversed", "collapsed")]
        units = product(_spellings(bank["units"]["mean"]), _spellings(bank["units"]["unit"]))
        return [
            f"({population}, Units(mean={mean}, unit={unit}), {steps!r}, {bank['usable']!r}, "
            f"{coding!r})"
            for mean, unit in units
        ]
    return []


def _spellings(number: float) -> set[str]:
    """How a unit may have been written: it was 1 in a bank from a file, and 1.0 in a fresh one."""
    spellings = {repr(number), repr(float(number))}
    if float(number).is_integer():
        spellings.add(repr(int(number)))
    return spellings
