"""Where the hub is, if nobody has said."""

from contextlib import suppress

from lowtide.settings import Settings

DEFAULT_URL = "http://127.0.0.1:8080"
URL_FILE = "url"
"""In the data folder. `lowtide up` leaves its address there, so that clients find it on any port."""


def hub_url(settings: Settings) -> str:
    url = settings.url
    with suppress(OSError):
        url = url or (settings.data_dir / URL_FILE).read_text().strip()
    return url or DEFAULT_URL
