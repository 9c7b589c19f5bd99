"""The options that several commands share. Each is named as the library's argument."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click


def outputs(purpose: str, **settings: Any) -> Callable[[Callable[..., None]], Callable[..., None]]:
    advice = f"{purpose} The extension names the format. May be repeated."
    return click.option(
        "-o", "--output", "outputs", multiple=True, type=Path, help=advice, **settings
    )


seed = click.option("--seed", default=0, help="The same seed gives the same queries and result.")
effort = click.option(
    "--effort", default=1.0, help="Scales how long testing goes on; inf never stops."
)
extra_states = click.option(
    "--extra-states", type=int, metavar="K", help="Prove the model up to K further states."
)
time_limit = click.option(
    "--time-limit", type=float, metavar="SECONDS", help="Stop after this time."
)
max_steps = click.option(
    "--max-steps", type=int, metavar="N", help="Stop once the system has had N inputs."
)
workers = click.option(
    "--workers", default=1, metavar="N", help="Run N separate instances of the system at once."
)
scheduler = click.option(
    "--scheduler",
    metavar="ADDRESS",
    help="Run the instances on this Dask cluster: one on each of its workers, or --workers in all.",
)
address = click.option(
    "--address", metavar="HOST:PORT", help="Use this running server, and start none."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
quiet = click.option("-q", "--quiet", is_flag=True, help="Show no progress.")
