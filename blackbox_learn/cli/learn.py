"""`blackbox-learn learn`."""

import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from blackbox_learn import formats
from blackbox_learn.cli import INTERRUPTED, inert
from blackbox_learn.cli.progress import showing_progress
from blackbox_learn.config import load_adapter
from blackbox_learn.errors import BlackboxError, Interrupted
from blackbox_learn.learners import ALGORITHMS
from blackbox_learn.learning import learn
from blackbox_learn.models import KINDS, Model, kind_named
from blackbox_learn.result import Result

PARTIAL = 4


@click.command()
@click.argument("adapter")
@click.option(
    "-o",
    "--output",
    "outputs",
    multiple=True,
    type=Path,
    help="Where to save the model; the extension names the format. May be repeated. "
    "[default: model.json and model.svg]",
)
@click.option("--kind", type=click.Choice(list(KINDS), False), help="The kind of model.")
@click.option("--algorithm", type=click.Choice(["auto", *ALGORITHMS], False), default="auto")
@click.option("--seed", default=0, help="The same seed gives the same model file.")
@click.option("--effort", default=1.0, help="Scales how long testing goes on; inf never stops.")
@click.option("--extra-states", type=int, help="Prove the model up to this many further states.")
@click.option("--time-limit", type=float, metavar="SECONDS", help="Stop with a partial model.")
@click.option("--max-states", type=int, help="Stop with a partial model past this size.")
@click.option("--max-steps", type=int, help="Stop with a partial model after this many inputs.")
@click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
@click.option("-q", "--quiet", is_flag=True, help="Show no progress.")
def command(
    adapter: str, outputs: tuple[Path, ...], as_json: bool, quiet: bool, **settings: Any
) -> None:
    """Learn a model of the system that ADAPTER drives: a file, or a ready-made adapter's name."""
    outputs = outputs or (Path("model.json"), Path("model.svg"))
    system = load_adapter(adapter)
    for output in outputs:
        formats.check_target(output, kind_named(settings["kind"] or system.default_kind))
    try:
        with showing_progress(quiet) as listener:
            result = learn(system, on_event=listener, **settings)
        status = PARTIAL if result.partial else 0
    except Interrupted as interruption:
        result, status = interruption.result, INTERRUPTED
    saved = _save(result.model, outputs)
    if as_json:
        click.echo(json.dumps(_as_data(result, saved)))
    else:
        click.echo(inert(f"{result.summary()}\nSaved {', '.join(map(str, saved))}."))
    sys.exit(status)


def _save(model: Model, outputs: tuple[Path, ...]) -> list[Path]:
    paths = list(outputs)
    if model.partial and any(map(_holds_a_finished_model, paths)):
        paths = [path.with_suffix(f".partial{path.suffix}") for path in paths]
    for path in paths:
        model.save(path)
    return paths


def _holds_a_finished_model(path: Path) -> bool:
    with suppress(BlackboxError):
        return not formats.load(path).partial
    return False


def _as_data(result: Result, saved: list[Path]) -> dict[str, Any]:
    return {
        "kind": result.model.kind,
        "states": len(result.model.states),
        "inputs": len(result.model.inputs),
        "resets": result.resets,
        "steps": result.steps,
        "seconds": round(result.seconds, 3),
        "algorithm": result.algorithm,
        "stop": result.stop.value,
        "partial": result.partial,
        "extra_states": result.extra_states,
        "passed": [stage._asdict() for stage in result.passed],
        "notes": result.notes,
        "saved": list(map(str, saved)),
    }
