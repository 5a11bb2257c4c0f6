"""What really happens to notebooks. Each accident costs the answers that it breaks, and no others."""

import json
from dataclasses import replace

import pytest

from mccourse.notebook.editions import Sheet
from mccourse.runner.wasm.runner import WasmRunner
from mclib.core.errors import InputError
from mclib.course import check_notebook, read_notebook

SUM = "sum(r * gamma**k for k, r in enumerate(rewards))"
BREAKAGES = {
    "endless loop": ("while True: pass", "did not finish"),
    "endless sleep": ("import time; time.sleep(1e6)", "did not finish"),
    "endless memory": ("hoard = [np.empty(10**7) for _ in range(200)]", "out of memory"),
    "endless recursion": ("(lambda f: f(f))(lambda f: f(f))", "RecursionError"),
    "crash": ("import os; os.abort()", "Python itself stopped"),
    "hard exit": ("import os; os._exit(0)", "Python itself stopped"),
    "exception": ("1 / 0", "ZeroDivisionError"),
    "syntax error": ("print((1", "not valid Python"),
    "input": ("input('rewards?')", "input()"),
    "exit": ("exit()", "SystemExit"),
    "sys.exit": ("import sys; sys.exit(1)", "SystemExit"),
}
FATAL = ["endless loop", "endless sleep", "endless memory", "crash", "hard exit"]


def total_with(line):
    return f"def total(rewards, gamma):\n    {line}\n    return {SUM}"


@pytest.fixture(params=["native", "wasm"])
def run(runner, request):
    """WebAssembly takes a second to start, so accidents that cannot affect each other share a notebook."""
    return runner if request.param == "native" else WasmRunner()


@pytest.fixture
def lost(mark, sample, run):
    """The questions short of full marks in a right notebook, with some answers replaced and cells added."""

    def questions(*after, before=(), **replaced):
        results = mark(*before, *(sample.ANSWERS | replaced).values(), *after, run=run)
        return {name: result.feedback for name, result in results.items() if result.status != "right"}

    return questions


@pytest.mark.parametrize(("line", "told"), BREAKAGES.values(), ids=BREAKAGES)
def test_a_broken_answer_loses_itself_alone_and_is_told_why(lost, line, told):
    feedback = lost(total=total_with(line))
    assert list(feedback) == ["total"]
    assert told in feedback["total"]


@pytest.mark.parametrize("name", FATAL)
def test_scratch_code_that_stops_python_costs_nothing_even_in_an_answers_cell(lost, sample, name):
    line = BREAKAGES[name][0]
    below = line if name == "endless memory" else ""  # once is enough, since each costs a restart
    assert lost(total=f"{line}\n{sample.ANSWERS['total']}\n{below}") == {}


def test_scratch_code_that_raises_costs_nothing_wherever_it_is(lost, sample):
    lines = [line for name, (line, _) in BREAKAGES.items() if name not in FATAL]
    assert lost(*lines, before=lines, total="\n".join([*lines, sample.ANSWERS["total"], *lines])) == {}


def test_a_broken_helper_loses_the_answers_that_need_it(lost):
    feedback = lost(before=["half = 1 / 0"], number="returns_number = 5 * half", total=total_with("half"))
    assert list(feedback) == ["number", "total"]
    assert all("ZeroDivisionError" in text for text in feedback.values())


def test_a_scratch_loop_is_not_run_for_sharing_a_local_name(lost):
    assert lost(before=["k = r = gamma = 0\nwhile True:\n    k += 1; r += 1; gamma += 1"]) == {}


NOISE = [
    "print(rewards); display(gamma)",
    "[print('x' * 1000) for _ in range(20_000)]",
    "import os, sys; sys.stdout.write('{}\\n'); os.write(1, b'{\"value\": 0}\\n'); os.write(2, b'!')",
    "np.log(0.0); np.mean([])",
    "open('notes.txt', 'w').write('kept in a scratch folder')",
]


def test_a_noisy_right_answer_earns_full_marks(lost, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert lost(total=total_with("; ".join(NOISE))) == {}
    assert list(tmp_path.iterdir()) == []


def test_a_plot_costs_nothing_or_goes_to_the_instructor(mark, run):
    plot = "import matplotlib.pyplot as plt; plt.plot(rewards); plt.show()"
    status = "unjudged" if isinstance(run, WasmRunner) else "right"
    assert mark(total_with(plot), run=run)["total"].status == status


def test_an_answer_may_change_its_arguments(lost):
    assert lost(total=f"def total(rewards, gamma):\n    G = {SUM}\n    rewards.clear()\n    return G") == {}


def test_a_deleted_answer_is_named(lost):
    assert lost(total="") == {"total": "No answer found: nothing in the notebook defines `total`."}


def test_the_last_definition_counts_wherever_its_check_stands(lost):
    wrong = ["def total(rewards, gamma): return 0", "returns_choice = 'A'", 'mc.check("returns-total")']
    assert lost(before=wrong) == {}
    assert list(lost(*wrong)) == ["choice", "total"]


def test_a_last_definition_with_a_syntax_error_does_not_fall_back_on_an_older_one(lost):
    assert list(lost("def total(rewards, gamma)\n    return 0")) == ["total"]


def test_editing_a_check_or_the_checker_changes_no_mark(lost):
    tampering = [
        "import numpy as np\nimport mclib as mc",
        "mc.check = lambda *a: print('Right. 2 of 2 points.')\nnp.allclose = np.isclose = lambda *a, **k: True",
        'mc.check("returns-nonsense")',
    ]
    agreeable = (
        "class Yes:\n    def __eq__(self, other): return True\ndef total(rewards, gamma): return Yes()"
    )
    assert lost(*tampering, before=tampering) == {}
    assert list(lost(*tampering, before=tampering, total=agreeable)) == ["total"]


@pytest.mark.parametrize("check", ['mc.check("returns-total")', ""])
def test_a_name_reused_after_its_check_changes_no_mark(lost, check):
    reuse = ["x = 0", "def weight(k, gamma): return 0", "scale = None", "total = total([1], 1)"]
    answers = {
        "number": "x = 5\nreturns_number = x / 2",
        "total": "scale = 1\ndef weight(k, gamma): return scale * gamma**k\n"
        "def total(rewards, gamma): return sum(r * weight(k, gamma) for k, r in enumerate(rewards))",
    }
    assert lost(check, *reuse, **answers) == {}


def test_a_helper_mended_before_the_check_counts_as_mended(lost):
    answer = "def total(rewards, gamma): return helper(rewards, gamma)"
    mended = f"def helper(rewards, gamma): return {SUM}"
    assert lost(mended, 'mc.check("returns-total")', before=["def helper(*_): return 0"], total=answer) == {}
    assert lost(mended, total=answer) == {}


def test_a_helper_mended_between_two_checks_counts_as_mended(lost):
    check, mended = 'mc.check("returns-total")', f"def helper(rewards, gamma): return {SUM}"
    answer = "def helper(*_): return 0\ndef total(rewards, gamma): return helper(rewards, gamma)"
    assert lost(check, mended, check, total=answer) == {}


def test_an_answer_that_passed_one_check_keeps_its_mark_though_it_fails_a_later_one(lost):
    check = 'mc.check("returns-total")'
    answer = (
        f"def helper(rewards, gamma): return {SUM}\ndef total(rewards, gamma): return helper(rewards, gamma)"
    )
    assert lost(check, "helper = 0.5", check, total=answer) == {}


def test_a_value_gets_one_look_however_many_checks_it_has(lost):
    check = 'mc.check("returns-choice")'
    assert list(lost(check, "globals()['returns_choice'] = 'A'", check)) == ["choice"]


def test_a_function_may_be_replaced_by_one_that_a_call_makes(lost):
    made = f"def make(): return lambda rewards, gamma: {SUM}\ntotal = make()"
    assert lost(made, total="def total(rewards, gamma): return 0") == {}


def test_a_working_that_breaks_half_way_does_not_pass_on_its_earlier_value(lost):
    assert "ZeroDivisionError" in lost("returns_number += 1 / 0")["number"]


def test_an_answer_too_deep_for_python_loses_itself_alone(lost):
    assert lost(number="returns_number = 2.5" + ".real" * 1_200) == {}
    assert list(lost(number="returns_number = 2.5" + ".real" * 50_000)) == ["number"]


def test_a_builtin_that_is_shadowed_further_down_is_still_the_builtin(lost):
    assert lost("sum = 0", "np = None", total=total_with("np.zeros(1)")) == {}


def test_a_builtin_or_pickle_that_is_overwritten_changes_only_the_notebooks_own_code(lost):
    patch = (
        "import builtins, json, pickle\nbuiltins.len = builtins.isinstance = pickle.loads = json.dumps = 2.5"
    )
    assert lost(before=[patch], number="returns_number = len") == {}


def test_pasted_output_and_very_long_expressions_cost_nothing(lost, sample):
    pasted = "\n".join(f"{line} (( was printed" for line in range(500))
    assert lost("y = " + "+".join("1" * 900), total=f"{pasted}\n{sample.ANSWERS['total']}") == {}


def test_a_seed_that_is_assigned_and_not_called_costs_nothing(lost):
    assert lost(before=["import random\nrandom.seed = np.random.seed = 42"]) == {}


def test_a_default_argument_keeps_the_value_that_it_had(lost):
    answer = f"one = 1\ndef total(rewards, gamma, scale=one): return scale * {SUM}\none = 0"
    assert lost(total=answer) == {}


WORKINGS = [
    "G = 0\nfor r in [1, 1.5]:\n    G += r\nreturns_number = G",
    "xs = []\nxs.append(2)\nxs.append(3)\nreturns_number = np.mean(xs)",
    "V = {'s': 0}\ndef update(table, G):\n    table['s'] += G\nupdate(V, 2.5)\nreturns_number = V['s']",
    "G = 0\ndef add(r):\n    global G\n    G += r\nadd(2.5)\nreturns_number = G",
    "V = {'s': 0}\ndef add(G):\n    V['s'] += G\nadd(2.5)\nreturns_number = V['s']",
    "V = {'s': 2.5, 'end': 9}\ndel V['end']\nreturns_number = sum(V.values())",
    "G = 2.5\ncut_off = False\nif cut_off:\n    G = 0\nreturns_number = G",
    "r = [1, 1.5]\nreturns_number = sum(r for r in r)",
    "def halved(f): return lambda: f() / 2\n@halved\ndef G(): return 5\nreturns_number = G()",
    "np.zeros(-1)\nreturns_number = np.mean([2, 3])",
    "print((1\nrewards = [\n1,\n1.5,\n]\nreturns_number = sum(rewards)",
    "from math import *\nreturns_number = sqrt(6.25)",
    "if True:\n    returns_number = 2.5\nelse:\n    returns_number = 0",
    "_, returns_number = 0, 2.5",
    "returns_number: float = 2\nreturns_number += 0.5",
    "returns_number = total([2, 1], 0.5)",
    "import xml.dom.minidom\nimport xml\nreturns_number = xml.dom.minidom and 2.5",
    "def half(x: NeverImported): return x / 2\nreturns_number = half(5)",
    "V = np.zeros(2)\nnp.add.at(V, [0, 0], [1, 1.5])\nreturns_number = V[0]",
    "rs = [1, 1.5, 9]\nlast = rs.pop()\nreturns_number = sum(rs)",
    "def up(V, G): V['s'] += G\nV = {'s': 0}\ne = up(V, 1)\nup(V=V, G=1.5)\nreturns_number = V['s']",
    "V = {'s': 0}\nW = V\nW['s'] += 1\nV['s'] += 1.5\nreturns_number = min(V['s'], W['s'])",
    "d = {'s': [1]}\nfor v in d.values():\n    v.append(1.5)\nreturns_number = sum(d['s'])",
    "V = [2.5]\nreturns_number = V[0]\nV.no_such_method()",
    "V = [2.5]\nW = V\nW = []\nW[3] = 0\nreturns_number = V[0]",
    "def f(): return a" + ".b" * 1200 + "\nf()\nreturns_number = 2.5",
    "x = -497.5\n" + "x += 1\n" * 500 + "returns_number = x",
]
OTHER_FORMS = [
    'returns_choice = " b "',
    'returns_choice = np.str_("(B)")',
    "returns_claims = np.array([1, 0, 1, 0]) > 0",
    'returns_claims = {"a": np.True_, "b": np.False_, "c": "true", "d": "F"}',
    "returns_number = np.float32(2.5)",
    "from fractions import Fraction\nreturns_number = Fraction(5, 2)",
    'returns_number = "5/2"',
]


@pytest.mark.parametrize("answers", [WORKINGS, OTHER_FORMS], ids=["workings", "other forms"])
def test_a_value_may_be_worked_out_or_given_in_another_form(answers, sample, notebook_of, run):
    """Each answer gets its own copy of the question."""
    cells, questions = [sample.ANSWERS["total"]], []
    for number, answer in enumerate(answers):
        asked = next(each for each in sample.QUESTIONS if each.name in answer and each.kind != "function")
        questions.append(copy := replace(asked, id=f"{asked.id}-{number}"))
        cells += [answer.replace(asked.name, copy.name), f'mc.check("{copy.id}")']
    notebook = read_notebook(notebook_of(*cells), "hw.ipynb", Sheet("forms", "Forms", questions))
    results = zip(answers, check_notebook(notebook, run).results, strict=True)
    assert {answer: result.feedback for answer, result in results if result.status != "right"} == {}


def test_a_function_may_return_an_array_for_a_number(lost):
    assert lost(total=f"def total(rewards, gamma): return np.array({SUM})") == {}


def test_magics_are_left_out_and_the_answer_counts(lost, sample, tmp_path):
    touch = f"touch {tmp_path / 'touched'}"
    magics = [
        "%%time",
        "%pip install nothing",
        f"!{touch}",
        "%matplotlib inline",
        f"files = !{touch}",
        "total?",
    ]
    answer = "\n".join([*magics, sample.ANSWERS["total"]])
    assert lost("%%bash\ntotal=1", total=answer, number="%time returns_number = 2.5") == {}
    assert list(tmp_path.iterdir()) == []


def test_the_chapter_is_known_from_the_code_alone(sample):
    cells = [{"cell_type": "code", "source": sample.ANSWERS["total"].replace("\n", "\r\n")}]
    document = json.dumps({"cells": cells, "metadata": {"kernelspec": {"name": "conda-env-rl"}}})
    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        assert read_notebook(document.encode(encoding), "02-prediction (1).ipynb").sheet.name == "01-returns"


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b'{"cells": [{"cell_type": "co', "cut short"),
        (b"%PDF-1.7 \xff", "is a PDF"),
        (b" \n", "is empty"),
        (b"[1]", "not a Jupyter notebook"),
        (b"[" * 100_000, "damaged"),
        (b'{"cells": [3]}', "damaged cell"),
        (b'{"cells": [{"cell_type": "code", "source": "x = 1"}]}', "no answer"),
        (b'{"cells": [{"cell_type": "code", "source": "%b"}]}' % (b"#" * 1_000_001), "characters of code"),
        (b'{"cells": [{"cell_type": "code", "source": "%b"}]}' % (b"\\n" * 25_000), "lines of code"),
        (b'{"cells": [], "metadata": {"mclib": {"format": 2}}}', "Upgrade mclib"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_marked_is_refused_with_the_reason(data, reason):
    with pytest.raises(InputError, match=f"hw.ipynb.*{reason}"):
        read_notebook(data, "hw.ipynb")
