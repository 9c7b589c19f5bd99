"""`blackbox-learn export`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from blackbox_learn import formats
from blackbox_learn.cli import options
from blackbox_learn.cli.reading import reading_options
from blackbox_learn.errors import UsageError
from blackbox_learn.journal import beside
from blackbox_learn.models import Model
from blackbox_learn.traces import inert


@click.command()
@click.argument("source", metavar="MODEL", type=Path)
@options.outputs(f"The file to write: {' '.join(formats.FORMATS)}.", required=True)
@click.option("--no-fold", is_flag=True, help="Draw every transition as an arrow.")
@click.option("--hide-sinks", is_flag=True, help="Leave out the states that nothing leads out of.")
@click.option("--overview", is_flag=True, help="Draw only the shortest way to each state.")
@click.option(
    "--journal",
    type=Path,
    help="Where the page finds raw replies. [default: MODEL's journal, if there is one]",
)
@click.option("--no-journal", is_flag=True, help="Keep raw replies out of the page.")
@reading_options
def command(
    source: Path,
    outputs: tuple[Path, ...],
    load: Callable[[Path], Model],
    no_fold: bool,
    journal: Path | None,
    no_journal: bool,
    **flags: bool,
) -> None:
    """Write MODEL (.json, .dot or .aut) as a picture, a page or another tool's input."""
    model = load(source)
    chosen: dict[str, Any] = {name: True for name, given in flags.items() if given}
    chosen |= {"fold": False} if no_fold else {}
    chosen |= {"journal": journal} if journal else {}
    taken = {}
    for output in outputs:
        formats.check_target(output, type(model))
        if output.exists() and output.samefile(source):
            raise UsageError(f"{output} is the model that is being read. Name another file.")
        taken[output] = formats.options_of(output, type(model))
    for name in chosen:
        if not any(name in names for names in taken.values()):
            flag = "no-fold" if name == "fold" else name.replace("_", "-")
            raise UsageError(f"--{flag} applies to none of these formats. Leave it out.")
    chosen["title"] = source.stem
    if no_journal:
        chosen["journal"] = None
    elif beside(source).is_file():
        chosen.setdefault("journal", beside(source))
    for output, names in taken.items():
        given = {name: value for name, value in chosen.items() if name in names}
        model.save(output, **given)
        raw = f", with raw replies from {given['journal']}" if given.get("journal") else ""
        click.echo(inert(f"Saved {output}{raw}."))
