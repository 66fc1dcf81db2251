"""What a test is made of. It is stored whole, so no later change to a file can reach the test."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ogive.adaptive.blueprint import Constraint, Requirements
from ogive.adaptive.design import AnyBank, Design
from ogive.api.storage import BankSource, load_bank
from ogive.banks.kinds import trait_of
from ogive.core.errors import InputError, listing
from ogive.core.options.values import SideSource
from ogive.data.answers.questions import Question
from ogive.io.banks.bank_file import dump_bank, parse_bank
from ogive.io.questions.sheets import item_sheet
from ogive.io.questions.tables import MOST_QUESTIONS, left_out, read_questions
from ogive.io.side_tables.adaptive_tables import lists_enemies, read_constraints
from ogive.irt.bank import Bank
from ogive.server.authoring.field_test import field_test_questions
from ogive.server.authoring.pictures import Album
from ogive.server.authoring.skills import MOST_SKILLS, untried_test, with_skills
from ogive.skills.bank import SkillBank


def _live_bank(source: BankSource) -> AnyBank:
    bank = load_bank(source)
    trait = trait_of(bank)
    trait.check_design(Design())  # what the plainest design cannot take, no live test can
    if len(bank.items) > MOST_QUESTIONS or len(trait.skills) > MOST_SKILLS:
        raise InputError(
            f"A live test's bank may have {MOST_QUESTIONS:,} items and {MOST_SKILLS} skills."
        )
    return bank


def _stored_question(fields: dict[str, Any]) -> Question:
    tuples: dict[str, Any] = {
        name: tuple(fields.get(name, ())) for name in ("options", "key", "skills")
    }
    return Question(**fields | tuples)


@dataclass(frozen=True, eq=False)
class Material:
    """A test's bank, items and constraints.

    Attributes:
        notes: What the teacher should know of how the upload was read.
        pictures: Those that are still to be stored, by name. They have a table of their own.
        on_trial: The questions for field-test slots: those that the bank marks so, or lacks.
    """

    bank: AnyBank | None
    questions: list[Question]
    required: Requirements
    left_out: Sequence[str] = ()
    notes: Sequence[str] = ()
    pictures: Mapping[str, bytes] = field(default_factory=dict)
    on_trial: Sequence[Question] = ()

    @property
    def every_question(self) -> list[Question]:
        return [*self.questions, *self.on_trial]

    @property
    def scale(self) -> Bank | None:
        """The bank's items on their scale, if they have one."""
        return trait_of(self.bank).scale if self.bank else None

    @cached_property
    def presumed(self) -> SkillBank | None:
        """The bank that the items' skills give, if there is no other. A stored one stays pinned."""
        test = None if self.bank else untried_test(self.questions)
        return test.presumed_bank if test else None

    @classmethod
    def read(
        cls,
        bank: BankSource | None,
        items: SideSource | None,
        blueprint: SideSource | None,
        pictures: Mapping[str, bytes] | None = None,
        sheet_name: str | None = None,
    ) -> Self:
        """Read a test from its files or tables.

        The items' table may also hold the properties that a blueprint names, and enemies.

        Args:
            pictures: By file name. With None, the caller may show pictures itself, so they stay
                text.
        """
        if bank is None and blueprint is not None:
            raise InputError("A blueprint needs a bank.")
        loaded = None if bank is None else _live_bank(bank)
        sheet = None if items is None else item_sheet(items, loaded is not None, sheet_name)
        questions, required = read_questions(sheet, loaded), Requirements()
        table = None if sheet is None else sheet.table.table
        if loaded is not None:
            content = table if blueprint is not None or lists_enemies(table) else None
            required = read_constraints(loaded, blueprint, content)
        on_trial = [] if loaded is None else field_test_questions(sheet, loaded)
        if sheet is None:
            return cls(loaded, questions, required, on_trial=on_trial)
        album, notes = Album({**(pictures or {}), **sheet.pictures}), [*sheet.table.table.notes]
        if pictures is not None or sheet.pictures or "picture" in sheet.headings:
            questions = list(map(album.linked, questions))
            on_trial = list(map(album.linked, on_trial))
        if loaded is None:
            questions = with_skills(questions, sheet.table)
            if sheet.table.has("skill") and not any(question.skills for question in questions):
                notes.append("For a verdict on each skill, head that column Skills, not Skill.")
        if album.unused:
            notes.append(f"No item shows these pictures: {listing(album.unused.values())}.")
        return cls(
            bank=loaded,
            questions=questions,
            required=required,
            left_out=left_out(sheet, questions),
            notes=notes,
            pictures=album.stored,
            on_trial=on_trial,
        )

    def mended(self, questions: list[Question], dropped: Collection[str]) -> Self:
        """The material with these keys and without the dropped items.

        A bank keeps its dropped items, but offers none.
        """
        unscored = {question.name: question for question in self.on_trial}
        unscored |= {question.name: question for question in questions if question.name in unscored}
        on_trial = [question for name, question in unscored.items() if name not in dropped]
        questions = [question for question in questions if question.name not in unscored]
        dropped = [name for name in dropped if name not in unscored]
        if not (kept := [question for question in questions if question.name not in dropped]):
            raise InputError("Every item has been dropped. Restore one first.")
        if self.bank is None or not dropped:
            return replace(self, questions=kept, on_trial=on_trial)
        amounts = np.isin(self.bank.names, list(dropped)).astype(float)
        constraints = [*self.required.constraints, Constraint("dropped", "dropped", amounts, 0, 0)]
        required = Requirements(constraints, self.required.enemies)
        return replace(self, questions=questions, required=required, on_trial=on_trial)

    def to_json(self) -> str:
        constraints = [
            [
                constraint.family,
                constraint.name,
                constraint.amounts.tolist(),
                constraint.least,
                constraint.most,
            ]
            for constraint in self.required.constraints
        ]
        return json.dumps(
            {
                "bank": self.bank and dump_bank(self.bank),
                "presumed": self.presumed and dump_bank(self.presumed),
                "questions": [asdict(question) for question in self.questions],
                "constraints": constraints,
                "enemies": list(self.required.enemies),
                "left_out": list(self.left_out),
                "notes": list(self.notes),
            }
            | ({"on_trial": list(map(asdict, self.on_trial))} if self.on_trial else {})
        )

    @classmethod
    def from_json(cls, text: str) -> Self:
        stored = json.loads(text)
        constraints = [
            Constraint(family, name, np.array(amounts), least, most)
            for family, name, amounts, least, most in stored["constraints"]
        ]
        enemies = [(first, second) for first, second in stored["enemies"]]
        material = cls(
            bank=stored["bank"] and parse_bank(stored["bank"], "the stored bank"),
            questions=[_stored_question(fields) for fields in stored["questions"]],
            required=Requirements(constraints, enemies),
            left_out=stored["left_out"],
            notes=stored.get("notes", ()),
            on_trial=[_stored_question(fields) for fields in stored.get("on_trial", ())],
        )
        presumed = stored.get("presumed")
        # It fills the cache, so that a later release cannot change an opened test's bank.
        vars(material)["presumed"] = presumed and parse_bank(presumed, "the stored bank")
        return material
