import asyncio
import socket

import pytest
import redis

from lowtide.cache.connect import open_cache
from lowtide.errors import Refusal, Unavailable
from lowtide.values import Value
from rigs.waiting import eventually


class Tide(Value):
    metres: float


class Wind(Value):
    knots: float


@pytest.fixture(params=["memory", "redis"])
async def cache(request):
    async with open_cache(request.getfixturevalue("redis_url") if request.param == "redis" else None) as cache:
        await cache.check()
        yield cache


async def test_the_latest_value_put_is_the_one_got(cache):
    assert await cache.get("tide", Tide) is None

    await cache.put("tide", Tide(metres=1), 60)
    await cache.put("tide", Tide(metres=2), 60)

    assert await cache.get("tide", Tide) == Tide(metres=2)


async def test_a_value_expires_and_others_stay(cache):
    await cache.put("lasting", Tide(metres=1), 60)
    await cache.put("brief", Tide(metres=2), 0.05)

    async def has_expired():
        return await cache.get("brief", Tide) is None

    await eventually(has_expired)
    assert await cache.get("lasting", Tide) == Tide(metres=1)


async def test_a_value_with_no_time_to_live_replaces_the_last_and_is_gone(cache):
    await cache.put("tide", Tide(metres=1), 60)
    await cache.put("tide", Tide(metres=2), 0)

    assert await cache.get("tide", Tide) is None


async def test_one_of_many_gets_a_claim_and_it_is_free_again_once_it_expires(cache):
    assert sum(await asyncio.gather(*(cache.claim("turn", 60) for _ in range(10)))) == 1

    assert await cache.claim("brief", 0.05)
    await eventually(lambda: cache.claim("brief", 60))
    assert not await cache.claim("turn", 60)


async def test_an_unreadable_value_is_a_miss(cache):
    await cache.put("tide", Wind(knots=9), 60)

    assert await cache.get("tide", Tide) is None


async def test_redis_can_be_shared_since_keys_have_a_prefix(redis_url):
    with redis.Redis.from_url(redis_url) as client:
        client.rpush("lowtide:list", "of another type")
        async with open_cache(redis_url) as cache:
            await cache.put("tide", Tide(metres=1), 60)

            assert await cache.get("list", Tide) is None
        assert set(client.keys()) == {b"lowtide:tide", b"lowtide:list"}


async def test_an_outage_of_redis_is_unavailable_and_ends_with_it(redis_server, redis_url):
    async with open_cache(redis_url) as cache, open_cache(redis_url) as idle:
        await cache.check()
        await idle.check()

        await asyncio.to_thread(redis_server.stop)
        writes = cache.put("tide", Tide(metres=1), 60), cache.claim("turn", 60)
        for attempt in (cache.check(), cache.get("tide", Tide), *writes):
            with pytest.raises(Unavailable, match="Redis"):
                await attempt
        await asyncio.to_thread(redis_server.start)

        await cache.put("tide", Tide(metres=2), 60)
        assert await idle.get("tide", Tide) == Tide(metres=2)


async def test_a_redis_that_never_answers_is_unavailable(monkeypatch):
    monkeypatch.setattr("lowtide.cache.redis.ANSWER_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        async with open_cache(f"redis://127.0.0.1:{silent.getsockname()[1]}") as cache:
            with pytest.raises(Unavailable, match="no answer"):
                await cache.check()


@pytest.mark.parametrize(
    "url",
    [
        ":hunter2@127.0.0.1",
        "redis://:hunter2@127.0.0.1:x",
        "redis://:1/hunter2@127.0.0.1",
        "redis://127.0.0.1?hunter2=1",
    ],
)
async def test_a_malformed_url_is_refused_without_being_shown(url):
    with pytest.raises(Refusal, match="LOWTIDE_REDIS_URL") as raised:
        async with open_cache(url):
            pass
    assert "hunter2" not in repr(raised.value.faults)
