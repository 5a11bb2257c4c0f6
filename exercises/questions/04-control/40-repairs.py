"""Decaying exploration, a constant step size, and loops."""

from mclib.course import Choice, Claims, Expression, false, right, true, varied, wrong


@varied
def schedule(draw):
    rate, power = draw(0.999, [0.99, 0.995, 0.999, 0.9999]), draw("2", ["1.5", "2", "3"])
    floor = draw(0.01, [0.001, 0.01, 0.05])
    slow = draw(r"1 / \sqrt{k}", [r"1 / \sqrt{k}", "1 / k", "100 / (100 + k)", "50 / (49 + k)", "k^{-0.8}"])
    return Choice(
        "control-schedule",
        r"Each episode is a single choice between two actions. In episode $k$, which $\varepsilon$ "
        "both tries each "
        "action infinitely often and becomes greedy in the limit?",
        title="How fast to decay",
        section="control-decay",
        options=[
            wrong(
                f"${rate}^k$",
                "It starts slowly, but add it up over all $k$. How many random choices is that?",
            ),
            right(f"${slow}$"),
            wrong(
                "$1 / k^2$" if power == "2" else f"$1 / k^{{{power}}}$",
                "The sum over all $k$ is the expected number of random choices. Is it infinite?",
            ),
            wrong(f"${floor} + 1 / k$", "That explores for ever. What does it tend to?"),
        ],
        explanation=f"${slow}$ tends to 0 while its sum grows without limit. The sums of ${rate}^k$ and "
        f"$1 / k^{{{power}}}$ are finite, so their exploring stops for good.",
    )


QUESTIONS = [
    schedule,
    Expression(
        "control-step-weight",
        r"With a constant step size, $Q \leftarrow Q + \alpha (G - Q)$. A return is learned from, and "
        "then $n$ more "
        "returns are. $Q$ is now a weighted sum of all its returns and its starting value. Derive the "
        "weight of that one return.",
        title="How fast a return is forgotten",
        section="control-step-size",
        symbols={"alpha": (0.05, 0.45), "n": [1, 2, 3, 5, 8]},
        answer="alpha * (1 - alpha)**n",
        mistakes={
            "entered-whole": ("(1 - alpha)**n", "What weight did the return have just after its own update?"),
            "one-too-few": ("alpha * (1 - alpha)**(n - 1)", "Try your formula with no later returns at all."),
            "plain-average": (
                "1 / (n + 1)",
                "That is for a plain average, in which all returns count alike.",
            ),
            "shrinks-by-alpha": ("alpha**(n + 1)", "What share of the old $Q$ does an update keep?"),
        },
        hint="Rewrite the update as something times $Q$, plus something times $G$. Then apply it twice.",
        explanation=r"The update is $(1 - \alpha) Q + \alpha G$. So a return enters with the weight "
        r"$\alpha$. Each "
        r"later update multiplies all that is in $Q$ by $1 - \alpha$, and $n$ of them leave "
        r"$\alpha (1 - \alpha)^n$.",
    ),
    Claims(
        "control-repairs",
        "An agent learns a maze in which every step costs 1. Judge each claim.",
        title="Repairing an agent",
        section="control-loops",
        points=2,
        claims=[
            false(
                "Within one long episode, it learns to avoid the loop that it is in.",
                "When does Monte Carlo change $Q$?",
                about="when",
                why="$Q$ changes only once the episode is over.",
            ),
            false(
                "Throwing away the episodes that hit a step limit teaches it to avoid loops.",
                "Which episodes hold the evidence against a loop?",
                about="drop",
                why="Those episodes are the only evidence that the loop is bad.",
            ),
            true(
                "With a plain average, a good move can go on looking bad because of early returns.",
                "Which policies earned the returns in the average?",
                about="old",
                why="An average keeps the returns of policies that were dropped long ago.",
            ),
            false(
                "A constant step size makes $Q$ settle on the exact value.",
                "How far does the millionth return move $Q$?",
                about="settle",
                why="The latest returns always move $Q$, so some noise remains.",
            ),
        ],
        pool=[
            true(
                "While it is stuck in a loop, its $Q$ does not change.",
                "At what point in an episode is $Q$ updated?",
                about="when",
                why="$Q$ changes only once the episode is over.",
            ),
            true(
                "With a constant step size, $Q$ keeps moving however long it learns.",
                "Does the size of an update shrink?",
                about="settle",
                why="Each return moves $Q$ by the same share of the difference.",
            ),
            true(
                "A step limit can be too short for it ever to find the goal.",
                "How long does a random walk take?",
                about="short",
                why="Until it finds the goal, every route has the same sum.",
            ),
            true(
                "The sum of a truncated episode makes the moves of a loop look bad.",
                "What does each step round the loop add?",
                about="drop",
                why="Every step costs 1, so a long loop has a low sum.",
            ),
            false(
                r"Multiplying $\varepsilon$ by 0.99 after each episode is GLIE.",
                "Add up the chances of exploring, over all episodes.",
                about="glie",
                why="That sum is finite, so the exploring stops.",
            ),
            true(
                r"A fixed $\varepsilon$ keeps exploring, but is not GLIE.",
                "GLIE makes two demands. Check each.",
                about="glie",
                why="The policy never becomes greedy.",
            ),
            false(
                "A plain average gives recent returns more weight than early ones.",
                "Write out the mean of three returns.",
                about="old",
                why="All its returns have the same weight.",
            ),
        ],
    ),
]
