"""The verbs that work on a bank of any kind: score and generate."""

from collections.abc import Callable, Sequence
from functools import partial
from numbers import Integral
from typing import Any, Unpack

import pandas as pd

from ogive.api.raters import score_ratings
from ogive.api.storage import BankSource, load_bank
from ogive.banks.dimensions.kind import DimensionKind
from ogive.banks.kinds import kind_of
from ogive.banks.raters import RaterKind, only_for_scoring
from ogive.banks.reporting.scale_scores import scaled
from ogive.core.advice import option
from ogive.core.errors import refuse_options
from ogive.core.options.bank_tables import BankOptions
from ogive.core.options.banks import GenerateOptions, ScoreOptions
from ogive.core.options.declaring import given
from ogive.core.options.functions import with_options
from ogive.core.options.values import SideSource
from ogive.core.results import PersonResult
from ogive.data.generated import Generated
from ogive.data.notes import CountNote
from ogive.data.responses import Responses
from ogive.io.banks.dimension_truth import read_dimension_truth
from ogive.io.banks.for_reading import read_truth, scoring_by
from ogive.io.reading import Data, as_responses, reading_options, refuse_reading
from ogive.io.tables.decoding import takes_encoding
from ogive.irt.bank import Bank
from ogive.numerics.arrays import Floats
from ogive.results.learners import DiagnosedLearners
from ogive.results.reviewed import Reviewed
from ogive.skills.scoring import classifying
from ogive.streaming.chunks import Stream, read_or_stream
from ogive.streaming.results import StreamedReview, StreamedScores


@takes_encoding
@with_options
def score(
    data: Data,
    bank: BankSource,
    **options: Unpack[ScoreOptions],
) -> PersonResult:
    """Measure persons, or diagnose their skills, on calibrated items matched by name.

    Args:
        data: `Responses`, or anything that `ogive.read` takes, with its options.
        bank: A bank, or anything that `ogive.load_bank` takes.
    """
    bank = load_bank(bank, **given(options, BankOptions))
    reading = reading_options(options)
    if options["plausible_values"] is None:
        refuse_options(f"scoring without {option('plausible_values')}", seed=options["seed"])
    kind, group = kind_of(bank), options["group"]
    accepted = kind.accepted(
        estimator=options["estimator"],
        plausible_values=options["plausible_values"],
        seed=options["seed"],
        certainty=options["certainty"],
        unknown=options["unknown"],
    )
    kind.accepted(reverse=reading.get("reverse"), group=group)
    if isinstance(kind, RaterKind):
        return score_ratings(data, bank, options)
    work: Callable[[Responses], PersonResult] = partial(kind.score, bank=bank, **accepted)
    if isinstance(bank, Bank) and bank.reporting:
        work = partial(_on_reporting_scale, work, bank)
    purpose = scoring_by(bank, group)
    sample, chunks = read_or_stream(data, reading, options["stream"], options["scheduler"], purpose)
    scores = work(sample)
    if isinstance(scores, classifying.SkillScores):
        rows = chunks.rows if chunks else len(sample)
        scores = DiagnosedLearners(**vars(scores), group=sample.class_field(group), rows=rows)
    return scores if chunks is None else _streamed(scores, chunks, work)


def _on_reporting_scale(
    measure: Callable[[Responses], PersonResult], bank: Bank, data: Responses
) -> PersonResult:
    return scaled(measure(data), bank, data)


def _streamed(
    sample: PersonResult, chunks: Stream, work: Callable[[Responses], PersonResult]
) -> PersonResult:
    """The scores of a whole stream, of which only those of its sample are worked out yet."""
    summary = sample.summary | {"inputs": chunks.files, "persons": chunks.rows}
    if (sampled := len(sample.persons)) < chunks.rows:
        summary |= {"responses": None, "blanks": {}}
        summary["notes"] = [
            f"In a sample of {sampled:,}: {note}" if isinstance(note, CountNote) else note
            for note in sample.notes
        ]

    def measure(chunk: Responses) -> pd.DataFrame:
        return work(chunk).persons

    if isinstance(sample, Reviewed):
        return StreamedReview(summary, chunks, measure, fit_sample=lambda: sample)
    return StreamedScores(summary, chunks, measure)


@takes_encoding
@with_options
def generate(
    bank: BankSource,
    persons: int | SideSource | Sequence[float] | Floats | None = None,
    **options: Unpack[GenerateOptions[Data]],
) -> Generated:
    """Simulate responses to a bank's items.

    Args:
        bank: A bank, or anything that `ogive.load_bank` takes.
        persons: How many to draw from the population; or a list or table of measures or profiles.
    """
    loaded: Any = load_bank(bank, **given(options, BankOptions))
    reading = reading_options(options)
    like = options["like"]
    if like is None:
        refuse_reading(reading, "like")
    if isinstance(kind := kind_of(loaded), RaterKind):
        raise only_for_scoring("Generating responses")
    pattern = None if like is None else as_responses(like, reading, scoring_by(loaded))
    population = kind.accepted(
        population_mean=options["population_mean"],
        population_variance=options["population_variance"],
    )
    who: int | pd.Series | None = None
    if isinstance(persons, Integral | int):
        who = int(persons)
    elif persons is not None and isinstance(kind, DimensionKind):
        truth = read_dimension_truth(loaded, persons)
        return kind.generate(loaded, truth, pattern, options["seed"]).in_marks(loaded.rules.coding)
    elif persons is not None:
        who = read_truth(loaded, persons, "persons")
    return kind.generate(loaded, who, pattern, options["seed"], **population).in_marks(
        loaded.rules.coding
    )
