"""Hands a request that has been read to Flask, in a worker thread."""

import io
import sys
from typing import Any

from flask import Flask
from werkzeug.test import run_wsgi_app

from sidecar.search.exchange import Reply
from sidecar.search.service import Plan
from sidecar.web.caller import Caller

# A WSGI environment joins repeated headers and respells their names, so the original travels beside it.
REQUEST_KEY = "sidecar.request"
PLAN_KEY = "sidecar.plan"
# The gateway routes searches by the backend's rules for paths, which are not Flask's, and sends them here.
SEARCH_PATH = "/search"


def call_flask(flask: Flask, caller: Caller, plan: Plan | None) -> Reply:
    request = caller.as_request()
    path, _, query = request.target.partition("?")
    environ: dict[str, Any] = {
        "REQUEST_METHOD": request.method,
        "SCRIPT_NAME": "",
        "PATH_INFO": SEARCH_PATH if plan else path,
        "QUERY_STRING": query,
        "SERVER_NAME": "sidecar",
        "SERVER_PORT": "80",
        "SERVER_PROTOCOL": "HTTP/1.1",
        "wsgi.url_scheme": caller.scheme,
        "wsgi.input": io.BytesIO(request.body),
        "wsgi.errors": sys.stderr,
        REQUEST_KEY: request,
        PLAN_KEY: plan,
    }
    environ |= {f"HTTP_{name.upper().replace('-', '_')}": value for name, value in request.headers}
    chunks, status, headers = run_wsgi_app(flask, environ, buffered=True)
    return Reply(int(status[:3]), tuple(headers), b"".join(chunks))
