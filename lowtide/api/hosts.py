"""Hosts as the API shows them."""

from lowtide.messages.hosts import HostReported
from lowtide.values import Value


class HostRecord(HostReported):
    stale: bool
    """Its agent has missed several cycles."""


class HostList(Value):
    hosts: tuple[HostRecord, ...]
