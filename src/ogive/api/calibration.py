"""`ogive.calibrate`."""

import os
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Unpack

from ogive.api.dimensions import refuse_other_options, with_dimensions
from ogive.api.raters import calibrate_raters
from ogive.api.storage import BankSource, is_bank, item_table, load_dimension_bank, load_scale_bank
from ogive.banks.dimensions.making import refuse_mixed_anchors
from ogive.banks.growing import Parent, grow
from ogive.banks.kinds import is_loaded_bank
from ogive.banks.rasch import given_population
from ogive.banks.reporting.scale_scores import with_scale_scores
from ogive.core.advice import Fix, option
from ogive.core.errors import InputError, listing, refuse_options, require_choice
from ogive.core.options.calibration import CalibrateOptions, RaterOptions
from ogive.core.options.declaring import given
from ogive.core.options.functions import with_options
from ogive.core.options.reading import ReadOptions
from ogive.core.options.values import Names
from ogive.core.progress import announce
from ogive.data.naming import named_fields, select_names
from ogive.data.repairs import Repairs, as_specs, plan_repairs
from ogive.data.responses import Responses
from ogive.data.scoring_rules import ScoringRules
from ogive.io.banks.bank_tables import read_anchor_table, table_as_bank
from ogive.io.banks.metric import Metric
from ogive.io.reading import Data, Purpose, as_responses, reading_options
from ogive.io.side_tables.common import read_scales
from ogive.io.side_tables.person_anchors import read_person_anchors
from ogive.io.side_tables.skill_tables import read_item_models
from ogive.io.tables.decoding import takes_encoding
from ogive.io.tables.glance import first_scores
from ogive.irt.bank import Bank, Units
from ogive.irt.calibration import calibrating
from ogive.irt.calibration.field_test import (
    Fit,
    field_test_columns,
    with_field_test,
    without_field_test,
)
from ogive.irt.checks.classification import parse_cuts
from ogive.irt.checks.dif_fields import comparisons, dif_fields
from ogive.irt.design.anchors import Anchors
from ogive.irt.design.limits import LONG_TEST, refuse_long_rows
from ogive.irt.design.settings import Settings, default_model, stopping_for
from ogive.irt.estimators.methods import METHODS
from ogive.irt.models.table import MODELS
from ogive.results.calibration import Calibration
from ogive.results.raters import RaterCalibration
from ogive.streaming.chunks import Stream, read_or_stream
from ogive.streaming.fitting import estimate_stream, pools_well, streamed_calibration

_KEEPING_EVERY_SCORE = {"id", "weights", "frequencies", "reverse", "categories", "header"}


type _Options = CalibrateOptions[BankSource]


@takes_encoding
@with_options
def calibrate(
    data: Data, **options: Unpack[CalibrateOptions[BankSource]]
) -> Calibration | RaterCalibration:
    """Calibrate the items with a Rasch model or with slopes, and measure the persons.

    With `facets`, calibrate the raters too. The result is then a `RaterCalibration`.

    Args:
        data: `Responses`, or anything that `ogive.read` takes.
    """
    if options["facets"] is not None:
        return calibrate_raters(data, options)
    refuse_options(f"a calibration without {option('facets')}", **given(options, RaterOptions))
    refuse_other_options(options)
    units, anchors, bank, parent = _anchors(options)
    cuts = None if options["cuts"] is None else parse_cuts(options["cuts"], units)
    options["dif"], options["regress"] = _reusable(options["dif"]), _reusable(options["regress"])
    dif = options["dif"]

    responses, chunks = _read(data, bank, _has_slopes(anchors, options), options)
    comparisons(responses, dif or ())  # a wrong name is refused before any fitting
    responses = _as_when_anchored(bank, responses)
    on_trial = field_test_columns(responses, options["field_test"], parent.bank if parent else None)
    if anchors and parent:
        anchors = anchors.without(i.name for i in parent.bank.items if i.status == "field test")
    anchors = anchors and anchors.without(on_trial)
    repairs = _repairs(responses, bank, anchors, options)
    settings = _settings(responses, units, anchors, repairs, options)

    announce("Estimating")
    if (dimensions := options["dimensions"]) is not None:
        # The declared type stays that of one scale, so that its users need not narrow it.
        several = with_dimensions(responses, settings, dimensions, dif)
        if anchoring := load_dimension_bank(options["anchors"]):
            refuse_mixed_anchors(anchoring, several.items)
        return several  # type: ignore[return-value]
    adjust = partial(_as_when_anchored, bank)
    fit: Fit = partial(calibrating.calibrate, responses)
    if chunks:
        fit = partial(estimate_stream, chunks, adjust)
    operational = without_field_test(responses, settings, on_trial)
    found = fit(operational)
    if operational is not settings:
        found = with_field_test(found, fit, settings, responses)
    grown = grow(found, responses.items, parent, options["administration"])
    if not chunks:
        grown = replace(grown, persons=with_scale_scores(grown.persons, grown.bank, responses))
    result = Calibration.of(grown, dif, cuts)
    return streamed_calibration(result, chunks, adjust, operational, cuts) if chunks else result


def _reusable(names: Names | None) -> Names | None:
    """The names in a form that can be gone through twice, as a generator cannot."""
    return names if names is None or isinstance(names, str) else tuple(names)


def _has_slopes(anchors: Anchors | None, options: _Options) -> bool:
    """Whether it may have any, so that persons cannot be pooled by their raw scores."""
    require_choice("model", options["model"], MODELS)
    models = [options["model"], *(a.model for a in (anchors.items.values() if anchors else ()))]
    sloped = (name and not MODELS[name].curves.is_rasch for name in models)
    return options["item_models"] is not None or any(sloped)


def _read(
    data: Data, bank: Bank | None, has_slopes: bool, options: _Options
) -> tuple[Responses, Stream | None]:
    """All the responses; or a sample, and the stream."""
    reading, splits = reading_options(options), as_specs(options["split"])
    splitting = [spec.rpartition(":")[2].strip() for spec in splits if ":" in spec]
    predicting = list(named_fields(options["regress"]))
    if options["group"]:
        predicting.insert(0, options["group"])
    purpose = Purpose(
        fields=[*predicting, *splitting, *dif_fields(options["dif"])],
        split=splits,
        offers_facets=True,
        # A new form has missing codes, tries and versions of its own.
        coding=replace(bank.rules.coding, missing=(), repeats=None, versions=None)
        if bank
        else None,
    )
    may_shorten = options["drop"] or options["collapse"] or options["testlet"] or bank
    if isinstance(data, str | os.PathLike) and not may_shorten:
        _refuse_wide_file(Path(data), reading)
    obstacles = _against_streaming(options)
    if has_slopes and options["assignment"] == "targeted" and not options["group"]:
        obstacles[f"slopes and {Fix(assignment='targeted')} without {option('group')}"] = True
    responses, chunks = read_or_stream(
        data, reading, options["stream"], options["scheduler"], purpose, obstacles
    )
    if chunks and not (chunks.is_needed or has_slopes or pools_well(responses, predicting)):
        return as_responses(data, reading, purpose), None
    return responses, chunks


def _against_streaming(options: _Options) -> dict[str, object]:
    """The options that rule streaming out, by their wording. Those not given are None."""
    method = options["method"]
    require_choice("method", method, METHODS)
    is_approximate = method is not None and METHODS[method].is_approximate
    return {
        option("dimensions"): options["dimensions"],
        option("person_anchors"): options["person_anchors"],
        option("bias_correction"): options["bias_correction"] or None,
        str(Fix(method=method)): is_approximate or None,
    }


def _repairs(
    responses: Responses, bank: Bank | None, anchors: Anchors | None, options: _Options
) -> Repairs:
    """The repairs that were asked for, with those under which a bank's items were calibrated."""
    repairs = plan_repairs(
        responses, options["drop"], options["collapse"], options["testlet"], options["split"]
    )
    if bank is None:
        return repairs
    if bank.items and anchors:
        recoded = [
            item
            for item, codes in repairs.collapsed.items()
            if item in anchors.items and codes != bank.rules.repairs.collapsed.get(item)
        ]
        if recoded:
            raise anchors.error(
                f"the anchors of {listing(recoded)} are for other categories than "
                f"{option('collapse')} makes. Leave that option out for them, or release them "
                f"with {option('unanchor')}.",
                recoded,
            )
    return repairs.with_stored(bank.rules.repairs, responses.items)


def _settings(
    responses: Responses, units: Units, anchors: Anchors | None, repairs: Repairs, options: _Options
) -> Settings:
    """The options with their tables read, and in logits."""
    mean, variance = given_population(
        units, options["population_mean"], options["population_variance"]
    )
    scales, person_anchors = options["scales"], options["person_anchors"]
    item_models = options["item_models"]
    return Settings(
        model=options["model"] or default_model(responses, anchors),
        item_models=None if item_models is None else read_item_models(item_models),
        guess_prior=options["guess_prior"],
        guess_prior_sd=options["guess_prior_sd"],
        method=options["method"],
        estimator=options["estimator"],
        assignment=options["assignment"],
        group=options["group"],
        regress=options["regress"],
        plausible_values=options["plausible_values"],
        scales=None if scales is None else read_scales(scales),
        anchors=anchors,
        person_anchors=None
        if person_anchors is None
        else read_person_anchors(person_anchors, units),
        population_mean=mean,
        population_variance=variance,
        origin=options["origin"],
        units=units,
        bias_correction=options["bias_correction"],
        repairs=repairs,
        seed=options["seed"],
        prox_constant=options["prox_constant"],
        history=options["history"],
        stopping=stopping_for(options["method"], options["max_iterations"], options["tolerance"]),
    )


def _refuse_wide_file(path: Path, reading: ReadOptions) -> None:
    """Refuse too long a test before reading it, which takes half a minute at 100,000 columns."""
    if not reading.keys() <= _KEEPING_EVERY_SCORE:
        return
    if (rows := first_scores(path, LONG_TEST)) is not None:
        refuse_long_rows(str(path), rows)


def _as_when_anchored(bank: Bank | None, responses: Responses) -> Responses:
    """The responses coded as they were for the bank, since its values hold only then."""
    if bank is None:
        return responses
    responses = responses.as_in_bank(
        list({**bank.column_codes, **bank.rules.reversed}), bank.rules.reversed
    )
    rules = responses.blank_rules
    if not (bank.rules.blanks and rules):
        return responses
    inherited = rules.completed(bank.rules.blanks)
    # The usual rule is left unsaid, so that blanks by design are still noticed.
    if inherited.omitted != "wrong":
        rules = replace(rules, omitted=inherited.omitted)
    if inherited.not_reached != rules.completed(None).not_reached:
        rules = replace(rules, not_reached=inherited.not_reached)
    return replace(responses, blank_rules=rules)


def _anchors(options: _Options) -> tuple[Units, Anchors | None, Bank | None, Parent | None]:
    """The reported units, the anchors, the bank whose coding they assume, and their source."""
    source, unanchor = options["anchors"], options["unanchor"]
    mean, unit = options["scale_mean"], options["scale_unit"]
    units, bank = Units().replaced(mean, unit), None
    metric = Metric.of(options)
    if source is None:
        metric.refuse(f"a calibration without {option('anchors')}")
        if unanchor is not None:
            raise InputError(f"{option('unanchor')} needs {option('anchors')}.")
        return units, None, None, None
    if is_loaded_bank(source) or is_bank(source):
        several = None if options["dimensions"] is None else load_dimension_bank(source)
        bank = load_scale_bank(
            several.pooled if several else source, option("anchors"), mean, unit, metric
        )
        called = str(source) if isinstance(source, str | os.PathLike) else "the bank"
        units, anchors = bank.units, replace(Anchors.from_bank(bank, called), is_bank=True)
        stored: Bank | None = bank
    else:
        table = item_table(source, units.unit)
        anchors, units, pivots = read_anchor_table(table, mean, unit, metric)
        stored = table_as_bank(table, mean, unit, metric)
        bank = Bank((), rules=ScoringRules(reversed=pivots)) if pivots else None
    released = select_names(unanchor or (), list(anchors.items), "unanchor", anchors.source)
    parent = Parent(stored, frozenset(released), is_whole=anchors.is_bank) if stored else None
    return units, anchors.without(released), bank, parent
