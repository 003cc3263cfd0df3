"""Packets as AMQP messages."""

import time
from typing import Any

from aio_pika import Message
from aio_pika.abc import AbstractIncomingMessage

from lowtide.bus.packets import Packet
from lowtide.bus.rabbitmq.topology import REPLIES

# Whole milliseconds, since the client writes a float in a header with only 32 bits.
DEADLINE = "deadline-unix-ms"


def message_of(packet: Packet, **properties: Any) -> Message:
    encoding = "gzip" if packet.gzipped else None
    return Message(
        packet.body, type=packet.kind, content_type="application/json", content_encoding=encoding, **properties
    )


def request_of(packet: Packet, call_id: str, deadline: float) -> Message:
    return message_of(
        packet,
        correlation_id=call_id,
        reply_to=REPLIES,
        expiration=max(deadline - time.time(), 0.001),
        headers={DEADLINE: round(deadline * 1000)},
    )


def packet_in(message: AbstractIncomingMessage) -> Packet:
    """An event published by hand has no type, so its routing key stands in."""
    kind = message.type or message.routing_key or ""
    return Packet(kind, message.body, gzipped=message.content_encoding == "gzip")


def deadline_in(request: AbstractIncomingMessage) -> float:
    """A request without one counts as expired."""
    milliseconds = request.headers.get(DEADLINE)
    return milliseconds / 1000 if isinstance(milliseconds, int) else 0
