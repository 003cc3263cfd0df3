import pytest

from lowtide.errors import Conflict, Refusal, Unavailable
from lowtide_cpu_scheduler.agent import Agent
from lowtide_cpu_scheduler.hypervisor import without_secrets
from lowtide_cpu_scheduler.metrics import Metrics
from lowtide_cpu_scheduler.originals import Originals, originals_for
from lowtide_cpu_scheduler.settings import CpuSchedulerSettings
from tests.cpu_scheduler.fakes import NOW, FakeHypervisor, FakeVcpu


@pytest.fixture
def path(tmp_path):
    return tmp_path / "pins.json"


@pytest.fixture
def start(path):
    def started(host, **settings):
        agent = Agent(CpuSchedulerSettings(**settings), host, Originals(path), Metrics())
        assert agent.cycle(NOW, None) is None
        return agent

    return started


def run(agent, cycles=1):
    return [agent.cycle(NOW, None) for _ in range(cycles)][-1]


@pytest.mark.parametrize("policy", ["balance", "threshold", "pack"])
def test_vcpus_leave_a_cpu_that_goes_offline(start, policy):
    host = FakeHypervisor(3, a=0.6, b=0.6, c=0.6)
    run(agent := start(host, pin_policy=policy))
    host.online.remove(0)
    assert "no pCPU 0 online" in run(agent).warnings[0]
    assert set(host.pins()) == {1, 2}


def test_a_counter_that_resets_keeps_its_last_load(start):
    host = FakeHypervisor(a=0.6, b=0.6)
    before = run(agent := start(host, smoothing=1))
    host.vms["a"][0].ran_seconds = 0
    assert run(agent).vcpus == before.vcpus


@pytest.mark.parametrize("policy", ["balance", "threshold"])
def test_a_refused_pin_is_told_of_and_another_pcpu_is_tried(start, policy):
    host = FakeHypervisor(4, a=0.9)
    host.refused_pcpus = {1, 2}
    agent = start(host, pin_policy=policy, reserved_cpus="0")
    warnings = [warning for _ in range(6) for warning in run(agent).warnings]
    assert host.pins() == [3]
    assert 1 <= len(warnings) == host.tries - 1 <= 2
    assert "outside its cpuset" in warnings[0]


def test_vms_that_vanish_mid_cycle_are_no_moves_and_their_originals_go(start, path):
    host = FakeHypervisor(a=0.6, b=0.6)
    host.before_pin = host.vms.clear
    report = run(agent := start(host))
    assert (host.tries, report.moves, report.warnings) == (1, 0, ())
    assert (run(agent).vcpus, Originals(path).pins) == ((), {})


def test_a_vm_that_cannot_be_read_for_a_while_keeps_its_originals(start):
    host = FakeHypervisor(a=0.6)
    run(agent := start(host, reserved_cpus="0"))
    host.unreadable = {"a"}
    run(agent)
    assert host.pins() == [1]
    agent.restore()
    assert host.pins() == [0]


def test_a_hot_plugged_vcpu_is_pinned_and_put_back(start):
    host = FakeHypervisor(a=0.6)
    run(agent := start(host, reserved_cpus="0"))
    host.vms["a"].append(FakeVcpu(0.5, frozenset({0, 1})))
    run(agent)
    assert host.pins() == [1, 1]
    agent.restore()
    assert [each.affinity for each in host.vms["a"]] == [{0}, {0, 1}]


def test_pins_made_before_an_outage_are_counted(start):
    host = FakeHypervisor(a=0.6, b=0.6)
    host.before_pin = lambda: setattr(host, "is_up", host.tries != 2)
    agent = start(host, reserved_cpus="0")
    with pytest.raises(Unavailable):
        run(agent)
    host.is_up = True
    assert (run(agent).moves, host.pins()) == (2, [1, 1])


def test_originals_that_cannot_be_put_back_are_kept_for_the_next_stop(start, path):
    host = FakeHypervisor(a=0.6)
    run(agent := start(host, reserved_cpus="0"))
    host.refused_pcpus = {0}
    agent.restore()
    assert host.pins() == [1]
    host.refused_pcpus = set()
    start(host).restore()
    assert (host.pins(), Originals(path).pins) == ([0], {})


def test_nothing_is_pinned_while_the_disk_is_full(start, path):
    host = FakeHypervisor(a=0.6, b=0.6)
    (draft := path.with_suffix(".new")).symlink_to("/dev/full")
    agent = start(host)
    with pytest.raises(Unavailable, match="No space left"):
        run(agent)
    assert host.pins() == [0, 0]
    draft.unlink()
    run(agent)
    assert host.pins() == [0, 1]


@pytest.mark.parametrize("rest_cycles", [0, 2])
def test_a_vcpu_that_moved_rests_for_as_long_as_is_set(start, rest_cycles):
    host = FakeHypervisor(3, a=0.6)
    assert run(agent := start(host, reserved_cpus="0", smoothing=1, rest_cycles=rest_cycles)).moves == 1
    host.busy_pcpus = set(host.pins())
    assert [run(agent).moves for _ in range(3)] == [1] * rest_cycles + [2] * (3 - rest_cycles)


def test_a_second_agent_is_refused_without_the_uris_secrets(tmp_path):
    uri = "qemu+ssh://ann:hunter2@rack.invalid/system?keyfile=hunter3"
    with originals_for(uri, tmp_path), pytest.raises(Conflict) as refusal, originals_for(uri, tmp_path):
        pass
    assert "pinning qemu+ssh://rack.invalid/system." in str(refusal.value)
    assert "hunter" not in without_secrets(f"{uri} failed as ann:hunter2@rack.invalid", uri)


def test_damaged_originals_are_not_written_over(path):
    path.write_text("{")
    with pytest.raises(Refusal, match="damaged"):
        Originals(path)
