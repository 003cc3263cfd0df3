"""The built-in validators. A fault's rule is the name of the validator that found it."""

from lowtide_hub.admission.submission import Validator
from lowtide_hub.admission.validators import limits, manifest, mounts, nodes, place, shape

BUILT_IN: dict[str, Validator] = {
    "size": shape.size,
    "gpu-type": shape.gpu_type,
    "deadline": shape.deadline,
    "in-place": shape.in_place,
    "pausable": shape.pausable,
    "cluster-mode": shape.cluster_mode,
    "mounts": mounts.mounts,
    "known-cluster": place.known_clusters,
    "scaling-group": place.scaling_group,
    "home": place.home,
    "data": place.data,
    "privileges": limits.privileges,
    "nodes": nodes.nodes,
    "manifest": manifest.manifest,
    "quota": limits.quota,
    "budget": limits.budget,
}
FOR_COUNTING: dict[str, Validator] = {"size": shape.size, "in-place": shape.in_place}
"""All that is asked of an adopted Job which is only to be counted."""
