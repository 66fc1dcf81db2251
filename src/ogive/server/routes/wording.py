"""How the server's messages name options: as the API does, or as the teacher's form does."""

import json

from ogive.core.advice import Wording
from ogive.server.schemas import Settings

# The settings that a draft's form can change, in words that fit into a sentence.
_FORM_LABELS = {
    "length": "the number of items",
    "max_length": "the number of items",
    "stop_decided": "stopping at the cut",
    "stop_se": "the standard error",
    "cut": "cut score",
    "max_exposure": "the largest share",
    "field_test_slots": "the number of field-test items",
    "order": "the choice of items",
    "minutes": "the time limit",
    "decimal_mark": "the decimal mark",
    "show_results": "showing the results",
}
# What the API has set stays in force, so the form's values can conflict with it.
_LABELS = _FORM_LABELS | {"min_length": "the least number of items"}


class ApiWording(Wording):
    """Options as the fields of a test's `settings`."""

    def offers(self, name: str) -> bool:
        return name in Settings.model_fields

    def option(self, name: str) -> str:
        return name

    def setting(self, name: str, value: object) -> str:
        return f"{name} {json.dumps(value) if isinstance(value, bool) else value}"

    def together(self, settings: list[str]) -> str:
        return " and ".join(settings)


class FormWording(Wording):
    """Options as the labels of a draft's form."""

    def offers(self, name: str) -> bool:
        return name in _FORM_LABELS

    def option(self, name: str) -> str:
        return _LABELS.get(name, name.replace("_", " "))

    def setting(self, name: str, value: object) -> str:
        if isinstance(value, bool):
            return self.option(name) if value else f"not {self.option(name)}"
        return f"{self.option(name)} {value}"

    def together(self, settings: list[str]) -> str:
        return " and ".join(settings)


API, FORM = ApiWording(), FormWording()


def is_api(path: str) -> bool:
    return path.startswith("/api/")


def wording_for(path: str) -> Wording:
    return API if is_api(path) else FORM


def capitalised(message: str) -> str:
    """The message with a capital if a label opens it. The name of a file or item keeps its case."""
    if message.startswith(tuple(_LABELS.values())):
        return message[0].upper() + message[1:]
    return message
