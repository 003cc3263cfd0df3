"""Keeps one run: claims it, spawns its command, holds its output, stops it and writes down how it ended.

It is a program of its own, so that a run outlives the dispatcher, and uses only the standard library, so that it
starts quickly. Its brief comes as JSON on standard input. It answers `claimed`, `taken` or `stale` in one line.
"""

import ctypes
import errno
import fcntl
import json
import os
import select
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

CLAIM = "claim.json"
LOCK = "lock"
OUTPUT = "output"
RESULT = "result.json"
STOP = "stop.json"
WORK = "work"

POLL_SECONDS = 0.2
KILL_SECONDS = 5.0
_PR_SET_CHILD_SUBREAPER = 36

Document = dict[str, Any]


def write_whole(path: Path, data: bytes, *, durable: bool = True) -> None:
    """A reader sees all of it or none."""
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    with draft.open("wb") as file:
        file.write(data)
        if durable:
            file.flush()
            os.fsync(file.fileno())
    draft.replace(path)


def claim(folder: Path, run: Document) -> bool:
    """Make the run's folder appear with its lock already held. Renaming fails if another keeper was first."""
    draft = folder.with_name(f".draft-{os.urandom(8).hex()}")
    (draft / WORK).mkdir(parents=True)
    fcntl.flock(os.open(draft / LOCK, os.O_CREAT | os.O_WRONLY, 0o600), fcntl.LOCK_EX)  # held until we die
    write_whole(draft / CLAIM, json.dumps({"run": run, "started_at": time.time()}).encode())
    try:
        draft.rename(folder)
    except OSError as error:
        shutil.rmtree(draft)
        if error.errno in (errno.ENOTEMPTY, errno.EEXIST):
            return False
        raise
    os.fsync(os.open(folder.parent, os.O_RDONLY))  # or a power cut could undo the claim
    return True


class Output:
    """A file that holds at least the last `tail_bytes`, and not much more than twice that."""

    def __init__(self, path: Path, tail_bytes: int) -> None:
        self._path = path
        self._tail_bytes = tail_bytes

    def add(self, chunk: bytes) -> None:
        with suppress(OSError):  # a full disk costs output, and not the run
            with self._path.open("ab") as file:
                file.write(chunk)
                size = file.tell()
            if size > 2 * self._tail_bytes:
                write_whole(self._path, self._path.read_bytes()[-self._tail_bytes :], durable=False)


class Guard:
    """A twin that kills the command if the keeper is killed. It shares the lock, so a free lock means both are gone."""

    def __init__(self) -> None:
        listen, self._tell = os.pipe()
        self._pid = os.fork()
        if self._pid:
            os.close(listen)
            return
        try:
            os.setsid()
            os.close(self._tell)
            with os.fdopen(listen, "rb") as pipe:
                os.killpg(int(pipe.read()), signal.SIGKILL)
        finally:
            os._exit(0)

    def enlist(self) -> None:
        """Called in the command's process before it execs, so that it is never unguarded."""
        os.write(self._tell, str(os.getpid()).encode())

    def dismiss(self) -> None:
        with suppress(ProcessLookupError, ChildProcessError):
            os.kill(self._pid, signal.SIGKILL)
            os.waitpid(self._pid, 0)


class Command:
    """The job's process group."""

    def __init__(self, brief: Document, folder: Path, output: Output, guard: Guard) -> None:
        self._output = output
        self._lock = folder / LOCK
        self._alarm, ring = os.pipe()
        os.set_blocking(ring, False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.set_wakeup_fd(ring, warn_on_full_buffer=False)
        self._pipe, self._inlet = os.pipe()  # our own end stays open, so the pipe is only readable with output
        self._process = subprocess.Popen(
            brief["command"],
            env=brief["env"],
            cwd=folder / WORK,
            stdin=subprocess.DEVNULL,
            stdout=self._inlet,
            stderr=self._inlet,
            start_new_session=True,
            preexec_fn=guard.enlist,
        )
        self.status: int | None = None

    def attend(self, seconds: float) -> None:
        """Wait for output or for a child's death, and deal with either."""
        for ready in select.select([self._pipe, self._alarm], [], [], max(0, seconds))[0]:
            chunk = os.read(ready, 1 << 20)
            if ready == self._pipe:
                self._output.add(chunk)
        with suppress(ChildProcessError):
            while (reaped := os.waitpid(-1, os.WNOHANG))[0]:
                if reaped[0] == self._process.pid:
                    self.status = self._process.returncode = os.waitstatus_to_exitcode(reaped[1])
        with suppress(OSError):
            os.utime(self._lock)  # if the host dies, this is when the run was last alive

    def end(self, grace_seconds: float) -> None:
        """Stop whatever is left of the group, and take its last output."""
        for number, seconds in ((signal.SIGTERM, grace_seconds), (signal.SIGKILL, KILL_SECONDS)):
            deadline = time.monotonic() + seconds
            self._signal(number)
            while self._signal(0) and time.monotonic() < deadline:
                self.attend(0.05)
        self.attend(0)

    def _signal(self, number: int) -> bool:
        try:
            os.killpg(self._process.pid, number)
        except (ProcessLookupError, PermissionError):
            return False
        return True


def oversee(command: Command, brief: Document, folder: Path) -> Document:
    deadline = time.monotonic() + (brief["max_runtime_seconds"] or float("inf"))
    verdict: Document = {}
    while command.status is None and not verdict:
        if (folder / STOP).exists():
            verdict = json.loads((folder / STOP).read_bytes())
        elif time.monotonic() >= deadline:
            verdict = {"outcome": "timed-out", "message": brief["timed_out_message"]}
        else:
            command.attend(min(POLL_SECONDS, deadline - time.monotonic()))
    command.end(brief["grace_seconds"])
    return exit_result(command.status) | verdict


def exit_result(status: int | None) -> Document:
    if status is None:
        return {}
    if status < 0:
        message = f"killed by signal {-status} ({signal.strsignal(-status)})"
        return {"outcome": "failed", "exit_code": 128 - status, "message": message}
    if status:
        return {"outcome": "failed", "exit_code": status, "message": f"exited with code {status}"}
    return {"outcome": "succeeded", "exit_code": 0}


def run_command(brief: Document, folder: Path) -> Document:
    if not brief["command"]:
        return exit_result(0)
    if sys.platform == "linux":  # orphans become ours to reap, since a container's first process may reap none
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    output, guard = Output(folder / OUTPUT, brief["tail_bytes"]), Guard()
    try:
        command = Command(brief, folder, output, guard)
    except (OSError, ValueError) as error:
        missing = isinstance(error, FileNotFoundError)
        cause = "no such program; give its full path, or put it on PATH" if missing else str(error)
        message = f"cannot run {brief['command'][0][:200]!r}: {cause}"
        output.add(f"{message}\n".encode(errors="replace"))
        result = {"outcome": "failed", "exit_code": 127 if missing else 126, "message": message}
    else:
        result = oversee(command, brief, folder)
    guard.dismiss()
    return result


def answer(word: str) -> None:
    with suppress(BrokenPipeError):  # the dispatcher has died, which is no reason for the run to
        os.write(sys.stdout.fileno(), f"{word}\n".encode())


def main() -> None:
    brief = json.load(sys.stdin)
    folder = Path(brief["folder"])
    if time.monotonic() >= brief["valid_until"]:
        return answer("stale")
    if not claim(folder, brief["run"]):
        return answer("taken")
    answer("claimed")
    # Had we been frozen since the first check, the run might have been made, ended and removed meanwhile.
    if time.monotonic() >= brief["valid_until"]:
        result = {"outcome": "lost", "message": "its order expired as it was about to start"}
    else:
        result = run_command(brief, folder)
    return write_whole(folder / RESULT, json.dumps(result | {"ended_at": time.time()}).encode())


if __name__ == "__main__":
    main()
