"""Makes kernel.json's `supported_encryption` true of an ipykernel from before CURVE.

A wheel cannot know which ipykernel it will run. Given keys, an older one would listen in plain
text, where Jupyter cannot reach it. Those releases are final, so their private names are too.
"""

from __future__ import annotations

import json
from typing import Any


def ensure_encrypted(connection_file: str) -> None:
    try:
        with open(connection_file, encoding="utf-8") as file:
            info = json.load(file)
        public, secret = info["curve_publickey"].encode(), info["curve_secretkey"].encode()
    except (OSError, ValueError, KeyError, AttributeError):
        return  # No encryption is asked for, or ipykernel will say what is wrong with the file.
    try:
        from ipykernel.kernelspec import get_kernel_dict

        if "curve" not in get_kernel_dict().get("metadata", {}).get("supported_encryption", ()):
            _encrypt_sockets(public, secret)
    except Exception as error:
        # Not an Exception, after which kernel.json would start the kernel all the same.
        raise SystemExit(f"kerneltap: cannot encrypt ({error}); upgrade ipykernel") from error


def _encrypt_sockets(public: bytes, secret: bytes) -> None:
    import zmq
    from ipykernel import heartbeat, kernelapp

    app_class: Any = kernelapp.IPKernelApp
    heartbeat_class: Any = heartbeat.Heartbeat
    bind_channel, init_control = app_class._bind_socket, app_class.init_control
    bind_heartbeat = heartbeat_class._bind_socket

    def give_keys(socket: Any, *, server: bool) -> None:
        socket.curve_publickey, socket.curve_secretkey = public, secret
        if server:
            socket.curve_server = True
        else:
            socket.curve_serverkey = public

    def bind_encrypted_channel(app: Any, socket: Any, port: int) -> Any:
        give_keys(socket, server=True)
        return bind_channel(app, socket, port)

    def bind_encrypted_heartbeat(thread: Any) -> Any:
        give_keys(thread.socket, server=True)
        return bind_heartbeat(thread)

    def init_control_and_debugger(app: Any, context: Any) -> None:
        init_control(app, context)
        # The debugger is a client of the kernel's own shell channel.
        app.debug_shell_socket.close(linger=0)
        app.debug_shell_socket = context.socket(zmq.DEALER)
        app.debug_shell_socket.linger = app.shell_socket.linger
        give_keys(app.debug_shell_socket, server=False)
        app.debug_shell_socket.connect(app.shell_socket.last_endpoint)

    app_class._bind_socket = bind_encrypted_channel
    app_class.init_control = init_control_and_debugger
    heartbeat_class._bind_socket = bind_encrypted_heartbeat
