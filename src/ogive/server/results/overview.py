"""A class as its teacher sees it: by question, by learner and by skill."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ogive.data.answers.questions import RATING, Question
from ogive.server.delivery.amendments import Marking
from ogive.server.delivery.deliveries import Delivery
from ogive.server.delivery.records import Record
from ogive.server.results.learners import Learner, certainty_of
from ogive.server.results.miskeys import likely_miskeys
from ogive.server.results.tallies import Tally, tally, wrong_answers
from ogive.skills.scoring.teaching import Lesson, in_teaching_order

MOST_SHOWN = 1000
_WRONG_ANSWERS_SHOWN = _HARDEST_SHOWN = 3
# A question is worth going over if this many learners missed it, and this share of those asked.
_FEWEST_MISSING, _SHARE_MISSING = 2, 0.4


@dataclass(frozen=True, kw_only=True)
class QuestionRow:
    """One question, and how the class did on it.

    Attributes:
        number: Its place in the test, from 1.
        likely_key: A response that may well be right in place of the key.
    """

    number: int
    question: Question
    counts: Tally
    is_dropped: bool
    likely_key: str | None

    @property
    def is_graded(self) -> bool:
        """Whether its answers are more or less, and not right or wrong."""
        return self.question.type == RATING or self.question.highest - self.question.lowest > 1

    @property
    def asked(self) -> int:
        return self.counts.scores.total()

    @property
    def right(self) -> int:
        return self.counts.scores[self.question.highest]

    @cached_property
    def wrong_answers(self) -> list[tuple[str, int]]:
        return wrong_answers(self.question, self.counts).most_common(_WRONG_ANSWERS_SHOWN)

    @property
    def distribution(self) -> list[tuple[str, int]]:
        """How many chose each option of a rating, or got each score."""
        question = self.question
        scores = range(question.lowest, question.highest + 1)
        labels = question.options or map(str, scores)
        return [(text, self.counts.scores[n]) for text, n in zip(labels, scores, strict=False)]


class Overview:
    """A class's results. Each part is worked out when a page first asks for it."""

    def __init__(self, records: Sequence[Record], delivery: Delivery, marking: Marking) -> None:
        self.records, self.delivery, self.marking = records, delivery, marking
        self.finished = sum(record.status == "finished" for record in records)
        self.is_cut_short = len(records) == MOST_SHOWN

    @property
    def certainty(self) -> float:
        return certainty_of(self.delivery)

    @cached_property
    def learners(self) -> list[Learner]:
        self.delivery.prepare_results(
            record.scores for record in self.records if self.marking.amendments or not record.result
        )
        by_label = sorted(self.records, key=lambda record: record.label.casefold())
        return [Learner(record) for record in by_label]

    @cached_property
    def questions(self) -> list[QuestionRow]:
        """A row for each question. Of a pool, only those that have been asked or dropped."""
        counts, miskeys = tally(self.records), likely_miskeys(self.records)
        questions, dropped = self.marking.questions, self.marking.dropped
        return [
            QuestionRow(
                number=number,
                question=question,
                counts=counts[name],
                is_dropped=name in dropped,
                likely_key=miskeys.get(name),
            )
            for number, (name, question) in enumerate(questions.items(), 1)
            if len(questions) <= self.delivery.longest or name in counts or name in dropped
        ]

    @cached_property
    def skills(self) -> list[Lesson[list[Learner]]]:
        rows = [Lesson[list[Learner]](name, defaultdict(list)) for name in self.delivery.skills]
        for row in rows:
            for learner in self.learners:
                row.learners[learner.verdict(row.name).word].append(learner)
        return in_teaching_order(rows)

    @cached_property
    def hardest(self) -> list[QuestionRow]:
        """The questions that most learners missed, unless their key is in doubt."""
        rows = [
            row
            for row in self.questions
            if not (row.is_graded or row.likely_key)
            and row.asked - row.right >= max(_FEWEST_MISSING, _SHARE_MISSING * row.asked)
        ]
        return sorted(rows, key=lambda row: row.right - row.asked)[:_HARDEST_SHOWN]

    def who_missed(self, row: QuestionRow) -> list[Learner]:
        missed = (row.question.name, row.question.lowest)
        return [learner for learner in self.learners if missed in learner.record.scores]

    @cached_property
    def has_only_ratings(self) -> bool:
        """Then neither side of a cut is known to be the worse one: it may measure a symptom."""
        return all(question.type == RATING for question in self.marking.questions.values())

    @cached_property
    def behind(self) -> tuple[str, list[Learner]]:
        """Without skills: what marks out the learners who need help most, and who they are."""
        measured = [learner for learner in self.learners if learner.result]
        if self.delivery.settings.cut is not None and not self.has_only_ratings:
            return "Below the cut", [
                learner for learner in measured if learner.result["decision"] == "below"
            ]
        if self.delivery.skills or all(row.is_graded for row in self.questions):
            return "", []
        # An unfinished test's total says more of its learner's pace than of what they know.
        done = [learner for learner in measured if learner.record.status != "under way"]
        if bank := self.delivery.material.scale:
            done.sort(key=lambda learner: bank.units.logit(learner.result["measure"]))
            return "The lowest fifth of the class", done[: len(done) // 5]
        low = [
            learner
            for learner in done
            if 2 * learner.result["raw_score"] < learner.result["max_score"]
        ]
        return "Under half marks", low
