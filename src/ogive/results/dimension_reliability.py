"""What `ogive.reliability` returns for a bank of dimensions."""

from dataclasses import dataclass

from ogive.results.reviewed import Reported
from ogive.studies.reliability.borrowing import Borrowing
lazy from ogive.present.reliability.borrowing import borrowing_report


@dataclass(frozen=True, eq=False, repr=False)
class DimensionReliability(Borrowing, Reported):
    """Each dimension's reliability, alone and jointly, in the table `dimensions`."""

    def report(self) -> str:
        return borrowing_report(self)
