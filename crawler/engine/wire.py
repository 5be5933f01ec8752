"""Messages on a socket: a length, then MessagePack."""

import asyncio


def send(writer: asyncio.StreamWriter, message: bytes) -> None:
    writer.writelines([len(message).to_bytes(8), message])


async def receive(reader: asyncio.StreamReader) -> bytes:
    """Raises EOFError or OSError when the other side has gone."""
    return await reader.readexactly(int.from_bytes(await reader.readexactly(8)))
