"""An adaptive test from a run's bank and the questions of the test that was analysed."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ogive.core.errors import InputError, listing
from ogive.data.answers.questions import Question
from ogive.server.authoring.material import Material


def with_questions(bank: Path, questions: Mapping[str, Question]) -> Material:
    """The bank's items with their text, keys and pictures. Those that it lacks are left out."""
    material = Material.read(bank, None, None)
    if unknown := [item.name for item in material.questions if item.name not in questions]:
        raise InputError(
            f"The test has no question for the bank's {listing(unknown)}. A testlet cannot be "
            "asked as one question, so use a run without any."
        )
    for item in material.questions:
        question = questions[item.name]
        if item.lowest < question.lowest or item.highest > question.highest:
            raise InputError(
                f"The test scores {item.name} from {question.lowest} to {question.highest}, but "
                f"this bank from {item.lowest} to {item.highest}. Use a run with the test's codes."
            )
    kept = {item.name: replace(questions[item.name], skills=()) for item in material.questions}
    left_out = [name for name in questions if name not in kept]
    notes = [f"The bank has no values for {listing(left_out, 30)}, which will not be asked."]
    return replace(material, questions=list(kept.values()), notes=notes if left_out else ())
