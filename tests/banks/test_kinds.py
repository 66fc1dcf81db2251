"""A kind of bank is a class and a row, and no other kind is taken for Rasch."""

import json
from dataclasses import dataclass, fields, replace
from typing import Literal

import adaptive_twins as twins
import pandas as pd
import pytest
from support import assert_close

import ogive
from ogive import InputError
from ogive.adaptive.scale_trait import ScaleTrait
from ogive.banks.kinds import KINDS, trait_of
from ogive.banks.rasch import RaschKind
from ogive.banks.rasch_schema import RaschBankFile
from ogive.data.scoring_rules import ScoringRules
from ogive.io.banks.bank_file import dump_bank, parse_bank


@dataclass(frozen=True, repr=False)
class MarkedBank(ogive.Bank):
    """Items that one marker makes harder, all by the same amount."""

    severity: float = 0.0

    def as_rasch(self):
        items = (
            replace(item, steps=tuple(step + self.severity for step in item.steps))
            for item in self.items
        )
        return ogive.Bank(tuple(items), units=self.units)


class MarkedFile(RaschBankFile):
    kind: Literal["marked"]
    severity: float


class MarkedTrait(ScaleTrait):
    def __init__(self, bank):
        super().__init__(bank.as_rasch())


class MarkedKind(RaschKind):
    name, called = "marked", "a bank with a marker"
    bank_type, schema, trait = MarkedBank, MarkedFile, MarkedTrait
    options = frozenset()

    def from_file(self, file):
        plain = super().from_file(file)
        parts = {field.name: getattr(plain, field.name) for field in fields(plain)}
        return MarkedBank(**parts, severity=file.severity)

    def score(self, data, bank, **options):
        return super().score(data, bank.as_rasch(), **options)

    def generate(self, bank, persons, like, seed):
        return super().generate(bank.as_rasch(), persons, like, seed)


PLAIN = ogive.load_bank(twins.rasch_table(items=20))
MARKED = MarkedBank(PLAIN.items, severity=0.75)


@pytest.fixture
def with_its_row():
    KINDS.append(MarkedKind())
    yield
    KINDS.pop()


@pytest.mark.usefixtures("with_its_row")
def test_a_new_kind_is_saved_scored_generated_and_compared(tmp_path):
    ogive.save_bank(MARKED, tmp_path / "bank.json")
    assert ogive.load_bank(tmp_path / "bank.json") == MARKED
    assert "MarkedFile" in ogive.bank_schema()["$defs"]
    before, after = (ogive.generate(MARKED, [mean] * 50, seed=1).responses for mean in (0.0, 1.0))
    assert before.equals(ogive.generate(PLAIN, [-0.75] * 50, seed=1).responses)
    marked, plain = (ogive.score(before, bank).persons["measure"] for bank in (MARKED, PLAIN))
    assert_close(marked, plain + 0.75, 1e-6)
    assert_close(ogive.change(before, after, MARKED).persons["before"], marked, 1e-12)
    with pytest.raises(InputError, match="--estimator does not apply to a bank with a marker"):
        ogive.score(before, MARKED, estimator="eap")
    with pytest.raises(
        InputError, match="needs items on a scale, and this is a bank with a marker"
    ):
        ogive.calibrate(before, anchors=MARKED)


@pytest.mark.usefixtures("with_its_row")
def test_a_new_kind_runs_an_adaptive_test():
    test = ogive.adaptive_test(MARKED, length=5)
    found, twin, plain = (
        ogive.simulate(source, **design, examinees=200, seed=1).examinees
        for source, design in (
            (test, {}),
            (MARKED.as_rasch(), {"length": 5}),
            (PLAIN, {"length": 5}),
        )
    )
    pd.testing.assert_frame_equal(found, twin)
    assert not found["items"].equals(plain["items"])


def test_a_kind_without_a_row_is_refused(tmp_path):
    data = ogive.generate(PLAIN, 20, seed=1).responses
    for verb in (
        lambda: ogive.score(data, MARKED),
        lambda: ogive.generate(MARKED, 20),
        lambda: ogive.change(data, data, MARKED),
        lambda: ogive.adaptive_test(MARKED),
        lambda: ogive.save_bank(MARKED, tmp_path / "bank.json"),
    ):
        with pytest.raises(InputError, match="MarkedBank is not a kind of bank"):
            verb()
    file = json.loads(dump_bank(PLAIN)) | {"kind": "marked"}
    with pytest.raises(InputError, match="knows the kinds rasch, skills"):
        parse_bank(json.dumps(file), "bank.json")


def test_every_kind_gives_the_codes_of_its_columns():
    item = replace(PLAIN.items[0], name="mood", codes=(0, 3))
    bank = ogive.Bank((item,), rules=ScoringRules(reversed={"mood": 4}))
    assert bank.column_codes == {"mood": (0, 3)}
    assert trait_of(bank).offered_codes() == {"mood": (1, 4)}
    table = twins.dina_table()
    bank = ogive.load_bank(table)
    assert bank.column_codes == dict.fromkeys(table["item"], (0, 1))
    assert trait_of(bank).offered_codes() == bank.column_codes
