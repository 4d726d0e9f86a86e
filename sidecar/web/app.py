"""The Flask application: searches that ask for topics, and the sidecar's own paths."""

from collections.abc import Callable

import msgspec
from flask import Blueprint, Flask, Response, redirect, request, send_from_directory
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from werkzeug.exceptions import HTTPException, MethodNotAllowed
from werkzeug.wrappers import Response as AnyResponse

from sidecar.search.clusterer import Clusterer
from sidecar.search.config import SearchConfig
from sidecar.search.exchange import Reply
from sidecar.search.metasearch import Metasearch
from sidecar.search.replies import error_reply
from sidecar.search.service import SearchService
from sidecar.ui import CONTENT_SECURITY_POLICY, STATIC_FOLDER
from sidecar.web import metrics
from sidecar.web.cluster_api import answer_cluster, plain_request
from sidecar.web.failures import failure_reply
from sidecar.web.openapi import describe_api
from sidecar.web.wsgi import PLAN_KEY, REQUEST_KEY, SEARCH_PATH


def create_app(
    service: SearchService, metasearch: Metasearch, config: SearchConfig, backend_up: Callable[[], bool]
) -> Flask:
    app = Flask(__name__, static_folder=None)
    app.url_map.merge_slashes = False  # Flask would redirect, to an address made from the Host header
    own = Blueprint("own", __name__, url_prefix="/_shoc")
    _add_clustering(own, service.clusterer, metasearch, config)
    _add_operations(own, config, backend_up)
    _add_explorer(own)
    own.after_request(_with_browser_protections)
    app.register_blueprint(own)

    @app.route(SEARCH_PATH, methods=["GET", "POST"])
    def search_with_topics() -> Response:
        return _response(service.answer(request.environ[PLAN_KEY]))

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
    def cluster() -> Response:
        return _response(answer_cluster(request.environ[REQUEST_KEY], clusterer, config))

    @own.post("/metasearch")
    def search_sources() -> Response:
        return _response(metasearch.answer(plain_request(request.environ[REQUEST_KEY], config.limits)))

    @own.get("/metasearch")
    def list_sources() -> Response:
        return _response(metasearch.list_sources(request.environ[REQUEST_KEY]))


def _add_operations(own: Blueprint, config: SearchConfig, backend_up: Callable[[], bool]) -> None:
    @own.get("/health")
    def health() -> Response:
        return _json({"status": "ok"})

    @own.get("/ready")
    def ready() -> Response:
        if backend_up():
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


def _with_browser_protections(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = CONTENT_SECURITY_POLICY
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Referrer-Policy"] = "no-referrer"
    response.headers.setdefault("Cache-Control", "no-store")
    for name in [name for name, _ in response.headers if name.lower().startswith("access-control-")]:
        del response.headers[name]  # a backend's refusal may carry them
    return response


def _response(reply: Reply) -> Response:
    return Response(reply.body, reply.status, list(reply.headers))


def _json(value: object) -> Response:
    return Response(msgspec.json.encode(value), content_type="application/json")
