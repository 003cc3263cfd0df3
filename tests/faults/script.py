"""What a seed decides: which faults strike, in what order and for how long, and the jobs that arrive meanwhile."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

CPUS = {"wind": 36, "coal": 36, "kube": 4, "demo": 0.5}
PAUSING_CLUSTER, PAUSABLE = "demo", "pausable-"
"""The cluster that only the jobs which pause fit, and how their ids begin."""
LOCAL_CLUSTERS = ("wind", "coal")
BACKLOG, STEP = "backlog-", "step-"
"""How the ids of the backlog's jobs begin, and those of the pipeline's."""
QUEUES = ("lowtide.events.hub.runs", "lowtide.events.engine.requests-served", "demo.shop.queue.precision-100")


@dataclass(frozen=True)
class Work:
    job_id: str
    cpu: int
    seconds: float
    deadline_seconds: float | None
    held_seconds: float
    on_kubernetes: bool
    may_go_anywhere: bool = False
    is_evicted: bool = False
    """Its first Pod is."""
    priority: int = 0
    after: tuple[str, ...] = ()


@dataclass(frozen=True)
class Act:
    """One fault, and the jobs that arrive from just before it until just after."""

    fault: str
    victim: str
    lead_seconds: float
    seconds: float
    jobs: tuple[Work, ...]
    targets: tuple[Work, ...] = ()
    """Jobs that the fault submits itself, so that it is sure to strike them."""

    def __str__(self) -> str:
        return f"{self.fault} {self.victim} for {self.seconds:g} s"


@dataclass(frozen=True)
class Script:
    seed: int
    acts: tuple[Act, ...]
    replicas: int
    """Of the engine, the dispatcher and the consumer. There are always two hubs."""
    shares_spool: bool
    """Both dispatchers then race for every run. Otherwise each cluster is leased to one."""
    quick_seconds: float
    """Within which a client must have its 503."""
    backlog: tuple[Work, ...]
    """Jobs that arrive in batches as the first faults strike, and run in the room that the acts' jobs leave."""
    pipeline: tuple[Work, ...] = ()
    """It comes first, in one batch, and its steps follow each other all through the faults."""

    @property
    def jobs(self) -> list[Work]:
        return [*(work for act in self.acts for work in (*act.jobs, *act.targets)), *self.backlog, *self.pipeline]


def full_script(seed: int, jobs: int = 0) -> Script:
    """Every fault. A backlog makes up the number of `jobs`, if the acts have fewer."""
    dice = random.Random(seed)
    killed = ("leader", "hub-2", "engine-1", "dispatcher-1", "dispatcher-2", "router", "consumer-1", "consumer-2")
    faults = [
        *(("kill", victim, 0, 3) for victim in killed),
        ("freeze", "leader", 12, 18),
        *(("restart", server, 2, 6) for server in ("postgres", "rabbitmq", "redis")),
        *(("purge", queue, 2, 4) for queue in (QUEUES[0], dice.choice(QUEUES[1:]))),
        *((fault, "api-server", 8, 14) for fault in ("cut", "silence")),
        ("evict", "pods", 2, 4),
        ("restore", "backup", 0, 0),
        ("stop", "carbon", 5, 8),
        *[("garble", "bus", 0, 1)] * 2,
    ]
    acts = _acts(dice, faults, local_jobs=1000, kubernetes_jobs=36, deadline_seconds=(40, 90))
    steps = _pipeline(levels=60)
    backlog = _backlog(dice, jobs - len(steps) - sum(len(act.jobs) + len(act.targets) for act in acts))
    return Script(seed, acts, replicas=2, shares_spool=seed % 2 == 0, quick_seconds=5, backlog=backlog, pipeline=steps)


def short_script(seed: int) -> Script:
    """Its limits of time are so wide that only a hang breaks them, since it shares the machine with other tests."""
    faults = [
        ("kill", "leader", 0, 0),
        ("kill", "dispatcher-1", 0, 0),
        ("restart", "postgres", 0, 1),
        ("restart", "redis", 0, 0),
        ("purge", QUEUES[0], 0.5, 1),
        ("garble", "bus", 0, 0),
    ]
    dice = random.Random(seed)
    acts = _acts(dice, faults, local_jobs=48, kubernetes_jobs=0, deadline_seconds=None)
    backlog, steps = _backlog(dice, 20), _pipeline(levels=7)
    return Script(seed, acts, replicas=1, shares_spool=True, quick_seconds=30, backlog=backlog, pipeline=steps)


def _backlog(dice: random.Random, count: int) -> tuple[Work, ...]:
    """Large jobs, which fill the room with few processes. Small, instant ones would starve the services of CPU."""
    return tuple(
        Work(f"{BACKLOG}{number:05}", dice.choice((8, 12, 16)), 2, None, 0, on_kubernetes=False, priority=-1)
        for number in range(count)
    )


def _pipeline(levels: int) -> tuple[Work, ...]:
    """One step and two in turn, each after the whole level before. The last come first."""
    names = [tuple(f"{STEP}{level:02}{side}" for side in "ab"[: 1 + level % 2]) for level in range(levels)]
    pairs = reversed(list(zip([(), *names], names, strict=False)))
    return tuple(Work(x, 1, 1.5, None, 0, on_kubernetes=False, after=before) for before, level in pairs for x in level)


def _targets_of(fault: str) -> tuple[Work, ...]:
    flags = {"evict": {"is_evicted": True}, "cut": {"may_go_anywhere": True}}.get(fault)
    return tuple(Work(f"{fault}-{n}", 1, 1.5, None, 0, on_kubernetes=True, **flags) for n in range(3)) if flags else ()


def _acts(
    dice: random.Random,
    faults: Sequence[tuple[str, str, float, float]],
    local_jobs: int,
    kubernetes_jobs: int,
    deadline_seconds: tuple[float, float] | None,
) -> tuple[Act, ...]:
    def work(number: int) -> Work:
        on_kubernetes = number >= local_jobs
        deadline = round(dice.uniform(*deadline_seconds)) if deadline_seconds and dice.random() < 0.6 else None
        return Work(
            job_id=f"{'pod' if on_kubernetes else 'job'}-{number:04}",
            cpu=dice.choice((1, 1, 2, 3)),
            seconds=round(dice.uniform(0.05, 2), 2),
            deadline_seconds=deadline,
            held_seconds=dice.choice((0, 0, 0, 3)),
            on_kubernetes=on_kubernetes,
        )

    jobs, count = [work(number) for number in range(local_jobs + kubernetes_jobs)], len(faults)
    return tuple(
        Act(
            fault,
            victim,
            lead_seconds=round(dice.uniform(0.5, 2), 1),
            seconds=round(dice.uniform(least, most), 1),
            jobs=tuple(dice.sample(jobs[turn::count], len(jobs[turn::count]))),
            targets=_targets_of(fault),
        )
        for turn, (fault, victim, least, most) in enumerate(dice.sample(faults, count))
    )
