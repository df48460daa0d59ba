"""The viewer: every page of a store, over HTTP, for this machine's browser alone."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from http import HTTPStatus

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from brainsweep.errors import BrainsweepError, InputError
from brainsweep.redaction import redact
from brainsweep.storage.query.database import Database
from brainsweep.storage.store import Store
from brainsweep.viewer.pages.compare_page import compare_page
from brainsweep.viewer.pages.history_page import history_page
from brainsweep.viewer.pages.list_pages import cases_page, trials_page
from brainsweep.viewer.pages.page import Page, Query, one_run
from brainsweep.viewer.pages.run_page import run_page
from brainsweep.viewer.pages.runs_page import runs_page
from brainsweep.viewer.pages.sql_page import sql_csv, sql_page
from brainsweep.viewer.pages.trial_page import trial_page
from brainsweep.viewer.render import VIEWER

# With any port, so that a tunnel may map it to another.
_LOOPBACK = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?", re.IGNORECASE)


def make_app(store: Store) -> Starlette:
    viewer = _Viewer(store)
    return Starlette(
        routes=[
            Route("/", partial(viewer.of_the_store, runs_page)),
            Route("/history", partial(viewer.of_the_store, history_page)),
            Route("/compare", partial(viewer.of_the_store, compare_page)),
            Route("/sql", partial(viewer.of_the_store, sql_page)),
            Route("/sql.csv", viewer.csv),
            Route("/runs/{run}", partial(viewer.of_a_run, lambda database, _: run_page(database))),
            Route("/runs/{run}/cases", partial(viewer.of_a_run, cases_page)),
            Route("/runs/{run}/trials", partial(viewer.of_a_run, trials_page)),
            Route("/trials/{trial}", viewer.trial),
        ],
        middleware=[Middleware(BaseHTTPMiddleware, dispatch=viewer.guard)],
        exception_handlers={HTTPException: viewer.problem, BrainsweepError: viewer.problem},
    )


class _Viewer:
    """The endpoints block, so Starlette runs each in a thread."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._headers = {
            "Content-Security-Policy": f"{VIEWER.policy}; frame-ancestors 'none'",
            "Cross-Origin-Resource-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
            "Referrer-Policy": "same-origin",
            "Cache-Control": "no-cache",
        }

    async def guard(self, request: Request, proceed: RequestResponseEndpoint) -> Response:
        if _is_foreign(request):
            refusal = "The viewer answers only its own pages, opened at localhost or 127.0.0.1.\n"
            response: Response = PlainTextResponse(refusal, HTTPStatus.FORBIDDEN)
        else:
            response = await proceed(request)
        response.headers.update(self._headers)
        return response

    def of_the_store(self, make: Callable[[Store, Query], Page], request: Request) -> Response:
        return self._html(request, make(self._store, request.query_params))

    def of_a_run(self, make: Callable[[Database, Query], Page], request: Request) -> Response:
        asked = request.path_params["run"]
        with _looking_up():
            run_id = self._store.resolve_run(None if asked == "latest" else asked)
        with one_run(self._store, run_id) as database:
            return self._html(request, make(database, request.query_params))

    def trial(self, request: Request) -> Response:
        with _looking_up():
            record, fixture = self._store.read_trial(request.path_params["trial"])
        return self._html(request, trial_page(self._store, record, fixture))

    def csv(self, request: Request) -> Response:
        # Without the byte order mark, Excel takes UTF-8 for a local code page.
        content = sql_csv(self._store, request.query_params).encode("utf-8-sig")
        attachment = {"Content-Disposition": 'attachment; filename="brainsweep.csv"'}
        return Response(content, headers=attachment, media_type="text/csv")

    def problem(self, request: Request, error: Exception) -> Response:
        if isinstance(error, HTTPException):
            status = HTTPStatus(error.status_code)
            nothing = f"The viewer has nothing to {request.method} at {request.url.path}."
            message = nothing if error.detail == status.phrase else error.detail
        else:
            status, message = HTTPStatus(400 if isinstance(error, InputError) else 503), str(error)
        title = status.phrase.capitalize()
        page = Page("problem.html", title, {"title": title, "message": redact(message)})
        return self._html(request, page, status)

    def _html(self, request: Request, page: Page, status: int = HTTPStatus.OK) -> Response:
        return HTMLResponse(VIEWER.document(page, here=request.url.path), status)


@contextmanager
def _looking_up() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise HTTPException(HTTPStatus.NOT_FOUND, str(error)) from error


def _is_foreign(request: Request) -> bool:
    """Another site's page can reach loopback too, under a name of its own or under ours."""
    host = request.headers.get("host", "")
    if not _LOOPBACK.fullmatch(host):
        return True
    if request.headers.get("origin", f"http://{host}") != f"http://{host}":
        return True
    # An image or a frame carries no Origin. A link followed from a chat is welcome.
    elsewhere = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
    return elsewhere and request.headers.get("sec-fetch-dest") != "document"
