"""A small MCP server on the official Python SDK, which speaks the stateless era. Usage: notes_server.py PORT|stdio"""

import sys

import uvicorn
from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations
from starlette.middleware.cors import CORSMiddleware

server = MCPServer("notes", log_level="WARNING")
notes: list[str] = []


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def count_notes() -> str:
    """Count the notes."""
    return f"There are {len(notes)} notes."


@server.tool()
def add_note(text: str) -> str:
    """Add a note."""
    notes.append(text)
    return f"Added note {len(notes)}."


if sys.argv[1] == "stdio":
    server.run()
else:
    app = CORSMiddleware(server.streamable_http_app(), allow_origins=["*"], allow_methods=["*"], allow_headers=["*"])
    uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]), log_level="warning")
