# promtool test rules deploy/prometheus/alerts.test.yml
rule_files: [alerts.yml]
evaluation_interval: 15s

tests:
  - name: WorkersStopped fires on an outage and not on a restart
    interval: 15s
    input_series:
      - { series: 'livegist_group_members{group="livegist.worker"}', values: 1 0 1 1 0x8 }
      - { series: 'livegist_group_members{group="a-dashboard"}', values: 0x12 }
    alert_rule_test:
      - { eval_time: 15s, alertname: WorkersStopped }
      - eval_time: 2m
        alertname: WorkersStopped
        exp_alerts:
          - exp_labels: { severity: critical, group: livegist.worker }
            exp_annotations:
              summary: No worker is running in livegist.worker, so nothing is summarised.

  - name: the stalled and expired verdicts fire their alerts
    interval: 1m
    input_series:
      - { series: 'livegist_group_verdict{group="a.worker", verdict="stalled"}', values: 0 1x5 }
      - { series: 'livegist_group_verdict{group="a.recognizer", verdict="expired"}', values: 0 1x5 }
    alert_rule_test:
      - { eval_time: 30s, alertname: RecordsExpired }
      - { eval_time: 90s, alertname: PartitionStalled }
      - eval_time: 3m
        alertname: PartitionStalled
        exp_alerts:
          - exp_labels: { severity: critical, group: a.worker, verdict: stalled }
            exp_annotations:
              summary: A member of a.worker has pending records and makes no progress.
      - eval_time: 1m
        alertname: RecordsExpired
        exp_alerts:
          - exp_labels: { severity: critical, group: a.recognizer, verdict: expired }
            exp_annotations: { summary: Kafka deleted records before a.recognizer read them. }

  - name: FallingBehind ignores a backlog that clears within ten minutes
    interval: 1m
    input_series:
      - { series: 'kafka_consumergroup_group_max_lag_seconds{group="a.worker"}', values: 0+60x5 }
      - { series: 'kafka_consumergroup_group_max_lag_seconds{group="b.worker"}', values: 0+60x5 }
      - { series: 'livegist_group_catch_up_seconds{group="b.worker"}', values: 500-60x5 }
    alert_rule_test:
      - eval_time: 4m
        alertname: FallingBehind
        exp_alerts:
          - exp_labels: { severity: warning, group: a.worker }
            exp_annotations: { summary: a.worker is 4m 0s behind. }

  - name: LagUnknown fires when the broker or the exporter is down
    interval: 1m
    input_series:
      - { series: livegist_lag_up, values: 1 0 0 0 1 stale }
    alert_rule_test:
      - { eval_time: 4m, alertname: LagUnknown }
      - &lag_unknown
        eval_time: 3m
        alertname: LagUnknown
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations: { summary: "Lag cannot be read: the broker or the exporter is down." }
      - { <<: *lag_unknown, eval_time: 7m }

  - name: WorkerNotReady fires for a worker that is up but not ready
    interval: 1m
    input_series:
      - { series: 'up{job="worker", instance="w"}', values: 1x5 }
      - { series: 'livegist_ready{job="worker", instance="w"}', values: 1 0x4 }
    alert_rule_test:
      - { eval_time: 2m, alertname: WorkerNotReady }
      - eval_time: 4m
        alertname: WorkerNotReady
        exp_alerts:
          - exp_labels: { severity: warning, job: worker, instance: w }
            exp_annotations: { summary: The worker at w is down or not ready. }

  - name: latency, rejects and late words alert only above their thresholds
    interval: 1m
    input_series:
      - { series: 'livegist_delay_seconds_bucket{job="worker", le="2"}', values: 0+100x20 2050+50x30 }
      - { series: 'livegist_delay_seconds_bucket{job="worker", le="4"}', values: 0+100x51 }
      - { series: 'livegist_delay_seconds_bucket{job="worker", le="+Inf"}', values: 0+100x51 }
      - { series: 'livegist_rejects_total{job="worker"}', values: 3x20 4+1x30 }
      - { series: 'livegist_words_total{job="worker"}', values: 0+100x51 }
      - { series: 'livegist_late_words_total{job="worker"}', values: 0+1x20 40+20x30 }
    alert_rule_test:
      - { eval_time: 20m, alertname: SlowSummaries }
      - { eval_time: 20m, alertname: RecordsRejected }
      - { eval_time: 20m, alertname: LateWords }
      - eval_time: 45m
        alertname: SlowSummaries
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: The p99 word-to-summary latency exceeds 2 s. }
      - eval_time: 45m
        alertname: RecordsRejected
        exp_alerts:
          - exp_labels: { severity: warning, job: worker }
            exp_annotations: { summary: The workers are sending records to the rejects topic. }
      - eval_time: 45m
        alertname: LateWords
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: More than 5% of words arrive after the reorder window. }
