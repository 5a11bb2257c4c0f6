"""Small versions of the studies in benchmarks/governance.py. A rate may stray by three standard errors."""

import numpy as np
import pytest

import mclib as mc
from benchmarks import governance as study


def at_most(rate, runs):
    return runs * rate + 3 * np.sqrt(runs * rate * (1 - rate))


def test_the_best_of_twenty_equal_policies_is_seldom_approved():
    rng = np.random.default_rng(0)
    tie = study.tied_ordering_policies(rng, days=7)
    values = [mc.exact.start_value(tie.env, policy) for policy in tie.candidates]
    assert values == pytest.approx([mc.exact.start_value(tie.env, tie.baseline)] * 20)
    deployed = study.best_of_many(tie, 40, rng)
    assert deployed["gate"] <= at_most(0.05, 40) < deployed["highest"]
    assert deployed["judged"] > 30


def test_a_clearly_better_policy_is_usually_approved():
    verdicts, _ = study.clearly_better(4, np.random.default_rng(0))
    assert verdicts["approve"] >= 3 and not verdicts["reject"]


def test_the_monitor_is_seldom_wrong_and_soon_right():
    rng = np.random.default_rng(0)
    calm, fallen = study.capped_profits(rng, 5_000)
    assert study.false_alarms(calm, study.CAP, 500, 1_000, rng) <= at_most(0.05, 500)
    delays = study.delays(calm, fallen, 100, rng)
    assert delays.min() > 0 and np.median(delays) < 30
