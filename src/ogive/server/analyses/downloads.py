"""Sending uploads and results so that none can act with the teacher's sign-in."""

from pathlib import Path

from fastapi.responses import FileResponse

from ogive.server.refusals import RefusalError

REPORT = "report.html"
# Without allow-same-origin, a report is of no site: it can read no page, cookie or storage of the
# server's. Its scripts draw the charts, save them and print, but can ask no host for anything.
_REPORT_POLICY = (
    "sandbox allow-scripts allow-downloads allow-modals; default-src 'none'; "
    "img-src data: blob:; style-src 'unsafe-inline'; script-src 'unsafe-inline' 'unsafe-eval'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
)
_INERT_POLICY = "sandbox; default-src 'none'; frame-ancestors 'none'"
_TYPES = {".csv": "text/csv", ".json": "application/json"}


def _response(path: Path, kind: str, policy: str, disposition: str) -> FileResponse:
    if not path.is_file():
        raise RefusalError(404, f"{path.name} is no longer in the server's folder of files.")
    return FileResponse(
        path,
        media_type=kind,
        headers={"content-security-policy": policy},
        filename=path.name,
        content_disposition_type=disposition,
    )


def download(path: Path) -> FileResponse:
    """Any file, to be saved and never shown."""
    kind = _TYPES.get(path.suffix, "application/octet-stream")
    return _response(path, kind, _INERT_POLICY, "attachment")


def shown_result(path: Path) -> FileResponse:
    """A run's result: a report to be read in the browser, and any other to be saved."""
    if path.name == REPORT:
        return _response(path, "text/html", _REPORT_POLICY, "inline")
    return download(path)
