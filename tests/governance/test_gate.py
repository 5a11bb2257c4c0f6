import re

import numpy as np
import pytest

import mclib as mc
from mclib import risk
from mclib.governance import Requirements, by_group, gate
from mclib.governance.worst_case import worst_case


def findings(decision):
    return {finding.name: finding for finding in decision.findings}


def statuses(decision):
    return {finding.name: finding.status for finding in decision.findings}


def on_chain(retail, candidate, **terms):
    return gate(
        retail.held_out,
        candidate,
        retail.history,
        Requirements(**terms),
        chosen_on=retail.past,
        candidates_tried=3,
        assume_markov=True,
    )


def test_a_better_policy_is_approved_and_every_estimate_is_near_the_exact_value(retail):
    decision = on_chain(
        retail, retail.even, improvement=50, limits={"short": 2.5}, harm={"reward": 0, "short": 0}
    )
    assert decision.verdict == "approve"

    def change(column=None, group=None):
        return retail.chain.exact(retail.even, column, group) - retail.chain.exact(
            retail.history, column, group
        )

    exact = {"Improvement": change(), "Limit on short": retail.chain.exact(retail.even, "short")}
    for group in ("town", "remote"):
        exact[f"Change in reward for {group}"] = change(None, group)
        exact[f"Change in short for {group}"] = change("short", group)
    assert set(findings(decision)) == {*exact, "Coverage"}
    for name, value in exact.items():
        low, high = findings(decision)[name].interval
        assert abs(findings(decision)[name].estimate - value) < high - low, name  # about four standard errors


def test_a_policy_that_is_better_on_average_is_rejected_for_the_group_that_it_harms(retail):
    decision = on_chain(retail, retail.lean, harm={"reward": 0, "short": 0})
    assert decision.verdict == "reject"
    assert [name for name, status in statuses(decision).items() if status != "met"] == [
        "Change in short for remote"
    ]


def test_an_action_never_logged_in_one_group_is_named_and_is_not_held_against_the_policy(retail):
    decision = on_chain(retail, retail.pallets)
    assert decision.verdict == "insufficient_evidence"
    assert findings(decision)["Coverage"].status == "unknown"
    assert "remote" in findings(decision)["Coverage"].reason
    groups = by_group(retail.held_out, retail.pallets)
    assert groups.unsupported["town"] == [] and (("remote", 0), 15) in groups.unsupported["remote"]
    assert "unsupported" in repr(groups)


def test_groups_that_the_state_leaves_out_are_put_into_it():
    shop = mc.envs.calamari_shop(orders=(0, 5, 10), days=14)
    shops = {
        "quiet": shop.but(demand=mc.envs.poisson_demand(1)),
        "busy": shop.but(demand=mc.envs.poisson_demand(8)),
    }
    old, new = shop.order_up_to(8, 0.5), shop.reorder(3, 15)
    parts = (
        each.log(old, 400, rng=len(name), state="stock").with_columns(group=name)
        for name, each in shops.items()
    )
    log, policies = mc.Episodes.concatenate(parts), [shop.restate(new), shop.restate(old)]
    assert mc.evaluate(log, policies[0], baseline=policies[1]).verdict == "insufficient_evidence"
    low, high = gate(log, *policies, chosen_on=None, candidates_tried=1).findings[0].interval
    assert (
        low
        < np.mean([mc.exact.start_value(s, new) - mc.exact.start_value(s, old) for s in shops.values()])
        < high
    )


def test_groups_are_guarded_unless_that_is_waived(offers):
    log = offers.log(small_gain=-1)
    assert offers.decide(log).verdict == "reject"
    assert offers.decide(log, harm={"reward": 2}).verdict == "approve"
    waived = offers.decide(log, harm={})
    assert waived.verdict == "approve" and "No subgroup was checked." in waived.caveats


def test_the_episodes_asked_for_follow_from_the_estimate_and_the_width(retail):
    decision = gate(
        retail.held_out,
        retail.even,
        retail.history,
        Requirements(improvement=40, harm={}),
        chosen_on=None,
        candidates_tried=1,
    )
    assert decision.findings[0].status == "unknown"
    asked = re.search(r"about ([\d,]+) episodes", decision.findings[0].reason)[1]
    assert 600 < int(asked.replace(",", "")) < 10_000


def test_finding_no_harm_in_a_group_is_not_enough(offers):
    decision = offers.decide(offers.log(small_gain=0))
    assert statuses(decision)["Change in reward for small"] == "unknown"
    assert decision.verdict == "insufficient_evidence"


def test_a_group_that_is_missing_from_the_log_cannot_be_spoken_for(offers, retail):
    assert offers.decide(offers.log(), groups=["absent"]).verdict == "insufficient_evidence"
    assert offers.decide(offers.log(groups=False), harm={"reward": 5}).verdict == "insufficient_evidence"
    in_town = retail.held_out[retail.held_out.columns["group"][retail.held_out.offsets[:-1]] == "town"]
    decision = gate(in_town, retail.even, retail.history, chosen_on=retail.past, candidates_tried=1)
    assert statuses(decision)["Change in reward for remote"] == "unknown"


def test_each_end_of_a_range_is_corrected_for_its_own_multiplicity(offers):
    log = offers.log(groups=False)
    gain, cost = (
        mc.evaluate(log, offers.new, baseline=offers.old),
        mc.evaluate(log, offers.old, reward="complaint"),
    )
    terms = Requirements(confidence=0.9, limits={"complaint": 1})
    first = gate(log, offers.new, offers.old, terms, chosen_on=None, candidates_tried=20).findings[0]
    assert first.interval == pytest.approx((gain.interval_at(0.99)[0], gain.interval_at(0.9)[1]))
    second = gate(log, offers.old, offers.new, terms, chosen_on=None, candidates_tried=20).findings[1]
    assert second.interval == pytest.approx((cost.interval_at(0.9)[0], cost.interval_at(0.99)[1]))


@pytest.mark.parametrize(("limit", "status"), [(0.4, "met"), (0.25, "unknown"), (0.1, "failed")])
def test_a_limit_is_a_ceiling(offers, limit, status):
    terms = Requirements(limits={"complaint": limit})  # the old offer draws complaints a quarter of the time
    decision = gate(offers.log(), offers.old, offers.new, terms, chosen_on=None, candidates_tried=1)
    assert statuses(decision)["Limit on complaint"] == status


def test_the_reward_is_discounted_and_costs_are_not():
    env = mc.MDP.from_outcomes({"s": {"new": [(1, "s", 2)], "old": [(1, "s", 1)]}}, "s", horizon=2)
    log = mc.simulate(env, mc.Policy.uniform(env), 2_000, rng=0)
    log = log.with_columns(propensity=0.5, cost=log.reward, group="all")
    new, old = (mc.Policy.from_rule(env, lambda _, name=name: name) for name in ("new", "old"))
    terms = Requirements(limits={"cost": 9}, harm={"reward": 0, "cost": 9})
    decision = gate(log, new, old, terms, chosen_on=None, candidates_tried=1, gamma=0.5)
    assert [finding.estimate for finding in decision.findings[:4]] == pytest.approx([1.5, 4, 1.5, 2])


def test_a_policy_is_no_improvement_on_itself_and_no_harm_either(offers):
    decision = gate(offers.log(), offers.new, offers.new, chosen_on=None, candidates_tried=1)
    assert list(statuses(decision).values()) == ["failed", "met", "met", "met"]


def test_the_worst_case_by_weighting_holds_the_exact_value(offers):
    decision = offers.decide(offers.log(20_000, groups=False), worst_case=-0.7, worst_share=0.3)
    tail, exact = decision.findings[1], risk.cvar(np.arange(8) / 2 - 0.75, 0.3)
    assert tail.interval[0] < exact < tail.interval[1] and np.ptp(tail.interval) < 0.1
    assert tail.status == "met"


def test_the_worst_case_by_a_model_holds_the_simulated_value_and_narrows_with_data():
    shop = mc.envs.calamari_shop(orders=(0, 5, 10), days=10)
    log, policy = shop.log(shop.order_up_to(8, 0.5), 1_600, rng=0, state="stock"), shop.reorder(5, 20)
    truth = risk.cvar(mc.episode_returns(mc.simulate(shop, policy, 50_000, rng=1), 0.9), 0.1)
    widths = []
    for part in (log[:100], log):
        tail = worst_case(mc.evaluate(part, shop.restate(policy), 0.9), 0.1, np.random.default_rng(0))
        low, high = tail.interval_at(0.99, True)
        assert tail.interval_at(0.99, False)[0] <= low < truth < high <= tail.interval_at(0.99, False)[1]
        assert np.ptp(tail.interval_at(0.99, False)) > 1.2 * (high - low)
        widths.append(high - low)
    assert widths[0] > 1.5 * widths[1]


def test_a_tail_with_too_few_episodes_in_it_is_unknown(offers):
    tail = offers.decide(offers.log(500), worst_case=-100, worst_share=0.01).findings[1]
    assert tail.status == "unknown" and "1,000 episodes" in tail.reason


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ({"confidence": 95}, "confidence"),
        ({"improvement": float("nan")}, "finite"),
        ({"worst_share": 5}, "worst share"),
        ({"harm": 0.5}, "by column"),
        ({"limits": {"reward": 3}}, "ceiling"),
        ({"limits": {"absent": 3}}, "no column 'absent'"),
        ({"limits": {"group": 3}}, "finite number"),
        ({"groups": "small"}, "as a list"),
        ({"tried": 0}, "candidates tried"),
    ],
)
def test_bad_terms_are_named(offers, terms, message):
    with pytest.raises(mc.InputError, match=message):
        offers.decide(offers.log(100), **terms)


def test_an_episode_belongs_to_one_group(retail):
    log = retail.past.with_columns(group=np.where(retail.past.time < 5, "a", "b"))
    with pytest.raises(mc.InputError, match="Episode 0 has both 'a' and 'b' as its group"):
        by_group(log, retail.even)
