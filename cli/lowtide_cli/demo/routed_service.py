"""The demo's routed service, as the decision engine is told of it."""

import httpx

from lowtide.client.service import ANSWER_SECONDS, client_options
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
    try:
        with httpx.Client(**client_options(engine_url, "LOWTIDE_ENGINE_URL", token), timeout=ANSWER_SECONDS) as engine:
            response = engine.get(f"/schedule/{SERVICE}")
            if response.status_code == 404:
                response = engine.put(f"/config/{SERVICE}", json=CONFIG)
    except httpx.TransportError as error:
        cause = str(error) or "timed out"
        raise Unavailable(f"No decision engine answers ({cause}). Check LOWTIDE_ENGINE_URL.") from None
    if response.status_code == 401:
        raise PermissionError("The decision engine refused the token. Set LOWTIDE_TOKEN to the engine's.")
    if not response.is_success:
        suggestion = "Check that LOWTIDE_ENGINE_URL is the decision engine's address"
        raise Unavailable(f"The config of {SERVICE} was answered with {response.status_code}. {suggestion}.")
