"""The bundled examples that a newcomer can open in place of a file."""

from collections.abc import Mapping
from typing import NamedTuple


class Example(NamedTuple):
    """A simulated data set. `files` gives its side tables by option, and `options` any others."""

    title: str
    description: str
    data: str
    files: Mapping[str, str] = frozendict()
    options: Mapping[str, str] = frozendict()


EXAMPLES = frozendict(
    survey=Example(
        "A survey",
        "600 persons in two cohorts rate 14 statements. Two of the statements have faults to find.",
        "simulated-survey.csv",
    ),
    quiz=Example(
        "A multiple-choice quiz",
        "400 persons answer 20 questions. One entry of the key is wrong.",
        "simulated-quiz.csv",
        files={"key": "simulated-quiz.key.csv"},
    ),
    essays=Example(
        "Marked essays",
        "400 essays, each marked by two of eight raters. One is severe, and one erratic.",
        "simulated-essays.csv",
        options={"facets": "rater"},
    ),
    skills=Example(
        "A test of skills",
        "1,200 learners answer 20 items on four skills. It comes with its Q-matrix.",
        "simulated-skills.csv",
        files={"q": "simulated-skills.q.csv"},
    ),
)
