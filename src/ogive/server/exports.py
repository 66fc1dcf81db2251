"""A test's sittings as tables."""

import io
from collections import Counter
from collections.abc import Sequence
from typing import Literal, TypeAlias

import pandas as pd
from fastapi import Response

from ogive.formats.csv_output import write_csv
from ogive.server.delivery import Delivery
from ogive.server.records import Given, Record

Kind: TypeAlias = Literal["results", "responses", "answers"]
_MOST_WIDE_CELLS = 20_000_000


def persons(records: Sequence[Record]) -> list[str]:
    """Learners who gave the same name stay apart."""
    seen, taken, names = Counter[str](), {record.name.casefold() for record in records}, []
    for record in records:
        name, plain = record.name, record.name.casefold()
        seen[plain] += 1
        if seen[plain] > 1:
            while (name := f"{record.name} ({seen[plain]})").casefold() in taken:
                seen[plain] += 1
        names.append(name)
    return names


def _results(records: Sequence[Record]) -> pd.DataFrame:
    rows = [
        {
            "person": name,
            "sitting": own.id,
            "started": own.started,
            "status": own.status,
            "length": len(own.answers),
            "stop_reason": own.next.stop_reason,
            **own.standing(),
        }
        for name, own in zip(persons(records), records, strict=True)
    ]
    return pd.DataFrame(rows or {"person": []})


def _answers(records: Sequence[Record]) -> pd.DataFrame:
    rows = [
        (name, position, *given)
        for name, own in zip(persons(records), records, strict=True)
        for position, given in enumerate(own.answers, 1)
    ]
    return pd.DataFrame(rows, columns=["person", "position", *Given._fields]).astype(
        {"score": "Int16"}
    )


def _responses(records: Sequence[Record], delivery: Delivery) -> pd.DataFrame:
    long = _answers(records)[["person", "item", "score"]]
    if len(records) * len(delivery.questions) > _MOST_WIDE_CELLS:
        return long
    wide = long.pivot(index="person", columns="item", values="score")
    return (
        wide.reindex(pd.Index(persons(records), name="person"), columns=list(delivery.questions))
        .astype("Int16")
        .reset_index()
    )


def download(kind: Kind, records: Sequence[Record], delivery: Delivery) -> Response:
    table = (
        _responses(records, delivery)
        if kind == "responses"
        else (_results if kind == "results" else _answers)(records)
    )
    content = io.BytesIO()
    content.write("\N{BYTE ORDER MARK}".encode())  # or Excel garbles names with accents
    write_csv(table, content)
    return Response(
        content.getvalue(),
        media_type="text/csv",
        headers={"Content-Disposition": f'attachment; filename="{kind}.csv"'},
    )
