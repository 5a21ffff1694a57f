"""The rule table that gives a defect its severity, its action and its due date."""

import tomllib
from collections.abc import Mapping
from datetime import date, timedelta
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, Self, get_args

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, FiniteFloat, ValidationError

from linepatrol.errors import UsageError
from linepatrol.files import read_text
from linepatrol.results import DEFECT_KINDS, Record
from linepatrol.survey.decisions import Severity

DEFAULT_RULES = Path(__file__).with_name("severity.toml")
SEVERITIES: tuple[Severity, ...] = get_args(Severity)
Figure = Literal["adjoining", "on_string", "string_share", "strands", "width_share", "length_widths"]
_TypedSeverity = Annotated[Severity, BeforeValidator(lambda name: str(name).strip().lower())]
_MOST_LEVELS = 1000


class Ruling(NamedTuple):
    severity: Severity
    rule: str
    action: str
    due: date


def _kind(name: str) -> str:
    """Users train kinds of their own, so only a near miss of a known one is surely a slip."""
    kind = "_".join(name.lower().replace("-", " ").split())
    if kind not in DEFECT_KINDS and (meant := get_close_matches(kind, DEFECT_KINDS, 1, 0.85)):
        raise ValueError(f"{name!r} is no kind; is it {meant[0]!r}?")
    return kind


def _reachable(figures: dict[Figure, float]) -> dict[Figure, float]:
    """A rule that nothing can reach would lower a defect's severity unnoticed."""
    for name, least in figures.items():
        if name.endswith("_share") and least > 1:
            raise ValueError(f"{name} runs from 0 to 1; for {least:g}% write {least / 100:g}")
    return figures


class Rule(Record):
    model_config = ConfigDict(extra="forbid")

    name: str
    kinds: list[Annotated[str, AfterValidator(_kind)]]
    at_least: Annotated[dict[Figure, FiniteFloat], AfterValidator(_reachable)] = {}
    severity: _TypedSeverity
    action: str = ""


_NO_RULE = Rule(name="No rule fits", kinds=[], severity="high", action="Have an engineer assess it")


class Rules(Record):
    model_config = ConfigDict(extra="forbid")

    due_days: Annotated[dict[_TypedSeverity, Annotated[int, Field(ge=0, le=36_500)]], Field(min_length=len(SEVERITIES))]
    rule: list[Rule] = []

    @classmethod
    def read(cls, file: Path) -> Self:
        try:
            text = read_text(file)
            # tomllib's time and memory grow with the square of a dotted key's length.
            if any(line.count(".") > _MOST_LEVELS for line in text.split("\n")):
                raise RecursionError
            return cls.model_validate(tomllib.loads(text))
        except ValidationError as error:
            first = error.errors()[0]
            where = " ".join(
                str(part + 1 if isinstance(part, int) else part) for part in first["loc"] if part != "[key]"
            )
            raise UsageError(f"{file}: {where}: {first['msg']}") from error
        except RecursionError as error:
            raise UsageError(f"{file}: is nested too deeply") from error
        except ValueError as error:
            raise UsageError(f"{file}: not a TOML file ({error})") from error

    def ruling(self, kind: str, figures: Mapping[Figure, float], seen: date, severity: Severity | None) -> Ruling:
        """`severity` is a reviewer's, which overrules the table's."""
        fitting = (
            rule
            for rule in self.rule
            if kind in rule.kinds and all(figures.get(name, -1) >= least for name, least in rule.at_least.items())
        )
        rule = next(fitting, _NO_RULE)
        name = f"Set by the reviewer; the rule '{rule.name}' gives {rule.severity}" if severity else rule.name
        severity = severity or rule.severity
        outgrown = rule is not _NO_RULE and SEVERITIES.index(severity) < SEVERITIES.index(rule.severity)
        action = f"Have an engineer specify the repair (by the rule alone: {rule.action})" if outgrown else rule.action
        return Ruling(severity, name, action, seen + timedelta(days=self.due_days[severity]))
