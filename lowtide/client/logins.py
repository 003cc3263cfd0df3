"""What `lowtide login` keeps in the data folder: one file for each hub's URL, which only its owner can read."""

import hashlib
import tempfile
from pathlib import Path

from pydantic import Field, ValidationError

from lowtide.errors import Refusal
from lowtide.values import HeaderText, Value


class Login(Value):
    url: str
    token: HeaderText = Field(repr=False)
    team: HeaderText | None = None
    """The one that the person has chosen to act for."""


def find_login(data_dir: Path, url: str) -> Login | None:
    path = _path(data_dir, url)
    try:
        return Login.model_validate_json(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return None
    except ValidationError:
        raise Refusal.of("readable", str(path), "is not a login", "Remove it, and run `lowtide login`") from None


def keep_login(data_dir: Path, login: Login) -> None:
    path = _path(data_dir, login.url)
    for folder in (data_dir, path.parent):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as draft:  # which has mode 0600
        draft.write(login.model_dump_json())
    Path(draft.name).replace(path)


def forget_login(data_dir: Path, url: str) -> None:
    _path(data_dir, url).unlink(missing_ok=True)


def _path(data_dir: Path, url: str) -> Path:
    return data_dir / "logins" / f"{hashlib.sha256(url.encode()).hexdigest()[:32]}.json"
