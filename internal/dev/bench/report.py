"""Taking samples, and turning them into rows of a table."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median, quantiles
from typing import TypeVar

Sample = TypeVar("Sample")

HEADER = (
    "| Measure | kerneltap | Baseline | The baseline is | Ratio | Samples |\n"
    "| --- | --- | --- | --- | --- | --- |"
)


@dataclass(frozen=True)
class Row:
    """One comparison. Its goal is a limit on the ratio of the medians, or on our median."""

    measure: str
    unit: str
    ours: list[float]
    baseline: list[float]
    baseline_name: str
    max_ratio: float | None = None
    max_value: float | None = None

    @property
    def ratio(self) -> float:
        return median(self.ours) / median(self.baseline)

    def markdown(self) -> str:
        ratio = self.ratio
        cells = [
            self.measure,
            self._summary(self.ours),
            self._summary(self.baseline),
            self.baseline_name,
            f"{ratio:.2f}" if ratio == 0 or ratio >= 0.1 else f"{ratio:.2g}",
            str(len(self.ours)),
        ]
        return f"| {' | '.join(cells)} |"

    def _summary(self, samples: list[float]) -> str:
        if len(samples) == 1:
            return f"{samples[0]:.1f} {self.unit}"
        low, middle, high = quantiles(samples, n=4, method="inclusive")
        return f"{middle:.1f} {self.unit} ({low:.1f} to {high:.1f})"

    def missed_goal(self) -> str | None:
        if self.max_ratio is not None and self.ratio > self.max_ratio:
            return f"{self.measure}: ratio {self.ratio:.3g}, goal {self.max_ratio:g}"
        if self.max_value is not None and (ours := median(self.ours)) > self.max_value:
            return f"{self.measure}: {ours:.1f} {self.unit}, goal {self.max_value:g}"
        return None


def milliseconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return (time.perf_counter() - start) * 1000


def in_turns(
    ours: Callable[[], Sample], baseline: Callable[[], Sample], *, samples: int, warm_up: int
) -> tuple[list[Sample], list[Sample]]:
    """Samples the two sides alternately, so that a change in load meets both."""
    pairs = [(ours(), baseline()) for _ in range(warm_up + samples)][warm_up:]
    return [pair[0] for pair in pairs], [pair[1] for pair in pairs]
