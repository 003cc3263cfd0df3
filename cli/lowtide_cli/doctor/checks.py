"""Running every check at once, within a time limit."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from threading import Thread

from lowtide.errors import Refusal
from lowtide.settings import Settings
from lowtide_cli.doctor import machine, services
from lowtide_cli.doctor.findings import Finding, refused
from lowtide_cli.doctor.servers import SERVERS

LIMIT_SECONDS = 9.0

Check = Callable[[], list[Finding]]


def run_checks() -> list[Finding]:
    """Run every check. One that hangs counts as failed, and is left behind on its thread."""
    try:
        settings = Settings.load()
    except Refusal as refusal:
        found = [*refused("settings", refusal), Finding("the rest", "skipped", "needs valid settings")]
    else:
        # Importing is done first: on a busy machine it would use up the time that the servers have to answer.
        found = _outcome("settings", machine.check_settings)
        for server in SERVERS:
            server.load_client(settings)
        found += _at_once(
            [
                ("data folder", partial(machine.check_data_folder, settings.data_dir)),
                *((server.name, partial(server.check, settings)) for server in SERVERS),
                ("hub", partial(services.check_hub, settings)),
                ("decision engine", partial(services.check_engine, settings)),
                ("decision engine", partial(services.check_engine_through_hub, settings)),
                ("clusters", partial(services.check_clusters, settings)),
                ("meters", partial(services.check_meters, settings)),
                ("restore", partial(services.check_restore, settings)),
                ("carbon", partial(services.check_carbon, settings)),
            ]
        )
    return list(dict.fromkeys(each.fit_to_show() for each in found))


def _at_once(checks: Sequence[tuple[str, Check]]) -> list[Finding]:
    mend = "Look for a server that is frozen or overloaded, or a firewall that drops packets"
    results = [[Finding(name, "failed", f"no answer in {LIMIT_SECONDS:g} s", mend)] for name, _ in checks]

    def run(index: int) -> None:
        results[index] = _outcome(*checks[index])

    end = time.monotonic() + LIMIT_SECONDS
    threads = [Thread(target=run, args=(index,), daemon=True) for index in range(len(checks))]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(max(0, end - time.monotonic()))
    return [finding for result in results for finding in result]


def _outcome(name: str, check: Check) -> list[Finding]:
    try:
        return check()
    except Refusal as refusal:
        return refused(name, refusal)
    except Exception as error:  # one check must not take the rest with it, and unknown words may hold a secret
        mend = "Check its settings, and that the servers run the same release as this command"
        return [Finding(name, "failed", f"could not be checked ({type(error).__name__})", mend)]
