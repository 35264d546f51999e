"""The least that a client can do: bare_client.py URL PROMPTS.json CONCURRENCY.

It streams every reply over kept connections, and neither parses nor stores it.
"""

import asyncio
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit


async def work(url: str, prompts: Iterator[str]) -> None:
    address = urlsplit(url)
    reader, writer = await asyncio.open_connection(address.hostname, address.port)
    for prompt in prompts:
        messages = [{"role": "user", "content": prompt}]
        body = json.dumps({"model": "mock", "stream": True, "messages": messages}).encode()
        head = f"POST {address.path}/chat/completions HTTP/1.1\r\nContent-Length: {len(body)}"
        writer.write(head.encode() + b"\r\n\r\n" + body)
        await reader.readuntil(b"\r\n0\r\n\r\n")
    writer.close()


async def main(url: str, file: str, concurrency: str) -> None:
    prompts = iter(json.loads(Path(file).read_text()))
    await asyncio.gather(*(work(url, prompts) for _ in range(int(concurrency))))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
