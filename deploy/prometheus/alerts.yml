# The runbook in docs/operations.md gives each alert's cause and resolution.
groups:
  - name: livegist
    rules:
      - alert: WorkersStopped
        expr: livegist_group_members{group=~".*[.]worker"} == 0
        for: 30s
        labels: { severity: critical }
        annotations:
          summary: "No worker is running in {{ $labels.group }}, so nothing is summarised."

      - alert: PartitionStalled
        expr: livegist_group_verdict{group=~".*[.](worker|recognizer)", verdict="stalled"} == 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "A member of {{ $labels.group }} has pending records and makes no progress."

      - alert: RecordsExpired
        expr: livegist_group_verdict{group=~".*[.](worker|recognizer)", verdict="expired"} == 1
        labels: { severity: critical }
        annotations:
          summary: "Kafka deleted records before {{ $labels.group }} read them."

      # A backlog that will clear within ten minutes, such as a bulk replay's, does not alert.
      - alert: FallingBehind
        expr: >-
          kafka_consumergroup_group_max_lag_seconds{group=~".*[.](worker|recognizer)"} > 30
          unless livegist_group_catch_up_seconds < 600
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.group }} is {{ $value | humanizeDuration }} behind."

      - alert: LagUnknown
        expr: livegist_lag_up == 0 or absent(livegist_lag_up)
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "Lag cannot be read: the broker or the exporter is down."

      - alert: WorkerNotReady
        expr: >-
          up{job=~"worker|recognizer"} == 0 or livegist_ready{job=~"worker|recognizer"} == 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "The {{ $labels.job }} at {{ $labels.instance }} is down or not ready."

      - alert: SlowSummaries
        expr: >-
          histogram_quantile(0.99,
          sum by (le) (rate(livegist_delay_seconds_bucket{job="worker"}[5m]))) > 2
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "The p99 word-to-summary latency exceeds 2 s."

      - alert: RecordsRejected
        expr: sum by (job) (increase(livegist_rejects_total[5m])) > 0
        labels: { severity: warning }
        annotations:
          summary: "The {{ $labels.job }}s are sending records to the rejects topic."

      - alert: LateWords
        expr: >-
          sum(rate(livegist_late_words_total{job="worker"}[10m]))
          / sum(rate(livegist_words_total{job="worker"}[10m])) > 0.05
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "More than 5% of words arrive after the reorder window."
