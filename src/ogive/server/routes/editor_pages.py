"""Writing items in the page, and seeing each as a learner will."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

from fastapi import APIRouter, Request, Response
from starlette.datastructures import FormData

from ogive.adaptive.blueprint import Requirements
from ogive.core.errors import InputError
from ogive.data.answers.questions import CHOICE, LETTERS, RATING, SHORT, Question
from ogive.data.naming import clean_name
from ogive.io.questions.item_markup import picture_markup
from ogive.io.questions.tables import checked_question
from ogive.server.authoring import editing
from ogive.server.authoring.material import Material
from ogive.server.authoring.pictures import Album
from ogive.server.authoring.skills import skills_in
from ogive.server.refusals import AlreadyOpenedError, RefusalError
from ogive.server.routes.draft_pages import draft_id, draft_page, title_in
from ogive.server.routes.pages import cause, go_to
from ogive.server.routes.teacher_forms import Fields, teacher_page, teacher_router
from ogive.server.schemas import Settings, TestDetails
from ogive.server.services import Id, Number, Server, Services
from ogive.server.storage.catalogue import DRAFT
from ogive.server.storage.picture_store import stored_picture
from ogive.server.storage.uploads import Uploads

_FEWEST_FIELDS, _SPARE_FIELDS = 4, 1
router = teacher_router()
public = APIRouter(include_in_schema=False)


def _typed(value: object) -> str:
    return clean_name(str(value).replace("\r\n", "\n").replace("\0", ""))


@dataclass(frozen=True, kw_only=True)
class ItemForm:
    """The editor's fields, as they were filled in.

    Attributes:
        name: Empty for a new item.
        ticked: The letters of the fields whose options are right.
        answers: The right short answers, one on each line.
        place: Where a new picture goes: an option's letter, or else the question.
    """

    name: str = ""
    type: str = CHOICE
    text: str = ""
    options: tuple[str, ...] = ()
    ticked: tuple[str, ...] = ()
    answers: str = ""
    skills: str = ""
    description: str = ""
    place: str = ""

    @classmethod
    def of(cls, question: Question) -> Self:
        is_short = question.type == SHORT
        return cls(
            name=question.name,
            type=question.type,
            text=question.text,
            options=question.options,
            ticked=() if is_short else question.key,
            answers="\n".join(question.key) if is_short else "",
            skills=", ".join(question.skills),
        )

    @classmethod
    def sent(cls, form: FormData) -> Self:
        single = ("name", "type", "text", "answers", "skills", "description", "place")
        return cls(
            **{field: _typed(form.get(field, "")) for field in single},
            options=tuple(map(_typed, form.getlist("option")))[: len(LETTERS)],
            ticked=tuple(map(_typed, form.getlist("right"))),
        )

    @property
    def option_fields(self) -> dict[str, str]:
        """The options' texts by letter, with empty fields for more."""
        filled = max((n for n, text in enumerate(self.options, 1) if text), default=0)
        texts = [*self.options[:filled], *[""] * max(_SPARE_FIELDS, _FEWEST_FIELDS - filled)]
        return dict(zip(LETTERS, texts, strict=False))

    def with_picture(self, file: str) -> Self:
        if not self.description:
            raise InputError("Describe the picture, for learners who cannot see it.")
        markup, options = picture_markup(file, self.description), self.option_fields
        if self.type == SHORT or self.place not in options:
            return replace(self, text=f"{self.text}\n{markup}".strip())
        options[self.place] = f"{options[self.place]}\n{markup}".strip()
        return replace(self, options=tuple(options.values()))

    def question(self) -> Question:
        """The item that the form describes, without the hidden fields of other types."""
        if self.type not in (CHOICE, SHORT, RATING):
            raise InputError("Choose the kind of item.")
        filled = {letter: text for letter, text in self.option_fields.items() if text}
        key = [LETTERS[n] for n, letter in enumerate(filled) if letter in self.ticked]
        if self.type == CHOICE and (empty := sorted(set(self.ticked) - set(filled))):
            raise InputError(f"Option {empty[0]} is ticked as right, but is empty.")
        if self.type == CHOICE and filled and not key:
            raise InputError("Tick the option that is right.")
        if self.type == SHORT:
            filled, key = {}, list(filter(None, map(str.strip, self.answers.split("\n"))))
            if not key:
                raise InputError("Give at least one right answer.")
        try:
            question = checked_question(
                self.name or "q1",
                self.type,
                self.text,
                tuple(filled.values()),
                () if self.type == RATING else key,
            )
        except InputError as error:
            raise InputError(f"This item {error}") from None
        return replace(question, skills=skills_in(self.skills) if question.key else ())


def _written(item: ItemForm, uploads: Uploads) -> tuple[Question, dict[str, bytes]]:
    """The item, and its new picture by its stored name."""
    uploads.check_complete()
    sent = uploads.under("picture")
    album = Album({"The file": sent[0].content} if sent else {})
    question = (item.with_picture("The file") if sent else item).question()
    return album.linked(question), album.stored


def _editor(
    request: Request,
    test: TestDetails | None,
    item: ItemForm,
    error: str = "",
    **values: object,
) -> Response:
    usual: dict[str, object] = {
        "title": "",
        "kept": (),
        "saved": None,
        "number": None,
        "can_add": True,
        "is_saved": "saved" in request.query_params,
    }
    return teacher_page(request, "editor", error, test=test, item=item, **usual | values)


def _draft(server: Services, test: str) -> TestDetails:
    if (details := server.tests.details(test)).status != DRAFT:
        raise AlreadyOpenedError
    return details


def _numbered(server: Services, test: TestDetails, number: int) -> tuple[Question, int]:
    """The item, and how many the test has."""
    delivery = server.tests.delivery_for(test)
    if not delivery.has_content or number > len(questions := delivery.material.questions):
        raise RefusalError(404, "There is no such item. It may have been removed.")
    return questions[number - 1], len(questions)


def _onward(test: str, number: int, form: FormData) -> Response:
    step = "?saved=1" if "another" in form else f"/{number}?saved=1"
    return go_to(f"/teacher/tests/{test}/items{step}")


@router.get("/write")
def first_item(request: Request) -> Response:
    return _editor(request, None, ItemForm())


@router.post("/write")
def write(request: Request, server: Server, form: Fields) -> Response:
    """Make a draft together with its first item, so that none is ever empty."""
    item, uploads = ItemForm.sent(form), Uploads(server.database, request.state.account.id, form)
    test = draft_id(form, *uploads.fingerprint())
    try:
        title = title_in(form)
        question, pictures = _written(replace(item, name=""), uploads)
        material = Material(None, [question], Requirements(), pictures=pictures)
        server.tests.create(request.state.account.id, title, material, Settings(), test)
    except InputError as error:
        if not server.tests.has(test):
            kept, title = uploads.hold(), str(form.get("title", ""))
            return _editor(request, None, item, cause(error), title=title, kept=kept)
    uploads.release()
    return _onward(test, 1, form)


@router.get("/tests/{test}/items")
def new_item(test: Id, request: Request, server: Server) -> Response:
    return _editor(request, _draft(server, test), ItemForm())


@router.get("/tests/{test}/items/{number}")
def edit(test: Id, number: Number, request: Request, server: Server) -> Response:
    details = _draft(server, test)
    question, _ = _numbered(server, details, number)
    can_add = server.tests.delivery(test).material.bank is None
    item = ItemForm.of(question)
    return _editor(request, details, item, saved=question, number=number, can_add=can_add)


@router.post("/tests/{test}/items")
def save(test: Id, request: Request, server: Server, form: Fields) -> Response:
    details, item = _draft(server, test), ItemForm.sent(form)
    uploads = Uploads(server.database, request.state.account.id, form)
    try:
        question, pictures = _written(item, uploads)
        change = partial(editing.rewritten if item.name else editing.added, question=question)
        material = server.tests.edit(request.state.account.id, test, change, pictures)
        names = [edited.name for edited in material.questions]
    except InputError as error:
        can_add = server.tests.delivery(test).material.bank is None
        return _editor(request, details, item, cause(error), kept=uploads.hold(), can_add=can_add)
    return _onward(test, names.index(item.name) + 1 if item.name else len(names), form)


def _rearranged(
    request: Request, server: Services, test: str, change: Callable[[Material], Material], at: int
) -> Response:
    try:
        count = len(server.tests.edit(request.state.account.id, test, change).questions)
    except InputError as error:
        return draft_page(request, server, server.tests.details(test), cause(error))
    return go_to(f"/teacher/tests/{test}?item={min(at, count)}#item-{min(at, count)}")


@router.post("/tests/{test}/items/{number}/move")
def move(test: Id, number: Number, request: Request, server: Server, form: Fields) -> Response:
    """Move the item that the form names to this place."""
    change = partial(editing.moved, name=str(form.get("name")), position=number - 1)
    return _rearranged(request, server, test, change, number)


@router.post("/tests/{test}/items/{number}/remove")
def remove(test: Id, number: Number, request: Request, server: Server, form: Fields) -> Response:
    change = partial(editing.removed, name=str(form.get("name")))
    return _rearranged(request, server, test, change, number)


@router.get("/tests/{test}/preview/{number}")
def preview(test: Id, number: Number, request: Request, server: Server) -> Response:
    details = server.tests.details(test)
    question, count = _numbered(server, details, number)
    return teacher_page(
        request, "preview", test=details, question=question, number=number, count=count
    )


@public.get("/pictures/{token}")
def picture(token: str, server: Server) -> Response:
    """A stored picture. Only whoever has been shown its item can know its name."""
    content = stored_picture(server.tests.database, token)
    return Response(content, media_type=f"image/{token.rpartition('.')[2]}")
