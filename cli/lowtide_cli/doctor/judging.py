"""What the hub's and the engine's answers say of clusters and carbon."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from lowtide.api.clusters import ClusterRecord
from lowtide.api.meters import MeterRecord
from lowtide.carbon import UNKNOWN_INTENSITY
from lowtide.client.service import Json
from lowtide.durations import format_duration
from lowtide_cli.doctor.findings import Finding

SOURCE_MEND = (
    "Give the decision engine a source that covers it and answers (LOWTIDE_CARBON_SOURCES, or files in "
    "LOWTIDE_CARBON), or give its clusters a fixed carbon_intensity"
)
FAR_OFF = 1.5
"""The factor by which stated watts may differ from measured ones unremarked."""


def judge_clusters(records: Sequence[ClusterRecord]) -> Iterator[Finding]:
    if not records:
        yield Finding("clusters", "warning", "there are none, so no job can run", "Add one with `lowtide clusters add`")
    for each in records:
        name, check = each.name, f"cluster {each.name}"
        if each.status == "unknown" or each.message.startswith("no dispatcher"):
            mend = "Run `lowtide serve dispatcher` with the hub's LOWTIDE_AMQP_URL, and with access to this cluster"
            yield Finding(check, "failed", each.message or "no dispatcher has seen it yet", mend)
        elif each.status != "ready":
            mend = (
                "Mend that where the dispatcher runs; it looks again by itself. "
                f"If the cluster is gone for good, run `lowtide clusters remove {name}`"
            )
            yield Finding(check, "failed", each.message, mend)
        else:
            fixed = "" if (value := each.carbon_intensity) is None else f", with a fixed {value:g} g/kWh"
            yield Finding(check, "ok", f"ready, and served by a dispatcher{fixed}")
        if each.cordoned:
            yield Finding(check, "warning", "cordoned, so no job starts", f"Run `lowtide clusters uncordon {name}`")
        yield from (Finding(check, "warning", warning) for warning in each.warnings)


def judge_meters(record: MeterRecord) -> Iterator[Finding]:
    name, check = record.cluster, f"meters {record.cluster}"
    if record.problem:
        mend = f"Mend it, or the hub's way to it, or its address with `lowtide clusters meters {name} URL`"
        yield Finding(check, "warning", f"its Prometheus {record.problem}, so receipts stay modelled", mend)
    elif not any(each.startswith("kepler") for each in record.metrics):
        detail = "its Prometheus has no Pod's energy from Kepler just now. Without that, receipts stay modelled"
        yield Finding(check, "warning", detail, "Run Kepler on every Node, and have this Prometheus scrape it")
    else:
        yield Finding(check, "ok", f"its Prometheus has {', '.join(record.metrics)}")
    for each in record.watts:
        figure, stated, measured, runs = each.figure, each.stated, each.measured, each.runs
        if max(stated, measured) > FAR_OFF * min(stated, measured):
            detail = f"its stated watts are far off: {figure} is {stated:g} W, and {measured:.3g} W were measured"
            mend = f"If those jobs were typical, set {figure} to that with `lowtide clusters set {name}`"
            yield Finding(check, "warning", f"{detail} over {runs} run{'s' * (runs != 1)}", mend)


def judge_carbon(zone: str, carbon: Json) -> Finding:
    """`carbon` is a series from the hub, or a forecast from the engine. Either covers only the present."""
    check = f"carbon {zone}"
    if not carbon:
        detail = f"nothing is known, so it counts as {UNKNOWN_INTENSITY:g} g/kWh"
        return Finding(check, "failed", detail, SOURCE_MEND)
    note, age_seconds = carbon["note"], carbon.get("age_seconds")
    if carbon["source"] == "none":
        return Finding(check, "failed", f"unknown. {note}", SOURCE_MEND)
    age = "" if age_seconds is None else f", {format_duration(timedelta(seconds=age_seconds))} old"
    detail = f"from {carbon['source']}{age}"
    if carbon.get("fallback") == "unknown" or "of this time is unknown" in note:
        return Finding(check, "failed", f"{detail}. {note}", SOURCE_MEND)
    if carbon["synthetic"]:
        mend = "For real savings, give its clusters a real zone, such as GB"
        return Finding(check, "warning", f"{detail}. It is synthetic, so its savings are made up", mend)
    if note:
        mend = "Plans go on. If this lasts, renew the carbon file, or see the engine's log for what the source said"
        return Finding(check, "warning", f"{detail}. {note}", mend)
    return Finding(check, "ok", detail)
