"""Reads raw samples from a cluster's Prometheus, through its HTTP API."""

import asyncio
import json
import math
import ssl
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import cache
from typing import Any

import httpx

from lowtide.api.prometheus_url import apart
from lowtide.proxies import proxy_for
from lowtide_hub.meters.counters import LONGEST_SCRAPE, Sample, Unmetered
from lowtide_hub.meters.exporters import Metric, Samples
from lowtide_hub.meters.readings import Answers, Life

ANSWER_SECONDS = 5.0
PODS_PER_QUERY = 16
SECONDS_PER_QUERY = 6 * 3600
MOST_BYTES = 32 << 20
"""Of one answer."""
MOST_SAMPLES = 2_000_000
"""Of one run, which bounds the hub's memory."""
_NONSENSE = "answered with something that is not Prometheus' API"


class Unreadable(Exception):
    """What is wrong with a Prometheus, in our own words: a library's or a server's may quote its URL."""


class Prometheus:
    def __init__(self, http: httpx.AsyncClient, url: str, seconds: float) -> None:
        self._http, self._url, self._seconds = http, f"{url}/api/v1/query", seconds

    async def has(self, metric: str) -> bool:
        return bool(await self._query(query=f"count({metric})"))

    async def samples(self, metrics: Sequence[Metric], lives: Sequence[Life], now: float) -> Answers:
        """Those of each Pod's life, with the scrapes on either side of it."""
        found = defaultdict[tuple[str, str, Metric, frozenset[tuple[str, str]]], list[Sample]](list)
        count = 0
        for namespace, names, seconds, until in _queries(lives, now):
            for metric in metrics:
                result = await self._query(query=f"{metric.selector(namespace, names)}[{seconds}s]", time=str(until))
                for labels, values in await asyncio.to_thread(_series_in, result, metric):
                    if labels.get(metric.namespace_label) == namespace and labels.get(metric.pod_label) in names:
                        known = found[namespace, labels[metric.pod_label], metric, frozenset(labels.items())]
                        known += [each for each in values if not known or each[0] > known[-1][0]]
                        count += len(values)
                if count > MOST_SAMPLES:
                    raise Unmetered(f"its Pods have more than {MOST_SAMPLES:,} samples")
        answers = defaultdict[tuple[str, str], dict[Metric, list[Samples]]](dict)
        for (namespace, name, metric, pairs), known in found.items():
            if known:
                answers[namespace, name].setdefault(metric, []).append(Samples(dict(pairs), known))
        return answers

    async def _query(self, **params: str) -> list[Any]:
        body = bytearray()
        try:
            async with asyncio.timeout(self._seconds), self._http.stream("GET", self._url, params=params) as reply:
                if reply.status_code != httpx.codes.OK:
                    raise Unreadable(
                        f"answered {reply.status_code}" + ", and redirects are not followed" * reply.is_redirect
                    )
                async for chunk in reply.aiter_bytes():
                    body += chunk
                    if len(body) > MOST_BYTES:
                        raise Unreadable(f"answered with more than {MOST_BYTES >> 20} MiB")
        except TimeoutError:
            raise Unreadable(f"gave no answer within {self._seconds:g} s") from None
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            why = "its certificate was refused" if "CERTIFICATE_VERIFY" in str(error) else type(error).__name__
            raise Unreadable(f"could not be reached ({why})") from None
        return await asyncio.to_thread(_result_in, body)


@asynccontextmanager
async def connect(url: str, answer_seconds: float = ANSWER_SECONDS) -> AsyncIterator[Prometheus]:
    """The login travels apart from the URL, which libraries log."""
    address, login = apart(url)
    try:
        http = httpx.AsyncClient(auth=login, proxy=proxy_for(address), trust_env=False, verify=_tls(), timeout=None)
    except (OSError, ValueError, httpx.InvalidURL) as error:
        raise Unreadable(f"cannot be called with its URL and the hub's settings ({type(error).__name__})") from None
    async with http:
        yield Prometheus(http, address, answer_seconds)


@cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def _queries(lives: Sequence[Life], now: float) -> list[tuple[str, list[str], int, int]]:
    """A namespace, Pods in it, and a range of seconds with its end. Each Pod's are in order of time."""
    queries = []
    for namespace in {each.namespace for each in lives}:
        there = sorted((each for each in lives if each.namespace == namespace), key=lambda each: each.start)
        for some in (there[at : at + PODS_PER_QUERY] for at in range(0, len(there), PODS_PER_QUERY)):
            start = math.floor(some[0].start - LONGEST_SCRAPE)
            end = math.ceil(min(now, max(each.end for each in some) + LONGEST_SCRAPE))
            for since in range(start, end, SECONDS_PER_QUERY):
                until = min(end, since + SECONDS_PER_QUERY)
                queries.append((namespace, [each.name for each in some], until - since + 1, until))
    return queries


def _result_in(body: bytearray) -> list[Any]:
    try:
        document = json.loads(body)
        if document["status"] == "success" and isinstance(result := document["data"]["result"], list):
            return result
    except (ValueError, TypeError, KeyError, RecursionError):
        pass
    raise Unreadable(_NONSENSE)


def _series_in(result: list[Any], metric: Metric) -> list[Samples]:
    """A sample that is not a number is left out, and so counts as a gap."""
    try:
        series = []
        for each in result:
            values = {float(at): float(value) * metric.joules for at, value in each["values"]}
            labels = {str(name): str(value) for name, value in each["metric"].items()}
            series.append(Samples(labels, sorted(pair for pair in values.items() if math.isfinite(sum(pair)))))
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError):
        raise Unreadable(_NONSENSE) from None
    return series
