"""Pages for those who will run no code: a recorded decision's card, and what an improvement changed."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from mclib.core.episodes import Episodes
from mclib.governance.findings import Finding
from mclib.governance.improvement import Improvement
from mclib.governance.record import Record, require_decision
from mclib.offline import Options
from mclib.offline.cautious import action_values
from mclib.offline.prepared.steps import Steps
from mclib.offline.reports.page import render

TEMPLATES = Path(__file__).parent / "templates"
MOST_LINES = 20  # of findings, if the card is to fit on one sheet
LINE, MOST_REASON = 80, 320  # characters
URGENCY = {"failed": 0, "unknown": 1, "met": 2}
MOST_CHANGES, MOST_SUGGESTIONS = 40, 8
OPTIMISM = 2  # standard errors


def policy_card(record: Record, audit: Iterable[Record] = ()) -> str:
    """A self-contained HTML page. If the findings do not all fit, those that were met are left out first.

    Given the `audit` log's records, it also tells of any later call to roll back the policy of that name.
    """
    require_decision(record)
    findings = [Finding(**finding) for finding in record["findings"]]
    later = (each for each in audit if each["number"] > record["number"] and each["name"] == record["name"])
    rollback = next((each for each in later if each["verdict"] == "rollback"), None)
    lines = sum(len(caveat) for caveat in record["caveats"][3:]) // (2 * LINE) + (2 if rollback else 0)
    omitted = []
    for finding in sorted(findings, key=lambda finding: URGENCY[finding.status]):
        lines += 2 + min(len(finding.reason), MOST_REASON) // LINE
        if lines > MOST_LINES:
            omitted.append(finding)
    return render(
        TEMPLATES / "card.html",
        record=record,
        rollback=rollback,
        baseline_states=len({str(row[0]) for row in record["baseline"]}),
        shown=[finding for finding in findings if finding not in omitted],
        omitted=[finding.status for finding in omitted],
        statuses=[finding.status for finding in findings],
        most_reason=MOST_REASON,
    )


def improvement_page(result: Improvement, log: str = "the log", state: str = "State") -> str:
    """The verdict, what changed, and where exploring would help most. `log` and `state` are what to call those."""
    decision = result.decision
    whole = Episodes.concatenate([result.learned_from, decision.held_out])
    steps = Steps(whole, decision.gamma, Options(**decision.options))
    pairs, states, actions = steps.pairs, whole.states, whole.actions
    visits = pairs.visits.astype(int)
    changed = np.sort(_greatest(result.moved * visits, MOST_CHANGES))

    # An action that the candidate seldom takes may yet be the better one, by as much as this.
    q, error = action_values(steps, result.candidate)
    chances = result.candidate.probabilities[pairs.state, pairs.action]
    upside = q + OPTIMISM * error - pairs.by_state(chances * q)[pairs.state]
    doubtful = _greatest((chances < 0.5) * upside * visits[pairs.state], MOST_SUGGESTIONS)

    untried = np.ones(result.candidate.probabilities.shape, dtype=bool)
    untried[pairs.state, pairs.action] = False
    lacking = _greatest(untried.any(axis=1) * visits, MOST_SUGGESTIONS)
    return render(
        TEMPLATES / "improvement.html",
        result=result,
        log=log,
        state=state,
        changes=[(states[s], visits[s]) for s in changed],
        doubts=[
            (states[pairs.state[k]], actions[pairs.action[k]], pairs.count[k], upside[k]) for k in doubtful
        ],
        untried=[(states[s], visits[s], [actions[a] for a in np.flatnonzero(untried[s])]) for s in lacking],
    )


def _greatest(scores: np.ndarray, most: int) -> np.ndarray:
    """The places of the highest scores, among those above 0."""
    return np.argsort(-scores, kind="stable")[: min(most, np.count_nonzero(scores > 0))]
