"""Times an audit through a warm MCP server beside the same audit as a fresh command.

    ./run exec python benchmarks/mcp_latency.py [CLAIMS]

Neither uses the cache, and both have one Dafny worker and no model.
"""

import asyncio
import os
import statistics
import subprocess
import sys
import time

from mcp import ClientSession, StdioServerParameters, stdio_client

ROUNDS = 7
FLAGS = ("--jobs", "1", "--no-cache", "--backend", "none")


async def measure(claims: str) -> None:
    arguments = ["-m", "dafcheck", "mcp", *FLAGS]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    command = [sys.executable, "-m", "dafcheck", "audit", claims, "--exit-zero", *FLAGS]
    seconds: dict[str, list[float]] = {"fresh command": [], "warm MCP call": []}
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()
        await session.call_tool("audit", {"claims": claims})
        # In turn, so that other load on the machine falls on both.
        for _ in range(ROUNDS):
            start = time.perf_counter()
            cold = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
            middle = time.perf_counter()
            warm = await session.call_tool("audit", {"claims": claims})
            seconds["warm MCP call"].append(time.perf_counter() - middle)
            seconds["fresh command"].append(middle - start)
            if warm.content[0].text.strip() != cold.stdout.strip():
                sys.exit("The two reports differ.")
    for name, each in seconds.items():
        print(f"{name}: median {statistics.median(each):.2f} s ({min(each):.2f}-{max(each):.2f})")


if __name__ == "__main__":
    asyncio.run(measure(sys.argv[1] if sys.argv[1:] else "examples/bank/claims.json"))
