"""What a column's heading says about it, and the role that it is given."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from ogive.core.advice import option

type RoleName = Literal["item", "id", "weights", "frequencies", "booklet", "field", "layout"]

_PERSON = "person|student|pupil|respondent|subject|participant|candidate|examinee|learner|case|user"
_ID_NAME = re.compile(
    rf"[ps]?id|(full)?name|unnamed0|({_PERSON})(id|no|nr|num|number|code|name)?|idstud"
    r"|(response|record|stu|subj|anon|worker)id"
)
_BOOKLET_NAME = re.compile(r"(id|test|exam|key)?(book|booklet|forma?|version)(id|no|nr|number)?")
_RATER_NAME = re.compile(r"rater|judge(?!ment)|marker|examiner|assessor|reader|grader|scorer")
_FIELD_NAME = re.compile(
    r"(it)?sex[eo]?|gender|g[eé]nero|geschlecht|finished|female|male|age(group|years)?|alter|edad|"
    r"(birth)?year|grade|wave|cohort|condition|treat(ment)?|term|semester|occasion|rater|attempt|"
    r"(id)?(group|class|school|country|cntry|region|site|teacher|section)(id|no|nr|code)?|"
    r"(case|sample|sampling)?weight|\w*wgt|total|sum|(total|raw|sum)?score|ethnicity|race|ses|"
    r"edu(c|cation)?(level)?|income|marital(status)?|married|religion|language|major|gpa|"
    r"period|room|house|filter|consent|duration|time(stamp)?|date|pass(ed)?|test|sitting"
)
_SUMMARY_WORDS = re.compile(r"(?i)(^|[\W_])(total|tot|sum|mean|avg|average)($|[\W_])")
_BACKGROUND_WORDS = re.compile(
    r"(?i)\b(age|old|gender|sex|years?|semester|grade|income|education|how (many|long))\b"
)
# As in "G1[SQ001]" or "How often? [Reading]"; "Q3_1" or "Q3.1"; "q12" or "S1Want"; "anx_sleep".
_STEMS = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        r"(.+?)\s*\[.+\].*",
        r"(\D{0,20}\d+[_.])\d+\w*",
        r"(\D{0,20}?)[\W_]*\d.*",
        r"([^\W_]+[_.])\w+",
    )
]
LEAST_FAMILY = 3


class Role(NamedTuple):
    """What a column is used as, and why.

    Attributes:
        named_by: The option that gave it this role by naming it, if any.
    """

    role: RoleName
    reason: str
    named_by: str | None = None

    @property
    def is_excluded(self) -> bool:
        return self.named_by == "exclude"


def named_role(role: RoleName, option_name: str) -> Role:
    """The role of a column that an option names."""
    return Role(role, f"{option(option_name)} names it", option_name)


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def is_id_name(name: str) -> bool:
    return _ID_NAME.fullmatch(_letters(name)) is not None


def is_booklet_name(name: str) -> bool:
    return _BOOKLET_NAME.fullmatch(_letters(name)) is not None


def is_rater_name(name: str) -> bool:
    return _RATER_NAME.search(_letters(name)) is not None


def is_class_name(name: str) -> bool:
    return _letters(name) in ("class", "classroom", "group", "school", "classid", "idclass")


def is_field_name(name: str) -> bool:
    """Whether this is a usual name for a fact about a person."""
    return is_id_name(name) or is_booklet_name(name) or bool(_FIELD_NAME.fullmatch(_letters(name)))


def is_summary_name(name: str) -> bool:
    """Whether this is a usual name for a total or a mean, and no sentence."""
    return len(name.split()) <= 3 and _SUMMARY_WORDS.search(name) is not None


def counting_option(name: str) -> str | None:
    """The option for a column that is called a count of persons, or a weight."""
    if re.fullmatch(r"freq(uency)?|count|n|observed|obs|cases", _letters(name)):
        return "frequencies"
    is_weight = re.fullmatch(
        r"(case|sample|sampling|survey|student)?(weights?|wt)|\w*wgt|wfstuwt", _letters(name)
    )
    return "weights" if is_weight else None


def speaks_of_background(text: str) -> bool:
    """Whether a question may be about the person, such as "How old are you?"."""
    return _BACKGROUND_WORDS.search(text) is not None


def families(names: Sequence[str], labels: Mapping[str, str]) -> dict[str, str]:
    """For each name that is one of a series, such as q1, q2, q3: what the series shares."""
    found: dict[str, str] = {}
    for pattern in (*_STEMS[:2], None, *_STEMS[2:]):
        stems = dict[str, str]()
        for name in names:
            if name in found:
                continue
            if pattern is None:  # the rows of a grid, which survey tools label "question - row"
                question, dash, _ = labels.get(name, "").rpartition(" - ")
                stems |= {name: question} if dash else {}
            elif match := pattern.fullmatch(name):
                stems[name] = match[1].casefold()
        sizes = Counter(stems.values())
        found |= {name: stem for name, stem in stems.items() if sizes[stem] >= LEAST_FAMILY}
    return found
