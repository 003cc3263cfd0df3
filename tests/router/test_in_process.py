"""The twin that `lowtide up` uses in RabbitMQ's place."""

import asyncio
from collections import Counter
from contextlib import AsyncExitStack, closing

import httpx

from lowtide.messages.traffic import RequestsServed, schedule_key
from lowtide.service.links import open_links
from lowtide_cli.demo.memory_calls import MemoryOutbound
from lowtide_cli.serving.server import listen, proxying
from lowtide_consumer import bootstrap as consumer
from lowtide_consumer.settings import ConsumerSettings
from lowtide_router import bootstrap as router
from lowtide_router.settings import RouterSettings
from rigs.ports import LOOPBACK
from rigs.routed import weights
from rigs.target import response
from rigs.waiting import eventually


async def test_the_twin_serves_the_mix_reports_it_and_refuses_when_full(target):
    reports, calls = asyncio.Queue(), MemoryOutbound(limit=1)
    settings = ConsumerSettings(service="demo/shop", targets=[target.url], calls_at_once=2)
    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context
        links = await enter(open_links(settings.model_copy(update={"amqp_url": None, "redis_url": None}), "test"))
        await links.cache.put(schedule_key("demo/shop"), weights({100: 25, 50: 75}), 600)
        await links.bus.subscribe("test", [RequestsServed], reports.put)
        await enter(consumer.running(settings, links, calls.inbound))
        app = await enter(router.running(RouterSettings(service="demo/shop"), links, calls))
        listener = stack.enter_context(closing(listen(LOOPBACK, 0)))
        await enter(proxying(app.state.proxy, listener))
        url = f"http://{LOOPBACK}:{listener.getsockname()[1]}"
        client = await enter(httpx.AsyncClient(base_url=url, trust_env=False, timeout=60))

        served = Counter([(await client.get("/")).headers["x-carbonrouter"] for _ in range(100)])
        assert served == {"precision-100": 25, "precision-50": 75}
        await eventually(lambda: not reports.empty() and reports.get_nowait().by_precision == {100: 25, 50: 75})

        target.answers = [response(200, body=bytes(1_000_000))]
        assert len((await client.get("/streamed")).content) == 1_000_000

        target.close()
        waiting = asyncio.create_task(client.post("/", headers={"x-urgent": "true"}))
        await eventually(lambda: calls.inbound.paused)
        target.start()
        assert (await waiting).status_code == 200

        held = []
        for _ in range(3):
            held.append(asyncio.create_task(client.get("/held", headers={"x-urgent": "true"})))
            await eventually(lambda: target.paths.count("/held") + len(calls.waiting["urgent"]) == len(held))
        assert (await client.get("/", headers={"x-urgent": "true"})).status_code == 503
        target.release.set()
        assert [answer.status_code for answer in await asyncio.gather(*held)] == [200] * 3


async def test_an_upload_that_stalls_is_not_waited_for_without_end():
    async def half_a_body():
        yield b"half"
        await asyncio.Event().wait()

    settings = RouterSettings(service="demo/shop", call_seconds=0.1, amqp_url=None, redis_url=None)
    async with (
        open_links(settings, "test") as links,
        router.running(settings, links, MemoryOutbound(limit=1)) as app,
        httpx.AsyncClient(transport=httpx.ASGITransport(app.state.proxy), base_url="http://router") as client,
    ):
        assert (await client.post("/", content=half_a_body())).status_code == 408
