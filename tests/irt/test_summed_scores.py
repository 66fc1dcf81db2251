"""Lord and Wingersky's recursion, against a sum over every pattern of answers."""

from itertools import product

import numpy as np
import pytest

from ogive.irt.models.categories import Categories
from ogive.irt.models.sloped import Sloped
from ogive.irt.scoring.summed_scores import summed_score_chances


@pytest.mark.parametrize("chosen", [None, [3, 1], []])
def test_the_recursion_sums_every_pattern(chosen):
    tops = np.array([1, 3, 2, 1, 1])
    categories = Categories(
        lowest=np.zeros(5, int),
        used=np.arange(4)[:, None] <= tops,
        active=np.array([True, True, True, True, False]),
        graded=np.array([False, True, False, False, False]),
    )
    steps = np.array([[0.3, -1, 0.5, -0.4, 0], [0, 0.1, -0.2, 0, 0], [0, 1.5, 0, 0, 0]])
    shapes = np.array([[1.2, 2, 0.7, -0.5, 1], [0.2, 0, 0, 0, 0]])
    model, nodes = Sloped(categories, steps, shapes=shapes), np.linspace(-4, 4, 9)
    items = np.array(range(4) if chosen is None else chosen, int)

    chances = model.chances(model.every_item[:, None], nodes)
    expected = np.zeros((tops[items].sum() + 1, len(nodes)))
    for pattern in product(*(range(top + 1) for top in tops[items])):
        expected[sum(pattern)] += chances[list(pattern), items].prod(axis=0)

    found = summed_score_chances(model, nodes, None if chosen is None else items)
    np.testing.assert_allclose(found, expected, rtol=1e-12)
    np.testing.assert_allclose(found.sum(axis=0), 1)
