"""Taking samples, and turning them into rows of a table."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median, quantiles
from typing import TypeVar

Sample = TypeVar("Sample")

HEADER = (
    "| Measure | kerneltap | Baseline | The baseline is | Ratio | Samples | Goal |\n"
    "| --- | --- | --- | --- | --- | --- | --- |"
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

    def markdown(self) -> str:
        ratio = median(self.ours) / median(self.baseline)
        cells = [
            self.measure,
            self._summary(self.ours),
            self._summary(self.baseline),
            self.baseline_name,
            f"{ratio:.2f}" if ratio == 0 or ratio >= 0.1 else f"{ratio:.2g}",
            str(len(self.ours)),
            self._goal(ratio),
        ]
        return f"| {' | '.join(cells)} |"

    def _summary(self, samples: list[float]) -> str:
        if len(samples) == 1:
            return f"{samples[0]:.1f} {self.unit}"
        low, middle, high = quantiles(samples, n=4, method="inclusive")
        return f"{middle:.1f} {self.unit} ({low:.1f} to {high:.1f})"

    def _goal(self, ratio: float) -> str:
        if self.max_ratio is not None:
            goal, met = f"ratio at most {self.max_ratio:g}", ratio <= self.max_ratio
        elif self.max_value is not None:
            goal = f"at most {self.max_value:g} {self.unit}"
            met = median(self.ours) <= self.max_value
        else:
            return "none"
        return f"{goal}: {'met' if met else 'MISSED'}"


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
