import json
import re
import shlex
from pathlib import Path

import pytest

from mclib import offline
from mclib.cli import main

GUIDE = (Path(__file__).parents[2] / "book/guide/deployment.md").read_text(encoding="utf-8")
SIGNED = "--name Offer --owner Sales"
GATE = f"gate log.csv --candidate new.csv --baseline old.csv --candidates-tried 2 {SIGNED}"

pytestmark = pytest.mark.usefixtures("files")


def run(command):
    return main(shlex.split(command))


def test_the_guide_works_as_written(capsys):
    exec(re.search(r"```python\n(.*?)```", GUIDE, re.DOTALL)[1], {})
    commands = "".join(re.findall(r"```sh\n(.*?)```", GUIDE, re.DOTALL)).replace("\\\n", "").splitlines()
    assert [run(command.removeprefix("mclib")) for command in commands] == [0, 0, 0, 0]
    assert re.search(r"^APPROVE.*^VERIFIED.*^No alarm", capsys.readouterr().out, re.DOTALL | re.MULTILINE)
    assert "Reorder at 5" in Path("card.html").read_text(encoding="utf-8")


def test_only_approval_and_verification_end_with_status_0(capsys):
    harmful = GATE.replace("log.csv", "other.csv") + " --chosen-on-nothing"
    assert run(f"{harmful} --json --card card.html --limit Complaint=0.5") == 1
    assert json.loads(capsys.readouterr().out)["verdict"] == "reject"
    assert "Rejected" in Path("card.html").read_text(encoding="utf-8")
    assert run(f"{harmful} --ignore-groups") == 0
    assert run("verify audit.jsonl other.csv --record 1") == 0
    assert run("verify audit.jsonl log.csv") == 1
    assert run(f"{GATE} --chosen-on-nothing --improvement 1") == 1


def test_a_try_too_many_shows_no_result(capsys):
    assert [run(f"{GATE} --chosen-on-nothing --improvement {gain}") for gain in (9, 8)] == [1, 1]
    capsys.readouterr()
    assert run(f"{GATE} --chosen-on-nothing") == 2
    assert capsys.readouterr().out == ""


def test_a_rollback_ends_with_status_1_and_is_recorded(capsys):
    assert run(f"monitor log.csv --promise 0 --cap 2 {SIGNED}") == 0
    assert run(f"monitor log.csv --promise 1 --cap 2 {SIGNED}") == 1
    verdicts = [json.loads(line)["verdict"] for line in Path("audit.jsonl").read_text().splitlines()]
    assert verdicts == ["no_alarm", "rollback"]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (f"{GATE} --chosen-on other.csv --chosen-on log.csv", "log.csv: .*also among the held-out"),
        (f"{GATE} --chosen-on-nothing --candidate short.csv", "mclib: short.csv, held against log.csv"),
        (f"{GATE} --chosen-on-nothing --baseline short.csv", "mclib: short.csv, held against log.csv"),
        (f"{GATE} --chosen-on-nothing --card folder.html", "folder.html: give a name"),
        (f"{GATE} --chosen-on-nothing --limit absent=1", "log.csv.*absent"),
        (f"{GATE} --chosen-on-nothing --limit complaint=1 --limit complaint=2", "twice"),
        (f"{GATE} --chosen-on-nothing --card log.csv", "ends in .html"),
        (f"{GATE} --chosen-on-nothing --audit log.csv", "log.csv, line 1 is not"),
        (f"{GATE} --chosen-on-nothing --seed -1", "A seed is 0 or more"),
        (f"monitor log.csv --promise 0 --best 2 {SIGNED}", r"log.csv, row \d+: .*best possible"),
        ("verify audit.jsonl log.csv", "no such file"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(command, message, capsys):
    Path("short.csv").write_text("state,action,probability\nelsewhere,a,1\n")
    Path("folder.html").mkdir()
    before = Path("log.csv").read_bytes()
    assert run(command) == 2
    assert re.search(message, capsys.readouterr().err)
    assert Path("log.csv").read_bytes() == before and not Path("audit.jsonl").exists()


def test_what_was_declared_is_in_the_record_and_on_the_card(offers, capsys):
    log = offers.log(groups=False)
    table = offline.log_frame(log).drop(columns="propensity")
    table.assign(Shop=table.index % 9, date=table.index // 50).to_csv("log.csv", index=False)
    assert run(f"{GATE} --chosen-on-nothing") == 2 and "--assume-no-confounding" in capsys.readouterr().err
    declared = "--assume-no-confounding --assume-markov --cluster Shop --reward-bounds -5 5"
    assert run(f"{GATE} --chosen-on-nothing {declared} --json --card card.html") == 0
    record = json.loads(capsys.readouterr().out)
    assert record["options"]["assume_markov"] and record["options"]["reward_bounds"] == [-5, 5]
    assert record["sensitivity"] > 1.5
    card = Path("card.html").read_text(encoding="utf-8")
    assert all(
        words in card for words in ("old.csv", "state is Markov", "no confounding", "hidden influence")
    )

    assert run("verify audit.jsonl log.csv") == 0 and "with the recorded figures" in capsys.readouterr().out
    for change in ({"Shop": table.index % 8}, {"date": table.index // 40}, {"truncated": table.index == 0}):
        table.assign(**{"Shop": table.index % 9, "date": table.index // 50} | change).to_csv(
            "edited.csv", index=False
        )
        assert run("verify audit.jsonl edited.csv") == 1


def test_asking_again_under_another_assumption_is_another_try():
    once = GATE.replace("tried 2", "tried 1") + " --chosen-on-nothing"
    assert [run(once), run(once), run(f"{once} --assume-markov")] == [0, 0, 2]


def test_the_card_tells_of_a_later_rollback():
    run(f"{GATE} --chosen-on-nothing")
    for name, called_back in (("Another", False), ("Offer", True)):
        run(f"monitor log.csv --promise 1 --cap 2 --name {name} --owner Sales")
        run("card audit.jsonl --out card.html")
        assert ("called back" in Path("card.html").read_text(encoding="utf-8")) == called_back
