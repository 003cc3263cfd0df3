"""The scheduler settings of k8s-carbonrouter that Lowtide accepts and has no use for."""

from collections.abc import Mapping

_WHY_UNUSED = {
    "carbonCacheTTL": "each zone is fetched once for the whole engine, every LOWTIDE_CARBON_CACHE_SECONDS",
    "carbonTimeout": "carbon is fetched in the background, and no schedule waits for it",
    "discoveryInterval": "a change of flavours takes effect as soon as it is seen",
    "evaluator": "the router always chooses a request's flavour",
}


def no_effect(field: str, why: str) -> str:
    return f"{field} has no effect: {why}."


def unused_settings(scheduler: Mapping[str, object], prefix: str) -> list[str]:
    """A warning for each unused setting that is given. `prefix` is the path to `scheduler` in the user's document."""
    return [no_effect(prefix + key, why) for key, why in _WHY_UNUSED.items() if scheduler.get(key) is not None]
