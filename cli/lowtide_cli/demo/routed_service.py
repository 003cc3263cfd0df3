"""The demo's routed service, as the decision engine is told of it."""

import httpx

from lowtide.errors import Unavailable

SERVICE = "demo/average"
CONFIG = {
    # The synthetic day lasts two minutes, so this window is a third of a day, as the default is of a real one.
    "scheduler": {
        "policy": "forecast-aware-global",
        "targetError": 0.15,
        "creditWindow": 40,
        "carbonTarget": "DEMO-SOLAR",
    },
    "flavours": [
        {"precision": 100, "carbonIntensity": 1},
        {"precision": 50, "carbonIntensity": 0.6},
        {"precision": 30, "carbonIntensity": 0.3},
    ],
}


def seed_service(engine_url: str, token: str | None) -> None:
    """A config that is there already stays, since the user may have changed it."""
    headers = {"Authorization": f"Bearer {token.strip()}"} if token else {}
    try:
        address = httpx.URL(engine_url if "://" in engine_url else f"http://{engine_url}")
        is_remote = address.host not in ("127.0.0.1", "localhost", "::1")  # no proxy for this machine
        with httpx.Client(base_url=address, headers=headers, timeout=30, trust_env=is_remote) as engine:
            response = engine.get(f"/schedule/{SERVICE}")
            if response.status_code == 404:
                response = engine.put(f"/config/{SERVICE}", json=CONFIG)
    except (httpx.TransportError, httpx.InvalidURL) as error:
        raise Unavailable(f"No decision engine answers ({error or 'timed out'}). Check LOWTIDE_ENGINE_URL.") from None
    if response.status_code == 401:
        raise PermissionError("The decision engine refused the token. Set LOWTIDE_TOKEN to the engine's.")
    if not response.is_success:
        mend = "Check that LOWTIDE_ENGINE_URL is the decision engine's address"
        raise Unavailable(f"The config of {SERVICE} was answered with {response.status_code}. {mend}.")
