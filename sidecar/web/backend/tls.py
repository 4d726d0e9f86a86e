"""TLS towards backends and towards clients. Each context is built once, before the workers start."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager

from sidecar.errors import InvalidInput
from sidecar.settings import Settings


def trusting(ca_bundle: str | None, setting: str) -> ssl.SSLContext:
    """Verifies certificate and host name, against the system's authorities unless a bundle is named."""
    with _loading(setting, ca_bundle):
        return ssl.create_default_context(cafile=ca_bundle)


def towards_backend(settings: Settings) -> ssl.SSLContext:
    context = trusting(settings.backend_ca_bundle, "backend_ca_bundle")
    context.check_hostname = settings.backend_verify == "full"
    if settings.backend_verify == "none":
        context.verify_mode = ssl.CERT_NONE
    if settings.backend_cert:
        with _loading("backend_cert", settings.backend_cert, settings.backend_key):
            context.load_cert_chain(settings.backend_cert, settings.backend_key, password="")
    return context


def towards_clients(settings: Settings) -> ssl.SSLContext | None:
    if settings.tls_cert is None:
        return None
    with _loading("tls_client_ca_bundle", settings.tls_client_ca_bundle):
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=settings.tls_client_ca_bundle)
    if settings.tls_client_ca_bundle:
        context.verify_mode = ssl.CERT_REQUIRED
    with _loading("tls_cert", settings.tls_cert, settings.tls_key):
        # With no password given, OpenSSL would wait at a prompt for that of an encrypted key.
        context.load_cert_chain(settings.tls_cert, settings.tls_key, password="")
    return context


@contextmanager
def _loading(setting: str, *files: str | None) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InvalidInput(
            f"Setting [{setting}]: cannot load {' with '.join(filter(None, files))}: {error.strerror}. "
            "Use readable PEM files, and keys without a password."
        ) from None
