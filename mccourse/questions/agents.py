"""The kind of question whose answer is judged by what it achieves, and not by matching a solution."""

import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from mccourse.questions.functions import Function, Mistake
from mccourse.questions.kinds import BLANK, Mark
from mccourse.questions.sources import Definition, source_of
from mccourse.runner.execution import arguments
from mccourse.runner.outcomes import Failure, Run


@dataclass(frozen=True)
class Finding:
    """What a judge makes of one run: what was achieved, and the likely cause of a failure.

    `figure` draws a picture in SVG, and is called only for the run that is shown. `badness` is the size of the
    failure, on a scale where 1 is more than any bad luck could explain. From there on, there is no further try.
    """

    passed: bool
    summary: str
    suspect: Mistake | None = None
    figure: Callable[[], str] = str
    badness: float = 0


@dataclass(frozen=True)
class Trial:
    """One kind of run. `cases(rng)` draws its case.

    Beside the learner's code, `driver(function, *case)` sets that to work and returns plain data. Away from it,
    `judge(data, *case)` gives a `Finding`.
    """

    cases: Callable[[np.random.Generator], tuple[Any, ...]]
    driver: Definition
    judge: Callable[..., Finding]


@dataclass(eq=False, kw_only=True)
class Agent(Function):
    """A function that is put to work, at random, so that any right method passes.

    `cases`, `driver` and `judge` make its `Trial`. One run in `tries` must pass, so a method that fails 3 runs in
    100 loses the mark less than once in a million. After that, so must a run of each of `further_trials`.
    """

    driver: Definition
    judge: Callable[..., Finding]  # type: ignore[assignment]
    further_trials: Sequence[Trial] = ()
    tries: int = 4
    seconds: float = 10

    @property
    def trials(self) -> list[Trial]:
        return [Trial(self.cases, self.driver, self.judge), *self.further_trials]

    @cached_property
    def _driver_sources(self) -> dict[Definition, str]:
        given = [helper.__name__ for helper in self.supplied]
        return {trial.driver: source_of([trial.driver], given=given) for trial in self.trials}

    def mark_code(self, statements: Sequence[str], run: Run) -> Mark:
        if self._is_blank(statements):
            return BLANK
        rng = self._rng(statements)
        marks = []
        for trial in self.trials:
            marks.append(self._best_try(trial, rng, statements, run))
            if marks[-1].share < 1:
                return marks[-1]
        return marks[0]

    def _best_try(self, trial: Trial, rng: np.random.Generator, statements: Sequence[str], run: Run) -> Mark:
        for _ in range(self.tries):
            case = pickle.dumps(trial.cases(rng))
            job = self._job(statements, [case])
            supplied = f"{job.supplied}\n\n{self._driver_sources[trial.driver]}"
            outcome = run(replace(job, supplied=supplied, driver=trial.driver.__name__))[0]
            if isinstance(outcome, Failure):
                unwritten = outcome.error == "NotImplementedError"
                return BLANK if unwritten else Mark(0, outcome.feedback, problem="error")
            finding = trial.judge(outcome, *arguments(case, self._scope))
            if finding.passed or finding.badness >= 1:
                break
        if finding.passed or finding.suspect is None:
            return Mark(float(finding.passed), finding.summary, figure=finding.figure())
        feedback = f"{finding.summary}\n\n{finding.suspect.hint}"
        known = tuple(each.id for each in self.mistakes if each == finding.suspect)
        return Mark(0, feedback, known, figure=finding.figure())
