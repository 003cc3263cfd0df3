"""Streams and large bodies through one router and one consumer at their default limits, beside no proxy at all.

python -m benchmarks.streams

It takes about a minute. Everything is on loopback.
"""

import asyncio
import statistics
import sys
import time
from collections import Counter
from contextlib import suppress

import aiohttp
import uvloop

from benchmarks.router import Bench, Routed, bench, resident_mib, started
from lowtide.calls.limits import allow_many_connections
from rigs.ports import LOOPBACK, free_port
from rigs.target import EVENTS, OK, chunk

STREAMS, EVENTS_A_SECOND, SECONDS = 1000, 5, 10
POSTS, POST_BYTES, HELD_SECONDS = 40, 8_000_000, 2
TRIES, DOWNLOAD_BYTES = 300, 256 << 20


async def target(port: int) -> None:
    """Each event is the time at which it was written."""

    async def converse(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(ConnectionError, asyncio.IncompleteReadError):
            while head := (await reader.readuntil(b"\r\n\r\n")).lower():
                path = head.split()[1]
                if path == b"/upload":
                    await reader.readexactly(POST_BYTES)
                    await asyncio.sleep(HELD_SECONDS)
                writer.write(EVENTS if path.startswith((b"/events", b"/flood")) else OK)
                if path.startswith(b"/events"):
                    for _ in range(int(path.split(b"/")[2])):
                        writer.write(chunk(b"data: %f\n\n" % time.time()))
                        await asyncio.sleep(0.01 if path.endswith(b"/1") else 1 / EVENTS_A_SECOND)
                    writer.write(chunk(b""))
                elif path == b"/flood":
                    for _ in range(DOWNLOAD_BYTES >> 16):
                        writer.write(chunk(bytes(1 << 16)))
                        await writer.drain()
                    writer.write(chunk(b""))
        writer.close()

    await (await asyncio.start_server(converse, LOOPBACK, port, backlog=2048)).serve_forever()


async def delays_ms(http: aiohttp.ClientSession, url: str, events: int) -> list[float]:
    async with http.get(f"{url}events/{events}", raise_for_status=True) as reply:
        return [1000 * (time.time() - float(line[6:])) async for line in reply.content if line.strip()]


def spread(delays: list[float]) -> str:
    return f"median {statistics.median(delays):.1f} ms, p99 {statistics.quantiles(delays, n=100)[-1]:.1f}"


def peaks(routed: Routed) -> str:
    router, consumer = (resident_mib(each, "VmHWM") for each in (routed.router, routed.consumer))
    return f"peak memory: router {router:.0f} MiB, consumer {consumer:.0f}"


async def upload(http: aiohttp.ClientSession, url: str, body: bytes) -> int:
    async with http.post(f"{url}upload", data=body) as reply:
        return reply.status


async def measure(on: Bench, direct: str) -> None:
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as http:
        with on.routed("streams", direct) as routed:
            for name, url in (("Direct", direct), ("Routed", routed.url)):
                firsts = [(await delays_ms(http, url, 1))[0] for _ in range(TRIES)]
                began = time.monotonic()
                async with http.get(f"{url}flood") as reply:
                    size = sum([len(part) async for part in reply.content.iter_any()])
                speed = size / 1e6 / (time.monotonic() - began)
                print(f"{name}: first byte {spread(firsts)}; one stream {speed:.0f} MB/s")
                each = await asyncio.gather(*(delays_ms(http, url, EVENTS_A_SECOND * SECONDS) for _ in range(STREAMS)))
                delays = [delay for stream in each for delay in stream]
                print(f"{name}: {STREAMS:,} streams brought {len(delays):,} events, {spread(delays)}")
            print(f"With those streams, {peaks(routed)}")
            stalled = await asyncio.gather(*(http.get(f"{routed.url}flood") for _ in range(STREAMS)))
            await asyncio.sleep(SECONDS)
            print(f"With {sum(reply.ok for reply in stalled):,} that nobody reads, {peaks(routed)}")
            for reply in stalled:
                reply.close()
            await asyncio.sleep(0)  # in which their sockets close
        with on.routed("uploads", direct) as routed:
            body = bytes(POST_BYTES)
            for _ in range(3):
                statuses = Counter(await asyncio.gather(*(upload(http, routed.url, body) for _ in range(POSTS))))
                print(f"{POSTS} POSTs of {POST_BYTES / 1e6:g} MB at once got {dict(statuses)}; {peaks(routed)}")


def main() -> None:
    allow_many_connections()
    if sys.argv[1:]:
        return uvloop.run(target(int(sys.argv[1])))
    port = free_port()
    with bench() as on, started("-m", "benchmarks.streams", port):
        return uvloop.run(measure(on, f"http://{LOOPBACK}:{port}/"))


if __name__ == "__main__":
    main()
