"""`ogive.reliability`."""

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, Unpack

from ogive.api.storage import BankSource, is_bank, load_dimension_bank, load_with_stored_units
from ogive.banks.dimensions.bank import DimensionBank
from ogive.banks.kinds import is_loaded_bank, kind_of
from ogive.banks.rasch import given_population
from ogive.core.advice import option
from ogive.core.errors import InputError, listing, refuse_options
from ogive.core.options.calibration import NewCalibrationOptions, ReliabilityOptions
from ogive.core.options.declaring import given
from ogive.core.options.functions import with_options
from ogive.core.options.values import Names
from ogive.data.naming import named_fields, select_names
from ogive.io.banks.for_reading import scoring_by
from ogive.io.banks.metric import Metric
from ogive.io.reading import Data, Purpose, as_responses, reading_options
from ogive.io.side_tables.construct_tables import read_constructs, read_estimates
from ogive.io.tables.decoding import takes_encoding
from ogive.irt.bank import Bank, Units
from ogive.irt.design.settings import Settings, default_model
from ogive.irt.scoring import measuring
from ogive.numerics.random_numbers import settled_seed
from ogive.numerics.workers import workers_at
from ogive.results.dimension_reliability import DimensionReliability
from ogive.results.reliability import ReliabilityStudy
from ogive.studies.reliability import administered_test

type _Options = ReliabilityOptions[BankSource]
type _Constructs = Mapping[str, Names] | None
# For each construct, how to get the test as it was administered.
type _Originals = dict[str, Callable[[], administered_test.Original]]


@takes_encoding
@with_options
def reliability(
    data: Data | Bank | None = None, **options: Unpack[ReliabilityOptions[BankSource]]
) -> ReliabilityStudy:
    """How reliable the test was as administered, and would be if everyone took all the items.

    For a bank of dimensions, it is a `DimensionReliability`: each one's, alone and jointly.

    Args:
        data: `Responses`, or anything that `ogive.read` takes; or a bank.
    """
    seed, bank = settled_seed(options["seed"]), options["bank"]
    constructs = None if options["constructs"] is None else read_constructs(options["constructs"])
    if is_loaded_bank(data) or (isinstance(data, str | os.PathLike) and is_bank(data)):
        refuse_options("a file that is a bank itself", bank=bank)
        data, bank = None, data
    if several := load_dimension_bank(bank, options["scale_mean"], options["scale_unit"]):
        # The declared type stays that of one scale, so that its users need not narrow it.
        return _of_dimensions(data, several, bank, seed, options)  # type: ignore[return-value]
    if options["persons"] is None:
        refuse_options(f"a study without {option('persons')}", estimator=options["estimator"])
    if data is not None:
        refuse_options(
            "responses, which show it themselves",
            persons=options["persons"],
            population_mean=options["population_mean"],
            population_variance=options["population_variance"],
        )

    if bank is not None:
        originals, summary = _on_existing_calibration(data, bank, constructs, options)
    elif data is not None:
        Metric.of(options).refuse(f"a study without {option('bank')}")
        originals, summary = _to_calibrate(data, constructs, options)
    else:
        raise InputError(f"Give a file of responses, or a {option('bank')}.")
    with workers_at(options["scheduler"]) as workers:
        return ReliabilityStudy.run(
            originals, options["replications"], options["target"], seed, summary, workers
        )


def _of_dimensions(
    data: Data | None, bank: DimensionBank, source: object, seed: int, options: _Options
) -> DimensionReliability:
    called = kind_of(bank).called
    refuse_options(
        called,
        **given(options, NewCalibrationOptions),
        constructs=options["constructs"],
        persons=options["persons"],
        estimator=options["estimator"],
        population_mean=options["population_mean"],
        population_variance=options["population_variance"],
        scheduler=options["scheduler"],
    )
    Metric.of(options).refuse(called)
    reading, responses = reading_options(options), None
    if data is None:
        refuse_options("a bank without responses", **reading)
    else:
        responses = as_responses(data, reading, scoring_by(bank.pooled))
    return DimensionReliability.run(
        bank,
        responses,
        source=os.fspath(source) if isinstance(source, str | os.PathLike) else "the bank",
        replications=options["replications"],
        target=options["target"],
        seed=seed,
    )


def _on_existing_calibration(
    data: Data | None, bank: BankSource, constructs: _Constructs, options: _Options
) -> tuple[_Originals, dict[str, Any]]:
    """The constructs with the bank's item values, and the summary of the study."""
    refuse_options("an existing calibration", **given(options, NewCalibrationOptions))
    known, stored_units = load_with_stored_units(
        bank,
        "A reliability study",
        options["scale_mean"],
        options["scale_unit"],
        Metric.of(options),
    )
    source = os.fspath(bank) if isinstance(bank, str | os.PathLike) else "the bank"
    members, notes = _members(constructs, known.names, source)
    if data is None:
        # The persons were measured in the bank's own units, whatever the report is to be in.
        originals = _without_responses(known, stored_units, members, options)
    else:
        responses = as_responses(data, reading_options(options), scoring_by(known))
        responses, scored, _, _ = measuring.on_bank(responses, known)
        originals = {
            name: partial(administered_test.on_known_items, known, responses, scored, items)
            for name, items in members.items()
        }
        source, notes = responses.source, notes + responses.mismatch_notes(known.names)
    summary = {
        "source": source,
        "calibration": "existing",
        "responses": data is not None,
        "population": _origin_of_population(
            known, data is not None, options["population_mean"], options["population_variance"]
        ),
        "notes": notes,
    }
    return originals, summary


def _without_responses(
    bank: Bank, person_units: Units, members: Mapping[str, list[str]], options: _Options
) -> _Originals:
    """The constructs as a bank shows them, with any table of the persons' measures."""
    refuse_options("a bank without responses", **reading_options(options))
    population = given_population(
        bank.units, options["population_mean"], options["population_variance"]
    )
    measured = {}
    if options["persons"] is not None:
        measured = read_estimates(
            options["persons"], person_units, options["estimator"], list(members)
        )
    return {
        name: partial(
            administered_test.from_bank, bank, items, population, *measured.get(name, (None, {}))
        )
        for name, items in members.items()
    }


def _origin_of_population(
    bank: Bank, has_responses: bool, mean: float | None, variance: float | None
) -> str:
    if has_responses:
        return "its mean and variance were estimated from these responses"
    usual = "the bank's" if bank.population else "estimated from the persons' measures"
    return " and ".join(
        f"its {name} was {usual if value is None else f'set to {value:g}'}"
        for name, value in (("mean", mean), ("variance", variance))
    )


def _members(
    constructs: _Constructs, items: Sequence[str], source: str
) -> tuple[dict[str, list[str]], list[str]]:
    """Each construct's items, and a note on any that are in none."""
    if constructs is None:
        return {"all": list(items)}, []
    members = {
        name: select_names(patterns, items, "constructs", source)
        for name, patterns in constructs.items()
    }
    placed = {item for chosen in members.values() for item in chosen}
    if spare := [item for item in items if item not in placed]:
        return members, [f"In no construct, and so not used: {listing(spare)}."]
    return members, []


def _to_calibrate(
    data: Data, constructs: _Constructs, options: _Options
) -> tuple[_Originals, dict[str, Any]]:
    """The constructs, each to be calibrated from the responses, and the summary of the study."""
    units = Units().replaced(options["scale_mean"], options["scale_unit"])
    regressors = list(named_fields(options["regress"]))
    predicting = [options["group"], *regressors]
    purpose = Purpose(fields=predicting, wanted=None if constructs is None else constructs.values())
    responses = as_responses(data, reading_options(options), purpose)
    members, notes = _members(constructs, responses.items, responses.source)
    unused = [name for name in responses.fields if name not in predicting]
    if constructs is not None and unused:
        notes.append(f"Columns in no construct: {listing(unused)}.")
    scored = responses.scored()
    settings = Settings(
        model=options["model"] or default_model(responses),
        assignment=options["assignment"],
        group=options["group"],
        regress=options["regress"],
        units=units,
    )
    originals: _Originals = {
        name: partial(administered_test.calibrated, responses, scored, items, settings)
        for name, items in members.items()
    }
    summary = responses.describe(scored, []) | {
        "calibration": settings.model,
        "group": settings.group,
        "regress": regressors,
        "responses": True,
        "notes": notes,
    }
    return originals, summary
