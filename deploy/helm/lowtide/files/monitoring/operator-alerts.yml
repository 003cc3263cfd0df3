# The chart adds these to alerts.yml where it runs the operator. See docs/how-to/operate.md.
groups:
  - name: lowtide-operator
    rules:
      # No replica leads if none runs, if none is scraped, or if none reaches the API server.
      - alert: LowtideOperatorDown
        expr: absent(lowtide_operator_leader == 1)
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: No operator has been at work for 3 minutes, so no hold lapses and Kueue's check goes unanswered.
          mend: >-
            Check its Deployment and read its log. If it cannot be back soon, run `lowtide release-jobs`, which needs
            neither it nor the hub.

      - alert: LowtideCheckPending
        expr: max(lowtide_operator_oldest_pending_check_seconds) > 60
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: A Workload has waited for Lowtide's check for 3 minutes, and may keep others from its quota.
          mend: >-
            Find "Workload" in the operator's log, and check that it may patch workloads/status and that Kueue's
            webhook answers. To free the queues meanwhile, run `lowtide release-jobs`.
