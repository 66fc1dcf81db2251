"""Calibrating and diagnosing streamed data: a function on each chunk, and a sum."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ogive.banks.reporting.scale_scores import with_scale_scores
from ogive.core.options.values import Names
from ogive.core.progress import announce
from ogive.core.records import Blanks, DataUsed
from ogive.data.naming import matching_names
from ogive.data.pooled import Pool, pooling_keys
from ogive.data.repairs import Repairs
from ogive.data.responses import Responses
from ogive.data.scoring.blanks import BlankRules, Scored
from ogive.data.steps import Steps
from ogive.irt.bank import Bank
from ogive.irt.calibration.calibrating import calibrate, calibrate_scored
from ogive.irt.calibration.clustered import without_naive_errors
from ogive.irt.calibration.estimates import Estimates
from ogive.irt.calibration.field_test import with_table
from ogive.irt.design.forms import form_fields
from ogive.irt.design.problem import Problem, prepare
from ogive.irt.design.settings import Settings
from ogive.irt.scoring import measuring
from ogive.numerics.arrays import Floats, add_up
from ogive.numerics.workers import workers_at
from ogive.results.calibration import Calibration, with_levels
from ogive.results.diagnosis import Diagnosis
from ogive.skills.bank import SkillBank
from ogive.skills.diagnosing import conclude
from ogive.skills.estimators.patterns import KeptPatterns, Patterns
from ogive.skills.models.partial_credit import require_scores
from ogive.skills.scoring import classifying
from ogive.streaming.chunks import Stream
from ogive.streaming.patterns import Packer, Totals, for_everyone
from ogive.streaming.results import StreamedCalibration, StreamedDiagnosis

Adjust = Callable[[Responses], Responses]
# Where over this share of a sample's persons are alone in their pool, pooling saves nothing.
_MOST_DISTINCT = 0.5


def _counts(data: Responses, scored: Scored) -> Counter[str]:
    described = data.describe(scored, [])
    return Counter(
        {name: described[name] for name in ("persons", "responses")} | dict(scored.blanks)
    )


def _everyones_data(used: DataUsed, stream: Stream, counts: Counter[str]) -> DataUsed:
    """The record of the data, with the counts of all the chunks and the names of the file."""
    sample = stream.sample
    return replace(
        used,
        source=sample.source,
        persons=counts["persons"],
        responses=counts["responses"],
        person_fields=list(sample.fields.columns),
        reading_notes=sample.describe(sample.scored(), [])["reading_notes"],
        blanks={
            kind: Blanks(count=counts[kind], treated_as=blanks["treated_as"])
            for kind, blanks in used.blanks.items()
        },
    )


def _with_sample_note(notes: list[str], stream: Stream) -> list[str]:
    if len(stream.sample) >= stream.rows:
        return notes
    return [
        *notes,
        "The findings, the diagnostic tables and the report rest on a sample of "
        f"{len(stream.sample):,} of the {stream.rows:,} rows.",
    ]


def as_sample(responses: Responses, stream: Stream) -> Responses:
    """The sample under a name that says so, for its report and its messages."""
    return (
        responses
        if len(responses) == stream.rows
        else replace(responses, source=f"{responses.source} (a sample)")
    )


def pools_well(sample: Responses, parting: Names) -> bool:
    """Whether enough persons are alike for a streamed calibration to save memory.

    parting: the fields whose values keep persons in separate pools.
    """
    fields = matching_names(parting, list(sample.fields.columns))[0]
    keys = pooling_keys(sample, [sample.scored().calibration], fields)
    return len(np.unique(keys)) < _MOST_DISTINCT * len(sample)


def _pool(
    adjust: Adjust,
    rules: BlankRules | None,
    settings: Settings,
    fields: list[str],
    chunk: Responses,
) -> tuple[Pool, Counter[str], Counter[str]]:
    as_read = adjust(chunk)
    before = as_read.scored(rules)
    data, scored = settings.repairs.apply(as_read, before)
    return (
        Pool.of(data, scored, fields),
        _counts(data, scored),
        before.responses_by_item(as_read.items),
    )


def _with_groups(persons: pd.DataFrame, groups: pd.Series, chunk: Responses) -> pd.DataFrame:
    """The scored persons, with the column `group` where a calibration has it."""
    # The fields are joined anew, since one that is called "group" now needs another heading.
    headings = [f"{n} (field)" if f"{n} (field)" in persons else n for n in chunk.fields.columns]
    persons = persons.drop(columns=headings)
    later = [name for name in ("pv1", "share_right") if name in persons]
    place = list(persons).index(later[0]) if later else len(persons.columns)
    persons.insert(place, "group", groups)
    return chunk.with_fields(persons)


def _measured(
    adjust: Adjust,
    bank: Bank,
    estimator: str,
    settings: Settings,
    cuts: Floats | None,
    chunk: Responses,
) -> pd.DataFrame:
    persons = measuring.score(
        adjust(chunk), bank, estimator, settings.plausible_values, settings.seed
    ).persons
    if bank.group_field:
        numbers, labels = chunk.classes(bank.group_field)
        spelling = {
            str(population.group).casefold(): population.group for population in bank.groups
        }
        names = np.array([*(spelling.get(label.casefold()) for label in labels), None])
        groups = pd.Series(names[numbers], dtype="str").where(persons["responses"] > 0)
        persons = _with_groups(persons, groups, chunk)
    return with_levels(with_scale_scores(persons, bank, adjust(chunk)), cuts)


def _on_pools(
    stream: Stream, adjust: Adjust, problem: Problem, scored: Scored
) -> tuple[Estimates, Counter[str]]:
    """A Rasch calibration, on the counts of like persons summed over the chunks."""
    plan, settings = problem.plan, problem.settings
    terms = plan.predictors.terms if plan.predictors else ()
    parting = [plan.group_field, *(term.field for term in terms), *form_fields(problem)]
    fields = list(dict.fromkeys(filter(None, parting)))
    counts, had = Counter[str](), Counter[str]()

    def pools(outcomes: Iterable[tuple[Pool, Counter[str], Counter[str]]]) -> Iterator[Pool]:
        for pool, chunk_counts, chunk_had in outcomes:
            counts.update(chunk_counts)
            had.update(chunk_had)
            yield pool

    pool = Pool.total(
        pools(stream.each("Counting", partial(_pool, adjust, scored.rules, settings, fields)))
    )
    announce("Estimating")
    return calibrate_scored(*pool.as_responses(problem.data, scored), settings, had), counts


def _packed(
    adjust: Adjust, rules: BlankRules | None, repairs: Repairs, pack: Packer, chunk: Responses
) -> tuple[Any, ...]:
    as_read = adjust(chunk)
    data, scored = repairs.apply(as_read, as_read.scored(rules))
    sample, totals = pack(data, scored.calibration)
    return sample, _counts(data, scored), *totals


def _on_patterns(
    stream: Stream, adjust: Adjust, problem: Problem, scored: Scored
) -> tuple[Estimates, Counter[str]]:
    """A calibration of any model, each step of which sums over everyone's patterns."""
    settings, sample = problem.settings, adjust(stream.sample)
    with workers_at(stream.scheduler) as workers:
        announce("Counting")
        pack = partial(_packed, adjust, scored.rules, settings.repairs, Packer.of(problem))
        kept = stream.keep(workers, pack)
        parts = workers.map(lambda part: [chunk[1:] for chunk in part], kept)
        counts, *sums = add_up(tuple(map(copy, chunk)) for part in parts for chunk in part)
        problem = for_everyone(problem, workers, kept, Totals(*sums))
        announce("Estimating")
        had = sample.scored().responses_by_item(sample.items)
        whole = calibrate_scored(problem.data, scored, settings, had, problem)
    notes = whole.notes
    if len(sample) < stream.rows:
        notes.append("The reliabilities and point-measure correlations are those of the sample.")
    return replace(
        whole,
        problem=replace(
            problem, everyone=problem.everyone and replace(problem.everyone, persons=None)
        ),
        estimation=replace(whole.estimation, notes=notes),
    ), counts


def estimate_stream(stream: Stream, adjust: Adjust, settings: Settings) -> Estimates:
    """Calibrate on everyone. The sample settles the layout, and refuses what would mislead."""
    sample = adjust(stream.sample)
    data, scored = settings.repairs.apply(sample, sample.scored())
    problem = prepare(data, scored.calibration, replace(settings, plausible_values=None))
    fit = _on_pools if problem.index.curves.is_rasch else _on_patterns
    whole, counts = fit(stream, adjust, problem, scored)
    whole = without_naive_errors(whole, sample.fields.columns, settings.plausible_values)
    return replace(
        whole,
        bank=replace(whole.bank, rules=replace(whole.bank.rules, coding=sample.coding)),
        data_used=_everyones_data(whole.data_used, stream, counts),
        estimation=replace(whole.estimation, notes=_with_sample_note(whole.notes, stream)),
        inputs=tuple(stream.files),
    )


def streamed_calibration(
    whole: Calibration, stream: Stream, adjust: Adjust, settings: Settings, cuts: Floats | None
) -> StreamedCalibration:
    """Everyone's calibration, with their measures and the checks on a sample still to come."""

    def fit_sample() -> Calibration:
        found = calibrate(as_sample(adjust(stream.sample), stream), settings)
        if whole.field_test is not None:
            found = with_table(found, whole.field_test, whole.form_bank.rules.repairs)
        return Calibration.of(found, whole.dif_by, cuts)

    rules = replace(whole.form_bank.rules, repairs=settings.repairs)
    bank = replace(whole.form_bank, rules=rules, reporting=whole.bank.reporting)
    measure = partial(_measured, adjust, bank, whole.estimation.estimator, settings, cuts)
    return StreamedCalibration(whole, stream, measure, fit_sample=fit_sample)


def _patterns(rules: BlankRules | None, steps: Steps, chunk: Responses) -> tuple[Any, ...]:
    require_scores(chunk, steps.tops)
    scored = chunk.scored(rules)
    matrix = steps.expand(scored.calibration)
    return (
        Patterns(matrix, chunk.weights).packed(),
        _counts(chunk, scored),
        chunk.count_persons(matrix, (0, 1)),
        chunk.weight_sums(matrix),
    )


def _classified(bank: SkillBank, certainty: float, chunk: Responses) -> pd.DataFrame:
    return classifying.score(chunk, bank, certainty).persons


def diagnose_stream(stream: Stream, found: Diagnosis) -> StreamedDiagnosis:
    """Diagnose everyone, going on from `found`, the diagnosis of the sample."""
    settings = found.settings
    with workers_at(stream.scheduler) as workers:
        announce("Counting")
        kept = stream.keep(workers, partial(_patterns, found.bank.rules.blanks, found.q.steps))
        parts = workers.map(lambda part: [chunk[1:] for chunk in part], kept)
        sums = (chunk for part in parts for chunk in part)
        counts, by_score, weights = add_up((Counter(a), b.copy(), c.copy()) for a, b, c in sums)
        scale, design_effect = stream.sample.weighting(weights)
        announce("Estimating")
        run = copy(found.run)
        run.restart(KeptPatterns(workers, kept, len(by_score), weights[1], scale), design_effect)
        run.advance(settings.tolerance * run.patterns.persons, settings.max_iterations)
        concluded = conclude(
            run,
            found.q,
            settings,
            rules=found.bank.rules.blanks,
            counts=by_score,
            start_levels=found.estimation.start_log_likelihoods,
        )
    run.patterns = found.patterns  # everyone's are large, and are gone with the workers
    estimation = concluded.estimation
    whole = replace(
        found,
        items=concluded.items,
        bank=replace(
            concluded.bank, rules=replace(concluded.bank.rules, coding=found.bank.rules.coding)
        ),
        data_used=_everyones_data(found.data_used, stream, counts),
        estimation=replace(estimation, notes=_with_sample_note(estimation.notes, stream)),
        inputs=tuple(stream.files),
        run=run,
        expected=concluded.expected,
        covariance=concluded.covariance,
    )
    measure = partial(_classified, whole.bank, settings.certainty)
    return StreamedDiagnosis(whole, stream, measure, sample=found)
