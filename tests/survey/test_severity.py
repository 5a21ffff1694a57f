import pytest

from linepatrol import LinepatrolError
from linepatrol.survey.severity import DEFAULT_RULES, Rules


def edited(tmp_path, old, new):
    (file := tmp_path / "rules.toml").write_text(DEFAULT_RULES.read_text("utf-8").replace(old, new), "utf-16")
    return Rules.read(file)


def test_letter_case_makes_no_other_severity(tmp_path):
    assert edited(tmp_path, "critical", "Critical") == Rules.read(DEFAULT_RULES)


@pytest.mark.parametrize(
    ("new", "message"),
    [
        ("string_share = 20", "rule 1 at_least: .*for 20% write 0.2"),
        ("string_share = nan", "rule 1 at_least string_share: .*finite"),
        ("string_share = " + "[" * 2000, "nested too deeply"),
        ("a." * 2000 + "a = 1", "nested too deeply"),
    ],
    ids=["percent", "no number", "lists", "keys"],
)
def test_a_bad_rule_is_named(tmp_path, new, message):
    with pytest.raises(LinepatrolError, match=message):
        edited(tmp_path, "string_share = 0.2", new)
