import doctest
import io
import json
import re
import shlex
from pathlib import Path

import pytest

import mclib as mc
from mclib import offline
from mclib.cli import main

GUIDE = Path(__file__).parents[2] / "book" / "guide" / "analysts.md"
EVALUATE = ["evaluate", "shop-log.csv", "--policy", "shop-policy.csv"]


@pytest.fixture(autouse=True)
def samples(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    main(["sample"])
    capsys.readouterr()


def test_the_guides_commands_print_what_it_shows(capsys):
    examples = re.findall(r"```bash\n(.*?)```.*?```text\n(.*?)```", GUIDE.read_text("utf-8"), re.DOTALL)
    assert len(examples) == 4
    for commands, shown in examples:
        assert all(
            main(shlex.split(command)[1:]) == 0 for command in commands.replace("\\\n", "").splitlines()
        )
        assert shown in capsys.readouterr().out
    page = Path("report.html").read_text("utf-8")
    assert "<strong>189</strong> and <strong>408</strong>" in page and "356 to 389" in page
    assert "<svg" in page and "src=" not in page and "http" not in re.sub(r'xmlns=".*?"', "", page)


def test_the_guides_python_prints_what_it_shows():
    outcome = doctest.testfile(str(GUIDE), module_relative=False, encoding="utf-8")
    assert outcome.attempted > 5 and not outcome.failed


def test_the_samples_value_is_the_one_that_the_guide_states():
    shop, policy = mc.envs.calamari_shop(), mc.read_policy("shop-policy.csv")
    exact = mc.exact.start_value(shop, mc.Policy.from_rule(shop, lambda state: policy[state[0]]))
    assert f"known to be {exact:.0f}." in GUIDE.read_text("utf-8")


def test_json_is_what_python_gives(capsys):
    assert main([*EVALUATE, "--gamma", "0.9", "--json", "--report", "page.html"]) == 0
    expected = mc.evaluate(mc.read_log("shop-log.csv"), mc.read_policy("shop-policy.csv"), gamma=0.9)
    assert json.loads(capsys.readouterr().out) == expected.to_dict()


def test_the_report_names_the_baseline():
    assert main([*EVALUATE, "--baseline", "shop-current.csv", "--report", "page.html"]) == 0
    assert "Against shop-current.csv, the policy" in Path("page.html").read_text("utf-8")


def test_a_label_that_the_console_cannot_show_is_no_error(monkeypatch):
    policy = Path("shop-pallets.csv")
    policy.write_text(policy.read_text().replace(",15,", ",北,"), "utf-8")
    console = io.TextIOWrapper(io.BytesIO(), encoding="cp1252", write_through=True)
    monkeypatch.setattr("sys.stdout", console)
    assert main([*EVALUATE, "--policy", policy.name]) == 0
    assert b"(0, '?')" in console.buffer.getvalue()


def test_the_bare_command_lists_the_others(capsys):
    assert main([]) == 0 and "evaluate" in capsys.readouterr().out


def test_sample_keeps_a_file_that_is_there():
    Path("shop-log.csv").write_text("mine")
    main(["sample"])
    assert Path("shop-log.csv").read_text() == "mine"


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        (["--report", "shop-log.csv"], "shop-log.csv: give a name that ends in .html"),
        (["--report", "short.csv"], "short.csv: give a name that ends in .html"),
        (["--report", "x" * 300 + ".html"], "html: File name too long. Check the name"),
        (["--report", "nowhere/page.html"], "folder that exists"),
        (["--baseline", "absent.csv"], "absent.csv: there is no such file"),
        (["--baseline", "short.csv"], "short.csv, held against shop-log.csv: The policy does not mention"),
        (["--reward", "waste"], "no column named waste"),
        (["--gamma", "nan"], "The discount factor"),
    ],
)
def test_bad_input_ends_with_status_2(capsys, extra, message):
    Path("short.csv").write_text("state,action,probability\n0,10,1\n")
    assert main(EVALUATE + extra) == 2
    assert message in capsys.readouterr().err


def test_labels_stay_text_in_the_report():
    label = "<script>alert(1)</script>"
    log = mc.Episodes.from_steps([[(label, "$a$", 1)], [(label, "$a$", 2)]]).with_columns(propensity=1)
    page = offline.report(mc.evaluate(log, mc.Policy.from_table({label: "<i>"})), log=label)
    assert "Insufficient evidence" in page and "&lt;script&gt;" in page
    assert "<script>" not in page and "<i>" not in page and "&lt;i&gt;" in page
