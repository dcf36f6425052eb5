"""Plays the user at a notebook, with jupyter_client, for the Go tests.

Each line on stdin is a JSON command. Each line on stdout is either the answer to
one, or a message from the kernel. When stdin closes, a kernel started here is killed.
"""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import threading
import time
import uuid
from typing import Any

import jupyter_client.session
import zmq
from jupyter_client.blocking.client import BlockingKernelClient
from jupyter_client.connect import write_connection_file
from jupyter_client.kernelspec import get_kernel_spec
from jupyter_client.manager import KernelManager

USERNAME = "person"
READY_SECONDS = 80
START_ATTEMPTS = 3


def emit(event: dict[str, Any]) -> None:
    print(json.dumps(event, default=str), flush=True)


def use_msgpack(session: jupyter_client.session.Session) -> list[str]:
    """Switches the session to msgpack, and returns the kernel flags that do the same."""
    if hasattr(jupyter_client.session, "msgpack_packer"):
        session.packer = "msgpack"
        return ["--Session.packer=msgpack"]
    session.packer, session.unpacker = "msgpack.packb", "msgpack.unpackb"
    session._check_packers()  # Teaches the new packer to write dates.
    return ["--Session.packer=msgpack.packb", "--Session.unpacker=msgpack.unpackb"]


class User:
    """Each public method but `channels` is a command."""

    def __init__(self) -> None:
        self._manager: KernelManager | None = None
        self._client: BlockingKernelClient | None = None
        self._vscode: tuple[subprocess.Popen[bytes], str] | None = None

    def start(self, **options: Any) -> None:
        # Another test can take a port between its choice and the kernel's bind.
        # That kernel may hang and not exit, so only the last attempt gets the whole wait.
        for attempts_left in reversed(range(START_ATTEMPTS)):
            try:
                return self._launch(timeout=READY_SECONDS / 2**attempts_left, **options)
            except RuntimeError:
                self.close()
                if not attempts_left:
                    raise
        return None

    def start_as_vscode(
        self, file: str, cwd: str, spec: str, variables: dict[str, str] | None
    ) -> None:
        self.close()
        argv = list(get_kernel_spec(spec).argv)
        first = next(i for i, argument in enumerate(argv) if "{connection_file}" in argument)
        argv[first - 1 : first + 1] = []
        argv[0] = sys.executable if argv[0] == "python" else argv[0]
        write_connection_file(file, ip="127.0.0.1", key=uuid.uuid4().hex.encode())
        process = subprocess.Popen(
            [*argv, f"--f={file}"],
            cwd=cwd,
            env={**os.environ, **(variables or {})},
            stdin=subprocess.DEVNULL,
            stdout=sys.stderr,
        )
        self._vscode = process, file
        self.attach(file)

    def attach(self, file: str) -> None:
        client = BlockingKernelClient(connection_file=file)
        client.load_connection_file()
        self._connect(client)

    def pid(self) -> int:
        if self._manager:
            return int(self._process().pid)
        assert self._client
        # execute_interactive fails on the welcome of xeus-python, whose parent is null.
        expressions = {"pid": "__import__('os').getpid()"}
        reply = self._client.execute(
            "", silent=True, user_expressions=expressions, reply=True, timeout=READY_SECONDS
        )
        self._skip_to_idle(self._client, reply["parent_header"]["msg_id"])
        answer = (reply["content"].get("user_expressions") or {}).get("pid")
        return int(answer["data"]["text/plain"]) if answer else 0

    def execute(self, code: str, store_history: bool = True) -> str:
        assert self._client
        return str(self._client.execute(code, allow_stdin=True, store_history=store_history))

    def input(self, text: str) -> None:
        assert self._client
        self._client.input(text)

    def interrupt(self) -> None:
        assert self._manager
        self._manager.interrupt_kernel()

    def restart(self) -> None:
        assert self._manager
        self._disconnect()
        self._manager.restart_kernel()
        self._connect(self._manager.client())

    def kill(self) -> None:
        assert self._manager
        self._manager.signal_kernel(signal.SIGKILL)
        self._process().wait()

    def shutdown(self) -> None:
        assert self._manager
        self._manager.shutdown_kernel()

    def channels(self) -> dict[str, Any]:
        if not self._client:
            return {}
        return {
            name: getattr(self._client, f"{name}_channel") for name in ("iopub", "shell", "stdin")
        }

    def close(self) -> None:
        self._disconnect()
        if self._manager and self._manager.has_kernel:
            self._manager.shutdown_kernel(now=True)
        if self._vscode:
            (process, file), self._vscode = self._vscode, None
            process.kill()
            process.wait()
            os.remove(file)

    def _launch(
        self,
        *,
        timeout: float,
        file: str,
        cwd: str,
        notebook: str,
        transport: str,
        scheme: str,
        empty_key: bool,
        packer: str,
        args: list[str] | None,
        spec: str,
        variables: dict[str, str] | None,
    ) -> None:
        manager = KernelManager(kernel_name=spec, connection_file=file)
        self._manager = manager
        if transport == "curve":
            manager.transport_encryption = "required"
        if transport == "ipc":
            manager.transport = transport
            manager.ip = os.path.splitext(file)[0] + "-ipc"
        manager.session.signature_scheme = scheme
        if empty_key:
            manager.session.key = b""
        flags = use_msgpack(manager.session) if packer == "msgpack" else []
        env = dict(os.environ, JPY_SESSION_NAME=notebook) if notebook else dict(os.environ)
        env.update(variables or {})
        # The kernel echoes what it prints to its stdout, which must not be ours.
        manager.start_kernel(
            cwd=cwd, env=env, extra_arguments=flags + (args or []), stdout=sys.stderr
        )
        self._connect(manager.client(), timeout)

    def _connect(self, client: BlockingKernelClient, timeout: float = READY_SECONDS) -> None:
        self._disconnect()
        self._client = client
        client.session.username = USERNAME
        # A manager's clients are clones of one session, and would repeat its message ids.
        client.session.session = str(uuid.uuid4())
        client.session._check_packers()
        # Or in a flood this client would lose messages too, and wait for an idle that never comes.
        client.context.setsockopt(zmq.RCVHWM, 0)
        client.start_channels(hb=False)
        if self._manager:
            client.wait_for_ready(timeout=timeout)
        else:
            self._wait_for_iopub(client)

    @staticmethod
    def _wait_for_iopub(client: BlockingKernelClient) -> None:
        # Without a manager, wait_for_ready takes one late heartbeat for a dead kernel.
        deadline = time.monotonic() + READY_SECONDS
        while time.monotonic() < deadline:
            client.kernel_info(reply=True, timeout=READY_SECONDS)
            if client.iopub_channel.socket.poll(200):
                return
        raise TimeoutError("the kernel published nothing")

    @staticmethod
    def _skip_to_idle(client: BlockingKernelClient, request: str) -> None:
        while True:
            message = client.get_iopub_msg(timeout=READY_SECONDS)
            parent = (message["parent_header"] or {}).get("msg_id")
            if parent == request and message["content"].get("execution_state") == "idle":
                return

    def _disconnect(self) -> None:
        if self._client:
            self._client.stop_channels()
            self._client = None

    def _process(self) -> Any:
        assert self._manager
        provisioner: Any = self._manager.provisioner
        return provisioner.process


def forward_stdin(sender: zmq.Socket[bytes]) -> None:
    """Turns stdin into a socket, so that one poll covers it and the kernel."""
    for line in sys.stdin.buffer:
        sender.send(line)
    sender.send(b"")


def obey(user: User, command: dict[str, Any]) -> None:
    try:
        emit({"answer": getattr(user, command["name"])(**(command["args"] or {}))})
    except Exception as error:
        emit({"failure": repr(error)})


def relay(channel: str, message: dict[str, Any]) -> None:
    parent = message["parent_header"] or {}  # null in xeus-python's welcome
    fields = {
        "type": message["msg_type"],
        "parentId": parent.get("msg_id"),
        "parentType": parent.get("msg_type"),
        "parentUsername": parent.get("username"),
        "content": message["content"],
    }
    emit({"channel": channel, "message": fields})


def serve(user: User, commands: zmq.Socket[bytes]) -> None:
    while True:
        channels = user.channels()
        poller = zmq.Poller()
        for socket in [commands, *(channel.socket for channel in channels.values())]:
            poller.register(socket, zmq.POLLIN)
        ready = dict(poller.poll())
        for name, channel in channels.items():
            if channel.socket in ready:
                relay(name, channel.get_msg(timeout=1))
        if commands in ready:
            line = commands.recv()
            if not line:
                return
            obey(user, json.loads(line))


def main() -> None:
    context = zmq.Context()
    commands, sender = context.socket(zmq.PAIR), context.socket(zmq.PAIR)
    commands.bind("inproc://commands")
    sender.connect("inproc://commands")
    threading.Thread(target=forward_stdin, args=(sender,), daemon=True).start()
    user = User()
    try:
        serve(user, commands)
    finally:
        user.close()


if __name__ == "__main__":
    main()
