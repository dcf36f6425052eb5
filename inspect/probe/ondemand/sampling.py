"""Where the running cell spends its time, by looking at its stack now and then."""

from __future__ import annotations

import time
from collections import Counter, defaultdict
from typing import Any

from ..boot import unpatched
from ..calls import cell_is_running, current_trace, is_users
from ..stack import place_of
from ..text import cut

Fields = dict[str, Any]
Key = tuple[str, str, int]  # file, function and line

_INTERVAL = 0.02
_GOLDEN = 0.618034  # spreads the pauses, so that they cannot fall in step with a loop
_MOST_LINES = 15


class _Profile:
    """Seconds by line of the user's code. It keeps no frame, which would keep its locals alive."""

    def __init__(self, shell: Any) -> None:
        self.shell = shell
        self.samples, self.seconds = 0, 0.0
        self.places: dict[Key, Fields] = {}
        self.own: defaultdict[Key, float] = defaultdict(float)
        self.total: defaultdict[Key, float] = defaultdict(float)
        self.callees: defaultdict[Key, Counter[str]] = defaultdict(Counter)

    def look(self, seconds: float) -> None:
        """Weigh a sample by the time since the last: a call that holds the GIL lets none in."""
        trace = current_trace(self.shell)
        if trace.error is not None:
            return
        keys, callee = [], ""
        for call in trace.calls:
            code = call.frame.f_code
            if is_users(self.shell, call.frame):
                key, callee = (code.co_filename, code.co_name, call.line), ""
                keys.append(key)
                if key not in self.places:
                    self.places[key] = place_of(self.shell, trace, call)
            elif not callee:
                module = dict.get(call.frame.f_globals, "__name__")
                callee = f"{module}.{code.co_name}" if type(module) is str else code.co_name
        if keys:
            self.samples, self.seconds = self.samples + 1, self.seconds + seconds
            self.own[keys[-1]] += seconds
            self.callees[keys[-1]][callee] += round(seconds * 1000)
            for key in set(keys):
                self.total[key] += seconds

    def report(self) -> Fields:
        keys = sorted(self.total, key=lambda k: (-self.own.get(k, 0), -self.total[k]))
        # A caller of the costliest lines says more than a line that was seen once.
        kept = sorted(keys, key=lambda key: -self.total[key])[:_MOST_LINES]
        shown = [key for i, key in enumerate(keys) if key in kept or i < _MOST_LINES // 2]
        lines = [
            {
                **self.places[key],
                "ownSeconds": round(self.own.get(key, 0), 3),
                "seconds": round(self.total[key], 3),
                "callee": cut(next((x for x, _ in self.callees[key].most_common(1)), ""), 100),
            }
            for key in shown
        ]
        return {
            "samples": self.samples,
            "seconds": round(self.seconds, 3),
            "lines": lines,
            "omittedLines": len(keys) - len(shown),
        }


def serve(shell: Any, request: Fields, partial: Fields) -> Fields:
    """Sample until the time is over or no cell runs. partial has what was seen a second ago."""
    profile, sleep = _Profile(shell), unpatched("time", "sleep")
    last = reported = time.monotonic()
    end = last + request["seconds"]
    while last < end and cell_is_running(shell):
        sleep(min(_INTERVAL * (0.5 + profile.samples * _GOLDEN % 1), end - last))
        now = time.monotonic()
        profile.look(now - last)
        last = now
        if now > reported + 1:
            reported = now
            partial.update(profile.report())
    return {**profile.report(), "ended": last < end}
