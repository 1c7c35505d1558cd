"""The `agentnote-app` command. Each subcommand imports only what it needs, so that `report` starts quickly."""

import json
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from agentnote_core.errors import AgentNoteError
from agentnote_service import operating
from agentnote_service.client import commands

if TYPE_CHECKING:
    from agentnote_core.config import PromptDetail


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except AgentNoteError as error:
            from agentnote_core.redaction import printable

            raise click.ClickException(printable(str(error))) from None


@click.group(cls=_Commands, commands=[*operating.COMMANDS, *commands.COMMANDS])
@click.version_option(package_name="agentnote-app")
def main() -> None:
    """Put the prompts behind each commit into its pull request."""


@main.command()
@click.argument("base", required=False)
@click.option("--head", default="HEAD", show_default=True, help="The branch or commit to report on.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with every prompt.")
@click.option("--prompt-detail", type=click.Choice(["compact", "full"], case_sensitive=False))
def report(base: str | None, head: str, as_json: bool, prompt_detail: "PromptDetail | None") -> None:
    """Print the report for the commits since BASE, by default the default branch."""
    from agentnote_core.git.checkout import Checkout
    from agentnote_core.report.json_view import report_json
    from agentnote_core.report.markdown import render_report

    checkout = Checkout(Path.cwd())
    config, result = checkout.config(), checkout.report(base, head)
    if not result.records:
        fetch = "git fetch origin 'refs/notes/*:refs/notes/*' 'refs/entire/*:refs/entire/*'"
        advice = f"A clone has no notes until you run: {fetch}" if result.commits else "Name an earlier BASE."
        click.echo(f"{result.coverage}. {advice}", err=True)
    if as_json:
        click.echo(json.dumps(report_json(result), indent=2, ensure_ascii=False).encode())
    elif result.commits:
        config = replace(config, prompt_detail=prompt_detail or config.prompt_detail)
        click.echo((render_report(result, config, notes_overdue=False) or "").encode())
