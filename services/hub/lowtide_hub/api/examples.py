"""The bodies that the OpenAPI pages show. Jobs and ensembles keep theirs with their models."""

CLUSTER = {
    "name": "london",
    "geolocation": "GB",
    "kubeconfig_context": "prod-london",
    "resources": {"cpu_total": 64, "mem_total_gb": 256},
}
CLUSTER_PATCH = {"pue": 1.2}
WINDOW = {"start": "2100-01-31T18:00:00Z", "end": "2100-01-31T22:00:00Z", "reason": "kernel upgrade"}
TEAM = {"name": "vision", "quota": {"cpu": 64, "gpu": 8}, "carbon_budget_g": 500_000}
TEAM_PATCH = {"carbon_budget_g": 750_000}
ENTRIES: dict[str, object] = {
    "scaling group": {"name": "research", "clusters": ["london"], "overhead_percent": 5},
    "folder": {"name": "datasets", "claim": "shared-datasets", "mode": "ro"},
}
ENTRY_PATCH = {"teams": ["vision"]}
BATCH = {
    "appwrappers": [
        {"job_id": "train", "cpu": 2, "mem_gb": 4, "deadline_minutes": 480, "command": ["echo", "trained"]},
        {"job_id": "index", "cpu": 1, "mem_gb": 1, "deadline_minutes": 720, "command": ["echo", "indexed"]},
    ]
}
CANCEL = {"project": "sweep-42"}
NEW_DEADLINE = {"deadline_minutes": 240}
SIGHTING = {"message": "The Job is suspended"}
QUEUES = {"queues": {"main": {"quota": {"cpu": 64, "mem_gb": 256}, "wait_seconds": 300}}}
MORE_JOBS = {"jobs": [{"name": "nap", "count": 10}]}
RELEASE = {"minutes": 60, "reason": "incident 4711"}
