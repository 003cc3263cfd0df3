"""A real OpenID provider on loopback: npm's `oidc-provider`, with its own sign-in pages, on conda-forge's Node.js."""

import fcntl
import hashlib
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rigs.conda import CACHE, conda_bin
from rigs.ports import LOOPBACK, free_port, is_listening
from rigs.processes import Process, scratch_folder
from rigs.server import Server

PACKAGES = ("nodejs=22",)
CLIENT_SECRET = "a secret: with+signs"
_HERE = Path(__file__).parent


def fetch_provider() -> Path:
    """The folder that holds its locked packages."""
    node = conda_bin(*PACKAGES)
    folder = CACHE / f"oidc-provider-{hashlib.sha256((_HERE / 'package-lock.json').read_bytes()).hexdigest()[:12]}"
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / ".complete").exists():
            folder.mkdir(exist_ok=True)
            for name in ("package.json", "package-lock.json"):
                shutil.copy(_HERE / name, folder)
            env = os.environ | {"PATH": f"{node}{os.pathsep}{os.environ['PATH']}"}
            command = [node / "npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"]
            subprocess.run(command, cwd=folder, env=env, check=True)
            (folder / ".complete").touch()
    return folder


@contextmanager
def running_provider(redirect_uri: str) -> Iterator[str]:
    """Its issuer. It has one client, `lowtide`."""
    packages, port = fetch_provider(), free_port()
    with scratch_folder("oidc") as folder:
        (folder / "node_modules").symlink_to(packages / "node_modules")
        shutil.copy(_HERE / "provider.js", folder / "provider.mjs")
        command = [conda_bin(*PACKAGES) / "node", "provider.mjs", str(port), redirect_uri]
        with Server(Process("oidc-provider", command, folder, env={"PATH": os.defpath}), lambda: is_listening(port)):
            yield f"http://{LOOPBACK}:{port}"
