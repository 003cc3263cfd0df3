"""One routed service as real processes, with the test in the decision engine's place."""

import asyncio
import base64
import http.client
import json
import socket
import threading
from collections import Counter
from contextlib import AsyncExitStack, closing
from dataclasses import dataclass
from datetime import timedelta

import aio_pika
from prometheus_client.parser import text_string_to_metric_families

from lowtide.clock import utc_now
from lowtide.messages.traffic import RequestsServed, SchedulePublished, Weights
from lowtide.service.links import open_links
from lowtide.settings import Settings
from rigs.ports import LOOPBACK, free_port
from rigs.waiting import block_on, until


@dataclass(frozen=True)
class Answer:
    status: int
    headers: list[tuple[str, str]]
    body: bytes

    def header(self, name):
        return dict(self.headers).get(name)


class Sent:
    """A request written byte for byte, whose answer is yet to be read."""

    def __init__(self, port, method, target, headers, body, timeout=30):
        self._method, self._socket = method, socket.create_connection((LOOPBACK, port), timeout)
        self._response = None
        names = {header.partition(b":")[0].lower() for header in headers}
        lines = [f"{method} {target} HTTP/1.1".encode(), *[b"Host: shop.test"] * (b"host" not in names), *headers]
        if body and b"transfer-encoding" not in names:
            lines.append(b"Content-Length: %d" % len(body))
        self._socket.sendall(b"\r\n".join((*lines, b"", body)))

    def answer(self):
        with closing(self):
            response = self.begin()
            return Answer(response.status, response.getheaders(), response.read())

    def begin(self):
        """The response, with its body yet to be read."""
        self._response = http.client.HTTPResponse(self._socket, method=self._method)
        self._response.begin()
        return self._response

    def close(self):
        if self._response:
            self._response.close()
        self._socket.close()


class Engine:
    """The bus and the cache, for tests that are not async."""

    def __init__(self, amqp_url, redis_url):
        self._loop, self._stack, self.reports = asyncio.new_event_loop(), AsyncExitStack(), []
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        settings = Settings(amqp_url=amqp_url, redis_url=redis_url)
        self.links = self.do(self._stack.enter_async_context(open_links(settings, "test")))
        self.do(self.links.bus.subscribe("test.served", [RequestsServed], self._note))

    def do(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(30)

    def close(self):
        self.do(self._stack.aclose())
        self._loop.call_soon_threadsafe(self._loop.stop)

    def served(self, service):
        boots = {}
        for report in list(self.reports):
            if report.service == service:
                boots[report.boot] = boots.get(report.boot, Counter()) | Counter(report.by_precision)
        return sum(boots.values(), Counter())

    async def _note(self, event):
        self.reports.append(event)


class Broker:
    """One virtual host's queues, as an operator would look at them."""

    def __init__(self, rabbitmq, amqp_url):
        self._api, self._url, self._vhost = rabbitmq.api, amqp_url, amqp_url.rpartition("/")[2]

    def depth(self, queue):
        """The messages that are ready, read as KEDA reads them."""

        async def declared():
            async with await aio_pika.connect(self._url) as connection:
                return await (await connection.channel()).declare_queue(queue, passive=True)

        return block_on(declared()).declaration_result.message_count

    def peek(self, queue):
        """It marks the messages as redelivered."""
        asked = {"count": 50, "ackmode": "ack_requeue_true", "encoding": "base64"}
        messages = self._api("POST", f"queues/{self._vhost}/{queue}/get", asked)
        return [base64.b64decode(message["payload"]) for message in messages]

    def letters(self, service):
        return [json.loads(letter) for letter in self.peek(f"{service}.dead-letters")]

    def declare(self, queue, arguments):
        self._api("PUT", f"queues/{self._vhost}/{queue}", {"durable": True, "arguments": arguments})

    def arguments(self, service):
        queues = self._api("GET", f"queues/{self._vhost}")
        return {each["name"]: each["arguments"] for each in queues if each["name"].startswith(f"{service}.")}

    def put(self, queue, body, **properties):
        message = {"properties": properties, "routing_key": queue, "payload_encoding": "base64"}
        message["payload"] = base64.b64encode(body).decode()
        assert self._api("POST", f"exchanges/{self._vhost}/amq.default/publish", message)["routed"]

    def delete(self, queue):
        self._api("DELETE", f"queues/{self._vhost}/{queue}")


def weights(by_precision, seconds=600):
    now = utc_now()
    return Weights(by_precision=by_precision, made_at=now, valid_until=now + timedelta(seconds=seconds))


class Routed:
    def __init__(self, fleet, engine, service, targets, **settings):
        self.service, self.port = service, free_port()
        self._fleet, self._engine, self.settings, self._seconds = fleet, engine, settings, 600
        self.health_ports = {"router": free_port(), "consumer": free_port()}
        self._flags = {
            "router": ("--port", self.port, "--metrics-port", self.health_ports["router"]),
            "consumer": ("--port", self.health_ports["consumer"], *(f"--target={target}" for target in targets)),
        }
        self.programs = {}

    def start(self, *names):
        """Those that are not running; by default both."""
        names = names or tuple(self._flags)
        for name in names:
            if name not in self.programs or not self.programs[name].is_running():
                flags = "--service", self.service, *self._flags[name]
                self.programs[name] = self._fleet.spawn("serve", name, *flags, **self.settings)
        until(lambda: all(map(self.is_ready, names)), 60, "the router and the consumer to be ready")
        return self

    def is_ready(self, name):
        assert self.programs[name].is_running(), self.programs[name].err
        try:
            return Sent(self.health_ports[name], "GET", "/readyz", (), b"").answer().status == 200
        except OSError:
            return False

    def metric(self, name, metric, **labels):
        text = Sent(self.health_ports[name], "GET", "/metrics", (), b"").answer().body.decode()
        samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
        return sum(each.value for each in samples if each.name == metric and labels.items() <= each.labels.items())

    def send(self, method="GET", target="/", *headers, body=b""):
        return Sent(self.port, method, target, headers, body)

    def ask(self, method="GET", target="/", *headers, body=b""):
        return self.send(method, target, *headers, body=body).answer()

    def schedule(self, by_precision):
        """Each lasts longer than the one before, which is how the router is seen to have it."""
        self._seconds += 600
        self.publish(weights(by_precision, self._seconds))
        until(lambda: self.metric("router", "router_schedule_valid_seconds") > self._seconds - 600)

    def publish(self, published):
        self._engine.do(self._engine.links.bus.publish(SchedulePublished(service=self.service, weights=published)))
