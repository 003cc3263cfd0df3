"""How the receipts in a report were worked out, gathered from the receipts themselves."""

from lowtide.api.receipts import METERED, MODELLED, Receipt
from lowtide.api.reports import ClusterPrices, Draw, Method, Source
from lowtide_hub.reports.money import prices_in

NO_SOURCES = ("none", "unknown")
"""As the engine and the hub name the source of a zone of which nothing is known."""

_THE_REST = " The rest is modelled: (CPUs x watt_cpu + GPUs x watt_gpu) x PUE."
_CLEANEST = "Where a job had no home that could have started it, the cleanest of the clusters that could have."
_MEAN = "Where a job named no home cluster, the mean of the clusters that it could have used."
_ALSO_MEAN = " Receipts from earlier versions of Lowtide take the mean of those clusters, and count no moves."


class MethodNotes:
    """A receipt keeps the method that it was issued under, so a report describes the methods that it holds."""

    def __init__(self) -> None:
        self._sources: set[tuple[str, str, bool]] = set()
        self._draws: set[tuple[str, str, float, float, float]] = set()
        self._prices: set[ClusterPrices] = set()
        self._filled_zones: set[str] = set()
        self._marginal_zones: set[str] = set()
        self._unlike_scopes: set[tuple[str, str]] = set()
        self._assumed_power: set[str] = set()
        self._energy_bases: set[str] = set()
        self._has_mean = self._has_cleanest = False
        self.clusters: set[str] = set()
        """Those that jobs ran on, or were compared with."""

    def add(self, receipt: Receipt) -> None:
        lines = (*receipt.runs, *receipt.baseline)
        self.clusters |= {line.site.cluster for line in lines}
        sites = (line.site for line in receipt.runs)
        self._draws |= {(site.cluster, site.gpu_type or "", site.watt_cpu, site.watt_gpu, site.pue) for site in sites}
        self._prices |= prices_in(receipt)
        self._energy_bases.add(receipt.energy_basis)
        self._sources |= {(line.site.zone, line.source, line.synthetic) for line in lines}
        self._filled_zones |= {line.site.zone for line in lines if line.filled or line.source in NO_SOURCES}
        self._marginal_zones |= {line.site.zone for line in lines if line.kind.is_marginal}
        if receipt.saved_g is not None:
            self._unlike_scopes |= {
                (one.site.zone, other.site.zone)
                for one in lines
                for other in lines
                if (one.kind.scope, other.kind.scope) == ("direct", "life-cycle")
            }
        if _is_of_the_mean(receipt):
            self._has_mean = True
        else:
            self._has_cleanest = True
            self._assumed_power |= {
                line.site.cluster
                for line in lines
                if "pue" in line.site.assumed or (receipt.watts_assumed and line.site.assumed)
            }

    @property
    def method(self) -> Method:
        only_mean = self._has_mean and not self._has_cleanest
        networks = "including data copied between clusters" if only_mean else "but for the price of moving a job's data"
        stand_in = "a high value" if only_mean else "another value"
        troubles = {
            "is synthetic, and describes no real grid": {zone for zone, _, is_made_up in self._sources if is_made_up},
            f"was unknown for some jobs, and {stand_in} stands in for it": self._filled_zones,
        }
        is_metered = "metered" in self._energy_bases
        counted = "asked for or were metered at" if is_metered else "asked for"
        rest = _THE_REST * ("modelled" in self._energy_bases)
        return Method(
            energy_model=METERED + rest if is_metered else MODELLED,
            clusters=tuple(
                Draw(cluster=n, gpu_type=t or None, watt_cpu=c, watt_gpu=g, pue=p)
                for n, t, c, g, p in sorted(self._draws)
            ),
            prices=tuple(sorted(self._prices, key=lambda each: each.in_words)),
            sources=tuple(Source(zone=z, source=s, synthetic=made_up) for z, s, made_up in sorted(self._sources)),
            assumed_baseline=_MEAN if only_mean else _CLEANEST + _ALSO_MEAN * self._has_mean,
            assumed_power=tuple(sorted(self._assumed_power)),
            marginal_zones=tuple(sorted(self._marginal_zones)),
            direct_against_life_cycle=tuple(sorted(self._unlike_scopes)),
            left_out=(
                f"Idle power: only what jobs {counted} is counted, and only while they ran.",
                "Embodied carbon: making the hardware is not counted.",
                "Market-based claims: contracts, certificates and offsets play no part. "
                "The figures are location-based.",
                f"Memory{' that no meter covers' * is_metered}, storage and networks, {networks}.",
                "Routed requests and pinned vCPUs, which have no receipts.",
            ),
            warnings=tuple(
                f"The carbon of {', '.join(sorted(zones))} {what}." for what, zones in troubles.items() if zones
            ),
        )


def _is_of_the_mean(receipt: Receipt) -> bool:
    """Whether it was issued in format 1, which had no `moves`, and took the mean of several baseline lines."""
    return len(receipt.baseline) > 1 or "moves" not in receipt.model_fields_set
