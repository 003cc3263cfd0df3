"""Checks of this machine: its settings and its data folder."""

import os
import shutil
from difflib import get_close_matches
from pathlib import Path

from lowtide.errors import Refusal
from lowtide.settings import MIB, PREFIX, Settings
from lowtide_cli.doctor.findings import Finding, refused
from lowtide_cli.installed import has_servers
from lowtide_cli.serving.services import SERVICES, check_config_file

LEAST_FREE_BYTES = 100 * MIB
_CORE_SERVICES = ("hub", "decision-engine", "dispatcher")
"""The others have required settings, which only their own machines are given."""


def check_settings() -> list[Finding]:
    """Without the servers, only the settings that clients read are known. Those have been checked already."""
    found: list[Finding] = []
    loads = (
        (check_config_file, *(SERVICES[name].settings_type.load for name in _CORE_SERVICES)) if has_servers() else ()
    )
    for load in loads:
        try:
            load()
        except Refusal as refusal:
            found += refused("settings", refusal)
    source = " and ".join(filter(None, ("the environment", os.environ.get(f"{PREFIX}CONFIG"))))
    return [*(dict.fromkeys(found) or [Finding("settings", "ok", f"valid, from {source}")]), *_misspelt_variables()]


def _misspelt_variables() -> list[Finding]:
    """Only near misses, since jobs and scripts have variables of their own with the same prefix."""
    kinds = [each.settings_type for each in SERVICES.values()] if has_servers() else [Settings]
    known = {"CONFIG"} | {name.upper() for kind in kinds for name in kind.model_fields}
    given = (variable.removeprefix(PREFIX) for variable in sorted(os.environ) if variable.startswith(PREFIX))
    return [
        Finding("settings", "warning", f"{PREFIX}{name} is not a setting", f"Rename it to {PREFIX}{close[0]}")
        for name in given
        if name.removesuffix("_FILE") not in known and (close := get_close_matches(name, known, n=1, cutoff=0.85))
    ]


def check_data_folder(folder: Path) -> list[Finding]:
    def found(problem: str, mend: str) -> list[Finding]:
        return [Finding("data folder", "failed", problem, f"{mend}, or set LOWTIDE_DATA_DIR to another folder")]

    nearest = next(each for each in (folder, *folder.absolute().parents) if os.path.lexists(each))
    if not nearest.is_dir():
        return found(f"{nearest} is not a folder", "Move it away")
    if not os.access(nearest, os.W_OK | os.X_OK):
        return found(f"this user cannot write to {nearest}", "Mend its owner or its permissions")
    if barred := next((file for file in sorted(folder.glob("*.db")) if not os.access(file, os.W_OK)), None):
        return found(f"{barred} is read-only", "Mend its owner or its permissions")
    if (free_bytes := shutil.disk_usage(nearest).free) < LEAST_FREE_BYTES:
        return found(f"{nearest} has only {free_bytes // MIB} MiB free", "Make room")
    if nearest != folder:
        return [Finding("data folder", "ok", f"{folder} will be made by the first server that needs it")]
    token = folder / "token"
    if token.exists() and token.stat().st_mode & 0o004 and folder.stat().st_mode & 0o001:
        return [Finding("data folder", "warning", f"every user can read {token}", f"Run `chmod 600 {token}`")]
    return [Finding("data folder", "ok", f"{folder} is writable, with {free_bytes / 1024 / MIB:,.1f} GiB free")]
