"""How the sets of rows are named and coloured, the same way in every diagnostic."""

from collections.abc import Callable, Mapping, Sequence

import pandas as pd

from genreg_core.design.transforms import transformed_name
from genreg_core.fitted import Fitted
from genreg_core.inference.checks.scored import HELD_OUT, Scored
from genreg_core.report.blocks import NumberKind, Table

COLOURS = {"Training": 0, HELD_OUT: 1, "Validation": 1, "Test": 2}
GREY = -1


def titled(title: str, scored: Scored, sets: Sequence[Scored]) -> str:
    return f"{title} ({scored.name})" if len(sets) > 1 else title


def response_title(fitted: Fitted) -> str:
    spec = fitted.spec
    name = transformed_name(spec.response, spec.transform.get(spec.response))
    return f"{name} / {spec.trials}" if spec.trials else name


def held_out_note(sets: Sequence[Scored]) -> tuple[str, ...]:
    note = f"{HELD_OUT} predicts each training row from the fold's fit that left it out."
    return (note,) * any(scored.name == HELD_OUT for scored in sets)


def by_set(
    title: str,
    sets: Sequence[Scored],
    measure: Callable[[Scored], Mapping[str, object]],
    kinds: Mapping[str, NumberKind] | None = None,
    captions: tuple[str, ...] = (),
) -> Table:
    """A row for each measure, and a column for each set."""
    frame = pd.DataFrame({scored.name: measure(scored) for scored in sets}, dtype=float).rename_axis("Measure")
    return Table(title, frame, kinds or {}, captions=(*captions, *held_out_note(sets)))
