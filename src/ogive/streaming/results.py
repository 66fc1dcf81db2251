"""Results on streamed data: the usual classes, whose persons are worked out on demand."""

import io
from collections.abc import Callable, Iterator
from dataclasses import fields
from functools import cached_property, partial
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from ogive.core.advice import Fix
from ogive.core.columns import calibration, skills
from ogive.core.columns.declaring import for_a_stream
from ogive.core.errors import InputError
from ogive.core.results import WithPersons
from ogive.data.responses import Responses, data_overview
from ogive.io.output.csv_files import write_csv, write_pieces
from ogive.irt.design.score_groups import ScoreGroups
from ogive.irt.scoring.measuring import Scores
from ogive.numerics.arrays import Floats
from ogive.results.calibration import Calibration
from ogive.results.diagnosis import Diagnosis
from ogive.results.learners import DiagnosedLearners
from ogive.results.reviewed import Reviewed
from ogive.skills.estimates import verdict_weights
from ogive.skills.scoring.classifying import score
from ogive.streaming.chunks import Stream
lazy from ogive.present.skills.report import diagnosis_report

type Measure = Callable[[Responses], pd.DataFrame]


def _as_csv(measure: Measure, chunk: Responses) -> bytes:
    content = io.BytesIO()
    write_csv(measure(chunk), content)
    return content.getvalue()


def _fields_but(result: Any, *names: str) -> dict[str, Any]:
    return {f.name: getattr(result, f.name) for f in fields(result) if f.name not in names}


class Streamed(WithPersons):
    """What streaming changes in a result: the files are read again for `persons`.

    Attributes:
        stream: The data.
        measure: It gives a chunk's rows of `persons`.
    """

    is_streamed: ClassVar[bool] = True

    stream: Stream
    measure: Measure

    def __init__(self, summary: dict[str, Any], stream: Stream, measure: Measure) -> None:
        vars(self).update(summary=summary, stream=stream, measure=measure)

    def person_chunks(self) -> Iterator[pd.DataFrame]:
        return self.stream.each("Scoring", self.measure)

    @cached_property
    def persons(self) -> pd.DataFrame:  # type: ignore[override]
        """Everyone's rows, all in memory at once."""
        return pd.concat(self.person_chunks(), ignore_index=True)

    def write_persons(self, path: Path) -> None:
        """Write `persons` as CSV, without holding it all."""
        pieces = self.stream.each("Scoring", partial(_as_csv, self.measure))
        write_pieces(
            (piece[len(self._header) if n else 0 :] for n, piece in enumerate(pieces)), path
        )

    @cached_property
    def _header(self) -> bytes:
        return _as_csv(lambda chunk: self.measure(chunk)[:0], self.stream.sample)

    # Showing a result must not read the files again, so these three do without `persons`.

    def tables(self) -> dict[str, pd.DataFrame]:
        return {}

    def overview(self) -> list[tuple[str, str]]:
        return data_overview(self.summary)

    def preview(self) -> pd.DataFrame:
        return None  # type: ignore[return-value]


class StreamedScores(Streamed, Scores):
    """What `ogive.score` gives on streamed data and a bank on a scale."""


class StreamedReview(Streamed, DiagnosedLearners):
    """What `ogive.score` gives on streamed data and a bank of skills."""

    def __init__(
        self,
        summary: dict[str, Any],
        stream: Stream,
        measure: Measure,
        *,
        fit_sample: Callable[[], Reviewed],
    ) -> None:
        super().__init__(summary, stream, measure)
        sample = fit_sample()
        vars(self).update(_fields_but(sample, "persons", "summary"), _sample=sample)

    _sample: Self

    @property
    def sample(self) -> Self:
        return self._sample


class StreamedFit(Streamed):
    """A model that was fitted to streamed data. Its estimates rest on everyone."""

    bank: Any  # of the kind that the usual class names
    _fit_sample: Callable[[], Self]

    @cached_property
    def sample(self) -> Self:
        """The usual result on the sample alone, which the checks and the report rest on."""
        return self._fit_sample()


class StreamedCalibration(Calibration, StreamedFit):
    """What `ogive.calibrate` gives on streamed data, made from the fit to pooled persons."""

    _pooled: Calibration

    def __init__(
        self,
        pooled: Calibration,
        stream: Stream,
        measure: Measure,
        *,
        fit_sample: Callable[[], Calibration],
    ) -> None:
        vars(self).update(
            _fields_but(pooled, "persons", "person_groups"),
            measure_counts=pooled.measure_counts,
            paths=None,
            stream=stream,
            measure=measure,
            _pooled=pooled,
            _fit_sample=fit_sample,
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        return for_a_stream(self._pooled.tables(), calibration.TABLES)

    @property
    def person_groups(self) -> ScoreGroups:
        """Not to be had: a pool does not know its rows of `persons`."""
        whole = Fix(stream=False)
        raise InputError(
            "This needs each person's responses, which a streamed result does not keep. Use its "
            f"`sample` instead, or calibrate with {whole}.",
            fixes=[whole],
        )


def _verdict_weights(measure: Measure, names: tuple[str, ...], chunk: Responses) -> Floats:
    return verdict_weights(measure(chunk), names, chunk.weights)


class StreamedDiagnosis(Diagnosis, StreamedFit):
    """What `ogive.diagnose` gives on streamed data, made from the fit to everyone's patterns."""

    _whole: Diagnosis

    def __init__(
        self,
        whole: Diagnosis,
        stream: Stream,
        measure: Measure,
        *,
        sample: Diagnosis,
    ) -> None:
        vars(self).update(
            _fields_but(whole, "persons"),
            stream=stream,
            measure=measure,
            _whole=whole,
            sample=sample,
        )

    def _verdict_weights(self) -> Floats:
        work = partial(_verdict_weights, self.measure, self.q.skills)
        return np.sum(list(self.stream.each("Scoring", work)), axis=0)

    def tables(self) -> dict[str, pd.DataFrame]:
        """The tables that need no pass over the persons. So `skills` has no shares of verdicts."""
        return for_a_stream(self._whole.tables(), skills.TABLES)

    def report(self) -> str:
        # On everyone's bank, so that the verdicts are those of persons.csv.
        learners = score(self.stream.sample, self.bank, self.estimation.certainty)
        return diagnosis_report(self.sample, self.findings, learners, self.stream.rows)
