"""The verbs of reporting: a bank's scale, the tables of its forms, impact and score reports."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

import pandas as pd

from ogive.api.storage import BankSource, load_bank, load_scale_bank
from ogive.banks.reporting.form_tables import form_table, item_positions
from ogive.banks.reporting.impact import impact_table
from ogive.banks.reporting.measures import counted_scores, uses_test_curve
from ogive.banks.reporting.scale_scores import scaled
from ogive.banks.reporting.scaling import reporting_scale
from ogive.banks.reporting.subscores import FEWEST_PERSONS, tested_subscores
from ogive.core.advice import option
from ogive.core.errors import InputError, counted, listing, refuse_options
from ogive.core.options.bank_tables import BankOptions
from ogive.core.options.declaring import given
from ogive.core.options.functions import with_options
from ogive.core.options.reporting import (
    FormTableOptions,
    ImpactOptions,
    ScaleOptions,
    ScoreReportOptions,
)
from ogive.core.options.values import FilePath
from ogive.core.results import WithPersons
from ogive.data.naming import repeats, split_patterns
from ogive.io.banks.for_reading import scoring_by
from ogive.io.reading import Data, as_responses, reading_options
from ogive.io.side_tables.reporting_tables import (
    named_sittings,
    persons_file,
    read_forms,
    read_sittings,
    read_subscores,
)
from ogive.io.tables.decoding import takes_encoding
from ogive.irt.bank import Bank
from ogive.irt.reporting_scale import ReportingScale
from ogive.irt.scoring import measuring
from ogive.present.scores.candidates import candidates
from ogive.present.scores.file_names import page_names
from ogive.present.scores.pages import Pages
from ogive.results.reporting import FormTables, Impact, ScaledBank, ScoreReports

type Scored = FilePath | pd.DataFrame | WithPersons


@takes_encoding
@with_options
def scale_bank(bank: BankSource, **options: Unpack[ScaleOptions]) -> ScaledBank:
    """Give a bank its reporting scale, or change the rounding, ends or levels of the one it has.

    Args:
        bank: A bank, or anything that `ogive.load_bank` takes.
    """
    loaded = _on_a_scale(bank, options)
    scale, notes = reporting_scale(loaded, options), []
    if (old := loaded.reporting) and (old.intercept, old.slope) != (scale.intercept, scale.slope):
        notes.append(
            "This replaces the bank's scale, with its ends and levels. Scores that were reported "
            "on that one cannot be compared with the new ones."
        )
    summary = {"source": _named(bank), "intercept": scale.intercept, "slope": scale.slope}
    return ScaledBank(
        bank=replace(loaded, reporting=scale), scale=scale, summary=summary | {"notes": notes}
    )


@takes_encoding
@with_options
def form_tables(bank: BankSource, **options: Unpack[FormTableOptions]) -> FormTables:
    """Each form's scale score, conditional standard error and level for every raw score.

    Args:
        bank: A bank, or anything that `ogive.load_bank` takes.
    """
    loaded, notes = _on_a_scale(bank, options), []
    if options["forms"] is not None:
        refuse_options(option("forms"), items=options["items"])
        forms = read_forms(options["forms"])
    elif options["items"] is not None:
        forms = {"1": split_patterns(options["items"], loaded.names)}
        if twice := repeats(forms["1"]):
            raise InputError(f"{option('items')} names {listing(twice)} more than once.")
    elif loaded.rules.repairs.splits:
        raise InputError(
            "The bank has a version of some items for each group, and nobody answers them all. "
            f"Name one group's items in {option('items')}."
        )
    else:
        forms = {"1": [item.name for item in loaded.items if item.status != "retired"]}
    tables = {name: form_table(loaded, items) for name, items in forms.items()}
    if loaded.reporting is None:
        notes.append("The bank has no reporting scale. `ogive bank scale` sets one.")
    elif not loaded.is_rasch and not uses_test_curve(loaded):
        notes.append(
            "This bank scores by pattern, so the table is only a guide: persons with one raw score "
            "get different scale scores."
        )
    used = (loaded.items[n] for items in forms.values() for n in item_positions(loaded, items))
    if extreme := [item.name for item in used if item.extrapolated and item.status != "field test"]:
        notes.append(
            f"Everyone answered {listing(dict.fromkeys(extreme))} alike when calibrated, so no "
            "measure rests on them. The table's raw scores take that same answer as given."
        )
    return FormTables(
        score_table=pd.concat(tables, names=["form"]).reset_index("form").reset_index(drop=True),
        summary={"source": _named(bank), "forms": len(forms), "notes": notes},
    )


@takes_encoding
@with_options
def impact(
    scores: Scored | Sequence[Scored] | Mapping[Any, Scored],
    bank: BankSource,
    **options: Unpack[ImpactOptions],
) -> Impact:
    """The share of persons at each level, by sitting and subgroup, with standard errors.

    Args:
        scores: What `ogive.score` returned or wrote; or a list or mapping of these, by sitting.
        bank: The bank whose levels are counted.
    """
    scale = _scale_of(load_scale_bank(bank, "Impact", None, None))
    if not scale.levels:
        raise InputError("The bank's scale has no levels. `ogive bank scale` names them.")

    def table(source: Scored) -> FilePath | pd.DataFrame:
        return source.persons if isinstance(source, WithPersons) else source

    sources: Mapping[str, FilePath | pd.DataFrame]
    if isinstance(scores, Mapping):
        sources = {str(name): table(source) for name, source in scores.items()}
    elif isinstance(scores, str | os.PathLike | pd.DataFrame | WithPersons):
        sources = named_sittings([table(scores)])
    else:
        sources = named_sittings([table(source) for source in scores])
    by = options["by"] or ()
    sittings, notes = read_sittings(
        sources,
        scale,
        by=by if isinstance(by, str) else list(by),
        year=options["year"],
        weights=options["weights"],
    )
    files = [str(persons_file(s)) for s in sources.values() if not isinstance(s, pd.DataFrame)]
    summary = {"inputs": files, "sittings": [sitting.name for sitting in sittings], "notes": notes}
    return Impact(impact=impact_table(scale, sittings), summary=summary)


@takes_encoding
@with_options
def score_reports(
    data: Data, bank: BankSource, **options: Unpack[ScoreReportOptions]
) -> ScoreReports:
    """Score a sitting, and make a printable page for each candidate.

    Args:
        data: `Responses`, or anything that `ogive.read` takes, with its options.
        bank: A bank that has a reporting scale.
    """
    loaded = _on_a_scale(bank, options)
    scale, named = _scale_of(loaded), options["subscores"]
    parts = None if named is None else read_subscores(named, loaded)
    responses = as_responses(data, reading_options(options), scoring_by(loaded))
    shown = split_patterns(options["show"] or (), list(responses.fields.columns))
    fields = [responses.field_name(name, "show") for name in shown]
    scores = scaled(measuring.score(responses, loaded, "wle", None, 0), loaded, responses)
    counting, notes = counted_scores(responses, loaded), scores.notes
    tests, subscores = None, None
    if parts is not None:
        tests, subscores = tested_subscores(loaded, scale, counting, parts)
        tested = tests.drop_duplicates("form")["persons"].sum()
        if untested := int((counting.lengths > 0).sum() - tested):
            notes.append(
                f"No subscores for {counted(untested, 'person')}: they can be tested only where "
                f"{FEWEST_PERSONS} persons or more had the same items."
            )
    details = {name: responses.fields[name] for name in fields}
    records = candidates(scores.persons, counting.lengths, details, subscores)
    names = scores.persons["person"]
    if subscores is not None:
        subscores = subscores.assign(person=names.to_numpy()[subscores["person"].to_numpy(int)])
    return ScoreReports(
        persons=scores.persons,
        pages=pd.DataFrame({"person": names, "file": page_names([r.person for r in records])}),
        subscore_tests=tests,
        subscores=subscores,
        candidates=records,
        layout=Pages(loaded, scale, options["title"]),
        summary=scores.summary | {"notes": notes},
    )


def _on_a_scale(source: BankSource, options: Mapping[str, Any]) -> Bank:
    bank = load_bank(source, **given(options, BankOptions))
    return load_scale_bank(bank, "Reporting", None, None)


def _scale_of(bank: Bank) -> ReportingScale:
    if bank.reporting is None:
        raise InputError("The bank has no reporting scale. Set one with `ogive bank scale`.")
    return bank.reporting


def _named(bank: BankSource) -> str:
    return os.fspath(bank) if isinstance(bank, str | os.PathLike) else "the bank"
