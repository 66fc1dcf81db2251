"""Hashing passwords, on threads of their own, so that no learner waits for it."""

import asyncio
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from unicodedata import normalize

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError

from ogive.core.errors import InputError
from ogive.server.storage.labels import name_key

SHORTEST, LONGEST = 12, 200
_FEWEST_DIFFERENT = 5
# RFC 9106's second choice of argon2id, but in one lane, which takes one core.
HASHER = PasswordHasher(time_cost=3, memory_cost=64 * 2**10, parallelism=1)


def _give_way() -> None:
    if sys.platform == "linux":  # elsewhere, a priority is the whole process's
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 10)


# The thread that gives way does nothing but hash, so it never holds the database while it waits.
_HASHING = ThreadPoolExecutor(1, "hashing", _give_way)
_QUEUE = ThreadPoolExecutor(1, "passwords")


async def in_turn[**P, T](work: Callable[P, T], *args: P.args, **keywords: P.kwargs) -> T:
    """Run work that hashes, one at a time, and outside the threads that answer learners.

    So guesses that are sent together are also counted one by one.
    """
    return await asyncio.wrap_future(_QUEUE.submit(work, *args, **keywords))


def _encoded(password: str) -> bytes:
    """Keyboards compose accents in different ways."""
    return normalize("NFKC", password).encode(errors="replace")


def hashed(password: str) -> str:
    return _HASHING.submit(HASHER.hash, _encoded(password)).result()


def matches(password: str, stored: str | None) -> bool:
    """Whether it is the stored one. It takes as long where none is stored."""
    if stored is None:
        hashed(password)
        return False
    try:
        return _HASHING.submit(HASHER.verify, stored, _encoded(password)).result()
    except VerifyMismatchError:
        return False


def check_new(password: str, name: str) -> None:
    if not SHORTEST <= len(password) <= LONGEST:
        raise InputError(
            f"A password needs {SHORTEST} to {LONGEST} characters. A few unrelated words will do."
        )
    plain = name_key(password)
    is_repeated = plain in (plain + plain)[1:-1]
    is_run = any(plain in run for run in ("01234567890" * 2, "1234567890" * 3, "qwertyuiopasdfgh"))
    without_name = plain.replace(name_key(name), "").replace("password", "")
    if is_repeated or is_run or len(set(without_name)) < _FEWEST_DIFFERENT:
        raise InputError("That password is too easy to guess. A few unrelated words will do.")
