# Prometheus alert rules. docs/on-call.md has an entry for each.
groups:
  - name: tunery-operator
    rules:
      - alert: TuneryNoOperator
        expr: absent(tunery_operator_leading{job="tunery-controller"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No Tunery operator is leading, so no trial starts or ends.
      - alert: TuneryReconcileErrors
        expr: sum(increase(tunery_reconcile_errors_total{job="tunery-controller", kind="internal"}[10m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Tunery's operator keeps meeting an error that it did not expect.
      - alert: TuneryReconcileSlow
        expr: >-
          histogram_quantile(0.9, sum by (le) (rate(tunery_reconcile_delay_seconds_bucket{job="tunery-controller", reconciler="trials"}[10m]))) > 10
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Tunery's operator takes over 10 s to act on a trial.
      - alert: TuneryExperimentsWaiting
        expr: >-
          sum by (namespace, reason) (tunery_experiments_waiting{job="tunery-controller", reason!~"Paused|SuggestionPending|WorkloadSuspended"}) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Experiments in {{ $labels.namespace }} have waited for 30 minutes with the reason {{ $labels.reason }}.
      - alert: TuneryPurgesPending
        expr: max(tunery_pending_purges{job="tunery-controller"}) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: The points of deleted trials are still in Tunery's database.
  - name: tunery-db-manager
    rules:
      - alert: TuneryDatabaseUnavailable
        expr: absent(tunery_ready{job="tunery-db-manager"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No Tunery DB manager can reach the database, so no trial gets a result.
      - alert: TuneryCallsRefused
        expr: sum(increase(tunery_refusals_total{job="tunery-db-manager"}[10m])) > 10
        labels: {severity: warning}
        annotations:
          summary: Tunery's DB manager is refusing calls for who makes them.
