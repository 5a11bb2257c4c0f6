"""The incremental mean."""

from mclib.course import (
    Choice,
    Function,
    Number,
    Order,
    mistake,
    right,
    step,
    varied,
    wrong,
)


def update_mean(mean, count, new_return):
    """`mean` is the average of `count` returns. Return the pair (mean, count) after one more."""
    count += 1
    mean += (new_return - mean) / count
    return mean, count


def update_by_total(mean, count, new_return):
    return [(mean * count + new_return) / (count + 1), count + 1]


@mistake("Your step size uses the old count. The $n$ in $1/n$ includes the new return.")
def old_count(mean, count, new_return):
    return mean + (new_return - mean) / count, count + 1


@mistake(
    "You always go halfway to the new return, which gives it as much weight as all the earlier ones together."
)
def halfway(mean, count, new_return):
    return (mean + new_return) / 2, count + 1


@mistake("You add a fraction of the return itself. The step is a fraction of the prediction *error*.")
def no_error_term(mean, count, new_return):
    return mean + new_return / (count + 1), count + 1


@mistake("The mean is right, but the count that you return has not gone up.")
def count_not_advanced(mean, count, new_return):
    return update_mean(mean, count, new_return)[0], count


@mistake("The mean is right. Return the new count with it, as a pair.")
def mean_alone(mean, count, new_return):
    return update_mean(mean, count, new_return)[0]


@mistake(
    "Your step is too small, because you count the new return twice. The first return needs a step of 1."
)
def counted_twice(mean, count, new_return):
    return mean + (new_return - mean) / (count + 2), count + 1


def random_update(rng):
    return int(rng.integers(-20, 21)) / 4, int(rng.integers(1, 12)), int(rng.integers(-9, 10))


@varied
def one_more(draw):
    count, mean, new = draw(4, [3, 4, 7, 9]), draw(3, range(1, 9)), draw(13, range(10, 31))
    answer = mean + (new - mean) / (count + 1)
    return Number(
        "prediction-quick-incremental",
        f"The average of {count} returns is {mean}. The next return is {new}. What is the new average?",
        title="One more return",
        section="prediction-incremental",
        quick=True,
        answer=answer,
        mistakes={
            "old-count": (
                mean + (new - mean) / count,
                "You divided the error by the old count. Here $n$ includes the new return.",
            ),
            "halfway": (
                (mean + new) / 2,
                "That gives the one new return as much weight as all the old ones together.",
            ),
            "no-error": (
                mean + new / (count + 1),
                "You added a fraction of the return. The step is a fraction of the error.",
            ),
        },
        hint="Move the old average toward the new return, by $1/n$ of the gap.",
        explanation=f"${mean} + ({new} - {mean})/{count + 1} = {answer:g}$.",
    )


QUESTIONS = [
    one_more,
    Choice(
        "prediction-update-rule",
        "$V$ averages the returns so far, and $G$ is the $n$th return. Which update keeps $V$ the exact average?",
        title="The incremental update",
        section="prediction-incremental",
        covers="M3",
        options=[
            wrong(r"$V \leftarrow V + G / n$", "Try a return equal to $V$. Should the average move?"),
            wrong(
                r"$V \leftarrow V + (G - V) / (n + 1)$",
                "That fits an $n$ that counts only the old returns. Try it on the very first return, $n = 1$.",
            ),
            right(r"$V \leftarrow V + (G - V) / n$"),
            wrong(
                r"$V \leftarrow V + (V - G) / n$",
                "With a return above $V$, which way does this move the average?",
            ),
        ],
        explanation="The old returns add up to $(n - 1)V$. Add $G$, divide by $n$, and rearrange.",
        pool=[
            right(r"$V \leftarrow \left( (n - 1)\, V + G \right) / n$"),
            wrong(
                r"$V \leftarrow (V + G) / 2$",
                "How much weight does that give to the newest of a hundred returns?",
            ),
            wrong(
                r"$V \leftarrow (V + G) / n$",
                "$V$ is an average, and not a total. Try a return equal to $V$.",
            ),
            wrong(
                r"$V \leftarrow \left( (n - 1)\, V + G \right) / (n + 1)$",
                "How many returns are in that total?",
            ),
        ],
    ),
    Order(
        "prediction-derive-best-guess",
        r"A return $G$ has the mean $v$ and the variance $\sigma^2$. Show that no guess $V$ has a smaller mean "
        "squared prediction error than $v$, by putting the steps in order.",
        title="The mean is the best guess",
        section="prediction-incremental",
        points=2,
        steps=[
            step(
                "The error $G - V$ is the sum of $G - v$ and $v - V$.",
                "Start by splitting the error into a random part and a fixed one.",
            ),
            step(
                "So its square is $(G - v)^2$ plus $2 (G - v)(v - V)$ plus $(v - V)^2$.",
                "Which sum is squared?",
                slip=("So its square is $(G - v)^2$ plus $(v - V)^2$.", "Multiply out the square of a sum."),
            ),
            step(
                r"Since $G - v$ has the mean 0, the mean of that square is $\sigma^2 + (v - V)^2$.",
                "Which step gives the terms whose means are taken?",
                slip=(
                    r"Since $G - v$ has the mean 0, the mean of that square is $(v - V)^2$.",
                    "A quantity with the mean 0 can have a square whose mean is above 0.",
                ),
            ),
            step(
                "Only the last term of that mean depends on the guess, and it is least at $V = v$.",
                "Which step gives the mean squared error?",
            ),
        ],
        explanation=r"Even the best guess leaves the error $\sigma^2$. So prediction errors do not shrink to 0 as "
        "an estimate improves, and the steps that it takes have to.",
    ),
    Function(
        "prediction-incremental-mean",
        "Write `update_mean`, which adds one more return to an average.",
        title="The incremental mean",
        section="prediction-incremental",
        points=2,
        solution=update_mean,
        alternative=update_by_total,
        mistakes=[old_count, halfway, no_error_term, count_not_advanced, mean_alone, counted_twice],
        cases=random_update,
        examples=[(3.0, 4, 13), (4.0, 1, 0), (2.0, 2, 2), (100.0, 0, 4)],
        explanation="Advance the count first, so that the step size is 1 for the first return.",
    ),
]
