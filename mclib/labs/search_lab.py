"""Lab 8: tic-tac-toe against Monte Carlo tree search, whose tree grows on the screen."""

import math
from collections import defaultdict

from mclib import search
from mclib.core import svg
from mclib.labs.lab import Lab

FRAMES_TO_THINK = 50
LEVEL = 42
SQUARE = 100


class SearchLab(Lab):
    """Play against the tree search, and watch its tree grow."""

    name, title = "search", "play the tree search"
    question = (
        "Your opponent knows only the rules. Before each move it plays some games to the end at random. "
        "How few can it play, and still never lose to you?"
    )
    tries = (
        "Open in a corner. Only the centre saves a draw. Does it find that with 20 simulations? With 1,000?",
        "Set c to 0, and then to 4. Which gives a deep, narrow tree, and which of them can you beat?",
        "Threaten to make three in a row. How soon does one branch take most of the visits?",
    )

    def __init__(self) -> None:
        super().__init__()
        self.simulations, self.c = 200, search.EXPLORATION
        self.reset()

    def reset(self) -> None:
        self.board, self.you, self.running = search.EMPTY, "X", False
        self.root = search.Node(self.board)
        self.status = "You are X. Choose a square."

    def second(self) -> None:
        self.reset()
        self.you = "O"
        self._think()

    def touch(self, row: int, column: int, dragged: bool) -> None:
        if not (dragged or self.running) and 3 * row + column in search.moves(self.board):
            self.board = search.after(self.board, 3 * row + column)
            self._think()

    def tick(self) -> None:
        left = self.simulations - self.root.visits
        if left > 0:
            share = min(left, math.ceil(self.simulations / FRAMES_TO_THINK))
            search.tree_search(self.root, share, self.rng, c=self.c)
            return
        move = search.most_visited(self.root)
        verdict = "as good as any" if move in search.best_moves(self.board) else "a mistake"
        self.status = f"It took square {move}, the most visited. Against perfect play, that is {verdict}."
        self.board, self.running = search.after(self.board, move), False

    def controls(self) -> list[str]:
        return [
            self.button("reset", "New game", main=not search.moves(self.board)),
            self.button("second", "Let it start"),
            self.slider("simulations", "Simulations", 10, 1_000, 10),
            self.slider("c", "Exploration c", 0, 4, 0.1),
        ]

    def panels(self) -> list[str]:
        return [svg.frame(300, 300, "The board", *map(self._square, range(9)), role="group"), self._tree()]

    def readings(self) -> dict[str, str]:
        result = search.minimax(self.board) * search.SIGN[self.you]
        heading = "With perfect play" if search.moves(self.board) else "Game over"
        return {
            "Simulations": f"{self.root.visits:,}",
            "Nodes": f"{self.root.size():,}",
            heading: {1: "You win", 0: "A draw", -1: "You lose"}[result],
        }

    def _think(self) -> None:
        self.running, self.status = bool(search.moves(self.board)), ""
        if self.running:
            self.root = search.Node(self.board)
            self.status = "It is searching. A disc's area is that move's share of the visits."

    def _square(self, square: int) -> str:
        row, column = divmod(square, 3)
        x, y, mark = SQUARE * column + 50, SQUARE * row + 50, self.board[square]
        child = self.root.children.get(square) if self.running else None
        radius = 44 * math.sqrt(child.visits / self.root.visits) if child else 0
        shapes = {
            "X": f"M{x - 24} {y - 24}l48 48m0 -48l-48 48",
            "O": f"M{x - 27} {y}a27 27 0 0 0 54 0a27 27 0 0 0 -54 0",
        }
        return svg.tag(
            "g",
            svg.tag("rect", x=x - 48, y=y - 48, width=96, height=96, rx=10, fill_opacity=0.06),
            svg.disc(x, y, radius, _colour(child) if child else "none", fill_opacity=0.6),
            svg.stroke(shapes.get(mark, ""), svg.PURPLE if mark == self.you else svg.INK, stroke_width=8),
            svg.text(x - 38, y - 36, square, opacity=0.75),
            **svg.pressable(row, column, f"Square {square}: {'empty' if mark == '.' else mark}"),
        )

    def _tree(self) -> str:
        """Each node shares its stretch of the width among its children, in proportion to their visits."""
        branches: defaultdict[tuple[float, str], list[str]] = defaultdict(list)
        labels, waiting = [], [(self.root, 0.0, 320.0, 0)]
        for node, left, width, depth in waiting:
            x, y = left + width / 2, 52 + LEVEL * depth
            visits = sum(child.visits for child in node.children.values())
            for move, child in sorted(node.children.items()):
                part = width * child.visits / visits
                to, middle = left + part / 2, y + LEVEL / 2
                thickness = max(round(28 * (child.visits / self.root.visits) ** 0.75) / 2, 0.6)
                branches[thickness, _colour(child, depth)].append(
                    f"M{x:.1f} {y}C{x:.1f} {middle} {to:.1f} {middle} {to:.1f} {y + LEVEL}"
                )
                if depth == 0 and part > 11:
                    labels.append(svg.disc(to, y + LEVEL, 8, "white", stroke=_colour(child)))
                    labels.append(svg.text(to, y + LEVEL, move, fill="black"))
                if depth < 5:
                    waiting.append((child, left, part, depth + 1))
                left += part
        paths = [
            svg.stroke("".join(curves), colour, stroke_width=thickness, opacity=0.85)
            for (thickness, colour), curves in sorted(branches.items())
        ]
        return svg.frame(
            320,
            310,
            "The search tree, with thicker branches where there were more visits",
            svg.heading("The top six levels of its tree" if labels else "Its tree will grow here"),
            svg.text(0, 27, "Blue branches look good for it, and orange for you", "start"),
            svg.tag("g", *paths),
            svg.disc(160, 52, 7),
            svg.tag("g", *labels),
        )


def _colour(node: search.Node, depth: int = 0) -> str:
    """A node's mean is for whoever moved into it, and the search moves at every other depth."""
    mean = node.mean * (-1) ** depth
    return svg.BLUE if mean > 0.1 else svg.ORANGE if mean < -0.1 else svg.GREY
