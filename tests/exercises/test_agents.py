"""What a learner is told about an agent that goes wrong in a way of its own."""

import re
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from mccourse.runner.local import run_here
from mclib.course import question
from tests.exercises.test_questions import result_for

BURN = """
    while world.steps_left > 0:
        state, done = world.reset(rng), False
        while not done:
            state, _, done = world.step(state, world.actions_at(state)[0], rng)
"""


def told(question_id, body):
    asked = replace(question(question_id), tries=1)
    result = result_for(asked, f"{asked.blank_source.splitlines()[0]}\n{body}")
    assert result.score == 0
    return result.feedback


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("    return {(0, 5): 4}", "took only 0 of"),
        (BURN.replace("world.steps_left > 0", "True"), "only while `world.steps_left > 0`"),
        (BURN, "Return a dictionary from each state to the action"),
        (BURN + "    return {'empty': 4}", "Each key should be a state"),
        (BURN + "    return {(0, 5): 3}", "your policy has `3`, and not one of `(0, 2, 4, 6)`"),
        (BURN + "    return {(0, 5): [2]}", "your policy has `[2]`"),
        ("    return mc.control.epsilon_greedy(world, 10).policy", "cannot be used"),
    ],
)
def test_a_slip_in_using_the_world_is_named(body, message):
    assert message in told("inventory-agent-shop", body)


def test_a_blackjack_policy_that_was_not_learned_fails_to_find_the_prizes():
    rule = "'stick' if t >= (19 if ace else 17 if d > 6 or d == 1 else 13) else 'hit'"
    states = "for t in range(12, 22) for d in range(1, 11) for ace in (False, True)"
    body = f"{BURN}    return {{(t, d, ace): {rule} {states}}}"
    assert "good enough, but your agent then failed" in told("control-agent-blackjack", body)


@pytest.mark.parametrize("question_id", ["control-agent-maze", "control-agent-racetrack"])
def test_an_agent_with_an_epsilon_of_0_fails_though_costs_make_it_try_everything(question_id):
    asked = question(question_id)
    greedy = re.sub(r"(first|last)_epsilon=[\d.]+", r"\1_epsilon=0", asked.solution_source)
    result = result_for(asked, greedy)
    assert result.score == 0
    assert "took only one action" in result.feedback or "explore more" in result.feedback


@pytest.mark.parametrize("question_id", ["control-agent-blackjack", "control-agent-racetrack"])
def test_an_agent_that_sums_the_rewards_before_an_action_is_told_so(question_id):
    asked = question(question_id)
    result = result_for(asked, asked.solution_source.replace("reversed(episode)", "episode"))
    assert result.score == 0
    assert "all those that come after it" in result.feedback or "whole return" in result.feedback


def test_a_result_beyond_bad_luck_gets_no_second_try():
    asked, jobs = question("prediction-agent-values"), []
    asked.mark_code([asked.mistake_sources["one_return"]], lambda job: jobs.append(job) or run_here(job))
    assert len(jobs) == 1


@pytest.mark.parametrize("result", ["state, 0", "None", "[12, 1, False], 0, False", "None, 'win', True"])
def test_a_step_of_the_wrong_form_is_quoted(result):
    assert "`" in told("prediction-agent-step", f"    return {result}")


@pytest.mark.parametrize("value", ["float('nan')", "[0.5]", "None", "1e308"])
def test_estimates_that_are_not_numbers_get_an_answer(value):
    feedback = told("importance-agent-values", f"    return {{hands[0][0][0]: {value}}}")
    assert "one number" in feedback or "root mean square" in feedback


def test_a_failed_policy_is_drawn_beside_the_best_with_its_curve():
    asked = replace(question("control-agent-maze"), tries=1)
    picture = ElementTree.fromstring(result_for(asked, asked.mistake_sources["walks_in_circles"]).figure)
    titles = [part.text for part in picture if part.tag.endswith("text")]
    assert [title.split()[:2] for title in titles] == [
        ["Your", "policy"],
        ["An", "optimal"],
        ["While", "it"],
    ]
