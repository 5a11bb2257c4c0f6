"""A figure laid out again for a phone, where it would otherwise shrink until its lettering could not be read."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend

WIDTH = 4.1
DOTS_PER_INCH = 170
TALLEST_PANEL = 3.2


def is_diagram(figure: Figure) -> bool:
    """Its words are placed by hand, so it can only be scaled."""
    return len(figure.axes) == 1 and not figure.axes[0].axison


def narrow(figure: Figure) -> None:
    """Make the figure as wide as a phone, with its panels one above another."""
    places = {axes: place for axes in figure.axes if (place := axes.get_subplotspec())}
    rows, columns = next(iter(places.values())).get_geometry()[:2]
    height, legends = figure.get_figheight(), list(figure.legends)
    stack = figure.add_gridspec(rows * columns, 1)
    for axes, place in places.items():
        axes.set_title(axes.get_title("left"), loc="left", wrap=True)
        axes.xaxis.label.set_wrap(True)
        if columns > 1:
            axes.set_subplotspec(stack[place.num1])
            _label_shared_axes(axes)
            continue
        # A panel that had the whole width has shrunk, and what is written in it would cover the data.
        legends += filter(None, [axes.get_legend()])
        for text in axes.texts:
            text.set_fontsize(0.8 * float(text.get_fontsize()))
    if columns > 1:
        height = rows * columns * min(height / rows, TALLEST_PANEL)
    figure.set(dpi=DOTS_PER_INCH, layout_engine="constrained")
    figure.set_size_inches(WIDTH, height + _gather_below(figure, legends))


def _label_shared_axes(axes: Axes) -> None:
    axes.tick_params(labelleft=True, labelbottom=True)
    names = (each.get_ylabel() for each in axes.get_shared_y_axes().get_siblings(axes))
    axes.set_ylabel(axes.get_ylabel() or max(names))


def _gather_below(figure: Figure, legends: list[Legend]) -> float:
    """Put these legends under the panels as one, and give the inches that it needs."""
    entries: dict[str, Any] = {}
    for legend in legends:
        entries.update(zip((text.get_text() for text in legend.texts), legend.legend_handles, strict=True))
        legend.remove()
    if not entries:
        return 0
    columns = 2 if max(map(len, entries)) <= 20 else 1
    figure.legend(entries.values(), entries, loc="outside lower center", ncols=columns)
    return 0.2 * len(entries) / columns
