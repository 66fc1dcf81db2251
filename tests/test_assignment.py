"""When abler persons had harder items, the right estimator depends on why."""

import numpy as np
import pandas as pd
import pytest
from support import assert_close, respond

import ogive
from ogive import InputError


def slope(result, difficulties):
    return np.polyfit(difficulties, result.items["measure"], 1)[0]


def bank_and_answers(seed, persons, items):
    rng = np.random.default_rng(seed)
    difficulties, abilities = np.linspace(-2, 2, items), rng.normal(0, 1.2, persons)
    return rng, difficulties, abilities, respond(rng, abilities, difficulties[:, None])


def test_adaptive_assignment():
    rng, difficulties, _, frame = bank_and_answers(1, 4000, 100)
    rows, seen, estimate = np.arange(4000), np.zeros(frame.shape, bool), np.zeros(4000)
    for step in range(20):
        distance = np.abs(estimate[:, None] - difficulties) - rng.gumbel(size=frame.shape) / 2
        item = np.where(seen, np.inf, distance).argmin(axis=1)
        seen[rows, item] = True
        estimate += (frame.to_numpy()[rows, item] - 0.5) * 2 / (1 + step / 3)
    with pytest.raises(InputError, match=r"--assignment adaptive .* --assignment targeted"):
        ogive.calibrate(frame.where(seen))
    assert_close(
        slope(ogive.calibrate(frame.where(seen), assignment="adaptive"), difficulties), 1, 0.04
    )


def test_items_targeted_person_by_person():
    rng, difficulties, abilities, frame = bank_and_answers(2, 4000, 100)
    distance = np.abs(
        abilities[:, None] + rng.normal(0, 0.7, (4000, 1)) - difficulties
    ) + rng.gumbel(size=frame.shape)
    frame = frame.where(distance.argsort().argsort() < 20)
    with pytest.raises(InputError, match="--assignment"):
        ogive.calibrate(frame)
    assert slope(ogive.calibrate(frame, assignment="random"), difficulties) < 0.8
    result = ogive.calibrate(frame, assignment="targeted")
    assert result.summary["method"] == "cml"
    assert_close(slope(result, difficulties), 1, 0.04)
    with pytest.raises(InputError, match="no booklets"):
        ogive.calibrate(frame, assignment="targeted", method="mml")


def test_a_harder_booklet_for_the_higher_grade():
    rng = np.random.default_rng(3)
    difficulties = np.linspace(-2, 2, 36)
    frame = respond(rng, rng.normal(np.repeat([-0.7, 0.7], 1500), 1), difficulties[:, None]).astype(
        float
    )
    frame.iloc[:1500, 20:] = frame.iloc[1500:, :16] = np.nan
    with pytest.raises(InputError, match="--assignment"):
        ogive.calibrate(frame)
    result = ogive.calibrate(frame, assignment="targeted")
    assert_close(result.populations["mean"], [-0.7, 0.7], 0.1)
    assert_close(slope(result, difficulties), 1, 0.05)
    by_grade = ogive.calibrate(frame.assign(grade=np.repeat([4, 6], 1500)), group="grade")
    assert_close(by_grade.items["measure"], result.items["measure"], 1e-6)


@pytest.mark.parametrize(
    ("persons", "booklets", "length"), [(30, 2, 14), (120, 12, 4), (600, 8, 6), (80, 0, 8)]
)
def test_random_booklets_never_trigger_the_question(persons, booklets, length):
    for seed in range(40):
        rng, _, _, frame = bank_and_answers(seed, persons, 24)
        if booklets:
            place = (
                np.arange(24) - rng.integers(booklets, size=(persons, 1)) * (24 // booklets)
            ) % 24
        else:
            place = rng.random(frame.shape).argsort()
        shuffled = frame.iloc[:, rng.permutation(24)].where(place < length)
        assert ogive.calibrate(shuffled, max_iterations=0).summary["assignment"] is None


def test_a_group_that_does_not_explain_the_targeting_is_refused():
    rng = np.random.default_rng(4)
    frame = respond(rng, rng.normal(np.repeat([-1, 1], 500), 1), np.zeros((24, 1))).astype(float)
    frame.iloc[:500, 16:] = frame.iloc[500:, :8] = np.nan
    with pytest.raises(InputError, match="even within each gender"):
        ogive.calibrate(
            frame.assign(gender=["f", "m"] * 500), assignment="targeted", group="gender"
        )


@pytest.mark.parametrize("persons", [500, 3000])
def test_many_items_each_given_to_a_few_at_random_do_not_trigger_it(persons):
    rng = np.random.default_rng(5)
    items = np.array([rng.choice(3000, 30, replace=False) for _ in range(persons)])
    right = rng.logistic(size=items.shape) < rng.normal(size=(persons, 1)) - np.sin(items)
    rows = {"person": np.arange(persons).repeat(30), "item": items.ravel(), "score": right.ravel()}
    assert ogive.calibrate(pd.DataFrame(rows), max_iterations=0).summary["assignment"] is None
