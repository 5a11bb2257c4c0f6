"""Lab 6: the reader picks one of twenty candidates, sets the gate, and then sees the truth."""

from itertools import product

import numpy as np

import mclib as mc
from mclib.core import svg
from mclib.labs.lab import Lab

RULES = list(product((3, 4, 5, 6, 7), (13, 14, 15, 17)))
PRESENT = 6, 20
DECLARED = {"Only the winner": 1, "All 20": len(RULES)}
VERDICTS = {
    "approve": "approves it",
    "reject": "rejects it",
    "insufficient_evidence": "finds too little evidence",
}
GAINS = -90, 60
ROW = 19


class BoardLab(Lab):
    """Choose among 20 candidates, set the gate, and then see the truth."""

    name, title = "board", "sit on the board"
    question = (
        "Twenty rules would replace the shop's own. The rule 4 → 17 means: at 4 or fewer, order up to 17. "
        "The list was fixed beforehand, so one log may both choose and test, if all 20 are counted. "
        "This gate assumes a Markov state. Will the rule that looks best be as good as it looks?"
    )
    tries = (
        "Hold ten meetings, and back the best estimate at each. On which side of the diagonal do your choices fall?",
        "Set the confidence to 0.7 and count only the winner, until a worse rule is approved. Then count all 20.",
        "Log 1,000 seasons. Can a gate that counts all 20 now approve a rule that really is better?",
    )
    seasons, confidence, declared = 50, 0.95, "Only the winner"

    def __init__(self) -> None:
        super().__init__()
        self.shop = mc.envs.calamari_shop()
        policies = [self.shop.reorder(*rule) for rule in [PRESENT, *RULES]]
        self.present, *self.candidates = map(self.shop.restate, policies)
        values = np.array([mc.exact.start_value(self.shop, policy) for policy in policies])
        self.gains, self.behaviour = values[1:] - values[0], self.shop.reorder(*PRESENT, epsilon=0.6)
        self.meetings: list[tuple[float, float, bool]] = []
        self.reset()
        while self.running:
            self.tick()

    def reset(self) -> None:
        self.log = self.shop.log(self.behaviour, self.seasons, rng=self.rng, state="stock")
        self.scores: list[mc.offline.Evaluation] = []
        self.chosen, self.decided, self.running = 0, False, True
        self.status = "Scoring the candidates on a new log."

    def tick(self) -> None:
        candidate = self.candidates[len(self.scores)]
        self.scores.append(mc.evaluate(self.log, candidate, baseline=self.present, assume_markov=True))
        self.chosen = int(np.nan_to_num(self._estimates(), nan=-np.inf).argmax())
        self.running = len(self.scores) < len(RULES)
        if not self.running:
            self.status = "The best estimate is chosen. You may pick another. The gate wants a bar above 0."

    def changed(self, name: str) -> None:
        if name == "seasons":
            self.reset()

    def touch(self, row: int, column: int, dragged: bool) -> None:
        if not (self.running or self.decided):
            self.chosen = row

    def decide(self) -> None:
        terms = mc.governance.Requirements(confidence=self.confidence)
        candidate, tried = self.candidates[self.chosen], DECLARED[self.declared]
        verdict = mc.governance.gate(
            self.log,
            candidate,
            self.present,
            terms,
            chosen_on=None,
            candidates_tried=tried,
            assume_markov=True,
        ).verdict
        estimate, truth = self._estimates()[self.chosen], self.gains[self.chosen]
        self.meetings.append((estimate, truth, verdict == "approve"))
        self.decided = True
        looked, real = svg.number(estimate, 2), svg.number(truth, 2)
        self.status = f"The gate {VERDICTS[verdict]}. Its gain looked like {looked}, and is really {real}."

    def controls(self) -> list[str]:
        return [
            self.button("reset", "Next meeting", main=True)
            if self.decided
            else self.button("decide", "Put it to the gate", main=True, off=self.running),
            self.slider("seasons", "Seasons logged", 50, 1_000, 50),
            self.slider("confidence", "Confidence", 0.6, 0.99, 0.01),
            self.menu("declared", "The gate counts", DECLARED),
        ]

    def panels(self) -> list[str]:
        chart = svg.Chart((-30, 20), (-30, 50), "true gain", "Estimated gain of your choices", height=330)
        chart.line([0, 0], chart.ys, svg.INK, stroke_width=1, opacity=0.3)
        estimate, truth, approved = np.reshape(self.meetings, (-1, 3)).T
        for wanted, colour, label in [(1, svg.BLUE, "approved"), (0, svg.ORANGE, "not approved")]:
            those = approved == wanted
            chart.dots(truth[those].clip(*chart.xs), estimate[those], colour, label, size=10)
        chart.line(chart.xs, chart.xs, svg.INK, "exact", **svg.DASHED)
        return [
            self._candidates(),
            chart.svg("For each meeting, the chosen rule's estimated gain against its true gain"),
        ]

    def readings(self) -> dict[str, str]:
        approved = [truth for _, truth, passed in self.meetings if passed]
        return {
            "Approved": f"{len(approved)} of {len(self.meetings)}",
            "Of those, worse": str(sum(truth < 0 for truth in approved)),
            "Best true gain of the 20": svg.number(self.gains.max(), 2),
        }

    def _estimates(self) -> np.ndarray:
        return np.array([score.value for score in self.scores], dtype=float)

    def _candidates(self) -> str:
        def x(gain: float) -> float:
            return float(np.interp(gain, GAINS, (56, 312)))

        level, rows = 1 - 2 * (1 - self.confidence) / DECLARED[self.declared], []
        for place, (point, upto) in enumerate(RULES):
            y, score = 36 + ROW * place, self.scores[place] if place < len(self.scores) else None
            marks = ""
            if score and score.value is not None and (interval := score.interval_at(level)):
                colour = svg.BLUE if interval[0] > 0 else svg.GREY
                marks = svg.stroke(f"M{x(interval[0]):.1f} {y}H{x(interval[1]):.1f}", colour, stroke_width=4)
                marks += svg.disc(x(score.value), y, 4)
            if self.decided:
                marks += svg.stroke(f"M{x(self.gains[place]):.1f} {y - 7}v14", svg.ORANGE, stroke_width=3)
            strength = 0.25 if place == self.chosen else 0
            backing = svg.tag(
                "rect", y=y - ROW / 2, width=320, height=ROW, rx=4, fill=svg.BLUE, fill_opacity=strength
            )
            name = svg.pressable(place, 0, f"{point} → {upto}: at {point} or fewer, order up to {upto}")
            rows.append(svg.tag("g", backing, svg.text(4, y, f"{point} → {upto}", "start"), marks, **name))
        bottom = 36 + ROW * len(RULES)
        heading = "Gain over the present rule" + (", with the truth in orange" if self.decided else "")
        return svg.frame(
            320,
            bottom + 12,
            "Each candidate's estimated gain, with its range",
            svg.heading(heading),
            svg.stroke(f"M{x(0):.1f} 24V{bottom - 8}", stroke_width=1),
            *(svg.text(x(gain), bottom + 2, svg.number(gain)) for gain in (-80, -40, 0, 40)),
            *rows,
            role="group",
        )
