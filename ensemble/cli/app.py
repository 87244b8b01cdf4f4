"""The typer application, built from the declarations: help, completion and usage errors."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from ensemble import __version__
from ensemble.cli.call import EXIT_USAGE, execute, remark
from ensemble.cli.commands import ALL_PANELS, GROUPS, MORE_PANELS, PANELS, load_command
from ensemble.cli.spec import ARGUMENT, FLAG, OPTION, REPEATED, WORDS, Command, Parameter
from ensemble.core.secrets import redact

Runner = Callable[[Command, dict[str, Any]], int]

_TYPES: dict[str, Any] = {
    ARGUMENT: str | None,
    OPTION: str | None,
    WORDS: list[str] | None,
    REPEATED: list[str] | None,
    FLAG: bool,
}


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"ensemble {__version__}")
        raise typer.Exit


def _declare_globals(
    root: Annotated[
        str | None, typer.Option("--root", metavar="DIR", help="The project whose ledger to use.")
    ] = None,
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    """Let several coding agents share a repository. Start with: ensemble install"""


class _Tasks(TyperGroup):
    """Describes the everyday commands, and only names the others."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for panel, names in PANELS.items():
            # Whole sentences: a model that reads this gains nothing from cut ones.
            rows = [(one.ljust(width), self.commands[one].get_short_help_str(200)) for one in names]
            with formatter.section(panel):
                formatter.write_dl(rows)
        with formatter.section("More, each explained by `ensemble COMMAND --help`"):
            formatter.write_dl([(panel, ", ".join(names)) for panel, names in MORE_PANELS.items()])


def build_app(runner: Runner = execute) -> typer.Typer:
    settings = {"help_option_names": ["-h", "--help"]}
    app = typer.Typer(
        name="ensemble",
        cls=_Tasks,
        context_settings=settings,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(_declare_globals)
    groups: dict[str, typer.Typer] = {}
    for names in ALL_PANELS.values():
        for name in names:
            group, _, last = name.rpartition(" ")
            if group and group not in groups:
                groups[group] = typer.Typer(help=GROUPS[group], no_args_is_help=True)
                app.add_typer(groups[group], name=group)
            register = (groups[group] if group else app).command
            command = load_command(name)
            help_text = inspect.getdoc(command.handler)
            register(last, help=help_text)(_wrap(command, runner))
    return app


def _wrap(command: Command, runner: Runner) -> Callable[..., None]:
    def call(**values: Any) -> None:
        for parameter in command.parameters:
            if parameter.kind in (WORDS, REPEATED):
                values[parameter.name] = list(values[parameter.name] or ())
        raise typer.Exit(runner(command, values))

    declared = [_declare(parameter) for parameter in command.parameters]
    call.__signature__ = inspect.Signature(declared)  # type: ignore[attr-defined]
    call.__annotations__ = {parameter.name: parameter.annotation for parameter in declared}
    return call


def _declare(parameter: Parameter) -> inspect.Parameter:
    details: dict[str, Any] = {
        "help": parameter.help,
        # Typer adds the brackets and dots of an argument itself.
        "metavar": (parameter.metavar if parameter.flags else parameter.metavar.strip("[]."))
        or None,
        "show_default": parameter.default is not None,
        "hidden": parameter.is_internal,
    }
    if parameter.flags:
        info = typer.Option(*parameter.flags, **details)
    else:
        info = typer.Argument(**details)
    return inspect.Parameter(
        parameter.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=False if parameter.kind == FLAG else parameter.default,
        annotation=Annotated[_TYPES[parameter.kind], info],
    )


def run_typer(tokens: list[str]) -> int:
    if not tokens or tokens[0] == "help":
        tokens = [*tokens[1:], "--help"]
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    app = build_app()
    try:
        return int(app(tokens, prog_name="ensemble", standalone_mode=False) or 0)
    except typer.TyperException as error:
        _explain(error)
        return EXIT_USAGE


def _explain(error: Any) -> None:
    """Print a usage error ourselves: typer's panel would wrap it and read it as markup."""
    context = getattr(error, "ctx", None)
    path = context.command_path if context else "ensemble"
    remark(f"{redact(error.format_message())}\nSee: {path} --help")
    if hasattr(error, "option_name") and path.split()[-1] in (
        "send",
        "note",
        "ack",
        "done",
        "search",
    ):
        remark("If that was meant as text, put -- before it.")
