"""The processes: a gunicorn master that loads the engine once, and forked workers that run uvicorn."""

import gc
import ipaddress
import logging.config
import os
import shutil
import signal
import socket
import ssl
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import uvicorn
from gunicorn.app.base import BaseApplication
from gunicorn.arbiter import Arbiter
from gunicorn.workers.base import Worker

from sidecar.clustering.options import option_warnings
from sidecar.errors import InvalidInput
from sidecar.settings import Settings
from sidecar.web.backend import tls
from sidecar.web.logs import log, logging_config
from sidecar.web.protocol import raw_target_protocol
from sidecar.web.runtime import tune_runtime

# OpenSearch never closes an idle connection, and some clients fail their next request when one is.
_KEEP_ALIVE_SECONDS = 24 * 3600


def run(settings: Settings) -> None:
    """Serve until SIGTERM or SIGINT."""
    logging.config.dictConfig(logging_config(settings.log_level))
    logging.captureWarnings(True)
    client_tls = tls.towards_clients(settings)
    listener = _bind(settings.host, settings.port)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)  # drops clients that have vanished
    master = os.getpid()
    metrics_folder = tempfile.mkdtemp(prefix="shoc-metrics-")
    try:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = metrics_folder  # read as the library is imported
        tune_runtime()
        from sidecar.web.assembly import prepare

        _Master(_Site(settings, client_tls, prepare(settings)), listener).run()
    finally:
        if os.getpid() == master:  # a forked worker leaves through here too
            shutil.rmtree(metrics_folder)


@dataclass(frozen=True)
class _Site:
    settings: Settings
    tls: ssl.SSLContext | None
    create_app: Callable[[], Any]  # called on each worker's event loop


def _bind(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InvalidInput(
            f"Cannot listen on {host} port {port}: {error.strerror}. Choose another --host or --port."
        ) from None


class _Master(BaseApplication):  # type: ignore[misc]
    def __init__(self, site: _Site, listener: socket.socket) -> None:
        self._site = site
        self._host, self._port = listener.getsockname()[:2]
        self._descriptor = listener.detach()
        super().__init__()

    def load_config(self) -> None:
        settings = self._site.settings
        options = {
            "bind": f"fd://{self._descriptor}",
            "workers": settings.workers or min(4, os.cpu_count() or 1),
            "worker_class": _Worker,
            "graceful_timeout": settings.drain_timeout,
            "timeout": 30 + settings.drain_timeout,  # a draining worker sends no heartbeat
            "logconfig_dict": logging_config(settings.log_level),
            "control_socket_disable": True,
            "when_ready": self._announce,
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> _Site:
        return self._site

    def _announce(self, arbiter: Arbiter) -> None:
        gc.freeze()  # or each worker's collector would touch, and so copy, all that the master loaded
        host = f"[{self._host}]" if ":" in self._host else self._host
        url = f"{'https' if self._site.tls else 'http'}://{host}:{self._port}"
        settings = self._site.settings
        log.info("listening", extra={"url": url, "backend": settings.backend, "workers": arbiter.num_workers})
        for risk in _risks(settings, exposed=not ipaddress.ip_address(self._host).is_loopback):
            log.warning("unsafe_setting", extra={"detail": risk})
        for warning in option_warnings(settings.default_options(), settings.defaults):
            log.warning("idle_setting", extra={"detail": warning})


def _risks(settings: Settings, *, exposed: bool) -> list[str]:
    risks = {
        "Listening beyond loopback without TLS: credentials and documents cross the network in the clear. "
        "Set tls_cert, or end TLS in front of the sidecar.": exposed and not settings.tls_cert,
        "The backend's certificate is not verified. Set backend_ca_bundle instead.": (
            settings.backend_verify == "none"
        ),
        "Whoever reaches the sidecar gets whatever the backend grants to backend_cert alone.": (
            settings.backend_cert and not settings.tls_client_ca_bundle
        ),
    }
    return [risk for risk, applies in risks.items() if applies]


class _Worker(Worker):  # type: ignore[misc]
    def run(self) -> None:
        site: _Site = self.wsgi
        config = uvicorn.Config(
            site.create_app,
            factory=True,
            loop="uvloop",
            http=raw_target_protocol(site.settings.stall_timeout),
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            date_header=False,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_notify=1,
            callback_notify=self._heartbeat,
            ssl_context_factory=(lambda *_: site.tls) if site.tls else None,  # type: ignore[arg-type]
        )
        self._server = uvicorn.Server(config)
        signal.signal(signal.SIGQUIT, lambda *_: os._exit(0))  # the master's order to stop at once
        self._server.run([listener.sock for listener in self.sockets])

    async def _heartbeat(self) -> None:
        self.notify()
        if os.getppid() != self.ppid or not self.alive:  # the master was killed, or SIGTERM came during boot
            self._server.should_exit = True
