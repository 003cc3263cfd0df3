"""The built-in validators. A fault's rule is the name of the validator that found it."""

from lowtide_hub.admission.submission import Validator
from lowtide_hub.admission.validators import limits, mounts, place, shape

BUILT_IN: dict[str, Validator] = {
    "size": shape.size,
    "deadline": shape.deadline,
    "cluster-mode": shape.cluster_mode,
    "mounts": mounts.mounts,
    "known-cluster": place.known_clusters,
    "scaling-group": place.scaling_group,
    "privileges": limits.privileges,
    "quota": limits.quota,
    "budget": limits.budget,
}
