"""A bounded load on loopback: 1,000 open sittings, beside an endpoint that only commits."""

import asyncio
import contextlib
import json
import subprocess
import sys
import time
from collections import deque

import numpy as np

from benchmarks.running import show

WORKLOADS = ("serve",)
COLUMNS = (
    "Route",
    "Requests a second",
    "Ratio to bare",
    "Target",
    "99th percentile, ms",
    "Errors",
    "Met",
)
SITTINGS, ITEMS, SKILLS, LENGTH, CONNECTIONS, MOST_SECONDS = 1000, 350, 8, 10, 32, 300
DESIGNS = {
    "default": ({}, 0.5),
    "randomesque": ({"randomesque": 5}, ""),
    "exposure cap": ({"max_exposure": 0.2}, ""),
}


@contextlib.contextmanager
def serving(*command):
    with subprocess.Popen(
        [sys.executable, "-m", *command], stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            lines = {}
            while "Database" not in lines:
                name, *rest = process.stdout.readline().split()
                lines[name] = rest
            yield int(lines["Learners"][0].rpartition(":")[2]), lines.get("Secret", [""])[0]
        finally:
            process.terminate()


async def _send_all(port, waiting, follow):
    """A client library would cost as much as the server does, on the same cores."""
    seconds, errors = [], 0

    async def connection():
        nonlocal errors
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        while waiting:
            line, headers, body = request = waiting.popleft()
            content = body.encode() if isinstance(body, str) else json.dumps(body).encode()
            kind = "x-www-form-urlencoded" if isinstance(body, str) else "json"
            headers += f"Content-Type: application/{kind}\r\nContent-Length: {len(content)}\r\n"
            started = time.perf_counter()
            writer.write(f"{line} HTTP/1.1\r\nHost: x\r\n{headers}\r\n".encode() + content)
            head = await reader.readuntil(b"\r\n\r\n")
            reply = await reader.readexactly(
                int(head.partition(b"content-length:")[2].partition(b"\r")[0] or 0)
            )
            seconds.append(time.perf_counter() - started)
            if int(head[9:12]) < 400:
                waiting.extend(
                    follow(request, json.loads(reply) if reply[:1] == b"{" else head + reply) or ()
                )
            else:
                errors += 1
        writer.close()

    started = time.perf_counter()
    async with asyncio.timeout(MOST_SECONDS):
        await asyncio.gather(*(connection() for _ in range(min(CONNECTIONS, len(waiting)))))
    return len(seconds) / (time.perf_counter() - started), 1000 * np.quantile(seconds, 0.99), errors


def load(port, requests, follow=lambda request, reply: None):
    """The rate, the 99th percentile and the errors. `follow` gives what a reply leads to."""
    return asyncio.run(_send_all(port, deque(requests), follow))


def once(port, line, headers, body=""):
    replies = []
    figures = load(port, [(line, headers, body)], lambda _, reply: replies.append(reply))
    return figures, replies[0]


def bearer(token):
    return f"Authorization: Bearer {token}\r\n"


def report(route, figures, bare=None, target=""):
    rate, slowest, errors = figures
    met = not errors and (not target or rate / bare >= target)
    show(
        route,
        f"{rate:,.{0 if rate > 20 else 1}f}",
        f"{rate / bare:.2f}" if bare else "",
        target,
        f"{slowest:.0f}",
        errors,
        "yes" if met else "NO",
    )
    return met


def make_test(rng):
    needs = rng.random((ITEMS, SKILLS)).argsort() < rng.integers(1, 4, (ITEMS, 1))
    bank = [
        {"item": f"i{n}", "guess": rng.uniform(0.05, 0.25), "slip": rng.uniform(0.05, 0.25)}
        | {f"s{k}": int(own) for k, own in enumerate(row)}
        for n, row in enumerate(needs)
    ]
    items = [
        {"item": f"i{n}", "text": f"Question {n}", "options": "yes|no", "key": "A"}
        for n in range(ITEMS)
    ]
    return {"title": "Load", "bank": bank, "items": items}


def give_test(port, teacher, made, design, rng):
    """Every sitting is started before any answers; then they take turns."""
    figures, waiting = {}, []
    figures["create"], test = once(
        port,
        "POST /api/tests",
        teacher,
        made | {"settings": {"length": LENGTH, "show_results": True, **design}},
    )
    once(port, f"POST /api/tests/{test['id']}/open", teacher)

    def answer(view, headers):
        if view["item"]:
            body = {"position": view["item"]["position"], "response": "AB"[rng.integers(2)]}
            yield f"POST /api/sittings/{view['id']}/answers", headers, body

    joins = [
        ("POST /api/join", "", {"code": test["code"], "name": f"p{n}"}) for n in range(SITTINGS)
    ]
    figures["join"] = load(
        port, joins, lambda _, view: waiting.extend(answer(view, bearer(view["token"])))
    )
    figures["answer"] = load(port, waiting, lambda request, view: answer(view, request[1]))
    return figures, test, waiting


def other_routes(port, secret, test, sittings):
    signed_in = once(port, "POST /sign-in", "", f"secret={secret}")[1]
    cookie = f"Cookie: {signed_in.decode().partition('set-cookie: ')[2].partition(';')[0]}\r\n"
    tokens = [headers.split()[-1] for _, headers, _ in sittings]
    ids = [token.partition(".")[0] for token in tokens]
    yield (
        "a sitting, as JSON",
        load(
            port,
            [
                (f"GET /api/sittings/{own}", bearer(token), "")
                for own, token in zip(ids, tokens, strict=True)
            ],
        ),
    )
    yield (
        "a learner's page",
        load(
            port,
            [
                (f"GET /sitting/{own}", f"Cookie: ogive_learner={token}\r\n", "")
                for own, token in zip(ids, tokens, strict=True)
            ],
        ),
    )
    yield (
        "a replayed record",
        load(port, [(f"GET /api/sittings/{own}/record", bearer(secret), "") for own in ids[:200]]),
    )
    yield "the heat map of all", once(port, f"GET /teacher/tests/{test['id']}/class", cookie)[0]
    for kind in ("results", "responses", "answers"):
        yield (
            f"{kind}.csv",
            once(port, f"GET /api/tests/{test['id']}/{kind}.csv", bearer(secret))[0],
        )


def run_workload(name, options, folder):
    rng, place = np.random.default_rng(options.seed), options.database or str(folder / "ogive.db")
    request = ("POST /api/sittings/a/answers", bearer("a" * 53), {"position": 1, "response": "A"})
    with serving("benchmarks.bare_server", options.database or str(folder / "bare.db")) as (
        port,
        _,
    ):
        load(port, [request] * 500)
        bare = load(port, [request] * SITTINGS * LENGTH)
    met = [report("bare: one commit", bare)]
    with serving("ogive", "serve", "--database", place, "--port", "0", "--new-secret") as (
        port,
        secret,
    ):
        once(port, "GET /", "")
        made = make_test(rng)
        for label, (design, target) in DESIGNS.items():
            figures, test, sittings = give_test(port, bearer(secret), made, design, rng)
            met.append(report(f"an answer, {label}", figures["answer"], bare[0], target))
            if not design:
                met += [
                    report("joining", figures["join"], bare[0]),
                    report("making a test", figures["create"]),
                ]
                met += [report(*own) for own in other_routes(port, secret, test, sittings)]
    return all(met)
