"""Each scenario runs against the stand-in, and against Kueue itself where LOWTIDE_TEST_KUEUE names its binary."""

import os
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from pathlib import Path

import pytest

from rigs.control_plane import client_for
from rigs.fleet import open_fleet
from rigs.kubernetes import running_control_planes
from rigs.kueue.objects import NAMESPACE, install_crds
from rigs.kueue.real import running_kueue
from rigs.kueue.stand_in import standing_in
from rigs.processes import scratch_folder
from tests.operator.batch import now
from tests.operator.kueue.queues import Queued, our_check
from tests.operator.site import Kubectl, Site, operators_kubeconfig


@pytest.fixture(scope="module", params=["stand-in", "real"])
def with_kueue(request, test_data):
    """Starts a site and any workers. The operator is up before Kueue's kinds are there."""
    binary = os.environ.get("LOWTIDE_TEST_KUEUE")
    if request.param == "real" and not binary:
        pytest.skip("needs Kueue itself: set LOWTIDE_TEST_KUEUE to its binary")

    @contextmanager
    def start(*workers, **operator_settings):
        with ExitStack() as stack:
            folder = stack.enter_context(scratch_folder("kueue"))
            planes = stack.enter_context(running_control_planes(folder, "site", *workers))
            clients = {name: stack.enter_context(client_for(planes.kubeconfig, name)) for name in planes}
            kubeconfig = operators_kubeconfig(planes["site"], clients["site"])
            queued = Queued(Site(stack.enter_context(open_fleet()), kubeconfig), planes["site"], None)
            queued.planes, queued.clients = planes, clients
            for plane in planes.values():
                plane.add_node("big", cpu=64, mem_gb=64)
            queued.start(kubeconfig, **operator_settings)
            for name, http in clients.items():
                planes[name].add_namespace(NAMESPACE)
                install_crds(http, test_data / "crds" / "kueue.yaml")
                if request.param == "real":
                    stack.enter_context(running_kueue(Path(binary), http, folder / f"{name}.kubeconfig"))
                else:
                    stack.enter_context(standing_in(http, {each: clients[each] for each in workers}))
            Kubectl(clients["site"]).apply(our_check())
            queued.await_active()
            yield queued

    return start


@pytest.fixture
def queued(kueue_site):
    """A namespace of its own, on a grid that stays dirty for minutes."""
    kueue_site.plan_for_clean_at(now() + timedelta(minutes=5))
    kueue_site.open_namespace()
    yield kueue_site
    kueue_site.fleet.print_logs()
    kueue_site.close_namespace()
