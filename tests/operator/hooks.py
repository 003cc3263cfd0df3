"""The real `helm` and the chart's hooks. There is no kubelet, so a test runs each hook's command, under its account."""

import yaml

from rigs.waiting import until

RELEASE = ("tide", "--namespace=removed")
BARE = (*(f"--set={server}.bundled=false" for server in ("postgres", "rabbitmq", "redis")), "--set=existingSecret=mine")


def run_hook(batch, name):
    """Returns its Pod, which Helm waits for until the test finishes it."""
    plane = batch.plane

    def pending():
        return [each for each in plane.pods("removed", f"job-name={name}") if each.status.phase == "Pending"]

    [pod] = until(pending, 90, f"the Pod of {name}")
    account, [container] = pod.spec.service_account_name, pod.spec.containers
    request = plane.core.create_namespaced_service_account_token(account, "removed", {"spec": {"audiences": []}})
    config = yaml.safe_load(plane.kubeconfig.read_text())
    config["users"][0]["user"] = {"token": request.status.token}
    program, *arguments = container.command
    env = dict.fromkeys(name for name in batch.fleet.env if name.startswith("LOWTIDE_"))
    env |= {each.name: each.value for each in container.env}
    outcome = batch.fleet.run(*arguments, KUBECONFIG=batch.fleet.write("hook", yaml.safe_dump(config)), **env)
    assert (program, outcome.code) == ("lowtide", 0), outcome
    return pod
