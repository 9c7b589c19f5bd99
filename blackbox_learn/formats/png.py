"""A model's picture as PNG."""

from blackbox_learn.formats.layout import picture
from blackbox_learn.models import Model

KINDS = (Model,)


def write(
    model: Model, *, fold: bool = True, hide_sinks: bool = False, overview: bool = False
) -> bytes:
    return picture(model, "png", fold, hide_sinks, overview)
