"""Which types a job may have, and that it keeps the one that it got."""

import pytest

from lowtide.api.ensemble_spec import MemberSpec
from lowtide.errors import Refusal
from lowtide.messages.runs import Fit, Survey
from lowtide.pods import GPU, GpuSelector
from lowtide.resources import Resources
from lowtide_decision_engine.placement.service import rules_from
from lowtide_decision_engine.settings import EngineSettings
from lowtide_hub.ensembles.gpu_types import with_gpu_type
from lowtide_hub.jobs import lifecycle
from lowtide_hub.jobs.baselines import baseline_for
from lowtide_hub.jobs.eligibility import eligibility, with_tolerated
from lowtide_hub.jobs.gpu_types import presumed_site
from lowtide_hub.runs.orders import order_for
from lowtide_hub.scheduling.moves import as_if_moved, can_take, move_in, question_for
from tests.engine.snapshots import quote_job
from tests.hub.gpus.makers import MIXED, PRODUCT, PRODUCTS, manifest, node, pool, survey_of
from tests.hub.makers import NOON, RULES, after, cluster, ended, fleet_of, job, plan_for, queue_of, report

FLEET = fleet_of(
    cluster("de", gpus={"a100": {"count": 4}}, survey=survey_of(node("a100", 2), node("a100", 2))),
    cluster("fr", gpu=4, survey=survey_of(node(None, 4))),
    cluster("gb", gpu=6, survey=MIXED),
)


def choices(waiting, fleet=FLEET):
    return dict(eligibility(waiting, with_tolerated(fleet, [waiting]), NOON).gpu_choices)


def own_job(fleet=FLEET, fit=None, **fields):
    admitted = job(clusters=fleet, cpu=None, mem_gb=None, affinity_clusters=["*"], **fields)
    return admitted.model_copy(update={"fits": dict.fromkeys(fleet, fit or Fit())})


def running_on(waiting, fleet, name, gpu_type):
    site, baseline = fleet[name].site_for(gpu_type), baseline_for(waiting, fleet, NOON)
    live = lifecycle.open_gate(waiting, plan_for(name), site, baseline, "0" * 16, NOON).job
    return lifecycle.observe(live, report(live, "running", started_at=NOON), NOON).job


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"gpu": 0}, {}),
        ({"gpu": 2}, {None: ("fr",), "a100": ("de", "gb"), "t4": ("gb",)}),
        ({"gpu": 2, "gpu_type": "A100"}, {"a100": ("de", "gb")}),
        ({"gpu": 2, "gpu_type": ["t4", "h100"]}, {"t4": ("gb",)}),
        ({"gpu": 4}, {None: ("fr",), "t4": ("gb",)}),
        ({"gpu": 2, "cluster_size": 2, "gpu_type": "a100"}, {"a100": ("de",)}),
        ({"gpu": 2, "affinity_clusters": ["fr"]}, {}),
    ],
)
def test_a_job_may_have_the_types_that_it_allows_where_there_are_enough_on_nodes_that_fit(fields, expected):
    assert choices(job(clusters=FLEET, **fields)) == expected


def test_a_job_that_no_type_fits_waits_with_the_numbers():
    found = eligibility(job(clusters=FLEET, gpu=4, gpu_type="a100"), FLEET, NOON)

    assert not found.usable
    assert found.ruled_out["gb"] == "it needs 4 a100 GPUs; gb has 2"
    assert found.ruled_out["fr"] == "it needs a100 GPUs; fr has 4 GPUs of no named type"


@pytest.mark.parametrize(
    ("fields", "field", "said"),
    [
        ({"gpu_type": "a100"}, "gpu_type", "asks for no GPU"),
        ({"gpu": 1, "gpu_type": "a1000"}, "gpu_type", "needs 1 a1000 GPUs; de has 4 a100 GPUs"),
        ({"gpu": 1, "gpu_type": "t4", "affinity_clusters": ["fr"]}, "gpu_type", "4 GPUs of no named type"),
        ({"gpu": 1, "gpu_type": "a 100"}, "gpu_type[0]", "is not a valid name"),
        ({"gpu": 1, "gpu_type": 0}, "gpu_type", "list"),
    ],
)
def test_a_type_that_could_never_be_given_is_refused(fields, field, said):
    with pytest.raises(Refusal) as refusal:
        job(clusters=FLEET, **fields)

    assert [(fault.field, said in fault.message) for fault in refusal.value.faults] == [(field, True)]


def test_a_job_is_refused_if_only_two_types_together_would_be_enough():
    with pytest.raises(Refusal, match="needs 5 GPUs of one type; gb has 2 a100 GPUs and 4 t4 GPUs"):
        job(clusters=fleet_of(cluster(gpus={"a100": {"count": 2}, "t4": {"count": 4}})), gpu=5)


def affinity(operator, product):
    terms = [{"matchExpressions": [{"key": PRODUCT, "operator": operator, "values": [product]}]}]
    return {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}}


@pytest.mark.parametrize(
    ("pod", "expected"),
    [
        ({}, {None, "a100", "t4"}),
        ({"nodeSelector": {PRODUCT: PRODUCTS["a100"]}}, {"a100"}),
        ({"affinity": affinity("In", PRODUCTS["t4"])}, {"t4"}),
        ({"affinity": affinity("NotIn", PRODUCTS["t4"])}, {None, "a100"}),
    ],
)
@pytest.mark.parametrize("survey", [None, survey_of(node("a100", 2), node("t4", 4), node(None, 2))])
def test_a_manifests_own_selector_or_affinity_narrows_its_types(pod, expected, survey):
    fleet = fleet_of(cluster(gpu=2, gpus={"a100": {"count": 2}, "t4": {"count": 4}}, survey=survey))

    assert set(choices(own_job(fleet, manifest=manifest(**pod)), fleet)) == expected


def test_a_manifest_has_only_the_types_of_the_nodes_that_would_take_it():
    fleet = fleet_of(FLEET["gb"])
    picky = own_job(fleet, Fit(has_nodes=True, gpu_types=["t4"]), manifest=manifest(nodeSelector={"rack": "7"}))

    assert choices(picky, fleet) == {"t4": ("gb",)}


def test_a_gpu_type_that_the_manifests_selector_rules_out_is_refused():
    with pytest.raises(Refusal, match="both its gpu_type and its node selector"):
        own_job(manifest=manifest(nodeSelector={PRODUCT: PRODUCTS["a100"]}), gpu_type="t4")


def test_tainted_nodes_give_their_type_to_a_job_that_tolerates_them():
    fleet = fleet_of(cluster(gpu=6, survey=survey_of(node("t4", 4), tainted_capacity=node("a100", 2))))
    tolerant = own_job(fleet, Fit(has_nodes=True, fits_tainted=True, gpu_types=["a100"]), manifest=manifest())

    assert choices(tolerant, fleet) == {"a100": ("gb",)}
    assert choices(job(clusters=fleet, gpu=2), fleet) == {"t4": ("gb",)}


def test_a_pool_with_no_node_yet_gives_its_type_and_the_labels_to_reach_it():
    fleet = fleet_of(cluster(gpu=6, pools=[pool("a100", 2), pool("t4", 4)]))
    waiting = job(clusters=fleet, gpu=4)
    live = running_on(waiting, fleet, "gb", "t4")
    ordered = live.attempts[-1].model_copy(update={"progress": "ordered"})
    workload = order_for(live, ordered, fleet["gb"]).workload

    assert choices(waiting, fleet) == {"t4": ("gb",)}
    assert (workload.gpu_type, {each.gpu_type for each in workload.gpu_selectors}) == ("t4", {"a100", "t4"})


def test_a_declared_type_outlasts_the_labelled_nodes_of_a_pool_that_has_no_label():
    shrunk = cluster(gpus={"t4": {"count": 4}}, pools=[pool(None, 4)], survey=survey_of(node(None, 0)))
    fleet = fleet_of(shrunk.model_copy(update={"seen_gpu_types": ("t4",)}))

    assert choices(job(clusters=fleet, gpu=4), fleet) == {"t4": ("gb",)}


def test_waiting_jobs_are_offered_again_when_one_type_shrinks_while_the_total_suffices():
    waiting = job(clusters=FLEET, gpu=2, affinity_clusters=["gb"])
    queue = queue_of([waiting], FLEET)
    taken = MIXED.model_copy(update={"capacity": MIXED.capacity - Resources(gpu=1).with_gpu_type("a100")})

    queue.follow((), FLEET | {"gb": cluster("gb", gpu=6, survey=taken)}, NOON)

    assert queue.wanted() == ["a"]


def test_a_first_estimate_is_at_the_watts_of_a_type_that_it_may_have():
    fleet = fleet_of(cluster(gpu=6, survey=MIXED, carbon_intensity=1000))

    estimates = [job(clusters=fleet, cpu=1, gpu=1, gpu_type=name).first_estimate_g for name in ("a100", "t4")]

    assert estimates == pytest.approx([430, 100])


def test_a_run_that_started_without_a_gate_is_charged_for_the_hungriest_type_that_it_may_have():
    assert presumed_site(job(clusters=FLEET, gpu=2), FLEET["gb"]).gpu_type == "a100"
    assert presumed_site(job(clusters=FLEET, gpu=4), FLEET["gb"]).gpu_type == "t4"


GRIDS = fleet_of(
    cluster("de", gpu=6, survey=MIXED, carbon_intensity=100, cpu=32),
    cluster("fr", gpus={"t4": {"count": 4, "watts": 70}}, survey=survey_of(node("t4", 4)), carbon_intensity=10),
    cluster("gb", gpu=6, survey=MIXED, carbon_intensity=500),
)


def move_of(live, others=()):
    rest = as_if_moved(live, GRIDS, after(60), RULES)
    question = question_for(live, rest, GRIDS, [live, *others], after(60))
    return move_in(quote_job(question, {}, rules_from(EngineSettings())), live, after(60))


def test_a_job_moves_only_to_its_own_type_and_keeps_it():
    live = running_on(job(clusters=GRIDS, gpu=2, migratable=True, runtime_minutes=660), GRIDS, "gb", "a100")

    plan = move_of(live)
    stopped = ended(lifecycle.begin_move(live, plan).job, after(61), "stopped")

    assert (plan.place.cluster, plan.place.gpu_type) == ("de", "a100")
    assert choices(stopped, GRIDS) == {"a100": ("de",)}


def test_a_job_does_not_move_to_where_only_another_type_is_free():
    live = running_on(job(clusters=GRIDS, gpu=2, migratable=True, runtime_minutes=660), GRIDS, "gb", "a100")
    filler = running_on(job("filler", GRIDS, gpu=1, runtime_minutes=900), GRIDS, "de", "a100")

    assert can_take(GRIDS["de"], live, [live], NOON)
    assert not can_take(GRIDS["de"], live, [live, filler], NOON)
    assert not move_of(live, [filler])


WHOLE = GpuSelector.of({PRODUCT: PRODUCTS["a100"]})
MIG = GpuSelector.of({PRODUCT: PRODUCTS["a100"]}, "nvidia.com/mig-1g.5gb")
UNLABELLED_AMD = GpuSelector(resource="amd.com/gpu")
SPECIAL = [
    MIG,
    GpuSelector.of({PRODUCT: "Tesla-T4-SHARED"}),
    GpuSelector.of({PRODUCT: "NVIDIA-A10-4Q"}),
    GpuSelector.of({"amd.com/gpu.product-name": "AMD_Instinct_MI300X_OAM"}, "amd.com/gpu"),
    GpuSelector(resource="gpu.intel.com/i915"),
    UNLABELLED_AMD,
]


def offering(name, *kinds, taken=None, **fields):
    """A cluster with a Node of each kind. The later ones have more GPUs."""
    nodes = [node(each.gpu_type, 2 + index) for index, each in enumerate(kinds)]
    selectors = {each.gpu_type or "": [each] for each in kinds}
    capacity = Resources.total(nodes) - (taken or Resources())
    return cluster(name, gpu=8, survey=Survey(capacity=capacity, node_shapes=nodes, gpu_selectors=selectors), **fields)


@pytest.mark.parametrize("special", SPECIAL, ids=lambda each: each.gpu_type or each.resource)
def test_a_job_that_names_no_type_gets_a_part_or_another_vendors_gpu_only_where_it_has_no_whole_nvidia_one(special):
    fleet = fleet_of(offering("de", special), offering("gb", WHOLE, special))
    found = eligibility(job(clusters=fleet, gpu=1), fleet, NOON)

    assert (found.usable, found.gpu_choices) == (("gb",), (("a100", ("gb",)),))
    assert "gpu_type" in found.ruled_out["de"]
    assert eligibility(job(clusters=fleet, gpu=1, affinity_clusters=["de"]), fleet, NOON).usable == ("de",)


@pytest.mark.parametrize("whole", [WHOLE, GpuSelector(resource=GPU)])
@pytest.mark.parametrize("trouble", [{"cordoned": True}, {"taken": Resources.of({"gpu": 2, "gpu/a100": 2})}])
def test_a_job_waits_for_whole_gpus_that_are_closed_or_taken(whole, trouble):
    fleet = fleet_of(offering("de", MIG), offering("gb", whole, **trouble))

    assert not eligibility(job(clusters=fleet, gpu=1), fleet, NOON).usable


def test_a_jobs_type_or_selector_or_a_manifests_resource_name_still_gets_it_a_part():
    fleet, part = fleet_of(offering("gb", WHOLE, MIG)), MIG.gpu_type
    on_parts = {"fits": {"gb": Fit(has_nodes=True, gpu_types=[part])}}
    sliced = manifest()
    sliced["spec"]["template"]["spec"]["containers"][0]["resources"]["limits"] = {"cpu": 1, MIG.resource: 1}
    jobs = (
        job(clusters=fleet, gpu=1, gpu_type=part),
        job(clusters=fleet, gpu=1, node_selector={"pool": "sliced"}).model_copy(update=on_parts),
        own_job(fleet, manifest=sliced),
    )

    assert [choices(each, fleet) for each in jobs] == [{part: ("gb",)}] * 3


def test_a_member_that_names_no_type_gets_whole_gpus_though_parts_are_more_plentiful():
    member = MemberSpec(name="m", cluster="gb", node={"cpu": 1, "mem_gb": 1, "gpu": 1})

    assert with_gpu_type(member, offering("gb", WHOLE, MIG), None).gpu_type == "a100"


def test_a_job_on_gpus_of_no_type_does_not_move_to_another_vendors():
    fleet = fleet_of(offering("de", UNLABELLED_AMD), offering("fr", GpuSelector()), offering("gb", GpuSelector()))
    live = running_on(job(clusters=fleet, gpu=1, migratable=True, runtime_minutes=660), fleet, "gb", None)

    assert as_if_moved(live, fleet, after(60), RULES).clusters == ("gb", "fr")
