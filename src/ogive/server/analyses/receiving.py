"""Reading a form whose files go to disk as they arrive."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import BinaryIO

from fastapi import Request
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header
from starlette.concurrency import run_in_threadpool

from ogive.server.analyses.folders import Upload
from ogive.server.analyses.service import Analyses
from ogive.server.refusals import RefusalError

_MOST_PARTS, _MOST_TEXT = 500, 2**20
_NO_FORM = "Send a whole form as multipart/form-data, as curl -F does."


@dataclass
class Form:
    """What was sent, by field. A file's field that was left empty is in neither."""

    texts: dict[str, list[str]] = field(default_factory=dict)
    uploads: dict[str, Upload] = field(default_factory=dict)


class _Reader:
    """Fills a `Form` from the pieces of a request's body."""

    def __init__(self, boundary: bytes, analyses: Analyses, used: int) -> None:
        self.analyses, self.used = analyses, used
        self.form, self.is_whole = Form(), False
        self._parts = self._text_size = self._upload_size = 0
        self._name, self._header, self._disposition, self._text = "", b"", b"", bytearray()
        self._file: BinaryIO | None = None
        self.parser = MultipartParser(
            boundary,
            {
                "on_part_begin": self._begin_part,
                "on_header_field": self._add_to_header,
                "on_header_value": self._add_to_header,
                "on_header_end": self._end_header,
                "on_headers_finished": self._begin_content,
                "on_part_data": self._add_content,
                "on_part_end": self._end_part,
                "on_end": self._end,
            },
        )

    def _begin_part(self) -> None:
        self._disposition, self._text = b"", bytearray()
        self._parts += 1
        self._count_text(0)

    def _count_text(self, size: int) -> None:
        self._text_size += size
        if self._text_size > _MOST_TEXT or self._parts > _MOST_PARTS:
            raise RefusalError(413, f"A form may have {_MOST_PARTS} fields, with 1 MB of text.")

    def _add_to_header(self, data: bytes, start: int, end: int) -> None:
        self._count_text(end - start)
        self._header += data[start:end]

    def _end_header(self) -> None:
        if self._header.lower().startswith(name := b"content-disposition"):
            self._disposition = self._header[len(name) :]
        self._header = b""

    def _begin_content(self) -> None:
        said = parse_options_header(self._disposition)[1]
        self._name = said.get(b"name", b"").decode(errors="replace")
        if sent := said.get(b"filename"):
            if self._name in self.form.uploads:
                raise RefusalError(422, f"{self._name[:40]} takes one file, and was given more.")
            upload = Upload(sent.decode(errors="replace"), self.analyses.folders.incoming())
            self.form.uploads[self._name], self._file = upload, upload.path.open("wb")

    def _add_content(self, data: bytes, start: int, end: int) -> None:
        if self._file:
            self._upload_size += end - start
            self.analyses.check_room(self.used, self._upload_size)
            self._file.write(data[start:end])
        else:
            self._count_text(end - start)
            self._text += data[start:end]

    def _end_part(self) -> None:
        if self._file:
            self._file.close()
            self._file = None
        elif self._text:
            self.form.texts.setdefault(self._name, []).append(self._text.decode())

    def _end(self) -> None:
        self.is_whole = True

    def discard(self) -> None:
        """Remove the files that no data set has taken."""
        for upload in self.form.uploads.values():
            if self._file:
                self._file.close()
            upload.path.unlink(missing_ok=True)


@asynccontextmanager
async def received(request: Request, analyses: Analyses) -> AsyncIterator[Form]:
    """A teacher's form. Its uploads last until the end, unless `create` or `attach` takes them."""
    kind, said = parse_options_header(request.headers.get("content-type"))
    if kind != b"multipart/form-data" or not said.get(b"boundary"):
        raise RefusalError(422, _NO_FORM)
    await run_in_threadpool(analyses.warm)
    used, reader = await run_in_threadpool(analyses.used, request.state.account.id), None
    try:
        try:
            reader = _Reader(said[b"boundary"], analyses, used)
            async for piece in request.stream():
                await run_in_threadpool(reader.parser.write, piece)
        except FormParserError, UnicodeDecodeError:
            raise RefusalError(422, _NO_FORM) from None
        except OSError as error:
            raise RefusalError(507, f"The server cannot store it ({error.strerror}).") from None
        if not reader.is_whole:
            raise RefusalError(422, _NO_FORM)
        yield reader.form
    finally:
        if reader:
            reader.discard()
