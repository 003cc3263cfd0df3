# Read by Compose, by the chart's Prometheus and by its PrometheusRule. See docs/how-to/operate.md.
# Replicas report the same gauges, so rules take their maximum.
groups:
  - name: lowtide
    rules:
      - alert: LowtideCarbonStale
        expr: max by (zone) (lowtide_carbon_fallback{to=~"last-answer|own-forecast|unknown"}) == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Zone {{ $labels.zone }} has had no fresh carbon data for 30 minutes."
          mend: >-
            The decision engine's log and lowtide_carbon_fetches_total give the cause. Mend the key or the network,
            extend the carbon file, or add a second source to LOWTIDE_CARBON_SOURCES.

      - alert: LowtideJobsLate
        expr: sum(increase(lowtide_jobs_late_total[30m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Jobs ended after their deadlines in the past 30 minutes.
          mend: >-
            Run `lowtide explain JOB`. If it waited for room, add capacity. If it ran for longer than it said, raise
            its runtime or LOWTIDE_MARGIN_SLOTS.

      - alert: LowtideJobsWillBeLate
        expr: max(lowtide_jobs_will_be_late) > 0
        labels: {severity: warning}
        annotations:
          summary: Jobs that have not ended are expected to miss their deadlines.
          mend: >-
            Find "job.will-be-late" in the hub's log, and run `lowtide explain JOB`. Add capacity, raise the team's quota
            or budget, or move the deadline.

      - alert: LowtideWebhooksGivenUp
        expr: sum(increase(lowtide_webhooks_given_up_total[30m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Deliveries to a webhook were given up in the past 30 minutes.
          mend: Run `lowtide webhooks` for each one's last result. Mend its receiver, or remove it.

      # A ledger that is held at its floor hovers about it, so one reading just above must not restart the wait.
      - alert: LowtideLedgerAtFloor
        expr: max by (routed_service) (min_over_time(scheduler_credit_balance[5m]) <= scheduler_credit_floor)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The ledger of {{ $labels.routed_service }} is at its floor, and can borrow no more precision."
          mend: >-
            If the balance still falls, clients are forcing rough flavours: set LOWTIDE_ALLOW_FORCED_FLAVOURS=false on
            the router. Otherwise raise targetError, lower creditMin, or wait for a cleaner grid.

      # This follows what services count, and not a queue's depth, so it ends while the letters are still there.
      # A counter with labels may be first scraped at 1, which increase() cannot see. Its `_created` twin dates it.
      - alert: LowtideEventsDeadLettered
        expr: |-
          count by (queue) (
            increase(lowtide_bus_events_total{verdict="dead-lettered"}[15m]) > 0
            or max_over_time(lowtide_bus_events_total{verdict="dead-lettered"}[15m]) > 0
              and max_over_time(lowtide_bus_events_created{verdict="dead-lettered"}[15m]) > time() - 900
          )
        labels: {severity: warning}
        annotations:
          summary: "Events of the queue {{ $labels.queue }} became dead letters in the past 15 minutes."
          mend: >-
            Find "dead letter" in that service's log and mend the cause. The queue lowtide.dead-letters
            lists their topics for a day.

      - alert: LowtideCallsDeadLettered
        expr: |-
          count by (routed_service) (
            increase(consumer_messages_total{outcome="dead-lettered"}[15m]) > 0
            or max_over_time(consumer_messages_total{outcome="dead-lettered"}[15m]) > 0
              and max_over_time(consumer_messages_created{outcome="dead-lettered"}[15m]) > time() - 900
          )
        labels: {severity: warning}
        annotations:
          summary: "Calls to {{ $labels.routed_service }} became dead letters in the past 15 minutes."
          mend: >-
            Find "dead-lettered a call" in the consumer's log. The queue NAMESPACE.NAME.dead-letters lists them.

      # The broker drops expired calls by itself, so only the router's 504 shows them.
      - alert: LowtideCallsExpired
        expr: |-
          count by (routed_service) (
            increase(router_ingress_http_requests_total{status="504"}[15m]) > 0
            or max_over_time(router_ingress_http_requests_total{status="504"}[15m]) > 0
              and max_over_time(router_ingress_http_requests_created{status="504"}[15m]) > time() - 900
          )
        labels: {severity: warning}
        annotations:
          summary: "Calls to {{ $labels.routed_service }} ran out of time in the past 15 minutes."
          mend: >-
            Check that a consumer runs and that the target answers. If they cannot keep up, raise their replicas,
            throttleMin or LOWTIDE_CALL_SECONDS.

      - alert: LowtideMetricsWithheld
        expr: lowtide_metrics_withheld > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} at {{ $labels.instance }} is scraped without its token, so other alerts are blind."
          mend: Have Prometheus send the service's LOWTIDE_METRICS_TOKEN as a bearer token.

      - alert: LowtideServiceDown
        expr: up{job=~"lowtide-.+"} == 0 or up{routed_service!=""} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job }} at {{ $labels.instance }} has not answered for 5 minutes."
          mend: Read its log and restart it. If it runs, check that Prometheus can reach its port.

      - alert: LowtideServiceMissing
        expr: absent(up{job="lowtide-hub"}) or absent(up{job="lowtide-decision-engine"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Prometheus has found no {{ $labels.job }} for 5 minutes."
          mend: Check that its Deployment has a Pod on a Node, and that Prometheus selects Lowtide's ServiceMonitor.
