"""An operator's own admission rules. docs/reference/plugins.md says how to turn them on."""

from collections.abc import Iterator
from math import ceil

from lowtide.errors import Fault
from lowtide_hub.admission.submission import Submission
from lowtide_hub.jobs.spec import JobSpec


def pinned_image(submission: Submission) -> Iterator[Fault]:
    """A job that waits for hours should run the image that was tested, not what `latest` has become by then."""
    image = submission.request.image
    if image and submission.deadline and (image.endswith(":latest") or ":" not in image.rpartition("/")[2]):
        yield Fault(
            rule="pinned-image",
            field="image",
            value=image,
            message="may change while the job waits",
            suggestion="Name a version or a digest",
        )


def thread_count(spec: JobSpec, _submission: Submission) -> JobSpec:
    """OpenMP counts the Node's cores, not the container's."""
    return spec.model_copy(update={"env": {"OMP_NUM_THREADS": str(ceil(spec.cpu))} | spec.env})
