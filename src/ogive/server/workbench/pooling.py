"""A test's responses as a data set, pooled over the classes that sat the same questions."""

import io
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ogive.core.errors import InputError
from ogive.data.answers.questions import RATING, Question
from ogive.data.naming import spelled_names
from ogive.io.output.csv_files import write_csv
from ogive.server.delivery.amendments import Marking
from ogive.server.delivery.deliveries import Delivery
from ogive.server.delivery.records import Record
from ogive.server.schemas import TestSummary
from ogive.server.services import Services
from ogive.server.storage.catalogue import DRAFT
from ogive.skills.bank import SkillBank


@dataclass(frozen=True, kw_only=True)
class Pool:
    """The responses to a test, and the analysis that suits them.

    Attributes:
        classes: The titles of the tests whose learners are in it.
        responses, q: CSV files. There is a Q-matrix if the items have skills.
        reading, options: How the responses are read, and the verb's other options.
    """

    classes: list[str]
    responses: bytes
    q: bytes | None
    reading: dict[str, Any]
    verb: str
    options: dict[str, Any]


def _asked(delivery: Delivery) -> set[tuple[object, ...]]:
    return {(q.name, q.type, q.text, q.options) for q in delivery.material.questions}


def _is_same_test(first: Delivery, second: Delivery) -> bool:
    """Whether one asks the other's questions word for word, or most of them, as a copy does."""
    if not first.has_content and first.material.bank != second.material.bank:
        return False  # the names alone, such as q1, say nothing
    fewer, more = sorted(map(_asked, (first, second)), key=len)
    return fewer <= more and 2 * len(fewer) > len(more)


def _classes(server: Services, account: str, test: str) -> Iterator[tuple[TestSummary, Delivery]]:
    wanted = server.tests.delivery(test)
    for other in reversed(server.tests.listed(account)):
        if other.status != DRAFT and _is_same_test(wanted, found := server.tests.pinned(other.id)):
            yield other, found


def _scores(record: Record, marking: Marking, items: Mapping[str, Question]) -> dict[str, int]:
    """A learner's scores by `marking`'s keys, so that a key mended in one class holds for all."""
    scores = {}
    for given in record.marked:
        if given.score is None or (question := items.get(given.item)) is None:
            continue
        theirs = record.marking.questions[given.item]
        is_alike = (theirs.key, theirs.lowest) == (question.key, question.lowest)
        is_overridden = (record.id, given.item) in record.marking.overrides
        if is_alike or is_overridden or given.response is None:
            scores[given.item] = given.score - theirs.lowest + question.lowest
        else:
            scores[given.item] = marking.mark(given.item, given.response)
    return scores


def _csv(table: pd.DataFrame) -> bytes:
    content = io.BytesIO()
    write_csv(table, content)
    return content.getvalue()


def _q_matrix(delivery: Delivery, items: list[str]) -> bytes | None:
    bank = delivery.material.bank or delivery.material.presumed
    if not isinstance(bank, SkillBank):
        return None
    needs = {item.name: item.skills for item in bank.items}
    if not needs.keys() >= set(items):  # some have steps, or are on trial
        return None
    skills = [skill for skill in bank.skills if any(skill in needs[item] for item in items)]
    rows = [(item, *(int(skill in needs[item]) for skill in skills)) for item in items]
    return _csv(pd.DataFrame(rows, columns=["item", *skills]))


def pool(server: Services, account: str, test: str) -> Pool:
    """Pool the tests that this account may see. Keys and dropped items are those of `test`."""
    delivery, marking = server.tests.delivery(test), server.tests.current_marking(test)
    counting = {
        name: question
        for name, question in marking.questions.items()
        if name not in marking.dropped and not (delivery.has_opinions and question.type == RATING)
    }
    persons, rows, titles, is_adaptive, is_partial = [], [], Counter[str](), False, False
    for other, given_as in _classes(server, account, test):
        records = server.sittings.of_test(other.id)
        scored = [(r.label, scores) for r in records if (scores := _scores(r, marking, counting))]
        if not scored:
            continue
        titles[other.title] += 1
        title = other.title + (f" ({titles[other.title]})" if titles[other.title] > 1 else "")
        persons += [(label, title) for label, _ in scored]
        rows += [scores for _, scores in scored]
        is_adaptive |= given_as.is_adaptive
        is_partial |= given_as.longest < len(given_as.questions)
    if not rows:
        raise InputError("Nobody has answered yet, so there is nothing to analyse.")
    classes = list(dict.fromkeys(title for _, title in persons))
    answered = set[str]().union(*rows)
    items = [name for name in counting if name in answered]
    table = pd.DataFrame(rows, columns=items).astype("Int16")
    uses = Counter(label for label, _ in persons)
    if len(classes) > 1:
        heading = "class"
        while heading in map(str.casefold, items):
            heading += "_"
        table.insert(0, heading, [title for _, title in persons])
    table.insert(0, "person", [f"{a}, {b}" if uses[a] > 1 else a for a, b in persons])
    reading = {"id": "person", "items": spelled_names(items, list(table.columns))}
    if len(codes := {(counting[i].lowest, counting[i].highest) for i in items}) == 1:
        lowest, highest = codes.pop()
        reading |= {"categories": f"{lowest}..{highest}"} if highest - lowest > 1 else {}
    q, options = _q_matrix(delivery, items), {}
    if q is None and (is_adaptive or is_partial):
        options["assignment"] = "adaptive" if is_adaptive else "random"
    return Pool(
        classes=classes,
        responses=_csv(table),
        q=q,
        reading=reading,
        verb="calibrate" if q is None else "diagnose",
        options=options,
    )
