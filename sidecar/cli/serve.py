"""`shoc serve`. Its flags derive from the one declaration of the settings."""

import os
from pathlib import Path
from typing import Any

import click

from sidecar.cli.flags import Decorator, combined
from sidecar.clustering.options import Option
from sidecar.settings import SETTINGS, is_list, load_settings


def _setting_flag(setting: Option) -> Decorator:
    default = f" [default: {setting.default}]" if isinstance(setting.default, str | int | float) else ""
    return click.option(
        f"--{setting.name.replace('_', '-')}",
        multiple=is_list(setting.name),
        metavar="JSON" if isinstance(setting.default, dict) else "VALUE",
        help=setting.help.replace("`", "") + default,
    )


@click.command()
@combined(*map(_setting_flag, SETTINGS.values()))
@click.option(
    "--config",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    envvar="SHOC_CONFIG",
    help="A TOML file of settings.",
)
def serve(config: Path | None, **flags: Any) -> None:
    """Run the proxy in front of a cluster.

    Each flag is also a variable, such as SHOC_BACKEND, and a key in the --config file.
    Flags override variables, which override the file.
    """
    from sidecar.web.server import run  # --help need not wait for the server and the engine

    run(load_settings(config, os.environ, flags))
