"""Processes and folders that cannot outlive the test run, even if it is killed.

Each is watched by a shell that reads from a pipe whose other end only this process holds. However we end, the
kernel closes that end, and the shell cleans up. PR_SET_PDEATHSIG would miss a server's children, and would fire
when the thread that started the server ends.
"""

import signal
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

RUN_UNTIL_STDIN_CLOSES = 'exec 3<&0; (read -r _ <&3; kill -KILL 0) & exec "$@" </dev/null 3<&-'
# The second try is for files that a dying server wrote during the first.
REMOVE_WHEN_STDIN_CLOSES = 'read -r _; rm -rf "$1" 2>/dev/null || { sleep 2; rm -rf "$1"; }'

STOP_SECONDS = 30


@contextmanager
def scratch_folder(name: str) -> Iterator[Path]:
    """A temporary folder outside pytest's own, which is closed to `nobody` and too deep for Unix sockets."""
    folder = tempfile.mkdtemp(prefix=f"lowtide-{name}-")
    watcher = ["/bin/sh", "-c", REMOVE_WHEN_STDIN_CLOSES, "sh", folder]
    try:
        watching = subprocess.Popen(watcher, stdin=subprocess.PIPE, start_new_session=True)
    except BaseException:
        Path(folder).rmdir()
        raise
    with watching:
        yield Path(folder)


class Process:
    """A program that runs in `folder` and logs there. `options` are those of `subprocess.Popen`."""

    def __init__(
        self,
        name: str,
        command: Sequence[str | Path],
        folder: Path,
        stop_signal: signal.Signals = signal.SIGTERM,
        **options: Any,
    ) -> None:
        self.name = name
        self._command = ["/bin/sh", "-c", RUN_UNTIL_STDIN_CLOSES, "sh", *command]
        self._options = {"cwd": folder, **options}
        self._log = folder / f"{name}.log"
        self._stop_signal = stop_signal
        self._child: subprocess.Popen[bytes] | None = None

    def is_running(self) -> bool:
        return self._child is not None and self._child.poll() is None

    def start(self) -> None:
        self.stop()
        with self._log.open("ab") as log:
            self._child = subprocess.Popen(
                self._command, stdin=subprocess.PIPE, stdout=log, stderr=log, start_new_session=True, **self._options
            )

    def stop(self) -> None:
        if self._child:
            self._child.send_signal(self._stop_signal)
            with suppress(subprocess.TimeoutExpired):
                self._child.wait(STOP_SECONDS)
        self.close()

    def close(self) -> None:
        """Kill the program and its children at once."""
        if self._child:
            self._child.stdin.close()
            self._child.wait()
            self._child = None

    def log(self) -> str:
        return self._log.read_text(errors="replace")
