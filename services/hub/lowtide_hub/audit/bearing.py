"""Which changes bear on a report's figures: on how runs are counted, or on where and when jobs run."""

from lowtide.api.audit import AuditEntry

WORK = ("job", "ensemble")
"""The kinds of which there may be very many entries."""

_ALL_BUT = {
    "cluster": {"name", "executor", "kubeconfig_context", "namespace", "pools"},
    "group": {"name", "images", "folders", "home_path"},
    **{kind: set() for kind in ("release", "restore", *WORK)},
}
_OF_A_TEAM = {"domain", "weight", "quota", "carbon_budget_g", "home_cluster"}


def bearing_part(entry: AuditEntry) -> AuditEntry | None:
    """The entry with only the fields that bear on figures. None if it has none."""
    names = {*entry.before, *entry.after}
    names = names & _OF_A_TEAM if entry.kind == "team" else names - _ALL_BUT.get(entry.kind, names)
    if not names:
        return None
    before, after = ({name: side[name] for name in side if name in names} for side in (entry.before, entry.after))
    return entry.model_copy(update={"before": before, "after": after})
