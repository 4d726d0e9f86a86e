"""conda-forge's OpenSearch and a JDK for it, installed once into a cache folder."""

import asyncio
import fcntl
import os
from pathlib import Path

import click
import rattler

from sidecar.errors import SidecarError


def cache_folder() -> Path:
    if os.geteuid() == 0:
        # OpenSearch refuses to run as root, and no other user can reach root's home.
        return Path("/var/cache/shoc-sidecar")
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "shoc-sidecar"


def installed_prefix(version: str) -> Path:
    """The conda prefix that holds this version. Several processes may ask at once."""
    prefix = cache_folder() / f"opensearch-{version}"
    # The package lacks this folder and the server needs it. Made last, it also marks a whole installation.
    plugins = prefix / "libexec/opensearch/plugins"
    umask = os.umask(0o022)  # the server may run as another user
    try:
        cache_folder().mkdir(parents=True, exist_ok=True)
        with (cache_folder() / f"{prefix.name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not plugins.exists():
                click.echo(
                    f"Downloading OpenSearch {version} and Java (about 350 MB, once) to {prefix}",
                    err=True,
                )
                asyncio.run(_install(version, prefix))
                plugins.mkdir()
    finally:
        os.umask(umask)
    return prefix


async def _install(version: str, prefix: Path) -> None:
    # 2.19 does not start on the newest JDK, which its package would pull in.
    java = "openjdk 21.*" if version.startswith("2.") else "openjdk 25.*"
    try:
        records = await rattler.solve(
            ["conda-forge"],
            [f"opensearch =={version}", java],
            gateway=rattler.Gateway(cache_dir=prefix.parent / "repodata"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, cache_dir=prefix.parent / "packages", show_progress=True)
    except Exception as error:  # rattler's errors share no base class
        raise SidecarError(f"Could not install OpenSearch {version} from conda-forge: {error}") from error
