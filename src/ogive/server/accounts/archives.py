"""ZIP archives of a thing, or of all that an account owns."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

from fastapi.responses import StreamingResponse

from ogive.server.accounts.account import Account
from ogive.server.accounts.ownership import Files, Ownership


def account_files(ownership: Ownership, account: Account) -> Files:
    """A folder for each thing that it owns, and `account.json`, which says what each is."""
    contents = []
    for kind, thing in ownership.owned(account.id):
        folder, colleagues = f"{kind.name}-{thing}", ownership.shared_with(kind.name, thing)
        names = [colleague.name for colleague in colleagues]
        contents.append({"folder": folder, "title": kind.title(thing), "shared_with": names})
        yield from ((f"{folder}/{path}", content) for path, content in kind.export(thing))
    index = {"name": account.name, "owns": contents}
    yield "account.json", json.dumps(index, indent=1, ensure_ascii=False).encode()


def _pieces(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while piece := file.read(2**20):
            yield piece


def archive(name: str, files: Files) -> StreamingResponse:
    """A download. It is whole on disk before it is sent, so a failure is never a short file."""
    with ExitStack() as unless_sent:
        file = unless_sent.enter_context(tempfile.TemporaryFile())
        with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as zipped:
            for path, content in files:
                if isinstance(content, bytes):
                    zipped.writestr(path, content)
                else:
                    with zipped.open(path, "w", force_zip64=True) as member:
                        member.writelines(content)
        unless_sent.pop_all()
    headers = {
        "Content-Disposition": f'attachment; filename="{name}.zip"',
        "Content-Length": str(file.tell()),
    }
    return StreamingResponse(_pieces(file), headers=headers, media_type="application/zip")
