"""Requests that the server will not carry out."""


class RefusalError(Exception):
    """status: the HTTP code. The message is shown to whoever asked."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status
