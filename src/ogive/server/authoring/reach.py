"""The cuts and precisions that a bank can serve. Tests that are stored already are not asked."""

import math

from ogive.api.adaptive import simulate
from ogive.core.errors import InputError, counted
from ogive.irt.bank import Bank
from ogive.irt.models.step_range import step_range
from ogive.server.delivery.deliveries import EXAMINEES, Adaptive, Delivery

# A logit beyond a Rasch item, it still gives four fifths of its greatest information. An item
# with a slope up to 4 gives as much there as that one.
_MARGIN_LOGITS = 1


def _places(bank: Bank) -> int:
    """The number of decimals that shows a tenth of a logit."""
    return max(0, math.ceil(1 - math.log10(abs(bank.units.unit))))


def cut_range(bank: Bank) -> tuple[float, float]:
    """The lowest and highest cut, on the bank's scale, that it has items to decide."""
    lowest, highest = step_range(bank.model, bank.for_everyone)
    ends = (lowest - _MARGIN_LOGITS, highest + _MARGIN_LOGITS)
    low, high = sorted(round(float(bank.units.measure(end)), _places(bank)) for end in ends)
    # Adding 0 turns -0.0 into 0.0.
    return low + 0.0, high + 0.0


def check_reach(delivery: Delivery) -> None:
    """Refuse a cut or a standard error that the bank cannot serve."""
    bank, cut, wanted = delivery.material.scale, delivery.settings.cut, delivery.settings.stop_se
    if bank is None or not isinstance(delivery, Adaptive):
        return
    low, high = cut_range(bank)
    if cut is not None and not low <= cut <= high:
        raise InputError(
            f"The bank has no items near a cut of {cut:g}. It can serve a cut from {low:g} to "
            f"{high:g}."
        )
    if wanted is None:
        return
    errors = simulate(delivery.test, examinees=EXAMINEES, seed=0).examinees["se"]
    if errors.min() > wanted:
        scale = 10 ** (_places(bank) + 1)
        best, usual = (
            math.ceil(error * scale) / scale for error in (errors.min(), errors.median())
        )
        can_grow = delivery.length < len(delivery.material.questions)
        raise InputError(
            f"With at most {counted(delivery.length, 'item')}, no learner reaches a standard "
            f"error of {wanted:g}. A few can reach {best:g}, and half reach {usual:g}. Raise it, "
            f"or {'allow more items' if can_grow else 'add items to the bank'}."
        )
