"""A test as a whole, which is what is owned and exported."""

import json
from functools import partial
from typing import get_args

from pydantic_core import to_json

from ogive.io.banks.bank_file import dump_bank
from ogive.server.accounts.ownership import Files, Kind
from ogive.server.authoring.pictures import names_in
from ogive.server.results import exports
from ogive.server.storage.catalogue import DRAFT, TEST
from ogive.server.storage.class_lists import ClassLists
from ogive.server.storage.picture_store import stored_picture
from ogive.server.storage.sittings import Sittings


def _files(sittings: Sittings, class_lists: ClassLists, test: str) -> Files:
    tests = sittings.catalogue
    details, marking = tests.details(test), tests.current_marking(test)
    delivery, records = tests.delivery_for(details), sittings.of_test(test)
    documents = {
        "test": details,
        "material": json.loads(delivery.material.to_json()),
        "amendments": marking.amendments,
        "class-list": class_lists.of_test(test),
    }
    for name, document in documents.items():
        yield f"{name}.json", to_json(document, indent=1)
    if delivery.material.presumed and details.status != DRAFT:
        yield "bank.json", dump_bank(sittings.class_banks.for_next_test(test)).encode()
    elif delivery.bank is not None and not delivery.material.presumed:
        yield "bank.json", dump_bank(delivery.bank).encode()
    for table in get_args(exports.Kind.__value__):
        download = exports.download(table, details.title, records, delivery, marking)
        yield f"{table}.csv", bytes(download.body)
    for name in sorted(names_in(delivery.material.every_question)):
        yield f"pictures/{name}", stored_picture(tests.database, name)


def kind_of_tests(sittings: Sittings, class_lists: ClassLists) -> Kind:
    return Kind(
        name=TEST,
        noun="test",
        pages="/teacher/tests",
        title=lambda test: sittings.catalogue.details(test).title,
        export=partial(_files, sittings, class_lists),
        delete=sittings.catalogue.delete,
    )
