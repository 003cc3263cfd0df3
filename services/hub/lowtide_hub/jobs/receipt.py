"""Where a job would have run without Lowtide, which its receipt is measured against."""

from dataclasses import dataclass

from lowtide.sites import Site
from lowtide.values import Value


@dataclass(frozen=True, slots=True, kw_only=True)
class Homes:
    """Where a job could have started as it was submitted."""

    stated: str | None = None
    """Its own home or its team's, if that cluster can run it."""
    open: tuple[str, ...]
    """The clusters that it may use and fits, and that were not cordoned, unreachable or due for maintenance."""
    closed: tuple[str, ...] = ()
    """Those that only a cordon or a window kept out. It may turn out that its baseline would have met neither."""


class Baseline(Value):
    """Where a job would have run without Lowtide: the cleanest of these sites. With none, that is not known."""

    sites: tuple[Site, ...]
    assumed: bool
    """It has no home. Otherwise that is the first site."""
    gpu_sites: tuple[Site, ...] = ()
    """The same clusters, on the other types of GPU that the job could have had there."""

    def sites_on(self, gpu_type: str | None) -> tuple[Site, ...]:
        """Each cluster's site on that type of GPU, or on another where it could not have had that one."""
        alike = {site.cluster: site for site in self.gpu_sites if site.gpu_type == gpu_type}
        return tuple(alike.get(site.cluster, site) for site in self.sites)

    @property
    def home(self) -> str | None:
        return None if self.assumed else self.sites[0].cluster
