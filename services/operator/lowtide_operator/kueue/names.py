"""Kueue's kinds of object, and the names that it and Lowtide put on them."""

from lowtide.annotations import PREFIX
from lowtide.kube.kinds import Kind

_API = "kueue.x-k8s.io/v1beta2"
WORKLOAD = Kind("Workload", _API, "workloads")
ADMISSION_CHECK = Kind("AdmissionCheck", _API, "admissionchecks")
LOCAL_QUEUE = Kind("LocalQueue", _API, "localqueues")
CLUSTER_QUEUE = Kind("ClusterQueue", _API, "clusterqueues")
MULTIKUEUE_CONFIG = Kind("MultiKueueConfig", _API, "multikueueconfigs")

OUR_CONTROLLER, MULTIKUEUE_CONTROLLER = f"{PREFIX}carbon", "kueue.x-k8s.io/multikueue"
MEMORY = f"{PREFIX}memory"
"""The annotation in which the operator keeps what it must not forget of a Workload."""
KUEUES_MANAGER = "kueue-admission"

POD_SET = "kueue.x-k8s.io/podset"
"""A label on each Pod that Kueue has admitted."""
POD_OF = "kueue.x-k8s.io/workload"
"""The annotation by which such a Pod names its Workload."""
COPIED_FROM = "kueue.x-k8s.io/multikueue-origin"
"""The label on a worker's copy of a Workload."""
REPLACES = "kueue.x-k8s.io/workload-slice-replacement-for"
"""The annotation on the Workload that resizes a running job."""
