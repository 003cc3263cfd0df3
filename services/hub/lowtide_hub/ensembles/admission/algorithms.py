"""Reads the algorithms that an ensemble chooses, and which members each one controls."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from lowtide.api.ensemble_spec import AlgorithmChoice, EnsembleSpec
from lowtide.errors import Fault, Refusal
from lowtide.parsing import parse
from lowtide_hub.ensembles.admission.faults import under
from lowtide_hub.ensembles.algorithms import Algorithms
from lowtide_hub.ensembles.model import GroupState
from lowtide_hub.ensembles.rules import Algorithm


@dataclass(frozen=True)
class ChosenAlgorithm:
    place: str
    """Where the body names it, for faults."""
    choice: AlgorithmChoice
    algorithm: Algorithm[Any]
    members: tuple[str, ...]
    default_count: int

    def faults(self, groups: Iterable[GroupState]) -> list[Fault]:
        """What is wrong with its options, given the tasks that its members can take."""
        tasks = sum(group.count for group in groups if not group.on.keys().isdisjoint(self.members))
        try:
            with _failure_in(self.choice):
                return [under(f"{self.place}.options", fault) for fault in self.algorithm.faults(tasks)]
        except Refusal as refusal:
            return [under(self.place, fault) for fault in refusal.faults]


def chosen_algorithms(spec: EnsembleSpec, algorithms: Algorithms) -> tuple[list[ChosenAlgorithm], list[Fault]]:
    choices = [("algorithm", spec.algorithm, tuple(each.name for each in spec.members if not each.algorithm))]
    choices += [(f"members[{i}].algorithm", m.algorithm, (m.name,)) for i, m in enumerate(spec.members) if m.algorithm]
    chosen, faults = list[ChosenAlgorithm](), list[Fault]()
    for place, choice, members in choices:
        try:
            with _failure_in(choice):
                algorithm = _algorithm(choice, algorithms)
                chosen.append(ChosenAlgorithm(place, choice, algorithm, members, int(algorithm.default_count)))
        except Refusal as refusal:
            faults += [under(place, fault) for fault in refusal.faults]
    return [each for each in chosen if each.members], faults


def _algorithm(choice: AlgorithmChoice, algorithms: Algorithms) -> Algorithm[Any]:
    if not (kind := algorithms.get(choice.name)):
        suggestion = f"Use one of: {', '.join(algorithms)}"
        raise Refusal.of("algorithm", "name", "is not an algorithm", suggestion, value=choice.name)
    try:
        return parse(kind, choice.options)
    except Refusal as refusal:
        options = ", ".join(field.alias or name for name, field in kind.model_fields.items()) or "none"
        unknown = {"message": f"is not an option of {choice.name}", "suggestion": f"Use one of: {options}"}
        faults = (f.model_copy(update=unknown) if f.rule == "unknown-field" else f for f in refusal.faults)
        raise Refusal(*(under("options", fault) for fault in faults)) from None


@contextmanager
def _failure_in(choice: AlgorithmChoice) -> Iterator[None]:
    """Turn a plugin's crash into a refusal of the ensemble, as a broken admission rule refuses a job."""
    try:
        yield
    except Refusal:
        raise
    except Exception as error:
        message = f"failed on its options with {error!r:.300}"
        suggestion = "Tell an admin, who can mend that algorithm"
        raise Refusal.of("algorithm", "name", message, suggestion, value=choice.name) from error
