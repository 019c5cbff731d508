"""``numtopo loops``."""

import math
from argparse import Namespace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from numtopo.cli.data import read_data
from numtopo.cli.output import print_json, print_table, save_picture, say, versions
from numtopo.geometry.metrics import METRICS
from numtopo.homology.loops.finder import Loop, find_loops
from numtopo.homology.loops.planes import round_plane
from numtopo.io.archive import write_json
from numtopo.io.atomic import output_folder, publishing
from numtopo.io.columns import Table
from numtopo.io.writing import write_cycles, write_phases
from numtopo.validation import as_floats
from numtopo.validation.row_blocks import draw_numbers

RESULT_FILES = ("phases.csv", "cycles.csv", "loops.png", "phases.png", "loops.json")
_SEARCH_OPTIONS = ("alpha", "landmarks", "random_state")
_MAX_PANELS = 12
_PANELS_ACROSS = 3
_DRAWN_ENTRIES = 1 << 23
_DRAWN_ROWS = 30_000


class _DrawnLoop(NamedTuple):
    """A loop, in terms of the rows that are drawn."""

    rows: np.ndarray
    phase: np.ndarray


def run(arguments: Namespace) -> None:
    table = read_data(arguments)[0]
    options = {name: getattr(arguments, name) for name in _SEARCH_OPTIONS if name in arguments}
    with output_folder(Path(arguments.out)) as folder:
        loops = find_loops(table.named_features(), arguments.metric, **options)
        report = {
            "data": arguments.data,
            "n_rows": table.features.shape[0],
            "metric": arguments.metric,
            "versions": versions(),
            "loops": [_record(loop) for loop in loops],
        }
        with publishing(folder, RESULT_FILES) as staging:
            write_phases(staging / "phases.csv", [loop.phase for loop in loops], table)
            write_cycles(staging / "cycles.csv", [loop.rows for loop in loops], table)
            _draw(staging, loops[:_MAX_PANELS], table, arguments.metric)
            write_json(staging / "loops.json", report)
    say(f"Wrote {', '.join(RESULT_FILES)} to {arguments.out}.")
    if arguments.json:
        print_json(report)
    elif loops:
        _print_loops(report["loops"])
    else:
        print("No significant loop.")


def _record(loop: Loop) -> dict[str, Any]:
    return {
        "p_value": loop.p_value,
        "birth": loop.birth,
        "death": loop.death,
        "n_with_phase": int(np.count_nonzero(~np.isnan(loop.phase))),
        "rows": loop.rows,
    }


def _print_loops(records: list[dict[str, Any]]) -> None:
    lines = [
        [
            number,
            f"{loop['p_value']:.2g}",
            loop["birth"],
            loop["death"],
            len(loop["rows"]),
            loop["n_with_phase"],
        ]
        for number, loop in enumerate(records, 1)
    ]
    print_table(["loop", "p-value", "birth", "death", "rows on its cycle", "rows with a phase"], lines)


def _draw(folder: Path, loops: list[Loop], table: Table, metric: str) -> None:
    from numtopo import plot

    map_panels = _panels(len(loops), 6, 5)
    phase_panels = _panels(len(loops), 6, 3.5)
    for number, loop in enumerate(loops):
        plane, drawn = _in_its_plane(loop, table, metric)
        plot.cycle(plane, drawn, ax=map_panels[number]).set(xlabel="", ylabel="")
        plot.phases(loop, table.labels, phase_panels[number])
        for panels in (map_panels, phase_panels):
            panels[number].set_title(f"Loop {number + 1}, p = {loop.p_value:.2g}")
    save_picture(folder / "loops.png", map_panels[0])
    save_picture(folder / "phases.png", phase_panels[0])


def _panels(count: int, width: float, height: float) -> list[Any]:
    """A grid of axes, each of the given size in inches. For no loop it is one, which says so."""
    from numtopo.plot.axes import offscreen_grid

    n_across = min(max(count, 1), _PANELS_ACROSS)
    n_down = math.ceil(max(count, 1) / n_across)
    panels = offscreen_grid(width * n_across, height * n_down, n_down, n_across)
    for spare in panels[count:]:
        spare.set_axis_off()
    if count == 0:
        panels[0].text(0.5, 0.5, "No significant loop", ha="center")
    return panels


def _in_its_plane(loop: Loop, table: Table, metric: str) -> tuple[np.ndarray, _DrawnLoop]:
    """Some rows, the cycle's among them, in the loop's own plane. A row of distances serves as coordinates."""
    n_rows, n_columns = table.features.shape
    limit = min(_DRAWN_ROWS, _DRAWN_ENTRIES // n_columns)
    chosen = np.union1d(draw_numbers(n_rows, limit, np.random.default_rng(0)), loop.rows)
    points = as_floats(table.features[chosen])
    if metric in METRICS:
        points = METRICS[metric].prepare(points)
    drawn = _DrawnLoop(chosen.searchsorted(loop.rows), loop.phase[chosen])
    return round_plane(points, drawn.phase), drawn
