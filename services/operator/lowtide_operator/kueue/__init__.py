"""Lowtide as Kueue's AdmissionCheck, and as MultiKueue's dispatcher.

A Workload is held by `spec.active: false`, since one whose check is only pending keeps its quota. As for adopted Jobs,
two loops share one `cache`: `holds` needs only Kubernetes, and `hub_sync` keeps the hub and the Workloads in step. Both
decide by `rules` and write through the `writer`. All that must outlive the operator is in a Workload's `memory`.
"""
