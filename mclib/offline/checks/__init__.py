"""Putting each assumption to the log.

A failed `Check` rules a method out: see `log`, `coverage`, `weights`, `model` and `markov`. What `drift` and
`windows` find widens the interval, and `sensitivity` measures an assumption that no log can test.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Check:
    """One assumption, put to the log. `cure` says what data would help if it failed."""

    name: str
    passed: bool
    detail: str
    cure: str = ""

    @property
    def reason(self) -> str:
        return f"{self.detail} {self.cure}".strip()
