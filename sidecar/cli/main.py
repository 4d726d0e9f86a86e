"""The `shoc` command. Each subcommand is the function of its name in the module of its name."""

import os
from importlib import import_module
from typing import Any

import click

from sidecar.cli.terminal import one_line
from sidecar.errors import SidecarError

COMMANDS = {
    "serve": "Run the proxy in front of a cluster.",
    "demo": "Try it out, on your own documents or on a corpus that is at hand.",
    "search": "Show the topics of a search.",
    "cluster": "Show the topics of a file or a folder.",
    "index": "Load a file or a folder into an index.",
    "topics": "Save topics in a file, to edit and serve.",
}


class Commands(click.Group):
    """Imports only the subcommand that runs, and shows its errors as one line."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        # The matrices are small, so further BLAS threads would only spin. NumPy reads this as it is imported.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        command: click.Command = getattr(import_module(f"sidecar.cli.{cmd_name}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # as in `shoc ... | head`: click ends quietly
        except (SidecarError, OSError) as error:
            raise click.ClickException(one_line(str(error))) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="shoc-sidecar")
def main() -> None:
    """Topics for OpenSearch and Elasticsearch searches."""
