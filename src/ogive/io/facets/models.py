"""`Models=` and `Rating scale=`: which ratings count, and on what scale."""

import re
from dataclasses import dataclass, field, replace

from ogive.io.facets.labels import number_range
from ogive.io.facets.syntax import Line, Specification, Statement

_HIGHEST_CODE = 32_000
_TERM = re.compile(r"(?i)(?P<any>[?$#]{1,2}|x|)(?P<some>[\d -]*)(?P<each>#?)(?P<bias>b?)")


@dataclass(frozen=True, kw_only=True)
class Scale:
    """A rating scale as declared.

    Attributes:
        name: Its own, if it is one scale in all the models that name it.
        top: The highest rating that counts; -1 if all are missing.
        cut: Ratings from here upward score 1, and the others 0.
        keeps: An unused category between others keeps its place.
        anchors: Thresholds, by the category that they lead into.
        recodes: What in the data stands for which category.
    """

    name: str = ""
    top: int
    cut: int | None = None
    keeps: bool = False
    anchors: dict[int, float] = field(default_factory=dict)
    recodes: dict[str, int] = field(default_factory=dict)

    def score(self, text: str) -> int:
        """The category of a rating as written, or -1 if it is missing."""
        whole = re.fullmatch(r"(\d{1,9})(\.0*)?", text, re.ASCII)
        code = self.recodes.get(text.casefold(), int(whole[1]) if whole else -1)
        if self.cut is not None and code >= 0:
            return int(code >= self.cut)
        return code if code <= self.top else -1


@dataclass(frozen=True, kw_only=True)
class Model:
    """One model statement. Facets are numbered from 0.

    Attributes:
        only: The elements that it matches, in the facets where it does not match all.
        each: The facets whose elements have scales of their own.
        unused: The facets that it leaves out.
    """

    line: Line
    scale: Scale
    only: dict[int, range]
    each: tuple[int, ...]
    bias: tuple[int, ...]
    unused: tuple[int, ...]


def _coded_scale(line: Line, code: str) -> Scale:
    found = re.fullmatch(r"([RDMBP])(\d*)([KH]*)", code.upper().replace(" ", ""))
    if not found:
        raise line.error(
            f"{code[:30]!r} is no scale code, such as R9 or D, and no Rating scale= has that name."
        )
    kind, limit = found[1], line.whole(found[2], 1, _HIGHEST_CODE) if found[2] else None
    if kind == "R":
        return Scale(top=limit or 9, keeps="K" in found[3])
    if kind == "D" or (kind, limit) == ("B", 1):
        return Scale(top=1, cut=limit if kind == "D" else None)
    if kind == "M":
        return Scale(top=-1)
    raise line.unsupported(f"the binomial or Poisson scale {code}")


def _named_scale(statement: Statement) -> tuple[str, Scale]:
    head = statement.value
    name, code, *rest = [*head.parts, ""]
    flags = {word[0].upper() for word in rest if word}
    if unknown := flags - set("SGKO"):
        raise head.unsupported(f"the scale's code {min(unknown)}")
    scale = _coded_scale(head, code or "R")
    for line in statement.body:
        first, _, threshold, flag, recoded = [*line.parts, "", "", "", ""][:5]
        category = -1 if first == "-1" else line.whole(first, 0, _HIGHEST_CODE)
        if flag and flag[0].upper() != "A":
            raise line.unsupported(f"the category's code {flag[:20]}")
        if flag and threshold:
            scale.anchors[category] = line.real(threshold)
        for text in filter(None, map(str.strip, recoded.casefold().split("+"))):
            codes = number_range(text)
            if codes and len(codes) > _HIGHEST_CODE:
                raise line.error(f"a range may have up to {_HIGHEST_CODE:,} ratings.")
            scale.recodes.update(dict.fromkeys(map(str, codes or [text]), category))
    shared_name = "" if "S" in flags else name
    return name.casefold(), replace(scale, name=shared_name, keeps=scale.keeps or "K" in flags)


def _model(line: Line, count: int, scales: dict[str, Scale]) -> Model:
    terms, (code, weight, *rest) = line.parts[:count], [*line.parts[count:], "", ""]
    if not code or any(rest) or code[0] in "?#":
        raise line.error(f"a model needs a term for each of the {count} facets, and then a scale.")
    if weight and line.real(weight) != 1:
        raise line.unsupported("a model's weight")
    only, each, bias, unused = {}, [], [], []
    for facet, term in enumerate(terms):
        found = _TERM.fullmatch(term.replace(" ", ""))
        if not found or (found["some"] and (found["any"] or not number_range(found["some"]))):
            raise line.unsupported(f"the model's term {term[:20]}")
        if found["some"] == "0" or (not found["some"] and found["any"].upper() in ("", "X")):
            unused.append(facet)
        elif elements := number_range(found["some"]):
            only[facet] = elements
        if "#" in term:
            each.append(facet)
        if found["bias"]:
            bias.append(facet)
    return Model(
        line=line,
        scale=scales.get(code.casefold()) or _coded_scale(line, code),
        only=only,
        each=tuple(each),
        bias=tuple(bias),
        unused=tuple(unused),
    )


def read_models(specification: Specification, count: int) -> list[Model]:
    scales = dict(map(_named_scale, specification.every("ratingscale")))
    lines = [line for statement in specification.every("models") for line in statement.lines]
    if not lines:
        raise specification.error("it needs Models=, as in Models = ?,?,?,R9.")
    return [_model(line, count, scales) for line in lines]
