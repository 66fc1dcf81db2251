"""The verbs of adaptive testing: adaptive_test and simulate."""

import os
from collections.abc import Collection, Mapping
from dataclasses import replace
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Unpack

from ogive.adaptive.design import PRIORS, AnyBank, Design
from ogive.adaptive.engine import Engine
from ogive.adaptive.live import AdaptiveTest
from ogive.adaptive.simulation.batch import check_count
from ogive.adaptive.simulation.examinees import Examinees
from ogive.api.storage import BankSource, load_bank
from ogive.banks.kinds import trait_of
from ogive.core.advice import option
from ogive.core.errors import InputError, listing, refuse_options
from ogive.core.options.adaptive import (
    USUAL_EXAMINEES,
    USUALLY_TOGETHER,
    AdaptiveTestOptions,
    DesignOptions,
    SimulateOptions,
    design_settings,
)
from ogive.core.options.bank_tables import BankOptions
from ogive.core.options.declaring import given
from ogive.core.options.functions import with_options
from ogive.core.options.values import SideSource
from ogive.data.naming import listed_names, match_names
from ogive.io.banks.for_reading import read_truth, scoring_by
from ogive.io.reading import (
    Data,
    as_responses,
    reading_options,
    refuse_reading,
)
from ogive.io.side_tables.adaptive_tables import read_constraints
from ogive.io.side_tables.examinee_tables import positions_of, read_priors, read_seen
from ogive.io.tables.decoding import takes_encoding
from ogive.numerics.random_numbers import settled_seed
from ogive.results.simulation import Simulation

type _Options = SimulateOptions[Data]


@takes_encoding
@with_options
def adaptive_test(bank: BankSource, **options: Unpack[AdaptiveTestOptions]) -> AdaptiveTest:
    """A test for real examinees. `start()` begins a sitting, and `ogive.simulate` tries it out.

    Args:
        bank: A bank, or anything that `ogive.load_bank` takes.
    """
    bank = load_bank(bank, **given(options, BankOptions))
    trait = trait_of(bank)
    if options["cover_skills"] is None and trait.skills:
        options["cover_skills"] = True
    design = Design(**_design_settings(options), skips=options["skips"])
    constraints = read_constraints(bank, options["blueprint"], options["content"])
    if not design.field_test_slots:
        without = f"a test without {option('field_test_slots')}"
        refuse_options(without, new_items=options["new_items"])
    on_trial = trait.field_test_codes() | _new_items(options["new_items"], trait.known_names())
    return AdaptiveTest(Engine(trait, design, constraints, on_trial))


def _new_items(items: Any, known: Collection[str]) -> dict[str, tuple[int, int]]:
    """The lowest and highest code of each item that the option `new_items` names."""
    if items is None:
        return {}
    if not isinstance(items, Mapping):
        items = dict.fromkeys(listed_names(items), (0, 1))
    codes = {}
    for name, ends in items.items():
        match ends:
            case (Integral() as lowest, Integral() as highest) if int(lowest) < int(highest):
                codes[str(name)] = int(lowest), int(highest)
            case _:
                raise InputError(f"The new item {name} needs (lowest, highest), not {ends!r}.")
    if taken := match_names(codes, sorted(known)):
        raise InputError(
            f"The bank has {listing(taken)} already. Leave it out of {option('new_items')}.",
            items=list(taken),
        )
    return codes


@takes_encoding
@with_options
def simulate(
    bank: BankSource | AdaptiveTest, **options: Unpack[SimulateOptions[Data]]
) -> Simulation:
    """Try an adaptive test on simulated examinees, or on recorded responses.

    Args:
        bank: A bank, anything that `ogive.load_bank` takes, or a test to try exactly as it is.
    """
    priors = _table_of_priors(options["prior"])
    if priors is not None:
        options["prior"] = None  # they belong to the examinees, and not to the design
    if isinstance(bank, AdaptiveTest):
        designing = given(options, DesignOptions) | given(options, BankOptions)
        refuse_options("a test that is designed already", **designing)
        engines = [bank.engine]
    else:
        engines = _engines(load_bank(bank, **given(options, BankOptions)), options)
    if not engines[0].design.max_exposure:
        refuse_options(f"a test without {option('max_exposure')}", together=options["together"])
    people = _examinees(engines[0], priors, options)
    source = os.fspath(bank) if isinstance(bank, str | os.PathLike) else "the bank"
    return Simulation.run(engines, people, options["together"] or USUALLY_TOGETHER, source)


def _design_settings(options: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the options that were given for fields of `Design`."""
    return {name: options[name] for name in design_settings() if options[name] is not None}


def _engines(bank: AnyBank, options: _Options) -> list[Engine]:
    """An engine for each rule that is to be compared."""
    constraints = read_constraints(bank, options["blueprint"], options["content"])
    settings = _design_settings(options)
    rules = listed_names(settings.pop("rule", Design.rule))
    engines = []
    for rule in rules:
        design = Design(rule=rule, **settings)
        if rule == "random" and len(rules) > 1:
            # Beside other rules, random selection is the baseline, whatever spreads their items.
            design = replace(design, randomesque=None, progressive=None)
        engines.append(Engine(trait_of(bank), design, constraints))
    return engines


def _table_of_priors(prior: SideSource | None) -> SideSource | None:
    """The option `prior`, unless it is just the name of one."""
    if not isinstance(prior, str):
        return prior
    if prior in PRIORS:
        return None
    if not Path(prior).suffix and not Path(prior).exists():
        raise InputError(
            f"{option('prior')} must be {' or '.join(PRIORS)}, or a file of priors, not {prior!r}."
        )
    return prior


def _examinees(engine: Engine, priors: SideSource | None, options: _Options) -> Examinees:
    """Who sits the test, simulated or real, with their priors and the items they have seen."""
    seed, reading = settled_seed(options["seed"]), reading_options(options)
    if options["responses"] is None:
        refuse_reading(reading, "responses")
        people = _simulated_examinees(engine, options["examinees"], priors, seed)
    else:
        refuse_options(
            "recorded responses",
            examinees=options["examinees"],
            field_test_slots=engine.design.field_test_slots,
            weights=options["weights"],
            frequencies=options["frequencies"],
        )
        responses = as_responses(options["responses"], reading, scoring_by(engine.bank))
        people = Examinees.real(engine.trait, responses, seed)
    if priors is not None and people.priors is None:
        people = _with_priors(people, priors, engine.bank)
    if options["seen"] is not None:
        people = replace(people, seen=read_seen(options["seen"], engine.bank, people.persons))
    return people


def _simulated_examinees(
    engine: Engine, who: Any, priors: SideSource | None, seed: int
) -> Examinees:
    if who is None and priors is not None:
        return Examinees.drawn_from_priors(engine.trait, *read_priors(priors, engine.bank), seed)
    if who is None or (isinstance(who, Real) and float(who).is_integer()):
        count = USUAL_EXAMINEES if who is None else int(float(who))
        check_count(count, min(engine.design.longest, engine.n_usable))
        return Examinees.drawn(engine.trait, count, seed)
    truth = read_truth(engine.bank, who, "examinees")
    return Examinees(truth.index, truth.to_numpy(), seed)


def _with_priors(people: Examinees, source: SideSource, bank: AnyBank) -> Examinees:
    persons, priors = read_priors(source, bank)
    rows = positions_of(people.persons, persons, "prior")
    if (rows < 0).any():
        absent = listing(people.persons[rows < 0][:1000])
        raise InputError(f"{option('prior')} has no row for the examinees {absent}.")
    return replace(people, priors=priors[rows])
