"""Reading and writing `bank.json`."""

import json
from pathlib import Path

from pydantic import ValidationError

from ogive.adaptive.design import AnyBank
from ogive.banks.dimensions.bank import DimensionBank
from ogive.banks.kinds import KINDS, kind_of
from ogive.banks.schema import FORMAT_VERSION
from ogive.core.errors import InputError, first_fault, listing
from ogive.io.files import read_bytes
from ogive.raters.bank import RaterBank
from ogive.version import __version__

_LARGEST_BANK = 200 * 2**20


def dump_bank(bank: AnyBank | RaterBank | DimensionBank) -> str:
    """The text of a bank's file."""
    kind = kind_of(bank)
    stamp = {
        "format": "ogive-bank",
        "format_version": FORMAT_VERSION,
        "kind": kind.name,
        "written_by": f"ogive {__version__}",
    }
    model = kind.schema.model_validate(stamp | kind.file_fields(bank))
    return model.model_dump_json(indent=1, exclude_defaults=True) + "\n"


def read_bank_file(path: Path) -> AnyBank:
    return parse_bank(read_bytes(path, _LARGEST_BANK), str(path))


def parse_bank(content: str | bytes, source: str) -> AnyBank:
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{source}: this is not a bank, because it is not valid JSON ({error})."
        ) from None
    if not isinstance(document, dict) or document.get("format") != "ogive-bank":
        raise InputError(
            f"{source}: this is not an Ogive bank. `ogive calibrate` writes one as bank.json."
        )
    version = document.get("format_version")
    if isinstance(version, int | float) and version > FORMAT_VERSION:
        raise InputError(
            f"{source}: the bank has format version {version}, from a newer Ogive. This one "
            f"({__version__}) reads up to version {FORMAT_VERSION}. Upgrade Ogive to use it."
        )
    kind = next((kind for kind in KINDS if kind.name == document.get("kind")), None)
    if kind is None:
        raise InputError(
            f"{source}: the bank is damaged at kind, or comes from a newer Ogive. This one "
            f"({__version__}) knows the kinds {listing(kind.name for kind in KINDS)}."
        )
    try:
        file = kind.schema.model_validate(document)
    except ValidationError as error:
        place, cause = first_fault(error.errors())
        raise InputError(
            f"{source}: the bank is damaged at {place or 'the top level'}: {cause}."
        ) from None
    bank: AnyBank = kind.from_file(file)
    return bank
