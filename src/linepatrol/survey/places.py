"""Where on the line something is."""

import re
from typing import Literal

from linepatrol.results import Position, Record


class Place(Record):
    name: str
    line: str = ""
    kind: Literal["tower", "span", "folder"] = "tower"
    position: Position | None = None
    source: Literal["list", "rays", "drone"] | None = None
    """What its position comes from."""

    @property
    def key(self) -> tuple[str, str, str]:
        return self.kind, self.line, self.name

    @property
    def title(self) -> str:
        name = f"Tower {self.name}" if self.source == "list" and self.kind == "tower" else self.name
        return f"{name}, {self.line}" if self.line else name

    @property
    def order(self) -> tuple[object, ...]:
        """Tower 2 comes before tower 10."""
        name = [part.zfill(12) if part.isdigit() else part for part in re.split(r"(\d+)", self.name)]
        return self.source != "list", self.line, self.kind != "tower", name
