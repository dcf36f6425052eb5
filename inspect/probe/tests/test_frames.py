"""Reading a frame's locals from another thread leaves them as they were."""

import io
import pdb
import sys
import threading
import weakref

import pytest
from probe import calls, frames
from probe.frames import read_locals


def peek(function):
    """Read the locals of a function that is under way on this thread, as the probe does."""
    found = []

    def read():
        stack = [call for stack in calls._thread_stacks() for call in stack]
        (call,) = (call for call in stack if call.frame.f_code is function.__code__)
        found.append(read_locals(call.frame, at_prompt=call.at_prompt))

    thread = threading.Thread(target=read)
    thread.start()
    thread.join()
    return found[0]


def test_every_kind_of_variable():
    free = "free"

    def work(plain, captured, *rest):
        unbound = late = 0
        del unbound, late
        made = free
        seen = peek(work)
        late = 1
        return seen, lambda: (captured, made, late)

    expected = {"plain": 1, "captured": 2, "rest": (3,), "made": free, "free": free, "work": work}
    assert work(1, 2, 3)[0] == expected


def test_finished_suspended_and_cleared_frames():
    def steps(n):
        yield sys._getframe()
        n += 1

    generator = steps(1)
    frame = next(generator)
    assert read_locals(frame) == {"n": 1}
    list(generator)
    assert read_locals(frame) == {"n": 2}
    frame.clear()
    assert read_locals(frame) == {}


def test_class_bodies_and_modules():
    class Body:
        size = 3
        seen = read_locals(sys._getframe())

    assert Body.seen["size"] == 3
    scope = {"frame": sys._getframe, "read": read_locals}
    exec("seen = [read(frame()) for i in [7]]", scope)
    assert scope["seen"][0]["i"] == 7
    mapping = __import__("collections").UserDict()
    exec("seen = read(frame())", scope, mapping)
    assert "would run code" in mapping["seen"]


@pytest.mark.parametrize(
    "commands", [["lr = 0.001"], ["lr = 0.001", "next"], ["!lr = 0.001", "p lr"]]
)
def test_an_edit_at_the_debuggers_prompt_is_seen_and_holds(commands):
    seen, typed = [], [*commands, "continue"]

    class Keyboard:
        def readline(self):
            seen.append(peek(train)["lr"])
            return typed.pop(0) + "\n"

    def train(debugger):
        lr = 0.1
        debugger.set_trace()
        steps = 1
        steps += 1
        return lr

    debugger = pdb.Pdb(stdin=Keyboard(), stdout=io.StringIO(), nosigint=True, readrc=False)
    assert train(debugger) == 0.001
    assert (seen[0], seen[-1]) == (0.1, 0.001)


@pytest.mark.parametrize("install", [sys.setprofile, sys.settrace])
def test_hooks_write_nothing_back(install):
    seen = []

    def hook(*args):
        if args[0].f_code is work.__code__:
            seen.append(peek(work).get("total"))
            return hook

    def work():
        total = 0
        for i in range(3):
            total += abs(i)
        return total

    install(hook)
    try:
        result = work()
    finally:
        install(None)
    assert result == seen[-1] == 3


def test_a_closure_changed_meanwhile_is_not_put_back():
    count = 0

    def hook(frame, *_):
        nonlocal count
        if frame.f_code is work.__code__ and sys.version_info >= (3, 11):  # or Python itself does
            peek(work)
            count = 5

    def work():
        return count

    sys.setprofile(hook)
    try:
        result = work()
    finally:
        sys.setprofile(None)
    assert result == (5 if sys.version_info >= (3, 11) else 0)


def test_the_dict_of_locals_is_left_alone_and_nothing_is_kept_alive():
    def work():
        batch = threading.Event()
        held, reference = locals(), weakref.ref(batch)
        held.clear()
        assert peek(work)["batch"] is batch
        del batch
        return held, reference()

    assert work() == ({}, None)


def test_reading_while_functions_rebind_and_return():
    stop = threading.Event()

    def step(n):
        value = [n] * 3
        value = str(value)
        return value

    def spin():
        while not stop.is_set():
            step(1)

    thread, interval = threading.Thread(target=spin), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    thread.start()
    try:
        for _ in range(2000):
            values = read_locals(sys._current_frames()[thread.ident])
            assert values.get("value") in (None, [1, 1, 1], "[1, 1, 1]")
    finally:
        stop.set()
        thread.join()
        sys.setswitchinterval(interval)


def test_an_unknown_layout_is_not_read(monkeypatch):
    monkeypatch.setattr(frames, "_HAS_PROXY", False)
    monkeypatch.setattr(frames, "_layout_is_known", lambda: False)
    assert "no way to read them" in read_locals(sys._getframe())
