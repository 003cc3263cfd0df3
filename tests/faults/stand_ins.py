"""The two witnesses that are not jobs: a target that counts what it serves, and a kubelet."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from kubernetes.client import ApiException

from rigs.control_plane import ControlPlane
from rigs.ports import LOOPBACK
from rigs.target import EVENTS, OK, chunk
from tests.faults.history import Served, events_of
from tests.faults.script import Work


@contextmanager
def repeating(step: Callable[[], object], every_seconds: float) -> Iterator[None]:
    """In a thread, whose failure is raised when the block ends."""
    done = threading.Event()

    def repeat() -> None:
        while not done.wait(every_seconds):
            step()

    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(repeat)
        try:
            yield
        finally:
            done.set()
        running.result()


@contextmanager
def counting_target(consumer: str, served: list[Served]) -> Iterator[str]:
    """Its URL. Each consumer has its own, so that it is known what a killed one had served."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def handle(self) -> None:
            with suppress(ConnectionError):
                super().handle()

        def do_POST(self) -> None:
            served.append(Served(self.path, consumer, int(self.headers["x-carbonrouter"]) / 100, time.time()))
            self.wfile.write(EVENTS if (is_stream := self.path.startswith("/stream")) else OK)
            for event in [*events_of(self.path), b""] * is_stream:
                time.sleep(0.1)
                self.wfile.write(chunk(event))

    with ThreadingHTTPServer((LOOPBACK, 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
        try:
            yield f"http://{LOOPBACK}:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def kubelet(plane: ControlPlane, namespace: str, marks: Path, jobs: Sequence[Work]) -> Iterator[None]:
    """Runs every Pod that is bound to a Node, and writes the marks that its command would.

    An evicted Pod exits with 0 on its SIGTERM, its work undone, and is then deleted.
    """
    seconds, ends_at, delete_at = {work.job_id: work.seconds for work in jobs}, {}, {}
    to_evict = {work.job_id for work in jobs if work.is_evicted}

    def mark(kind: str, job_id: str) -> None:
        with marks.open("a") as file:
            file.write(f"{kind} {job_id} kube {time.time()}\n")

    def tend() -> None:
        unfinished = "status.phase!=Succeeded,spec.nodeName!="
        for pod in plane.core.list_namespaced_pod(namespace, field_selector=unfinished).items:
            job_id, uid = pod.metadata.labels["job-id"], pod.metadata.uid
            if uid not in ends_at:
                mark("start", job_id)
                ends_at[uid] = time.monotonic() + seconds[job_id]
                plane.start_pod(pod)
            elif time.monotonic() >= ends_at[uid]:
                if job_id in to_evict:
                    to_evict.remove(job_id)
                    plane.evict_pod(pod)
                    delete_at[pod.metadata.name] = time.monotonic() + 1
                mark("evicted" if pod.metadata.name in delete_at else "end", job_id)
                plane.finish_pod(pod)
        for name in [name for name, moment in delete_at.items() if moment <= time.monotonic()]:
            del delete_at[name]
            with suppress(ApiException):  # the dispatcher may have been first
                plane.core.delete_namespaced_pod(name, namespace, grace_period_seconds=0)

    with repeating(tend, 0.25):
        yield
