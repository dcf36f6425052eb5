"""A Jupyter Server extension that only registers the schema of kerneltap's events."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jupyter_server.serverapp import ServerApp

SCHEMA_ID = "https://github.com/kerneltap/kerneltap/events/tab/v1"
SCHEMA = {
    "$id": SCHEMA_ID,
    "version": "1",
    "title": "kerneltap",
    "description": "A message between kerneltap and its extension in a browser tab.",
    "personal-data": True,
    "type": "object",
    "required": ["msg"],
    "properties": {"msg": {"type": "string", "description": "It may hold cells and outputs."}},
}


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(server: ServerApp) -> None:
    if logger := getattr(server, "event_logger", None):  # Jupyter Server 1 has no event bus.
        logger.register_event_schema(SCHEMA)
        server.web_app.settings.setdefault("page_config_data", {})["kerneltapSchema"] = SCHEMA_ID
