"""Lowtide as real processes on loopback, with a folder, ports and an environment of their own."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self
from uuid import uuid4

import httpx

from rigs.hub import PATIENCE_SECONDS, Hub
from rigs.offline import offline_environment
from rigs.ports import LOOPBACK, free_port
from rigs.processes import RUN_UNTIL_STDIN_CLOSES, scratch_folder
from rigs.waiting import until

SERVICES = ("hub", "decision-engine", "dispatcher")
LOWTIDE = (sys.executable, "-m", "lowtide_cli")

_READ_FROM_FILE = ("/bin/sh", "-c", 'exec "$@" <"$0"')
_HOLD = 'echo "$LOWTIDE_JOB_ID" >>"$1"; echo holding; while [ -e "$2" ]; do sleep 0.1; done; echo released'


@dataclass(frozen=True)
class Outcome:
    code: int
    out: str
    err: str

    def json(self):
        """All of standard output, which must be one JSON document."""
        assert self.code == 0, self
        return json.loads(self.out)


class Program:
    """One run of a command. Like the servers of `rigs`, it dies with pytest."""

    def __init__(self, command: Sequence[str | Path], folder: Path, env: dict[str, str], stdin: str) -> None:
        source, self._out, self._err = (folder / "streams" / uuid4().hex for _ in range(3))
        source.write_text(stdin)
        with self._out.open("wb") as out, self._err.open("wb") as err:
            self._child = subprocess.Popen(
                ["/bin/sh", "-c", RUN_UNTIL_STDIN_CLOSES, "sh", *_READ_FROM_FILE, source, *command],
                cwd=folder,
                env=env,
                stdin=subprocess.PIPE,
                stdout=out,
                stderr=err,
                start_new_session=True,
                # If pytest was started with `&`, it ignores Ctrl-C, and so would its children.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )

    @property
    def out(self) -> str:
        return self._out.read_text(errors="replace")

    @property
    def err(self) -> str:
        return self._err.read_text(errors="replace")

    @property
    def pid(self) -> int:
        return self._child.pid

    def is_running(self) -> bool:
        return self._child.poll() is None

    def send(self, how: signal.Signals) -> None:
        """Signal the program alone, and none of its children."""
        self._child.send_signal(how)

    def wait(self) -> Outcome:
        return Outcome(self._child.wait(PATIENCE_SECONDS), self.out, self.err)

    def stop(self, how: signal.Signals = signal.SIGTERM) -> Outcome:
        self.send(how)
        return self.wait()

    def close(self) -> None:
        self._child.stdin.close()
        self._child.wait()


class Fleet:
    """A setting that is None is left unset."""

    def __init__(self, folder: Path, stack: ExitStack, command: Sequence[str | Path], **settings) -> None:
        self.folder, self.data_dir = folder, folder / "data"
        self.ports: dict[str, int] = {service: free_port() for service in SERVICES}
        self.servers: dict[str, list[Program]] = {}
        """Every run of each server, the latest last."""
        self.http = stack.enter_context(httpx.Client(timeout=PATIENCE_SECONDS, trust_env=False))
        self._stack, self._command = stack, command
        self._definitions: dict[str, tuple[tuple[object, ...], Sequence[str]]] = {}
        self._own_settings: dict[str, dict[str, object]] = {}
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": folder,
            "LANG": "C.UTF-8",
            "KUBECONFIG": self.write("kubeconfig", "{apiVersion: v1, kind: Config}"),
            "LOWTIDE_DATA_DIR": self.data_dir,
            "LOWTIDE_URL": self.url("hub"),
            "LOWTIDE_SLOT_SECONDS": 1,
            **offline_environment(),
        } | settings
        (folder / "streams").mkdir()

    def url(self, service: str) -> str:
        return f"http://{LOOPBACK}:{self.ports[service]}"

    @cached_property
    def token(self) -> str:
        return (self.data_dir / "token").read_text().strip()

    @cached_property
    def hub(self) -> Hub:
        return self._stack.enter_context(closing(Hub(self.url("hub"), self.token)))

    def write(self, name: str, text: str) -> Path:
        """By renaming, so that no server reads half of it."""
        draft = self.folder / f"{name}.draft"
        draft.write_text(text)
        return draft.replace(self.folder / name)

    def spawn(self, *arguments: object, stdin: str = "", **settings) -> Program:
        env = {name: str(value) for name, value in (self.env | settings).items() if value is not None}
        program = Program([*self._command, *map(str, arguments)], self.folder, env, stdin)
        return self._stack.enter_context(closing(program))

    def run(self, *arguments: object, stdin: str = "", **settings) -> Outcome:
        with closing(self.spawn(*arguments, stdin=stdin, **settings)) as program:
            outcome = program.wait()
        assert "Traceback" not in outcome.err, outcome.err
        return outcome

    def define_up(self, *flags: str) -> Self:
        ports = ("--port", self.ports["hub"], "--engine-port", self.ports["decision-engine"])
        self._definitions["up"] = ("up", *ports, *flags), ("hub", "decision-engine")
        return self

    def define_service(self, service: str, *flags: str, name: str = "", **settings) -> Self:
        """A `name` tells replicas apart. `settings` are for this one alone."""
        name = name or service
        if name not in self.ports:
            self.ports[name] = free_port()
        port = self.ports[name]
        if service == "router":  # its own port is its clients', and health is on the other
            self.ports.setdefault(f"{name}-proxy", free_port())
            port, flags = self.ports[f"{name}-proxy"], (*flags, "--metrics-port", str(port))
        self._definitions[name] = ("serve", service, "--port", port, *flags), (name,)
        self._own_settings[name] = settings
        return self

    @property
    def listening(self) -> list[str]:
        """The services that have a port of their own."""
        return [service for _, services in self._definitions.values() for service in services]

    def start(self) -> Self:
        """Start each defined server that is not running, and wait until all are ready."""
        for name, (arguments, _) in self._definitions.items():
            runs = self.servers.setdefault(name, [])
            if not runs or not runs[-1].is_running():
                runs.append(self.spawn(*arguments, **self._own_settings.get(name, {})))
        until(lambda: all(map(self.is_ready, self.listening)), PATIENCE_SECONDS, "every service to be ready")
        return self

    def stop(self, server: str, how: signal.Signals = signal.SIGTERM) -> Outcome:
        return self.servers[server][-1].stop(how)

    def held_command(self, job_id: str) -> list[str]:
        """A command that notes its start, and runs until `release`, or until the fleet's folder is removed."""
        return ["sh", "-c", _HOLD, "sh", str(self.folder / "starts"), str(self.write(f"{job_id}.hold", ""))]

    def release(self, *job_ids: str) -> None:
        for job_id in job_ids:
            (self.folder / f"{job_id}.hold").unlink()

    def starts_of(self, job_id: str) -> int:
        """How often a held command has started, by its own account."""
        starts = self.folder / "starts"
        return starts.read_text().split().count(job_id) if starts.exists() else 0

    def print_logs(self) -> None:
        """pytest shows them if the test has failed."""
        for name, runs in self.servers.items():
            print(f"--- {name}", *(run.err[-4000:] for run in runs[-2:]), sep="\n", file=sys.stderr)

    def is_ready(self, service: str) -> bool:
        for name, runs in self.servers.items():
            assert runs[-1].is_running(), f"{name} has ended: {runs[-1].wait()}"
        try:
            return self.http.get(f"{self.url(service)}/readyz").is_success
        except httpx.TransportError:
            return False


@contextmanager
def open_fleet(command: Sequence[str | Path] = LOWTIDE, **settings) -> Iterator[Fleet]:
    """A fleet with nothing running yet: go on with `fleet.define_up().start()`. `settings` join its environment."""
    with scratch_folder("fleet") as folder, ExitStack() as stack:
        fleet = Fleet(folder, stack, command, **settings)
        stack.callback(fleet.print_logs)
        yield fleet
