"""The opensearch-py client of the commands: credentials, TLS, exact numbers and plain errors."""

import json
import ssl
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import Any
from urllib.parse import unquote

import msgspec
import opensearchpy
import urllib3

from sidecar.errors import BackendError, InvalidInput

ENCODER = msgspec.json.Encoder(decimal_format="number")
TIMEOUT_SECONDS = 120


class ExactNumbers(opensearchpy.JSONSerializer):
    """12.50 stays 12.50, and 1.10 does not become 1.1."""

    def dumps(self, data: Any) -> str:
        return data if isinstance(data, str) else ENCODER.encode(data).decode()

    def loads(self, s: str) -> Any:
        try:
            return json.loads(s, parse_float=Decimal)
        except ValueError as error:
            raise opensearchpy.SerializationError(s) from error


@contextmanager
def connected(
    url: str, headers: dict[str, str] | None = None, tls: ssl.SSLContext | None = None
) -> Iterator[opensearchpy.OpenSearch]:
    """A client whose failures leave the block as BackendError, without the URL's password."""
    address = _parse(url)
    shown = address._replace(auth=None).url
    secure = address.scheme == "https"
    client = opensearchpy.OpenSearch(
        [
            {
                "host": address.host,
                "port": address.port or (443 if secure else 80),
                "url_prefix": address.path or "",
            }
        ],
        headers=(basic_authorization(unquote(address.auth)) if address.auth else {}) | (headers or {}),
        use_ssl=secure,
        ssl_context=tls if secure else None,
        serializer=ExactNumbers(),
        timeout=TIMEOUT_SECONDS,
        max_retries=0,
        pool_maxsize=4,
    )
    try:
        with client, warnings.catch_warnings():
            warnings.simplefilter("ignore", opensearchpy.OpenSearchWarning)
            warnings.simplefilter("ignore", urllib3.exceptions.InsecureRequestWarning)  # it was asked for
            yield client
    except opensearchpy.SSLError as error:
        raise BackendError(
            f"TLS with {shown} failed: {error.error}. A private authority needs --ca-bundle."
        ) from None
    except opensearchpy.ConnectionError as error:
        cause = error.error.rpartition(": ")[2] if isinstance(error.error, str) else error.error
        raise BackendError(f"No answer from {shown}: {cause}. Start the server, or give its --url.") from None
    except opensearchpy.AuthenticationException:
        raise BackendError(f"{shown} wants valid credentials. Give --user or --api-key.") from None
    except opensearchpy.TransportError as error:
        raise BackendError(
            f"{shown} answered {error.status_code}: {error_reason(error.info or error.error)}"
        ) from None
    except opensearchpy.SerializationError:
        raise BackendError(f"{shown} does not answer in JSON. Is it a search server?") from None


def basic_authorization(user_and_password: str) -> dict[str, str]:
    return urllib3.make_headers(basic_auth=user_and_password, basic_auth_encoding="utf-8")


def error_reason(error: Any) -> str:
    """The words of an error envelope, or of one bulk item's error."""
    match error:
        case {"error": inner} | {"root_cause": [inner, *_]}:
            return error_reason(inner)
        case {"reason": str(reason), "caused_by": cause}:
            return f"{reason}: {error_reason(cause)}"
        case {"reason": str(reason)}:
            return reason
    return str(error)[:500]


def _parse(url: str) -> urllib3.util.Url:
    try:
        address = urllib3.util.parse_url(url if "://" in url else f"http://{url}")
    except ValueError:
        address = urllib3.util.Url()
    if address.scheme not in ("http", "https") or not address.host:
        raise InvalidInput("--url must look like http://127.0.0.1:9201 or https://search.example.org.")
    return address
