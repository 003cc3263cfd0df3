"""`lowtide teams`."""

from typing import TYPE_CHECKING, Annotated

import typer

from lowtide.figures import Carbon
from lowtide_cli.commands import connect
from lowtide_cli.options import AsJson, minutes
from lowtide_cli.output import NOTHING, grams, print_json, print_table, say, size
from lowtide_cli.patches import Change, Unset, patch_from

if TYPE_CHECKING:
    from lowtide.api.teams import Share, TeamRecord, TeamWithToken

app = typer.Typer()

COLUMNS = ("Team", "Domain", "Home", "Jobs", "CPUs", "GiB", "GPUs", "CO2 this month", "Tokens")

Name = Annotated[str, typer.Argument(help="The team's name.", show_default=False)]

MemGb = Annotated[float | None, typer.Option(help="The most memory, in GiB.")]
Gpu = Annotated[int | None, typer.Option(help="The most GPUs, of all types together.")]
CarbonBudgetG = Annotated[float | None, typer.Option(help="Grams of CO2 for each month.")]
Home = Annotated[str | None, typer.Option("--home", "--home-cluster", help="The cluster that is its jobs' baseline.")]
MaxPriority = Annotated[int | None, typer.Option(help="The highest priority that it may ask for.")]
Namespace = Annotated[str | None, typer.Option(help="Where its Jobs are made.")]


@app.callback(invoke_without_command=True)
def teams(context: typer.Context, as_json: AsJson = False) -> None:
    """List, add, change and remove teams, and renew their tokens.

    Example: `lowtide teams`
    """
    if context.invoked_subcommand is None:
        list_teams(as_json)


@app.command("list")
def list_teams(as_json: AsJson = False) -> None:
    """List teams, with what they run against their limits, and their shares of the fleet.

    Example: `lowtide teams list --json`
    """
    reply = connect().teams_and_shares()
    if as_json:
        print_json(reply)
    elif reply.teams:
        print_table(COLUMNS, map(_row, reply.teams))
        say()
        shares = {team.name: team.share for team in reply.teams} | {"admin": reply.admin}
        rows = (_share_row(name, share) for name, share in shares.items() if share)
        print_table(("Team", "Weight", "Share", "Due", "Lately", "Mostly", "Waiting"), rows)
    else:
        say("No teams. Add one with `lowtide teams add`.")


@app.command()
def add(
    name: Name,
    domain: Annotated[str | None, typer.Option(help="Its domain, which scaling groups may admit.")] = None,
    group: Annotated[list[str] | None, typer.Option(help="A single-sign-on group of its own. Repeatable.")] = None,
    weight: Annotated[float | None, typer.Option(help="Its share of contended room. By default, 1.")] = None,
    cpu: Annotated[float | None, typer.Option(help="The most CPUs that it runs at once. The rest waits.")] = None,
    mem_gb: MemGb = None,
    gpu: Gpu = None,
    gpus: Annotated[
        list[str] | None, typer.Option(metavar="TYPE=COUNT", help="The most GPUs of one type. Repeatable.")
    ] = None,
    jobs: Annotated[int | None, typer.Option(help="The most unfinished jobs. One more is refused.")] = None,
    carbon_budget_g: CarbonBudgetG = None,
    home: Home = None,
    max_priority: MaxPriority = None,
    namespace: Namespace = None,
    service_account: Annotated[list[str] | None, typer.Option(help="One that it may run as. Repeatable.")] = None,
    priority_class: Annotated[list[str] | None, typer.Option(help="One for its manifests. Repeatable.")] = None,
    allowed_taint: Annotated[
        list[str] | None, typer.Option(help="The key of one that its jobs may tolerate. Repeatable.")
    ] = None,
    allowed_node_label: Annotated[
        list[str] | None, typer.Option(help="A key by which they may select Nodes. By default, any. Repeatable.")
    ] = None,
    allow_local: Annotated[bool, typer.Option("--allow-local", help="Local clusters: a shell on that host.")] = False,
    allow_host_paths: Annotated[bool, typer.Option("--allow-host-paths", help="Folders on a Node.")] = False,
    allow_privileged: Annotated[bool, typer.Option("--allow-privileged", help="Privileged containers.")] = False,
    allow_start_now: Annotated[bool, typer.Option("--allow-start-now", help="Opening its own gates.")] = False,
    webhook: Annotated[
        list[str] | None, typer.Option(metavar="URL", help="Send it every event, and print its secret. Repeatable.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Add a team, and print its token, which is shown only this once.

    Example: `lowtide teams add vision --weight 2 --cpu 64 --gpus a100=2 --carbon-budget-g 500000`
    """
    body = {
        "name": name,
        "domain": domain,
        "groups": group,
        "weight": weight,
        "quota": {"cpu": cpu, "mem_gb": mem_gb, "gpu": gpu, "gpus": dict(map(_gpu_limit, gpus or ())), "jobs": jobs},
        "carbon_budget_g": carbon_budget_g,
        "home_cluster": home,
        "max_priority": max_priority,
        "namespace": namespace,
        "service_accounts": service_account,
        "priority_classes": priority_class,
        "allowed_taints": allowed_taint,
        "allowed_node_labels": allowed_node_label,
        "allow_local": allow_local,
        "allow_host_paths": allow_host_paths,
        "allow_privileged": allow_privileged,
        "allow_start_now": allow_start_now,
        "webhooks": [{"url": url} for url in webhook] if webhook else None,
    }
    given = {key: value for key, value in body.items() if value is not None}
    _show_token(connect().add_team(**given), as_json)


@app.command("set")
def set_fields(
    name: Name,
    domain: Annotated[str | None, typer.Option(help="Its domain, which scaling groups may admit.")] = None,
    group: Annotated[list[str] | None, typer.Option(help="Its single-sign-on groups. Repeatable.")] = None,
    weight: Annotated[float | None, typer.Option(help="Its share of contended room.")] = None,
    cpu: Annotated[float | None, typer.Option(help="The most CPUs that it runs at once.")] = None,
    mem_gb: MemGb = None,
    gpu: Gpu = None,
    gpus: Annotated[
        list[str] | None,
        typer.Option(metavar="TYPE=COUNT", help="The most GPUs of one type. TYPE=none lifts that. Repeatable."),
    ] = None,
    jobs: Annotated[int | None, typer.Option(help="The most unfinished jobs.")] = None,
    carbon_budget_g: CarbonBudgetG = None,
    home: Home = None,
    max_priority: MaxPriority = None,
    namespace: Namespace = None,
    service_account: Annotated[list[str] | None, typer.Option(help="Those that it may run as. Repeatable.")] = None,
    priority_class: Annotated[list[str] | None, typer.Option(help="Those for its manifests. Repeatable.")] = None,
    allowed_taint: Annotated[list[str] | None, typer.Option(help="The keys that it may tolerate. Repeatable.")] = None,
    allowed_node_label: Annotated[
        list[str] | None, typer.Option(help="The keys by which it may select Nodes. Repeatable.")
    ] = None,
    allow_local: Annotated[bool | None, typer.Option(help="Local clusters: a shell on that host.")] = None,
    allow_host_paths: Annotated[bool | None, typer.Option(help="Folders on a Node.")] = None,
    allow_privileged: Annotated[bool | None, typer.Option(help="Privileged containers.")] = None,
    allow_start_now: Annotated[bool | None, typer.Option(help="Opening its own gates.")] = None,
    unset: Unset = None,
    as_json: AsJson = False,
) -> None:
    """Change what you name of a team, and nothing else. A list replaces the one that it has.

    Example: `lowtide teams set vision --cpu 128 --unset carbon-budget-g`
    """
    by_type = dict((x[:-5].lower(), None) if x.endswith("=none") else _gpu_limit(x) for x in gpus or ())
    options: dict[str, Change] = {
        "domain": ("domain", domain),
        "group": ("groups", group or None),
        "weight": ("weight", weight),
        "cpu": ("quota.cpu", cpu),
        "mem-gb": ("quota.mem_gb", mem_gb),
        "gpu": ("quota.gpu", gpu),
        "gpus": ("quota.gpus", by_type or None),
        "jobs": ("quota.jobs", jobs),
        "carbon-budget-g": ("carbon_budget_g", carbon_budget_g),
        "home": ("home_cluster", home),
        "max-priority": ("max_priority", max_priority),
        "namespace": ("namespace", namespace),
        "service-account": ("service_accounts", service_account or None),
        "priority-class": ("priority_classes", priority_class or None),
        "allowed-taint": ("allowed_taints", allowed_taint or None),
        "allowed-node-label": ("allowed_node_labels", allowed_node_label or None),
        "allow-local": ("allow_local", allow_local),
        "allow-host-paths": ("allow_host_paths", allow_host_paths),
        "allow-privileged": ("allow_privileged", allow_privileged),
        "allow-start-now": ("allow_start_now", allow_start_now),
    }
    patch = patch_from(options, unset)
    record = connect().change_team(name, **patch)
    print_json(record) if as_json else print_table(COLUMNS, [_row(record)])


@app.command()
def groups(
    name: Name,
    add: Annotated[list[str] | None, typer.Option(metavar="GROUP", help="Let its members in. Repeatable.")] = None,
    remove: Annotated[list[str] | None, typer.Option(metavar="GROUP", help="Shut them out. Repeatable.")] = None,
    as_json: AsJson = False,
) -> None:
    """List or change the single-sign-on groups that belong to a team.

    Example: `lowtide teams groups vision --add ml-vision`
    """
    from lowtide.errors import NotFound

    hub = connect()
    own = hub.team_named(name).groups
    if unknown := [each for each in remove or () if each not in own]:
        raise NotFound(f"Team {name!r} has no group {unknown[0]!r}. Its groups: {', '.join(own) or 'none'}.")
    if add or remove:
        kept = [each for each in dict.fromkeys([*own, *(add or ())]) if each not in (remove or ())]
        own = hub.change_team(name, groups=kept).groups
    print_json({"groups": own}) if as_json else say(f"The groups of {name}: {', '.join(own) or 'none'}")


@app.command()
def rotate(
    name: Name,
    overlap: Annotated[str | None, typer.Option(help="How long its older tokens go on working.")] = None,
    as_json: AsJson = False,
) -> None:
    """Print a new token for a team. Its older ones stop working.

    Example: `lowtide teams rotate vision --overlap 1h`
    """
    overlap_minutes = minutes(overlap, "--overlap") if overlap else None
    _show_token(connect().rotate_token(name, overlap_minutes or 0), as_json)


@app.command()
def revoke(
    name: Name,
    token_id: Annotated[str | None, typer.Option(help="Only this one, as `lowtide teams` lists it.")] = None,
    as_json: AsJson = False,
) -> None:
    """Revoke a team's tokens. Its jobs go on.

    Example: `lowtide teams revoke vision`
    """
    hub = connect()
    hub.revoke_tokens(name, token_id)
    record = hub.team_named(name)
    print_json(record) if as_json else say(f"Revoked. Tokens left to {name}: {len(record.tokens)}.")


@app.command()
def remove(name: Name, as_json: AsJson = False) -> None:
    """Remove a team and its tokens.

    Example: `lowtide teams remove vision`
    """
    connect().remove_team(name)
    print_json({"removed": name}) if as_json else say(name, "removed")


def _gpu_limit(text: str) -> tuple[str, int]:
    name, _, count = text.partition("=")
    if not name or not count.isdecimal():
        raise typer.BadParameter(f"{text!r} is not a type and a count; write it as a100=2", param_hint="--gpus")
    return name.lower(), int(count)


def _show_token(record: "TeamWithToken", as_json: bool) -> None:
    """The token is alone on standard output, so that a script can keep it."""
    if as_json:
        print_json(record)
    else:
        for webhook_id, secret in record.made_secrets.items():
            say(f"The secret of the webhook {webhook_id}, which is not shown again: {secret}", stderr=True)
        say(f"The LOWTIDE_TOKEN of {record.name}. Keep it now: it is not shown again.", stderr=True)
        print(record.token)


def _row(team: "TeamRecord") -> list[str]:
    from lowtide.resources import GPU_TYPE

    usage, quota, budget_g, running = team.usage, team.quota, team.carbon_budget_g, team.share.running
    used_g = usage.receipts_g + usage.estimates_g
    typed = (f"{name}: {_of(running[GPU_TYPE + name], most)}" for name, most in quota.gpus.items())
    return [
        team.name,
        team.domain,
        team.home_cluster or NOTHING,
        _of(usage.jobs, quota.jobs),
        _of(running.cpu, quota.cpu),
        _of(running.mem_gb, quota.mem_gb),
        ", ".join((_of(running.gpu, quota.gpu), *typed)),
        grams(used_g) if budget_g is None else Carbon("{} of {}", used_g, budget_g),
        ", ".join(token.token_id for token in team.tokens) or NOTHING,
    ]


def _of(used: float, most: float | None) -> str:
    return f"{used:g}" + ("" if most is None else f" of {most:g}")


def _share_row(name: str, share: "Share") -> list[str]:
    from lowtide.resources import unit_of

    count = share.waiting_jobs
    return [
        name,
        f"{share.weight:g}",
        *(f"{part:.1%}" for part in (share.current, share.due, share.recent)),
        unit_of(share.resource) if share.current or count else NOTHING,
        f"{count:,} job{'s' * (count > 1)}: {size(share.waiting)}" if count else NOTHING,
    ]
