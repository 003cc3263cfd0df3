"""Whether a job may mount what it asks for, where it asks."""

from collections.abc import Iterator

from lowtide.api.job_spec import Mount
from lowtide.api.names import plain_path, why_not_absolute
from lowtide.errors import Fault, suggest_one_of
from lowtide_hub.admission.submission import Submission


def mounts(submission: Submission) -> Iterator[Fault]:
    taken: dict[str, int] = {}
    for index, mount in enumerate(submission.request.mounts):
        problems = list(_folder_problems(mount, submission))
        if wrong := why_not_absolute(mount.path):
            problems.insert(0, ("path", *wrong))
        elif (first := taken.setdefault(plain_path(mount.path), index)) != index:
            problems.insert(0, ("path", f"is a duplicate of mounts[{first}].path", "Give each mount a path of its own"))
        if mount.mode not in ("ro", "rw"):
            problems.append(("mode", "is not a mode", "Use 'ro' or 'rw'"))
        for part, message, suggestion in problems:
            field, value = f"mounts[{index}].{part}", getattr(mount, part)
            yield Fault.of("mounts", field, message, suggestion, value=value)


def _folder_problems(mount: Mount, submission: Submission) -> Iterator[tuple[str, str, str]]:
    team = submission.team
    # Another team's folder is refused in the same words as a missing one, so that its name is not given away.
    folders = {name: folder for name, folder in submission.catalog.folders.items() if folder.admits(team)}
    if not (folder := folders.get(mount.vfolder)):
        message = f"no folder named {mount.vfolder!r} exists" + (" that this team may use" if team else "")
        if_none = "Ask an admin to add it, or remove the mount"
        yield "vfolder", message, suggest_one_of(mount.vfolder, folders) if folders else if_none
        return
    if folder.host_path and team and not team.allow_host_paths:
        yield "vfolder", "is a path on the host, which this team may not mount", "Ask an admin for allow_host_paths"
    if mount.mode == "rw" and folder.mode == "ro":
        yield "mode", f"the folder {folder.name!r} is read-only", "Use 'ro'"
