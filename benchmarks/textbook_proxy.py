"""The textbook way to carry HTTP over RabbitMQ: the baseline for the router's benchmark.

    textbook_proxy.py target PORT                          a service that answers at once
    textbook_proxy.py consumer AMQP_URL TARGET_URL
    textbook_proxy.py router AMQP_URL PORT

A FastAPI catch-all, JSON with base64 bodies, confirmed publishes and httpx. Do not tune it.
"""

import asyncio
import base64
import json
import random
import sys
import uuid

import aio_pika
import httpx
import uvicorn
import uvloop
from fastapi import FastAPI, Request, Response

WEIGHTS = {"100": 60, "50": 30, "30": 10}
REPLIES = "amq.rabbitmq.reply-to"


def pack(body: bytes, **fields: object) -> bytes:
    return json.dumps({**fields, "body": base64.b64encode(body).decode()}).encode()


async def serve(app: object, port: str) -> None:
    config = uvicorn.Config(app, host="127.0.0.1", port=int(port), lifespan="off", log_level="warning")
    await uvicorn.Server(config).serve()


async def target(port: str) -> None:
    async def answer(scope, receive, send) -> None:
        while (await receive()).get("more_body"):
            pass
        body = dict(scope["headers"]).get(b"x-carbonrouter", b"")
        await send({"type": "http.response.start", "status": 200, "headers": [(b"content-length", b"%d" % len(body))]})
        await send({"type": "http.response.body", "body": body})

    await serve(answer, port)


async def consumer(amqp_url: str, target_url: str) -> None:
    listening = await (await aio_pika.connect_robust(amqp_url)).channel()
    replying = await (await aio_pika.connect_robust(amqp_url)).channel()
    await listening.set_qos(prefetch_count=64)
    client = httpx.AsyncClient(base_url=target_url, limits=httpx.Limits(max_keepalive_connections=32), trust_env=False)

    async def forward(message: aio_pika.abc.AbstractIncomingMessage) -> None:
        call = json.loads(message.body)
        headers = {**call["headers"], "x-carbonrouter": call["flavour"]}
        reply = await client.request(
            call["method"], call["path"], headers=headers, content=base64.b64decode(call["body"])
        )
        body = pack(reply.content, status=reply.status_code, headers=dict(reply.headers))
        await replying.default_exchange.publish(
            aio_pika.Message(body, correlation_id=message.correlation_id), message.reply_to
        )
        await message.ack()

    for flavour in WEIGHTS:
        await (await listening.declare_queue(f"baseline.{flavour}", durable=True)).consume(forward)
    await asyncio.Future()


async def router(amqp_url: str, port: str) -> None:
    channel = await (await aio_pika.connect_robust(amqp_url)).channel()
    waiting: dict[str, asyncio.Future[bytes]] = {}
    app = FastAPI()

    async def deliver(message: aio_pika.abc.AbstractIncomingMessage) -> None:
        if future := waiting.pop(message.correlation_id, None):
            future.set_result(message.body)

    @app.api_route("/{path:path}", methods=["GET", "POST"])
    async def proxy(path: str, request: Request) -> Response:
        flavour = random.choices(list(WEIGHTS), list(WEIGHTS.values()))[0]
        call = pack(
            await request.body(), method=request.method, path=f"/{path}", headers=dict(request.headers), flavour=flavour
        )
        key = str(uuid.uuid4())
        future = waiting[key] = asyncio.get_running_loop().create_future()
        await channel.default_exchange.publish(
            aio_pika.Message(call, correlation_id=key, reply_to=REPLIES), f"baseline.{flavour}"
        )
        reply = json.loads(await asyncio.wait_for(future, 60))
        return Response(base64.b64decode(reply["body"]), reply["status"], reply["headers"])

    await (await channel.declare_queue(REPLIES)).consume(deliver, no_ack=True)
    await serve(app, port)


if __name__ == "__main__":
    uvloop.run({"target": target, "consumer": consumer, "router": router}[sys.argv[1]](*sys.argv[2:]))
