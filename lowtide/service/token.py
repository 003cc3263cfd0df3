"""The admin token: given as a setting, or made once and kept in the data folder."""

import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from lowtide.settings import Settings


def find_token(settings: Settings) -> str | None:
    if settings.token:
        return settings.token.get_secret_value()
    try:
        return (settings.data_dir / "token").read_text().strip() or None
    except (FileNotFoundError, NotADirectoryError):
        return None


def ensure_token(settings: Settings) -> str:
    return find_token(settings) or kept_secret(settings.data_dir / "token")


def kept_secret(path: Path) -> str:
    """The secret in `path`, made now if there is none. Processes that race for it all get the same one."""
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
            print(secrets.token_hex(24), file=draft, flush=True)
            path.hardlink_to(draft.name)
    if secret := path.read_text().strip():
        return secret
    raise OSError(f"{path} is empty; remove it, and a new one will be made")
