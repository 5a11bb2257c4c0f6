// Marks for every kind of question but code, so that these need no Python. This follows the `mark` methods in
// mccourse/questions/kinds.py, and tests/browser/test_exercises.py holds the two equal on every question.

import { evaluate } from "./arithmetic.js";

const BLANK = { share: 0, feedback: "Not answered yet.", problem: "blank" };
const RIGHT = { share: 1, feedback: "" };
const wrong = (feedback) => ({ share: 0, feedback });
const unreadable = (wanted) => ({ ...wrong(`The answer should be ${wanted}.`), problem: "error" });

function hintsAround(missed, claims) {
  const size = Math.max(2, Math.ceil(claims.length / 2));
  const half = claims.indexOf(missed) < size ? claims.slice(0, size) : claims.slice(-size);
  return [
    "At least one of these verdicts is wrong.",
    ...half.map(({ letter, hint }) => `**${letter}.** ${hint}`),
  ];
}

const MARKERS = {
  choice({ options }, letter) {
    const option = options.find((each) => each.letter === letter);
    if (!option) return BLANK;
    return option.holds ? RIGHT : wrong(option.hint);
  },

  claims({ options: claims }, verdicts) {
    const unjudged = claims.filter(({ letter }) => typeof verdicts[letter] !== "boolean");
    if (unjudged.length === claims.length) return BLANK;
    const missed = claims.filter(({ letter, holds }) => verdicts[letter] === !holds);
    const notes = missed.length ? hintsAround(missed[0], claims) : [];
    if (unjudged.length) notes.push(`Not judged yet: ${unjudged.map(({ letter }) => letter).join(", ")}.`);
    const net = claims.length - unjudged.length - 2 * missed.length;
    return { share: Math.max(0, net) / claims.length, feedback: notes.join("\n\n") };
  },

  number({ answer, tolerance, mistakes, hint }, text) {
    const number = evaluate(text) ?? Number.NaN;
    if (Number.isNaN(number)) return unreadable("one number, such as 0.25, or arithmetic, such as `2 * 1/8`");
    const isNear = (value) => Math.abs(number - value) <= tolerance * (1 + 1e-9);
    return isNear(answer) ? RIGHT : wrong(mistakes.find(({ value }) => isNear(value))?.hint ?? hint);
  },

  expression({ symbols, trials, values, mistakes, hint }, text) {
    const given = trials.map((trial) => evaluate(text, trial));
    if (given.includes(null)) {
      const names = symbols.map((name) => `\`${name}\``).join(", ");
      return unreadable(`a formula in ${names}, with \`*\` for every product and every bracket closed`);
    }
    const same = (wanted) =>
      wanted.every((value, n) => Math.abs(given[n] - value) <= 1e-9 + 1e-7 * Math.abs(value));
    return same(values) ? RIGHT : wrong(mistakes.find((each) => same(each.values))?.hint ?? hint);
  },

  order({ options, needs }, letters) {
    const steps = [...letters].map((letter) => options.find((each) => each.letter === letter));
    if (steps.includes(undefined)) return BLANK;
    const slip = steps.find(({ holds }) => !holds);
    if (slip) return wrong(`One of your steps is false. ${slip.hint}`);
    const count = Object.keys(needs).length;
    if (steps.length < count)
      return wrong(`The argument has ${count} steps, and you have placed ${steps.length}.`);
    const early = steps.find(({ letter }, place) =>
      [...needs[letter]].some((each) => letters.indexOf(each) > place),
    );
    return early ? wrong(`Step ${early.letter} comes too early. ${early.hint}`) : RIGHT;
  },
};

// Ties go the way that Python sends them.
const TWO_DECIMALS = new Intl.NumberFormat("en", { maximumFractionDigits: 2, roundingMode: "halfEven" });
export const rounded = (score) => Number(TWO_DECIMALS.format(score));

export function mark(question, value) {
  const { share, feedback, problem } = value ? MARKERS[question.kind](question, value) : BLANK;
  const status = problem ?? { 0: "wrong", 1: "right" }[share] ?? "partly";
  return { score: rounded(share * question.points), status, feedback };
}
