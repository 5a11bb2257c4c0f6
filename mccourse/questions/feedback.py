"""Questions and results in words: Markdown for a notebook, plain text for a terminal."""

import re
import textwrap
from urllib.parse import quote

from mccourse.questions.chapters import section
from mccourse.questions.functions import Function
from mccourse.questions.kinds import BLANK, Question
from mccourse.runner.checker import Report, Result

_VERDICTS = {
    "right": "✓ Right",
    "formed": "✓ Well formed",
    "partly": "◐ Partly right",
    "wrong": "✗ Not yet",
    "error": "✗ Error in the answer",
    "unjudged": "? Cannot be judged here",
    "blank": "○ No answer",
}
_TEX = {
    r"\\[dt]?frac\{([^{}]*)\}\{([^{}]*)\}": r"(\1)/(\2)",
    r"\\(?:text|mathrm|mathbb|mathcal|operatorname|hat|bar)\b ?|\\(?:left|right|big)\b|\\[,;!]": "",
    r"\\(?:times|cdot)\b": "*",
    r"\\[lc]?dots\b": "...",
    r"\\mid\b": "|",
    r"\\leq?\b": "<=",
    r"\\geq?\b": ">=",
    r"\\varepsilon": "epsilon",
    r"\\": "",
}


def points(score: float) -> str:
    return f"{score:g} point{'' if score == 1 else 's'}"


def _verdict(result: Result, asked: Question) -> str:
    stopped = result.status == "error" and isinstance(asked, Function)
    return "✗ The code stopped with an error" if stopped else _VERDICTS[result.status]


def section_link(asked: Question) -> str:
    """A link that works from a notebook in `book/`, `exercises/` or `solutions/`."""
    taught = section(asked.section)
    anchor = quote(taught.title.replace(" ", "-"), safe=",:;?'/&")  # JupyterLab does not decode these
    return f"[{taught.title}](../book/{taught.chapter.name}.ipynb#{anchor})"


def question_markdown(asked: Question) -> str:
    items = asked.lettered
    return "\n\n".join([asked.statement, *(f"**{letter}.** {item.text}" for letter, item in items.items())])


def _notes(result: Result, asked: Question) -> list[str]:
    if result.feedback == BLANK.feedback:
        return []
    notes = [result.feedback]
    if asked.written and not result.prose:
        notes.append(f"The written part is still empty: put it in `{asked.prose_name}`.")
    return [note for note in notes if note]


def result_markdown(result: Result, asked: Question) -> str:
    marks = (
        ""
        if asked.quick or asked.form_only or not result.judged
        else f" {result.score:g} of {points(result.max_score)}."
    )
    parts = [f"**{_verdict(result, asked)}.**{marks}", *_notes(result, asked)]
    if result.status == "formed":
        parts.append("Whether it is right, you will learn after grading.")
    if result.status == "right" and asked.worked_answer:
        parts.insert(1, asked.worked_answer)
    if result.status in ("partly", "wrong") and asked.section:
        parts.append(f"Read again: {section_link(asked)}.")
    if asked.written and asked.written.model_answer and result.prose and result.status == "right":
        parts.append(f"**Compare your own words with a model answer.** {asked.written.model_answer}")
        parts.append("A good answer:\n\n" + "\n".join(f"- {line}" for line in asked.written.rubric))
    return "\n\n".join(parts)


def total(report: Report) -> str:
    if any(asked.form_only for asked in report.sheet.questions):
        ready = sum(result.status in ("formed", "right") for result in report.results)
        passing = f"{ready} of {len(report.results)} answers pass these checks"
        return f"{report.sheet.name}: {passing}. Marks come after grading"
    open_points = sum(result.max_score for result in report.unjudged)
    unjudged = f", and {points(open_points)} that cannot be judged here" if report.unjudged else ""
    return f"{report.sheet.name}: {report.score:g} of {points(report.max_score - open_points)}{unjudged}"


def _score(result: Result, asked: Question) -> str:
    return f"{result.score:g}" if result.judged and not asked.form_only else "?"


def report_markdown(report: Report) -> str:
    rows = [
        f"| {number}. {result.title.replace('|', '&#124;')} | {_verdict(result, asked)} "
        f"| {_score(result, asked)} / {result.max_score:g} |"
        for number, (asked, result) in enumerate(zip(report.sheet.questions, report.results, strict=True), 1)
    ]
    table = "\n".join(["| Exercise | Result | Points |", "|:--|:--|--:|", *rows])
    pairs = zip(report.sheet.questions, report.results, strict=True)
    silent = [
        str(number) for number, (asked, result) in enumerate(pairs, 1) if asked.written and not result.prose
    ]
    warning = f"**The written part is still empty** in exercise {', '.join(silent)}." if silent else ""
    return f"**{total(report)}**\n\n{table}\n\n{warning}".strip()


def _untex(maths: re.Match[str]) -> str:
    text = maths[1]
    for pattern, replacement in _TEX.items():
        text = re.sub(pattern, replacement, text)
    return text


def plain_text(markdown: str) -> str:
    r"""Markdown as a terminal should show it. Code blocks stay as they are, but for control characters.

    >>> plain_text(r"**B.** Is $\gamma \le 1$?")
    'B. Is gamma <= 1?'
    """
    pieces = re.split(r"(?ms)^(`{3,})\w*\n(.*?)\n\1$", markdown)
    blocks = []
    for prose, code in zip(pieces[::3], [*pieces[2::3], ""], strict=True):
        prose = re.sub(r"(?<!\\)\$+([^$]+)\$+", _untex, prose).replace("**", "").replace(r"\$", "$")
        blocks += [textwrap.fill(paragraph, 90) for paragraph in prose.strip().split("\n\n")]
        blocks.append(textwrap.indent(re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", code), "  "))
    return "\n".join(filter(None, blocks))


def report_text(report: Report) -> str:
    lines = []
    for number, (asked, result) in enumerate(zip(report.sheet.questions, report.results, strict=True), 1):
        verdict = _verdict(result, asked)[2:]
        lines.append(
            f"{number:3}. {plain_text(result.title)}: {verdict.lower()}, {_score(result, asked)}/{result.max_score:g}"
        )
        notes = _notes(result, asked)
        if result.status in ("partly", "wrong") and asked.section:
            taught = section(asked.section)
            notes.append(f'Read again: "{taught.title}" in book/{taught.chapter.name}.ipynb')
        lines += [textwrap.indent(plain_text(note), " " * 7) for note in notes]
    return "\n".join([*lines, total(report)])
