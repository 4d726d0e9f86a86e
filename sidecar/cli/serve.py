"""`shoc serve`. Its flags derive from the one declaration of the settings."""

import os
from functools import cached_property
from pathlib import Path
from typing import Any

import click


class SettingsCommand(click.Command):
    """Imports the settings only when its flags are needed, so that `shoc --help` stays quick."""

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        return [*self._flags, *super().get_params(ctx)]

    @cached_property
    def _flags(self) -> list[click.Parameter]:
        from sidecar.settings import SETTINGS, is_list

        return [
            click.Option(
                [f"--{name.replace('_', '-')}"],
                multiple=is_list(name),
                metavar="JSON" if isinstance(setting.default, dict) else "VALUE",
                help=setting.help.replace("`", "")
                + (
                    f" [default: {setting.default}]" if isinstance(setting.default, str | int | float) else ""
                ),
            )
            for name, setting in SETTINGS.items()
        ]


@click.command(cls=SettingsCommand)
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
    from sidecar.settings import load_settings
    from sidecar.web.server import run

    run(load_settings(config, os.environ, flags))
