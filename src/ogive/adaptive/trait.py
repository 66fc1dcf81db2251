"""What a bank measures, as an adaptive test needs to know it. Each kind of bank has a trait."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

from ogive.adaptive.blueprint import Constraint
from ogive.adaptive.design import Design
from ogive.adaptive.states import States
from ogive.irt.bank import Bank
from ogive.numerics.arrays import Floats
lazy from ogive.adaptive.simulation.trait_simulation import TraitSimulation


class Trait[BankType](ABC):
    """A bank before any design: its priors, and the `States` that it gives the engine.

    Attributes:
        states_depend_on_priors: Whether examinees' own priors need other states than the design's.
    """

    states_depend_on_priors: ClassVar[bool] = False

    def __init__(self, bank: BankType) -> None:
        self.bank = bank

    @abstractmethod
    def check_design(self, design: Design) -> None:
        """Refuse a design with anything in it that could not take effect on this bank."""

    @abstractmethod
    def states(self, design: Design, priors: Floats | None = None) -> States[Any]:
        """The states of a test of this design, for examinees with these priors if any."""

    @property
    def skills(self) -> tuple[str, ...]:
        """The skills on which a test gives verdicts, if it does."""
        return ()

    @property
    def scale(self) -> Bank | None:
        """The items on one scale of logits, if that is what a test measures."""
        return None

    @abstractmethod
    def offered_codes(self) -> dict[str, tuple[int, int]]:
        """The lowest and highest code, as answered, of each item that a test may offer."""

    def field_test_codes(self) -> dict[str, tuple[int, int]]:
        """The same, of each item that is in its field test."""
        return {}

    def known_names(self) -> set[str]:
        """Every name that the bank has a use for, so that no new item can have it."""
        bank: Any = self.bank
        return set(bank.names)

    def cover_constraints(self) -> list[Constraint]:
        """What `cover_skills` adds to a blueprint."""
        return []

    @abstractmethod
    def may_be_rating(self, item: int) -> bool:
        """Whether the item's lowest score may be an opinion, so that a skip is not taken for it."""

    @property
    @abstractmethod
    def prior_columns(self) -> list[str]:
        """The columns of `persons.csv` that make up an examinee's own prior."""

    @property
    def prior_names(self) -> Sequence[str]:
        """The names by which a user gives those columns in a mapping."""
        return self.prior_columns

    @abstractmethod
    def checked_priors(self, values: Floats) -> Floats:
        """Priors as `States.own_log_priors` takes them. A blank takes the population's value.

        values: (rows, prior columns) in the bank's units.
        """

    @abstractmethod
    def content(self) -> dict[str, Any]:
        """All of the bank that can change a sitting, in plain values, with its "kind".

        Stored sittings know their bank by this, so its keys and layout must stay as they are.
        """

    @property
    @abstractmethod
    def simulation(self) -> TraitSimulation[Any]:
        """How examinees are drawn for a simulated test, and how its results are judged."""
