import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mclib as mc
from mclib import offline
from mclib.offline.files import logs, policies
from mclib.tables import sheet

CLEAN = """episode,step,state,action,reward,propensity,group
b,0,3,bestellen,1200.5,0.25,Köln
b,1,NA,warten,-2,0.5,Köln
a,0,3,warten,0,1,Zürich
"""
EXPECTED = [[(3, "warten", 0.0)], [(3, "bestellen", 1200.5), ("NA", "warten", -2.0)]]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def saved(tmp_path, content, name="log.csv"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return tmp_path / name


def assert_is_the_clean_log(log):
    assert list(log) == EXPECTED
    assert log.columns["propensity"].tolist() == [1, 0.25, 0.5]
    assert log.columns["group"].tolist() == ["Zürich", "Köln", "Köln"]
    assert offline.episode_labels(log).tolist() == ["a", "b"]


SAVED_AS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", ", "),
    "decimal commas": GERMAN,
    "thousands": CLEAN.replace("1200.5", '"$1,200.50"').replace("-2", "(2)"),
    "German thousands": GERMAN.replace("1200,5", "1.200,5 €"),
    "wide digits": CLEAN.replace("-2", "－２"),
    "trailing minus": CLEAN.replace("-2", "2-"),
    "split accents": CLEAN.replace("ö", "o\u0308", 1),
    "percentages": CLEAN.replace("0.25", "25%"),
    "Windows": b"\xef\xbb\xbf" + CLEAN.replace("\n", "\r\n").encode(),
    "Windows-1252": CLEAN.encode("cp1252"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "title": "Orders, spring\n\n" + CLEAN.replace("episode", " EPISODE ").replace("group", "Group"),
    "empty rows": CLEAN.replace("\na,", "\n\n,,,,,,\na,") + "  \n",
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "spellings of 3": CLEAN.replace("b,0,3", "b,0,3.0").replace("a,0,3", 'a,0," 3"'),
    "spaces before quotes": "\n".join(
        ", ".join(f'"{cell}"' for cell in row.split(",")) for row in CLEAN.split()
    ),
    "old Macintosh": CLEAN.replace("\n", "\r"),
    "totals": CLEAN + "Total,,,,1198.5,,\n",
    "trailing commas": CLEAN.replace("Zürich", "Zürich,"),
    "steps from 1": CLEAN.replace("b,1", "b,2").replace("b,0", "b,1").replace("a,0", "a,1"),
}


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_a_log_reads_the_same_however_it_was_saved(tmp_path, content):
    assert_is_the_clean_log(mc.read_log(saved(tmp_path, content)))


@pytest.mark.parametrize(
    ("reward", "propensity", "expected"),
    [
        ("1.200", "0,5", 1200),
        ("1.200", "0.5", 1.2),
        ("1,200", "0,5", 1.2),
        ("1.25", "1", 1.25),
        ("1.200", "1", None),
    ],
)
def test_the_propensity_shows_whether_a_point_marks_thousands(tmp_path, reward, propensity, expected):
    rows = f"1;0;s;a;950;1\n2;0;s;a;{reward};{propensity}\n"
    path = saved(tmp_path, ";".join(logs.LOG_COLUMNS) + "\n" + rows)
    if expected:
        assert mc.read_log(path).reward.tolist() == [950, expected]
    else:
        with pytest.raises(mc.InputError, match=r"row 3: the point in the reward .* thousands or decimals"):
            mc.read_log(path)


@pytest.mark.parametrize("rows", [1, 40])
@pytest.mark.parametrize(
    ("label", "encoding"),
    [("≥5", "utf-8"), ("€5", "utf-8"), ("€5", "cp1252"), ("ÅÄÖ", "cp1252"), ("≥5", "utf-16")],
)
def test_symbols_do_not_mislead_the_choice_of_encoding(tmp_path, label, encoding, rows):
    text = "state,action\n" + f"{label},a\n" * rows
    assert list(mc.read_policy(saved(tmp_path, text.encode(encoding))).states) == [label]


def test_a_no_break_space_in_a_label_is_a_space(tmp_path):
    policy = mc.read_policy(saved(tmp_path, "state,action,probability\nat risk,a,0.5\nat\xa0risk,b,0.5"))
    assert list(policy.states) == ["at risk"]


def test_workbooks_and_data_frames_read_as_the_text_does(tmp_path):
    frame = pd.read_csv(saved(tmp_path, CLEAN), keep_default_na=False)
    assert_is_the_clean_log(mc.read_log(frame))
    assert_is_the_clean_log(mc.read_log(frame.set_index(["episode", "step"])))
    with pd.ExcelWriter(tmp_path / "log.xlsx") as book:
        pd.DataFrame({"Notes": ["Exported on Monday"]}).to_excel(book, sheet_name="About")
        frame.to_excel(book, sheet_name="Log", startrow=2, startcol=1, index=False)
    assert_is_the_clean_log(mc.read_log(tmp_path / "log.xlsx"))


def test_two_sheets_that_could_each_be_the_log_are_refused(tmp_path):
    with pd.ExcelWriter(tmp_path / "log.xlsx") as book:
        for month in ("May", "June"):
            pd.read_csv(saved(tmp_path, CLEAN)).to_excel(book, sheet_name=month)
    with pytest.raises(mc.InputError, match="sheets June, May"):
        mc.read_log(tmp_path / "log.xlsx")


def test_long_numbers_and_codes_stay_distinct(tmp_path):
    rows = "9007199254740992,0,01,a,1,1\n,,,,,\n9007199254740993,0,1,a,1,1\n"
    log = mc.read_log(saved(tmp_path, ",".join(logs.LOG_COLUMNS) + "\n" + rows))
    assert list(log) == [[("01", "a", 1.0)], [(1, "a", 1.0)]]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("reward", "r", "no column named reward"),
        ("group", "Reward", "names reward twice"),
        ("group\n", "group,Group\n", "names group twice"),
        ("-2,0.5", "-2,", "row 3: the propensity is empty"),
        ("-2,0.5", "-2,0", "row 3: the propensity is 0"),
        ("-2,0.5", "-2,1.3", "row 3: the propensity is 1.3"),
        ("-2,0.5", "-2,-0.69", "row 3: the propensity is -0.69.*logarithm"),
        ("-2,", "n/a,", "row 3: the reward is 'n/a'"),
        ("-2,", "inf,", "row 3: the reward is 'inf'"),
        ("-2,", "1e200,", "row 3: the reward is 1e\\+200"),
        ("NA", "", "row 3: the state is empty"),
        ("\na,0,3", "\n\n\na,0,", "row 6: the state is empty"),
        ("b,1", "b,2", "row 3: episode 'b' has a gap: after step 0 comes 2"),
        ("b,1", "b,0", r"row 3: episode 'b' has step 0 twice \(also in row 2\)"),
        ("b,1", "b,0.5", "row 3: the step is 0.5"),
        ("a,0", "a,1", "row 4: episode 'a' starts at step 1"),
        ("Zürich", "Zürich,Nord", "row 4 has more cells than the header"),
        ("Köln\na", '"Köln\na', "close every quote"),
        ("Zürich", '"Zürich', "close every quote"),
        (CLEAN, "", "is empty"),
        (CLEAN, CLEAN.splitlines()[0], "no rows"),
    ],
)
def test_a_slip_in_a_log_is_named(tmp_path, old, new, message):
    with pytest.raises(mc.InputError, match=f"log.csv.*{message}"):
        mc.read_log(saved(tmp_path, CLEAN.replace(old, new)))


@pytest.mark.parametrize("name", ["log.csv", "log.xlsx"])
def test_a_file_of_another_kind_is_refused(tmp_path, name):
    with pytest.raises(mc.InputError, match=name):
        mc.read_log(saved(tmp_path, np.random.default_rng(0).bytes(3000), name))


def test_sizes_past_the_limits_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(policies, "MOST_PAIRS", 3)
    with pytest.raises(mc.InputError, match="2 states and 2 actions"):
        mc.read_policy(saved(tmp_path, "state,action,probability\ns,a,1\nt,b,1"))
    monkeypatch.setattr(sheet, "MOST_BYTES", 10)
    with pytest.raises(mc.InputError, match="holds more than"):
        mc.read_log(saved(tmp_path, CLEAN))


def test_further_columns_of_numbers_are_read_as_the_reward_is(tmp_path):
    text = "episode;step;state;action;reward;propensity;Waste\n1;0;s;a;1;0,5;2,5\n"
    assert mc.read_log(saved(tmp_path, text), numbers=["waste"]).columns["waste"].tolist() == [2.5]
    with pytest.raises(mc.InputError, match=r"row 2: the waste is 1e\+300"):
        mc.read_log(saved(tmp_path, text.replace("2,5", "1e300")), numbers=["waste"])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("s,a,1\nt,a,0.5\nt,b,0.49", "row 3: the probabilities of state 't' sum to 0.99"),
        ("s,a,0.5\ns,a,0.5", "row 3: state 's' and action 'a' are in row 2 too"),
        ("s,a,1.5\ns,b,-0.5", "row 2: the probability is 1.5"),
    ],
)
def test_a_slip_in_a_policy_is_named(tmp_path, rows, message):
    with pytest.raises(mc.InputError, match=message):
        mc.read_policy(saved(tmp_path, "state,action,probability\n" + rows))


def test_rounded_thirds_are_thirds(tmp_path):
    policy = mc.read_policy(saved(tmp_path, "state,action,probability\ns,a,0.333\ns,b,0.333\ns,c,0.333"))
    assert policy["s"] == pytest.approx(dict.fromkeys("abc", 1 / 3))


LABELS = st.integers(-3, 3) | st.sampled_from(["low", 'a "b", c', "007", "None", 2.5, "=1+1", "-low"])
STEPS = st.tuples(LABELS, LABELS, st.integers(-999, 999).map(lambda n: n / 8))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.lists(STEPS, min_size=1, max_size=4), min_size=1, max_size=4), st.randoms())
def test_a_log_survives_being_written_and_shuffled(tmp_path_factory, steps, shuffler):
    path = tmp_path_factory.mktemp("log") / "log.csv"
    offline.write_log(mc.Episodes.from_steps(steps).with_columns(propensity=0.5), path)
    header, *rows = path.read_text().splitlines()
    shuffler.shuffle(rows)
    path.write_text("\n".join([header, *rows]))
    assert list(mc.read_log(path)) == steps


HEADER = ",".join(logs.LOG_COLUMNS) + "\n"
PLAIN_ROWS = "".join(f"{k},0,7,a,1,0.5\n" for k in range(70_000))  # past any sample of rows or bytes


def test_an_odd_value_late_in_a_large_file_reads_as_it_would_early(tmp_path):
    late = 'x,0,007,é,"1,200",0.5\n'
    for text in (HEADER + PLAIN_ROWS + late, HEADER + late + PLAIN_ROWS):
        log = mc.read_log(saved(tmp_path, text.encode("cp1252")))
        assert log[0] == [(7, "a", 1.0)] and log[-1] == [("007", "é", 1200.0)]


@pytest.mark.parametrize("separator", ["\t", ";", "|"])
def test_a_point_that_may_mark_thousands_is_refused_when_nothing_shows_the_mark(tmp_path, separator):
    with pytest.raises(mc.InputError, match=r"row 2: the point .* thousands or decimals"):
        mc.read_log(saved(tmp_path, (HEADER + "1,0,s,a,1.200,50%").replace(",", separator)))


def test_a_cut_last_row_is_not_taken_for_totals(tmp_path):
    with pytest.raises(mc.InputError, match="row 5: the action is empty"):
        mc.read_log(saved(tmp_path, CLEAN + "a,1,3,,7,1,Zürich\n"))


def test_an_action_with_a_decimal_comma_is_the_policys_action_with_a_point(tmp_path):
    rows = "".join(f"{k};0;s;{'9,99;2' if k % 2 else '4,50;1'};0,5\n" for k in range(400))
    log = mc.read_log(saved(tmp_path, HEADER.replace(",", ";") + rows))
    policy = mc.read_policy(saved(tmp_path, "state,action\ns,9.99", "policy.csv"))
    assert mc.evaluate(log, policy).value == pytest.approx(2)


@pytest.mark.parametrize(
    "name", ["log.csv.gz", "log.zip", "log.csv.xz", "log.parquet", "log.feather", "log.json"]
)
def test_what_pandas_writes_is_read(tmp_path, name):
    frame = pd.read_csv(saved(tmp_path, CLEAN), keep_default_na=False)
    kind = name.split(".")[-1] if name.endswith(("parquet", "feather", "json")) else "csv"
    getattr(frame, f"to_{kind}")(tmp_path / name)
    assert_is_the_clean_log(mc.read_log(tmp_path / name))
    with pytest.raises(mc.InputError, match=f"{name} cannot be read"):
        mc.read_log(saved(tmp_path, (tmp_path / name).read_bytes()[:60], name))


def test_a_pickle_is_never_opened(tmp_path):
    with pytest.raises(mc.InputError, match="can run code"):
        mc.read_log(saved(tmp_path, CLEAN, "log.pkl"))


def test_labels_are_not_written_as_formulas(tmp_path):
    offline.write_policy(mc.Policy.from_table({"=1+1": "@x", -2: "-a"}), tmp_path / "policy.csv")
    assert (tmp_path / "policy.csv").read_text().split()[1:] == ["'=1+1,'@x,1.0", "-2,'-a,1.0"]
    assert mc.read_policy(tmp_path / "policy.csv")["=1+1"] == {"@x": 1.0}


def test_episodes_that_were_cut_off_stay_cut_off(tmp_path):
    log = mc.Episodes.from_steps([[("s", "a", 1)] * 2] * 3, ended=[True, False, True])
    offline.write_log(log, tmp_path / "log.csv")
    assert mc.read_log(tmp_path / "log.csv").ended.tolist() == [True, False, True]
