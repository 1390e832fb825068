"""A client on the official Python SDK, which makes some calls and prints a line of JSON for each.

Usage: mcp_client.py auto|legacy CALLS URL|COMMAND...
"""

import asyncio
import json
import sys

from mcp import Client, StdioServerParameters, stdio_client


async def main(mode, calls, server):
    is_remote = server[0].startswith("http")
    transport = server[0] if is_remote else stdio_client(StdioServerParameters(command=server[0], args=server[1:]))
    async with Client(transport, mode=mode) as client:
        await client.list_tools()
        for name, arguments in calls:
            progress = []

            async def note_progress(*step, progress=progress):
                progress.append(step)

            try:
                result = await client.call_tool(name, arguments, progress_callback=note_progress)
                told = {"text": "\n".join(block.text for block in result.content), "isError": result.is_error}
            except Exception as error:
                told = {"raised": str(error)}
            print(json.dumps(told | {"progress": len(progress), "version": client.protocol_version}))


asyncio.run(main(sys.argv[1], json.loads(sys.argv[2]), sys.argv[3:]))
