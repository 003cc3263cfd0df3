"""Reads what a Workload asks for from the annotations of its owner, its first Pod template and its LocalQueue."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from lowtide import annotations
from lowtide.errors import Refusal, one_line
from lowtide.kube.kinds import Manifest
from lowtide_operator.adoption.jobs import PASSED_ON, deadline_in, is_observed, refuse_steps
from lowtide_operator.kueue.memory import Terms


@dataclass(frozen=True)
class Source:
    name: str
    annotations: dict[str, str]


def terms_from(sources: Sequence[Source], created_at: datetime, waves: int = 1) -> Terms:
    """Each annotation comes from the first source that has it. One that another source overrides is not read."""
    taken, fields = dict[str, str](), Manifest()
    for source in sources:
        own = {key: text for key, text in source.annotations.items() if key not in taken}
        taken |= own
        try:
            fields = annotations.read_annotations(own, waves) | fields
            is_observed(own)
            refuse_steps(own)
            if annotations.DEADLINE in taken:
                deadline_in(fields, created_at)
        except Refusal as refusal:
            return Terms(refusal=one_line(f"on {source.name}, {refusal}"))
    return Terms(
        deadline=deadline_in(fields, created_at) if annotations.DEADLINE in taken else None,
        fields={name: fields[name] for name in PASSED_ON if name in fields},
        is_observed=is_observed(taken),
    )
