"""OpenSearch as a child process, with its settings, data and log in a folder of its own."""

import json
import os
import pwd
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from sidecar.demo.conda import installed_prefix
from sidecar.demo.tether import tethered


class ProcessNode:
    def __init__(self, prefix: Path, folder: Path, java_options: str) -> None:
        self._prefix = prefix
        self._folder = folder
        self._java_options = java_options
        self._running = ExitStack()
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        # Nothing is inherited: JAVA_HOME or OPENSEARCH_* would be meant for another server.
        environment = {
            "PATH": os.environ.get("PATH", os.defpath),
            "LANG": "C.UTF-8",
            "OPENSEARCH_JAVA_HOME": str(self._prefix / "lib/jvm"),
            "OPENSEARCH_JAVA_OPTS": self._java_options,
            "OPENSEARCH_PATH_CONF": str(self._folder / "config"),
            "OPENSEARCH_TMPDIR": str(self._folder / "tmp"),
        }
        command = [str(self._prefix / "libexec/opensearch/bin/opensearch")]
        with (self._folder / "output.log").open("ab") as log:
            self._process = self._running.enter_context(
                tethered(
                    command, env=environment, cwd=self._folder, stdout=log, stderr=log, **_unprivileged()
                )
            )

    def stop(self) -> None:
        self._running.close()

    def is_running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def log(self) -> str:
        lines = (self._folder / "output.log").read_text(errors="replace").splitlines()
        return "\n".join(line for line in lines if not line.startswith("\t"))  # without Java's stack frames


@contextmanager
def process_node(
    version: str, port: int, settings: Mapping[str, str], java_options: str = ""
) -> Iterator[ProcessNode]:
    prefix = installed_prefix(version)
    # Beside the installation, since the temporary folder may be small or closed to other users.
    with tempfile.TemporaryDirectory(prefix="server-", dir=prefix.parent) as name:
        folder = Path(name)
        _configure(prefix, folder, {**settings, "http.port": str(port)})
        node = ProcessNode(prefix, folder, java_options)
        try:
            yield node
        finally:
            node.stop()


def _configure(prefix: Path, folder: Path, settings: Mapping[str, str]) -> None:
    """Point everything that the server writes at `folder`, so that servers can share an installation."""
    config = shutil.copytree(prefix / "libexec/opensearch/config", folder / "config")
    (folder / "tmp").mkdir()
    own = {
        "network.host": "127.0.0.1",
        "transport.port": "0",
        "path.data": str(folder / "data"),
        "path.logs": str(folder / "logs"),
    }
    (config / "opensearch.yml").write_text(json.dumps({**own, **settings}))  # JSON is YAML
    shipped = (config / "jvm.options").read_text().splitlines(keepends=True)
    (config / "jvm.options").write_text("".join(line for line in shipped if "logs/" not in line))
    if owner := _unprivileged():
        for path in [*folder.rglob("*"), folder]:
            os.chown(path, owner["user"], owner["group"])


def _unprivileged() -> dict[str, Any]:
    """Popen's arguments for leaving root behind, as OpenSearch demands."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
