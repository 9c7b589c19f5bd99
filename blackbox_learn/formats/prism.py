"""The PRISM language, for Storm: a decision process in which every choice is certain.

A property holds on all runs just when its least probability is 1.
"""

from typing import Final

from blackbox_learn.formats.legend import Runs
from blackbox_learn.models import Model

KINDS: Final = (Model,)


def write(model: Model) -> str:
    runs = Runs(model)
    lines = [
        *(f"// {line}".rstrip() for line in runs.legend()),
        "",
        "mdp",
        "",
        "module model",
        f"  state : [0..{runs.unknown}] init 0;",
        f"  input : [-1..{len(runs.inputs)}] init -1;",
        f"  output : [0..{len(runs.outputs)}] init 0;",
        *(
            f"  [{runs.inputs[letter]}] state={state} -> "
            f"(input'={letter}) & (output'={code}) & (state'={target});"
            for state, row in enumerate(runs.rows)
            for letter, code, target in row
        ),
        "endmodule",
        "",
        'label "start" = input=-1;',
        f'label "unknown" = state={runs.unknown};',
        *(f'label "{name}" = input={letter};' for letter, name in enumerate(runs.inputs)),
        *(f'label "{name}" = output={code};' for code, name in enumerate(runs.outputs)),
    ]
    return "\n".join([*lines, ""])
