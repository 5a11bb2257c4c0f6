import json
import math
from collections import Counter
from dataclasses import replace
from itertools import permutations, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mccourse.questions.arithmetic import NotArithmetic, evaluate
from mccourse.questions.forms import form_problem
from mclib.core.errors import InputError
from mclib.course import Choice, Claims, Expression, FalseStep, Number, Order, false, step, true, varied

STEPS = [
    step("one", "hint 1"),
    step("two", "hint 2", slip=("deux", "slip 2"), needs=[]),
    step("three", "hint 3", slip=("trois", "slip 3"), needs=[1, 2]),
    step("four", "hint 4"),
]
FACTS = [kind(f"{kind.__name__} {n}", f"hint {n}", about=str(n)) for n in range(6) for kind in (true, false)]
CLAIMS = Claims("mine-claims", "", claims=FACTS[:8:2], pool=[*FACTS[1:8:2], *FACTS[8:]])
CHOICE = Choice("mine-choice", "", options=[FACTS[0], *FACTS[1:7:2]], pool=[FACTS[2], FACTS[7]])
ORDER = Order("mine-order", "", steps=STEPS)
SERIES = Expression(
    "mine-series",
    "",
    symbols={"gamma": (0.1, 0.9), "n": range(1, 9)},
    answer="(1 - gamma**n) / (1 - gamma)",
    mistakes={"endless": ("1 / (1 - gamma)", "It ends.")},
)


@varied
def square(draw):
    n = draw(3, range(10))
    draw.require(n != 7)
    return Number("mine-square", f"Square {n}.", answer=n * n, mistakes={"doubled": (2 * n, "Not twice.")})


def test_variants_avoid_what_is_ruled_out_and_what_a_mistake_would_pass():
    assert square.answer == 9 and square.variant(0) is square
    assert {square.variant(seed).answer for seed in range(200)} == {n * n for n in (1, 3, 4, 5, 6, 8, 9)}
    assert replace(square, points=3).variant("a secret").points == 3


def test_a_seed_always_means_the_same_variant():
    """Papers are drawn again when they are graded, so these values may never change."""
    assert [square.variant(seed).answer for seed in (1, 2, 3, 2**62)] == [16, 25, 1, 64]
    assert (CLAIMS.variant(1).claims[0].text, CHOICE.variant(1).key, ORDER.variant(1).key) == (
        "false 0",
        "C",
        "ABED",
    )


def test_a_mistake_that_always_passes_is_reported():
    hopeless = varied(lambda draw: Number("mine-same", "", answer=1, mistakes={"same": (1, "")}))
    with pytest.raises(InputError, match="no variant"):
        hopeless.variant(1)


def test_every_key_of_a_set_of_claims_and_of_a_choice_is_as_likely():
    for asked, keys in ((CLAIMS, 16), (CHOICE, 4)):
        variants = [asked.variant(seed) for seed in range(1, 1601)]
        counts = Counter(str(variant.key) for variant in variants)
        assert len(counts) == keys
        assert all(abs(count - 1600 / keys) < 5 * math.sqrt(1600 / keys) for count in counts.values())
    assert all(len({claim.about for claim in CLAIMS.variant(seed).claims}) == 4 for seed in range(99))


def test_the_best_guesser_solves_four_claims_in_two_tries_under_a_third_of_the_time():
    """Each different reply to a first guess lets the second guess hit one more of the 16 keys."""
    keys = list(product([True, False], repeat=4))
    sets = [
        Claims("mine-set", "", claims=[FACTS[2 * n + (not t)] for n, t in enumerate(key)]) for key in keys
    ]
    for guess in product([True, False, None], repeat=4):
        replies = {(mark.share, mark.feedback) for mark in (each.mark(guess) for each in sets)}
        assert len(replies) <= 5


def test_exactly_the_orders_that_respect_each_need_are_right():
    for variant in map(ORDER.variant, range(6)):
        orders = (order for size in (3, 4, 5) for order in permutations(variant.lettered, size))
        right = [order for order in orders if variant.mark("".join(order)).share == 1]
        texts = {" ".join(variant.lettered[letter].text for letter in order) for order in right}
        assert texts == {"one two three four", "two one three four"}


def test_the_false_step_moves_and_the_worked_proof_is_sound():
    variants = list(map(FalseStep("mine-slip", "", steps=STEPS).variant, range(20)))
    assert {(each.key, each.lettered[each.key].text) for each in variants} == {("B", "deux"), ("C", "trois")}
    assert all("2. two\n3. three" in each.worked_answer for each in variants)


def test_any_equal_formula_passes_and_a_known_one_gets_its_hint():
    assert SERIES.mark("(γ^n − 1) / (γ − 1)").share == 1
    assert SERIES.mark("(1 - gamma)**-1").feedback == "It ends."
    assert (SERIES.mark("log(-n)").share, SERIES.mark("log(-n)").problem) == (0, "")
    assert {SERIES.mark(text).problem for text in ("2 gamma", "x", "gamma(n)", [1], "n" * 999)} == {"error"}


@pytest.mark.parametrize(
    ("asked", "sound", "unsound"),
    [
        (square, "1.6*1.6", "x"),
        (CHOICE, "d", "E"),
        (CLAIMS, {"D": True}, "A"),
        (ORDER, "EA", "AA"),
        (SERIES, "n", "m"),
    ],
)
def test_the_public_view_is_enough_to_tell_an_answers_form(asked, sound, unsound):
    public = json.loads(json.dumps(asked.public()))
    assert form_problem(public, sound) == ""
    assert form_problem(public, unsound) == asked.mark(unsound).feedback


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(st.sampled_from(["2.0", "0.5", "3.0", "+", "-", "*", "/", "**", "(", ")"]), max_size=7))
def test_arithmetic_is_pythons_or_is_refused(words):
    try:
        value = evaluate(" ".join(words))
    except NotArithmetic:
        return
    assert math.isnan(value) or value == pytest.approx(eval(" ".join(words)))


@pytest.mark.parametrize("text", ["9**9**9**9", "1/0", "(-1)^0.5", "sqrt(-1)"])
def test_what_is_undefined_is_nan_at_once(text):
    assert math.isnan(evaluate(text))
