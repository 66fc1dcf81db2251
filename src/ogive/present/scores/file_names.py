"""The names of candidates' pages: safe on any system, and never one for two persons."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

_LONGEST = 40


def page_names(persons: Sequence[str]) -> list[str]:
    """A name that had to change, or that only letter case tells from another, gains a hash."""
    alike = Counter(person.casefold() for person in set(persons))
    names, seen = [], Counter[str]()
    for person in persons:
        letters = unicodedata.normalize("NFKD", person).encode("ascii", "ignore").decode()
        stem = re.sub(r"[^A-Za-z0-9_-]+", "-", letters).strip("-")[:_LONGEST]
        if stem != person or alike[person.casefold()] > 1:
            stem += "." + hashlib.sha256(person.encode(errors="replace")).hexdigest()[:8]
        seen[stem.casefold()] += 1
        if (count := seen[stem.casefold()]) > 1:
            stem += f"~{count}"
        names.append(f"report-{stem}.html")
    return names
