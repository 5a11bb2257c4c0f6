"""The front page's picture: the maze lab, recorded as it learns, so that it plays before any Python has loaded."""

import json
import re
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

from mclib import labs
from mclib.core.svg import tag

MOST_EPISODES = 400
LAYOUT = """
G...#.....
.##.#.###.
..#...#...
#.###.#.##
..#.......
.##.###.#.
....#...#.
.##.#.###.
..#.......
#...##.#.S
"""


def record() -> list[str]:
    """Every episode at first, and then fewer and fewer, until it has the shortest route."""
    lab, frames = labs.maze(), []
    lab.memory, lab.speed = "Favour recent", "Medium"
    lab.rebuild(LAYOUT)
    lab.reset()
    while round(lab.needed, 3) > round(lab.shortest) and lab.agent.episodes < MOST_EPISODES:
        lab.running = True
        lab.learn(1 + lab.agent.episodes // 16)
        frames.append(tag("div", lab.picture()) + tag("div", lab.chart()))
    return frames


class Opening(SphinxDirective):
    """Its content is the caption. The still picture is the last frame."""

    has_content = True

    def run(self) -> list[nodes.Node]:
        frames, pieces = record(), dict[str, int]()
        places = [
            [pieces.setdefault(part, len(pieces)) for part in re.split("(?=<g)", frame)] for frame in frames
        ]
        data = json.dumps({"pieces": list(pieces), "frames": places}, separators=(",", ":"))
        figure = tag(
            "div",
            tag("div", frames[-1], class_="mc-lab-panels"),
            tag("button", "Play", type="button", hidden=""),
            tag("script", data, type="application/json"),
            class_="mc-recording",
        )
        caption: Any = nodes.container(classes=["mc-lab-question"])
        self.state.nested_parse(self.content, self.content_offset, caption)
        return [
            nodes.container(
                "", nodes.raw("", figure, format="html"), caption, classes=["mc-lab", "mc-opening"]
            )
        ]


def setup(app: Sphinx) -> None:
    app.add_directive("opening", Opening)
