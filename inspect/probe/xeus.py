"""Run an agent's code in xeus-python, from a user expression of an empty silent request.

That kernel gives the next number to every request that is not silent, and announces no other.
So the run announces itself and its error, in displays that stand for those messages.
"""

from __future__ import annotations

import json
from time import monotonic
from typing import Any

from .boot import leave, state_of
from .idle import answer_as_value
from .traces import in_modes, unrecorded

_MESSAGE_MIME = "application/vnd.kerneltap.message+json"  # wire.MessageMIME
_REPLY_MIME = "application/vnd.kerneltap+json"


def run_once(shell: Any, encoded_order: bytes, *, takes_probe_along: bool) -> None:
    """Run an order's code unless it is late, and make the reply the expression's value."""
    state = state_of(shell)
    state.pop("runner", None)
    if takes_probe_along:
        leave(shell)
    order = json.loads(encoded_order)
    if monotonic() <= order["deadline"]:
        reply = _run(shell, state, order)
    else:
        reply = {"status": "ok", "kerneltap": {"clock": monotonic()}}
    answer_as_value(shell, {_REPLY_MIME: reply})


def _run(shell: Any, state: dict[str, Any], order: dict[str, Any]) -> dict[str, Any]:
    code, mark = order["code"], order.get("modes", {}).get("mark", "")
    _publish(shell, "execute_input", {"code": mark + code, "execution_count": 0})
    try:
        with unrecorded(shell, code), in_modes(state, order):
            result = shell.run_cell(code, store_history=False)
        error = result.error_before_exec or result.error_in_exec
    except BaseException as escaped:
        error = escaped
    reply: dict[str, Any] = {"status": "ok", "payload": shell.payload_manager.read_payload()}
    shell.payload_manager.clear_payload()  # or the user's next cell would get them
    if error is not None:
        shown: Any = shell.last_error or ("", str(error), [])
        _, value, traceback = shown
        failure = {"ename": type(error).__name__, "evalue": value, "traceback": traceback}
        _publish(shell, "error", failure)
        reply.update(failure, status="error")
    return reply


def _publish(shell: Any, message_type: str, content: dict[str, Any]) -> None:
    shell.display_pub.publish({_MESSAGE_MIME: {"type": message_type, "content": content}}, {})
