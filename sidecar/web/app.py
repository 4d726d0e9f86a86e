"""The Flask application: the sidecar's own paths, all under `/_shoc/`."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

import msgspec
from flask import Blueprint, Flask, Response, redirect, request, send_from_directory
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from werkzeug.exceptions import HTTPException, MethodNotAllowed
from werkzeug.wrappers import Response as AnyResponse

from sidecar.search.cluster_api import answer_cluster
from sidecar.search.clusterer import Clusterer
from sidecar.search.config import SearchConfig
from sidecar.search.metasearch.service import Metasearch
from sidecar.search.service import SearchService
from sidecar.search.wire.messages import Reply
from sidecar.search.wire.replies import error_reply
from sidecar.ui import CONTENT_SECURITY_POLICY, STATIC_FOLDER
from sidecar.ui.joining import EXPLORER_STYLES, joined_script, joined_styles
from sidecar.web import metrics
from sidecar.web.caller import Caller, HungUp
from sidecar.web.failures import failure_reply
from sidecar.web.openapi import describe_api


class _Flask(Flask):
    """Its `async def` views run on the worker's event loop, which owns the connections to the backend."""

    def __init__(self) -> None:
        super().__init__(__name__, static_folder=None)
        self._loop = asyncio.get_running_loop()

    def async_to_sync(self, func: Callable[..., Coroutine[Any, Any, Any]]) -> Callable[..., Any]:
        async def while_connected(**arguments: Any) -> Any:
            with _caller().while_connected():
                return await func(**arguments)

        def view(**arguments: Any) -> Any:
            return asyncio.run_coroutine_threadsafe(while_connected(**arguments), self._loop).result()

        return view


def create_app(
    service: SearchService,
    metasearch: Metasearch,
    config: SearchConfig,
    backend_up: Callable[[], Awaitable[bool]],
) -> Flask:
    app = _Flask()
    app.url_map.merge_slashes = False  # Flask would redirect, to an address made from the Host header
    own = Blueprint("own", __name__, url_prefix="/_shoc")
    _add_clustering(own, service.clusterer, metasearch, config)
    _add_operations(own, config, backend_up)
    _add_explorer(own)
    own.after_request(_with_browser_protections)
    app.register_blueprint(own)

    @app.errorhandler(HungUp)
    def hung_up(_: HungUp) -> Response:
        return Response(status=HungUp.STATUS)

    @app.errorhandler(HTTPException)
    def no_such_path(error: HTTPException) -> Response:
        reason = f"{error.name}. The sidecar's own paths are listed at /_shoc/openapi.json."
        response = _response(error_reply(error.code or 400, "shoc_path_exception", reason))
        if isinstance(error, MethodNotAllowed):
            response.allow.update(error.valid_methods or ())
        return response

    @app.errorhandler(Exception)
    def failed(error: Exception) -> Response:
        return _response(failure_reply(error, request.headers.get("X-Opaque-Id")))

    return app


def _add_clustering(
    own: Blueprint, clusterer: Clusterer, metasearch: Metasearch, config: SearchConfig
) -> None:
    @own.post("/cluster")
    async def cluster() -> Response:
        return _response(await answer_cluster(_caller().as_request(), clusterer, config))

    @own.post("/metasearch")
    async def search_sources() -> Response:
        return _response(await metasearch.answer(_caller().as_request()))

    @own.get("/metasearch")
    async def list_sources() -> Response:
        return _response(await metasearch.list_sources(_caller().as_request()))


def _add_operations(own: Blueprint, config: SearchConfig, backend_up: Callable[[], Awaitable[bool]]) -> None:
    @own.get("/health")
    def health() -> Response:
        return _json({"status": "ok"})

    @own.get("/ready")
    async def ready() -> Response:
        if await backend_up():
            return _json({"status": "ready"})
        return _response(error_reply(503, "shoc_backend_exception", "No backend node answers."))

    @own.get("/metrics")
    def exposition() -> Response:
        return Response(metrics.exposition(), content_type=CONTENT_TYPE_PLAIN_0_0_4)

    @own.get("/openapi.json")
    def openapi() -> Response:
        return _json(describe_api(config.defaults))


def _add_explorer(own: Blueprint) -> None:
    # Redirects are relative, so that they hold under any path prefix.
    @own.get("/ui")
    def to_folder() -> AnyResponse:
        query = request.query_string.decode("latin-1")
        return redirect(f"ui/?{query}" if query else "ui/")

    @own.get("/ui/")
    @own.get("/ui/<path:name>")
    def explorer(name: str = "index.html") -> Response:
        return send_from_directory(STATIC_FOLDER, name)

    @own.get("/ui/joined.js")
    def script() -> AnyResponse:
        return _revalidated(joined_script("explorer.js"), "text/javascript")

    @own.get("/ui/joined.css")
    def styles() -> AnyResponse:
        return _revalidated(joined_styles(EXPLORER_STYLES), "text/css")


def _revalidated(text: str, mimetype: str) -> AnyResponse:
    """The browser keeps it, and asks each time whether it has changed."""
    response = Response(text, mimetype=mimetype, headers={"Cache-Control": "no-cache"})
    response.add_etag()
    return response.make_conditional(request)


def _with_browser_protections(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = CONTENT_SECURITY_POLICY
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Referrer-Policy"] = "no-referrer"
    response.headers.setdefault("Cache-Control", "no-store")
    for name in [name for name, _ in response.headers if name.lower().startswith("access-control-")]:
        del response.headers[name]  # a backend's refusal may carry them
    return response


def _caller() -> Caller:
    """WSGI joins repeated headers and respells their names, so the backend gets them from here."""
    caller: Caller = request.environ["asgi.scope"]["caller"]
    return caller


def _response(reply: Reply) -> Response:
    return Response(reply.body, reply.status, list(reply.headers))


def _json(value: object) -> Response:
    return Response(msgspec.json.encode(value), content_type="application/json")
