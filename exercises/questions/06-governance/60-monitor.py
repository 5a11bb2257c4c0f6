"""The monitor, and what the record shows."""

import numpy as np

from mclib.course import Claims, Expression, Function, Number, Order, false, mistake, step, true, varied


@varied
def one_bet(draw):
    promise, stake = draw(2, [2, 4, 5]), draw(0.5, [0.25, 0.5, 0.75])
    wealth, days = draw(4, [2, 4, 8]), draw(5, range(3, 11))
    draw.require(days > promise)
    factor = 1 + stake * (days / promise - 1)
    return Number(
        "governance-quick-wealth",
        f"The promise is {promise} short days a season, the stake is {stake} and the wealth is {wealth}. "
        f"A season has {days} short days. "
        "What is the wealth now?",
        title="One bet",
        section="governance-monitor",
        quick=True,
        answer=wealth * factor,
        mistakes={
            "not-rescaled": (
                wealth * (1 + stake * (days - promise)),
                "Divide the short days by the promise first, and stake only a part of the wealth.",
            ),
            "factor-only": (factor, "That is the factor. What does it multiply?"),
        },
        hint=r"Find the shortfall $Y$, and then the factor $1 + \lambda (Y - 1)$.",
        explanation=f"$Y = {days}/{promise}$, so the factor is {factor:g} and the wealth is {wealth * factor:g}.",
    )


def first_alarm(costs, promise, stake, alpha):
    """Bet against the promise that the costs, which are never negative, average at most `promise`.

    Start with a wealth of 1. Return how many costs have been seen when it first reaches 1 / alpha, or None.
    """
    wealth = 1.0
    for seen, cost in enumerate(costs, start=1):
        wealth *= 1 + stake * (cost / promise - 1)
        if wealth >= 1 / alpha:
            return seen
    return None


def alarm_by_products(costs, promise, stake, alpha):
    reached = np.cumprod(1 - stake + stake * np.array(costs) / promise) * alpha >= 1
    return int(reached.argmax()) + 1 if reached.any() else None


@mistake("You give the position of the cost, counted from 0. The question asks how many have been seen.")
def counts_from_zero(costs, promise, stake, alpha):
    seen = first_alarm(costs, promise, stake, alpha)
    return seen and seen - 1


@mistake("Your gambler adds up winnings on a fixed stake. Each bet is a fraction of the *present* wealth.")
def adds_winnings(costs, promise, stake, alpha):
    reached = 1 + np.cumsum(stake * (np.array(costs) / promise - 1)) >= 1 / alpha
    return int(reached.argmax()) + 1 if reached.any() else None


@mistake(
    "You top the wealth up to 1 after a loss. With free money, any gambler gets rich in the end, and so "
    "a false alarm becomes certain."
)
def topped_up(costs, promise, stake, alpha):
    alarms = (first_alarm(costs[k:], promise, stake, alpha) for k in range(len(costs)))
    return min((k + seen for k, seen in enumerate(alarms) if seen), default=None)


@mistake("You bet on the cost less the promise. Rescale first, so that a cost equal to the promise is 1.")
def not_rescaled(costs, promise, stake, alpha):
    return first_alarm([cost - promise + 1 for cost in costs], 1, stake, alpha)


@mistake("Your alarm waits for the wealth to pass 1 / alpha. Reaching it is enough.")
def strictly_above(costs, promise, stake, alpha):
    return first_alarm(costs, promise, stake, alpha * (1 - 1e-12))


@mistake("Your alarm is at a wealth of 20, whatever `alpha` is.")
def alarm_at_twenty(costs, promise, stake, alpha):
    return first_alarm(costs, promise, stake, 0.05)


@mistake("Your gambler wins when a cost is low. Which costs are evidence against the promise?")
def bets_on_the_promise(costs, promise, stake, alpha):
    return first_alarm(costs, promise, -stake, alpha)


def random_costs(rng):
    promise = int(rng.integers(1, 4))
    costs = rng.poisson(promise * rng.choice([1, 2, 3]), rng.integers(3, 16)).tolist()
    return costs, promise, float(rng.choice([0.25, 0.5, 0.75])), float(rng.choice([0.03, 0.07]))


AFTER_LAUNCH = [
    true(
        "If the promise is kept, the chance of ever getting an alarm is at most 5%.",
        "Over how many looks does Ville's inequality hold?",
    ),
    true(
        "A promise about profit alone can break while the new policy is still the better one.",
        "What happens to both policies when demand falls?",
    ),
    true(
        "A monitor of the whole chain can stay quiet while one small group is harmed.",
        "How far can one shop in twenty move the average?",
    ),
    true(
        "A verified record shows that the data have not changed since the decision.",
        "What happens to a hash when one number in the data changes?",
    ),
    false(
        "A year without an alarm proves that the promise has been kept.",
        "How fast does the wealth grow when the promise is only just broken?",
    ),
    false(
        "Topping the wealth up to 1 after each loss would keep the same 5% guarantee.",
        "What does Ville's inequality assume about where the money comes from?",
    ),
]

VILLE = [
    step(
        r"Let the gambler stop on reaching $1 / \alpha$, and call the wealth of this gambler $W_n$.",
        "The other steps speak of $W_n$. Where is it defined?",
    ),
    step(
        r"Each step of $W$ is either a bet that is at best fair, or no bet. So the mean of $W_n$ is at most 1.",
        "This upper limit is about $W$. Which step defines it?",
        needs=[1],
        slip=(
            r"Each step of $W$ is either a bet that is at best fair, or no bet. So $W_n$ is never more than 1.",
            "Can a gambler win a fair bet? What does fairness limit?",
        ),
    ),
    step(
        r"$W_n$ is at least $1 / \alpha$ after a stop, and never negative. "
        r"So its mean is at least $p_n / \alpha$, where $p_n$ is the chance of a stop by time $n$.",
        "This lower limit is about a gambler who stops. Which step brings that gambler in?",
        needs=[1],
        slip=(
            r"$W_n$ is at least $1 / \alpha$ after a stop, and never negative. "
            r"So its mean is at most $p_n / \alpha$, where $p_n$ is the chance of a stop by time $n$.",
            "Two lower limits on a quantity give which kind of limit on its mean?",
        ),
    ),
    step(
        r"Together these give $p_n \le \alpha$, for every $n$.",
        "This step joins an upper and a lower limit on one mean.",
        needs=[2, 3],
    ),
    step(
        r"The chance of ever stopping is the limit of the $p_n$, so it is at most $\alpha$ too.",
        "A limit can be taken only once something is known for every $n$.",
        slip=(
            r"The chance of ever stopping is the sum of the $p_n$, so it is at most $\alpha$ too.",
            "A stop by time 5 is also a stop by time 6. Should those chances be added?",
        ),
    ),
]

QUESTIONS = [
    one_bet,
    Function(
        "governance-first-alarm",
        "Write `first_alarm`, the chapter's first gambler, who bets the same fraction `stake` of the wealth "
        "on every cost. "
        "The best that a cost can be is 0.",
        title="A monitor",
        section="governance-monitor",
        points=3,
        solution=first_alarm,
        alternative=alarm_by_products,
        mistakes=[
            counts_from_zero,
            adds_winnings,
            topped_up,
            not_rescaled,
            strictly_above,
            alarm_at_twenty,
            bets_on_the_promise,
        ],
        cases=random_costs,
        examples=[
            ([6, 0, 6, 6, 6, 6], 2, 0.5, 0.15),
            ([0, 0, 0, 6, 6, 6, 6, 6, 6, 6], 2, 0.5, 0.15),
            ([1, 2, 1], 2, 0.5, 0.05),
            ([6, 6, 6, 0], 2, 0.5, 0.125),
            ([10, 10, 10, 10], 2, 0.5, 0.15),
            ([0, 0, 0, 0, 0, 0], 2, 0.5, 0.15),
        ],
        explanation="Each cost multiplies the wealth by $1 + \\lambda (Y - 1)$, where $Y$ is the cost over the "
        "promise. Losses are never made good, which is what keeps false alarms within $\\alpha$.",
    ),
    Claims(
        "governance-after-launch",
        "A policy has been approved, recorded and launched, with a monitor at $\\alpha = 0.05$. "
        "Unlike the chapter's, its promise is a fixed level of profit, and no shops are paired. Judge each claim.",
        title="After the launch",
        section="governance-monitor",
        points=2,
        claims=[
            false(
                "Looking at the monitor daily and not monthly takes the chance of a false alarm above 5%.",
                "Over how many looks does Ville's inequality hold?",
            ),
            false(
                "An alarm shows that the old policy would now do better.",
                "What did the gambler bet against? Was the old policy any part of it?",
            ),
            true(
                "Counting 50 shops in the same heatwave as 50 results can make false alarms too common.",
                "Once you have seen the first shop's result, what do you expect of the second?",
            ),
            false(
                "If the record verifies, the logged propensities must have been true.",
                "A hash shows that data have not changed. Does it know whether they were right to begin with?",
            ),
        ],
        explanation="The 5% covers all looks together, provided that each result keeps the promise given the "
        "earlier ones. An alarm is about the promise alone, and a hash is about change alone.",
        pool=AFTER_LAUNCH,
    ),
    Order(
        "governance-derive-ville",
        r"A wealth starts at 1, is never negative, and every bet is at best fair. "
        r"Prove that it ever reaches $1 / \alpha$ with probability at most $\alpha$. "
        r"Put the steps in order. (The appendix has the background.)",
        title="Derive Ville's inequality",
        section="governance-monitor",
        points=2,
        steps=VILLE,
        explanation="The number of looks never came in, which is why the monitor may be read after every result.",
    ),
    Expression(
        "governance-derive-stake",
        "A promise is broken: the shortfall $Y$ is 2 with probability $p$, which is above one half, and otherwise 0. "
        r"The wealth grows fastest when the mean of $\ln(1 + \lambda (Y - 1))$ is largest. "
        r"Derive that stake $\lambda$, in terms of `p`. (The derivative of $\ln x$ is $1 / x$.)",
        title="Derive the best stake",
        section="governance-monitor",
        points=2,
        symbols={"p": (0.55, 0.95)},
        answer="2 * p - 1",
        mistakes={
            "chance-of-winning": (
                "p",
                "Try $p = 1/2$, where the bet is only fair. What should the stake be there?",
            ),
            "everything": (
                "1",
                "That makes the mean wealth largest. But one loss then leaves nothing, "
                "and the logarithm of 0 is minus infinity.",
            ),
            "sign": ("1 - 2 * p", "Check the sign. The gambler wins when $Y$ is 2."),
            "half": (
                "p - 1 / 2",
                "Check the last step of your algebra. As $p$ nears 1, the stake should near 1.",
            ),
        },
        hint=r"A win multiplies the wealth by $1 + \lambda$, and a loss by $1 - \lambda$. "
        r"Write out the mean of the logarithm, and set its derivative to 0.",
        explanation=r"The mean is $p \ln(1 + \lambda)$ plus $(1 - p) \ln(1 - \lambda)$. "
        r"Its derivative is 0 when $p / (1 + \lambda)$ equals "
        r"$(1 - p) / (1 - \lambda)$. Multiplying out gives $\lambda = 2p - 1$. "
        r"The mean is concave in $\lambda$, so this is its maximum.",
    ),
]
