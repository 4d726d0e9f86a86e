"""OpenSearch in a container, through testcontainers."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from typing import Any

import click
from docker.client import DockerClient
from docker.errors import DockerException, NotFound
from testcontainers.core.config import testcontainers_config
from testcontainers.core.container import DockerContainer

from sidecar.errors import SidecarError

IMAGE = "opensearchproject/opensearch"


def docker_answers() -> bool:
    """Only an engine on this machine counts: a remote one's loopback ports are out of reach."""
    try:
        with closing(DockerClient.from_env(timeout=5)) as engine:
            return bool(engine.api.base_url == "http+docker://localhost" and engine.ping())
    except (DockerException, OSError):
        return False


class ContainerNode:
    def __init__(self, container: Any) -> None:
        self._container = container

    def start(self) -> None:
        self._container.start()  # does nothing if it runs already

    def stop(self) -> None:
        self._container.stop(timeout=30)

    def is_running(self) -> bool:
        self._container.reload()
        return bool(self._container.status == "running")

    def log(self) -> str:
        return str(self._container.logs(tail=50).decode(errors="replace"))


@contextmanager
def container_node(
    version: str, port: int, settings: Mapping[str, str], java_options: str = ""
) -> Iterator[ContainerNode]:
    # The reaper container would listen on every interface. The `finally` below does its job.
    testcontainers_config.ryuk_disabled = True
    container = DockerContainer(f"{IMAGE}:{version}").with_envs(
        **settings,
        OPENSEARCH_JAVA_OPTS=java_options,
        DISABLE_SECURITY_PLUGIN="true",
        DISABLE_INSTALL_DEMO_CONFIG="true",
    )
    container.ports["9200/tcp"] = ("127.0.0.1", port)  # type: ignore[assignment]  # Docker takes a pair
    click.echo(f"Starting {container.image} in Docker, which downloads it the first time", err=True)
    try:
        yield ContainerNode(container.start().get_wrapped_container())
    except DockerException as error:
        raise SidecarError(f"Docker could not run {container.image}: {error}") from error
    finally:
        with suppress(NotFound):
            container.stop()
