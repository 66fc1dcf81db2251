"""When abler persons had harder items, the right estimator depends on why."""

import numpy as np
import pandas as pd
import pytest
from support import assert_close, reference, respond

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
@pytest.mark.slow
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


def chain(seed, booklets=8, step=0.0, position=0.0, icc=0.0, schools=96, by_school=False):
    """Booklets of two blocks of 8 items, each sharing a block with the next, in schools of 25.

    step: how much abler each booklet's takers are than the last's. position: how much harder a
    block is when it comes second. by_school: whether a whole school has one booklet.
    """
    rng = np.random.default_rng(seed)
    school = np.arange(schools).repeat(25)
    booklet = (school if by_school else np.arange(len(school))) % booklets
    abilities = rng.normal(0, icc**0.5, schools)[school] + step * (booklet - booklet.mean())
    abilities += rng.normal(0, (1 - icc) ** 0.5, len(school))
    place = np.arange(booklets + 1).repeat(8) - booklet[:, None]
    difficulties = rng.normal(size=(place.shape[1], 1))
    frame = respond(rng, abilities[:, None] - position * (place == 1), difficulties)
    return frame.where((place == 0) | (place == 1)).copy().assign(school=school)


def is_refused(frame):
    try:
        ogive.calibrate(frame, max_iterations=0)
    except InputError as error:
        if "--assignment random" not in str(error):
            raise
        return True
    return False


@pytest.mark.parametrize(
    "design",
    [
        {"position": 0.15, "booklets": 12},
        {"position": 0.15, "icc": 0.25},
        {"position": 0.1, "icc": 0.25, "by_school": True, "schools": 48},
        {"icc": 0.25, "by_school": True, "schools": 24, "booklets": 4},
    ],
)
def test_position_effects_and_schools_do_not_pass_for_targeting(design):
    assert not any(is_refused(chain(seed, **design)) for seed in range(8))


@pytest.mark.parametrize(
    "design",
    [
        {"step": 0.4, "booklets": 6},
        {"step": 0.5, "booklets": 2},
        {"step": 1, "booklets": 2, "icc": 0.2, "by_school": True, "schools": 60},
    ],
)
def test_booklets_for_ever_abler_persons_are_refused(design):
    assert all(is_refused(chain(seed, **design)) for seed in range(4))


@pytest.mark.parametrize("booklets", [2, 5])
def test_a_booklet_for_each_class_does_not_pass_for_chance(booklets):
    frame = chain(0, booklets, step=0.7)
    assert is_refused(frame.assign(school=np.arange(len(frame)) % booklets))


def test_steps_as_small_as_position_effects_are_settled_by_the_grade_or_else_noted():
    frame = chain(0, 8, step=0.17)
    assert is_refused(frame.assign(grade=np.arange(len(frame)) % 8))
    unrelated = ogive.calibrate(frame.assign(grade=frame["school"] % 8), max_iterations=0)
    assert "--assignment targeted" in " ".join(unrelated.notes)


def test_targeted_booklets_that_look_rotated_get_a_note():
    for step, doubted in ((0, True), (0.5, False)):
        result = ogive.calibrate(chain(0, 6, step, position=0.1), assignment="targeted")
        assert ("--assignment random" in " ".join(result.notes)) == doubted


@pytest.mark.parametrize("items", [90, 120, 160])
def test_part_of_a_real_rotation_is_not_refused(items):
    frame = pd.read_csv(reference("rasch/booklets.csv")).drop(columns="TOTWGT")
    assert not is_refused(frame.iloc[:, : 1 + items])
