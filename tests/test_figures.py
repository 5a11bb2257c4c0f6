import re

import pytest

import mclib as mc
from mclib import figures
from mclib.figures import display, phone


@pytest.fixture
def shown(monkeypatch):
    outputs = []
    monkeypatch.setattr(display, "display", outputs.append)
    monkeypatch.delenv("MCLIB_STATIC", raising=False)
    return outputs


def draw(slope, colour="red"):
    figure, axes = figures.panels(height=1)
    axes.plot([0, 1], [0, slope], color=colour)
    return figure


def test_a_live_control_redraws_the_figure(shown):
    figures.interactive(draw, slope=[1, 2], caption="A line.", alt="A line.")
    slider, picture = shown[0].children
    before = picture.value
    slider.value = 2
    assert picture.value != before


def test_a_static_page_holds_every_combination_and_shows_the_initial_one(shown, monkeypatch):
    monkeypatch.setenv("MCLIB_STATIC", "1")
    figures.interactive(
        draw, slope=[1, 2], colour=["red", "blue"], initial={"slope": 2}, caption="c", alt="a"
    )
    frames = re.findall(r'<img src="([^"]+)"[^>]*?( hidden="")?>', shown[0].data)
    assert len({source for source, _ in frames}) == 4
    assert [not hidden for _, hidden in frames] == [False, False, True, False]


def test_on_a_phone_the_panels_are_stacked_and_each_has_its_scale():
    figure, (first, second) = figures.panels(2, sharey=True)
    first.set_ylabel("value")
    phone.narrow(figure)
    figure.draw_without_rendering()
    assert figure.get_figwidth() == phone.WIDTH
    assert second.get_position().y1 < first.get_position().y0
    assert second.get_ylabel() == "value" and second.get_yticklabels()


def test_on_a_phone_the_legend_of_a_wide_panel_goes_below_it():
    figure, axes = figures.panels()
    figures.exact_line(axes, 1)
    axes.legend()
    phone.narrow(figure)
    figure.draw_without_rendering()
    [legend] = figure.legends
    assert [text.get_text() for text in legend.texts] == ["exact"]
    assert legend.get_window_extent().y1 < axes.get_window_extent().y0


def test_a_broken_drawing_fails_its_cell(shown):
    with pytest.raises(ZeroDivisionError):
        figures.interactive(lambda slope: draw(1 / slope), slope=[0, 1], caption="c", alt="a")


def test_captions_stay_text(shown):
    figures.show(draw(1), caption="<script>", alt='"><b>')
    assert "<script>" not in shown[0].data
    assert "<b>" not in shown[0].data


def test_an_initial_value_must_be_one_of_the_options(shown):
    with pytest.raises(mc.InputError, match="initial slope"):
        figures.interactive(draw, slope=[1, 2], initial={"slope": 3}, caption="c", alt="a")
