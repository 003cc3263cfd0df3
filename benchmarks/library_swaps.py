"""`lowtide`, with one of the request path's own parts swapped for a library: for the router's benchmark.

    python -m benchmarks.library_swaps SWAP serve router ...

Each swap does the least that carries a whole reply, with no streams, retries or reconnection, so it is a best case.
"""

import asyncio
import sys
from collections import defaultdict
from types import SimpleNamespace

import aio_pika
import aiohttp
from yarl import URL

from lowtide.calls import FLAVOUR_HEADER, decode_replies, encode
from lowtide.calls.amqp.wire import REPLIES
from lowtide_cli.main import main
from lowtide_cli.serving import server
from lowtide_consumer import bootstrap as consumer
from lowtide_consumer.forwarding import Forwarder
from lowtide_router import bootstrap as router


class PikaOutbound(router.AmqpOutbound):
    """Ours still declares the queues. Calls and replies go by aio-pika."""

    async def opened(self, wire):
        self._channel, self._tasks = await (await aio_pika.connect(self._url)).channel(on_return_raises=True), set()
        await (await self._channel.declare_queue(REPLIES)).consume(self._deliver, no_ack=True)

    def send(self, lane, call):
        if not self.wire:
            return self.on_refused(call.number, "disconnected")
        message = aio_pika.Message(encode(call), reply_to=REPLIES, expiration=call.expires_at - call.sent_at)
        task = asyncio.create_task(self._channel.default_exchange.publish(message, self.queues.queue(lane)))
        self._tasks.add(task)
        return task.add_done_callback(self._tasks.discard)

    async def _deliver(self, message):
        self.on_replies(decode_replies(message.body), b"")


class PikaInbound(consumer.AmqpInbound):
    """Replies are packed for each turn of the loop, as ours are."""

    async def opened(self, wire):
        self._channel = await (await aio_pika.connect(self._url)).channel(publisher_confirms=False)
        await self._channel.set_qos(prefetch_count=self.concurrency)
        self._taken, self._replies = set(), defaultdict(list)

    async def declared(self, wire, lanes):
        for lane in lanes - self._taken:
            self._taken.add(lane)
            await (await self._channel.get_queue(self.queues.queue(lane))).consume(self._deliver)

    async def _deliver(self, message):
        answered = asyncio.get_running_loop().create_future()
        self.on_delivery(SimpleNamespace(body=message.body, redelivered=False, answer=answered.set_result))
        if reply := await answered:
            self._replies[message.reply_to].append(reply)
            await asyncio.sleep(0)
            if replies := self._replies.pop(message.reply_to, None):
                await self._channel.default_exchange.publish(aio_pika.Message(encode(replies)), message.reply_to)
        await message.ack()


class AiohttpForwarder(Forwarder):
    _session = None

    async def forward(self, call, precision, base):
        self._session = self._session or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            timeout=aiohttp.ClientTimeout(),
            cookie_jar=aiohttp.DummyCookieJar(),
            skip_auto_headers=("accept", "accept-encoding", "user-agent", "content-type"),
            auto_decompress=False,
        )
        headers = [(name.decode(), value.decode()) for name, value in call.headers]
        headers.append((FLAVOUR_HEADER.decode(), str(precision)))
        url, data = URL(f"{base}{call.target.decode()}", encoded=True), call.body or None
        async with self._session.request(call.method, url, headers=headers, data=data, allow_redirects=False) as got:
            body = await got.read()
        return SimpleNamespace(
            status=got.status,
            headers=[(name.lower(), value) for name, value in got.raw_headers],
            state="ended",
            unread=b"",
            take=lambda _most: body,
            close=lambda: None,
        )


SWAPS = {
    "nothing": [],
    "uvicorn on httptools": [(server, "ProxyProtocol", "httptools")],
    "uvicorn on h11": [(server, "ProxyProtocol", "h11")],
    "aiohttp": [(consumer, "Forwarder", AiohttpForwarder)],
    "aio-pika": [(router, "AmqpOutbound", PikaOutbound), (consumer, "AmqpInbound", PikaInbound)],
}

if __name__ == "__main__":
    for module, name, library in SWAPS[sys.argv.pop(1)]:
        setattr(module, name, library)
    main()
