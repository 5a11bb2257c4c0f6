"""Figures with a caption and alternative text, still or interactive, in a notebook or on a static page."""

import base64
import io
import json
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from html import escape
from itertools import product
from typing import Any

from IPython.display import HTML, display
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from mclib.core.errors import InputError
from mclib.core.progress import building_page
from mclib.core.svg import tag
from mclib.figures import phone

MOST_FRAMES = 200
PIXELS_PER_INCH = 104
PHONE = "screen and (max-width: 34rem)"

Options = dict[str, list[Any]]

# The page's only script: find the frame for the controls' positions, as itertools.product numbered them.
SHOW_FRAME = """
let frame = 0;
for (const control of this.querySelectorAll('[data-labels]')) {
  const labels = JSON.parse(control.dataset.labels);
  frame = frame * labels.length + Number(control.value);
  if (control.type === 'range') {
    control.nextElementSibling.textContent = labels[control.value];
    control.setAttribute('aria-valuetext', labels[control.value]);
  }
}
this.querySelectorAll('img').forEach((image, number) => { image.hidden = number !== frame; });
"""


def show(figure: Figure, *, caption: str, alt: str) -> None:
    """Show a figure. The caption states its point, and `alt` describes it to someone who cannot see it."""
    display(HTML(_framed(_picture(figure, alt), caption)))


def interactive(
    draw: Callable[..., Figure],
    *,
    caption: str,
    alt: str,
    labels: Mapping[str, str] | None = None,
    initial: Mapping[str, Any] | None = None,
    **parameters: Iterable[Any],
) -> None:
    """Show `draw(**values)` with a control for each parameter: a slider for numbers, and a menu for anything else.

    In a notebook each move calls `draw`. For a static page every combination is drawn beforehand. `labels` names
    the controls, and `initial` sets where they start, which is otherwise at their first values.
    """
    options = {name: list(values) for name, values in parameters.items()}
    start = {name: values[0] for name, values in options.items()} | dict(initial or {})
    titles = {name: name.replace("_", " ") for name in options} | dict(labels or {})
    for name, value in start.items():
        if value not in options.get(name, []):
            raise InputError(f"The initial {name}, {value!r}, is not among that parameter's values.")
    if building_page():
        display(HTML(_framed(_frames(draw, options, start, titles, alt), caption, SHOW_FRAME)))
    else:
        display(
            _live(lambda **values: _framed(_picture(draw(**values), alt), caption), options, start, titles)
        )


def _live(html: Callable[..., str], options: Options, start: dict[str, Any], titles: dict[str, str]) -> Any:
    import ipywidgets as widgets

    controls = {
        name: (widgets.SelectionSlider if _is_numeric(values) else widgets.Dropdown)(
            options=[(_label(value), value) for value in values],
            value=start[name],
            description=titles[name],
            style={"description_width": "initial"},
            layout={"width": "26em", "max_width": "95%"},
        )
        for name, values in options.items()
    }
    picture = widgets.HTML(html(**start))  # outside any callback, so that a broken drawing fails its cell

    def redraw(_change: object) -> None:
        picture.value = html(**{name: control.value for name, control in controls.items()})

    for control in controls.values():
        control.observe(redraw, "value")
    return widgets.VBox([*controls.values(), picture])


def _frames(
    draw: Callable[..., Figure], options: Options, start: dict[str, Any], titles: dict[str, str], alt: str
) -> str:
    count = math.prod(map(len, options.values()))
    if count > MOST_FRAMES:
        raise InputError(f"These controls have {count} combinations, and a page holds at most {MOST_FRAMES}.")
    settings = [dict(zip(options, values, strict=True)) for values in product(*options.values())]
    controls = (_control(titles[name], values, values.index(start[name])) for name, values in options.items())
    frames = (_picture(draw(**setting), alt, hidden=setting != start) for setting in settings)
    return tag("div", *controls, class_="mc-controls") + "".join(frames)


def _control(title: str, values: Sequence[Any], position: int) -> str:
    labels = [_label(value) for value in values]
    # Without autocomplete="off", a reload keeps the control's position but shows the first frame.
    common = {"autocomplete": "off", "data_labels": json.dumps(labels)}
    if _is_numeric(values):
        shown = labels[position]
        field = tag(
            "input", type="range", max=len(values) - 1, value=position, aria_valuetext=shown, **common
        )
        field += tag("span", shown, class_="mc-value")
    else:
        choices = (
            tag("option", escape(label), value=number, selected=number == position)
            for number, label in enumerate(labels)
        )
        field = tag("select", *choices, **common)
    return tag("label", tag("span", escape(title)), " ", field)


def _picture(figure: Figure, alt: str, hidden: bool = False) -> str:
    """The figure, and in the book's page a second drawing of it for narrow screens."""
    style = "max-width: 100%; height: auto"
    image = tag("img", src=_encoded(figure), **_size(figure), alt=alt, style=style, hidden=hidden)
    if not building_page() or phone.is_diagram(figure):
        return image
    phone.narrow(figure)
    return tag("picture", tag("source", srcset=_encoded(figure), **_size(figure), media=PHONE), image)


def _size(figure: Figure) -> dict[str, int]:
    width, height = PIXELS_PER_INCH * figure.get_size_inches()
    return {"width": round(width), "height": round(height)}


def _encoded(figure: Figure) -> str:
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    pixels = Image.frombuffer("RGBA", canvas.get_width_height(), canvas.buffer_rgba())
    encoded = io.BytesIO()
    pixels.convert("RGB").save(encoded, "webp", lossless=True, quality=20, method=1)
    return f"data:image/webp;base64,{base64.b64encode(encoded.getvalue()).decode()}"


def _framed(body: str, caption: str, on_input: str | None = None) -> str:
    words = tag("figcaption", escape(caption), style="line-height: 1.4; max-width: 52em")
    return tag("figure", body, words, class_="mc-figure", oninput=on_input)


def _is_numeric(values: Sequence[Any]) -> bool:
    return all(hasattr(value, "__float__") and not isinstance(value, bool) for value in values)


def _label(value: Any) -> str:
    return f"{value:,.10g}" if _is_numeric([value]) else str(value)
