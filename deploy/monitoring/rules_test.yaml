# Run with: promtool test rules rules_test.yaml
# Each alert has a series that fires it and a near miss that must not, and is quiet before its time.
rule_files: [rules.yaml]
evaluation_interval: 30s
tests:
  - name: the mean queue time is 0, and not NaN, on an idle or a new replica
    interval: 30s
    input_series:
      - {series: 'sparsewire_queue_seconds_sum{pod="busy"}', values: 0+15x10}
      - {series: 'sparsewire_queue_seconds_count{pod="busy"}', values: 0+60x10}
      - {series: 'sparsewire_queue_seconds_sum{pod="idle"}', values: 7x10}
      - {series: 'sparsewire_queue_seconds_count{pod="idle"}', values: 90x10}
      - {series: 'sparsewire_queue_seconds_sum{pod="new"}', values: _x10 0}
      - {series: 'sparsewire_queue_seconds_count{pod="new"}', values: _x10 0}
    promql_expr_test:
      - expr: instance:sparsewire_queue_seconds:mean2m
        eval_time: 5m
        exp_samples:
          - {labels: 'instance:sparsewire_queue_seconds:mean2m{pod="busy"}', value: 0.25}
          - {labels: 'instance:sparsewire_queue_seconds:mean2m{pod="idle"}', value: 0}
          - {labels: 'instance:sparsewire_queue_seconds:mean2m{pod="new"}', value: 0}

  - name: a service is out when its replicas are unready or gone, but not while one is ready
    interval: 1m
    input_series:
      - {series: 'up{job="unready",instance="a"}', values: 1x20}
      - {series: 'sparsewire_ready{job="unready",instance="a"}', values: 1x4 0x15}
      - {series: 'up{job="gone",instance="b"}', values: 1x4 stale}
      - {series: 'sparsewire_ready{job="gone",instance="b"}', values: 1x4 stale}
      - {series: 'up{job="half",instance="c"}', values: 1x20}
      - {series: 'sparsewire_ready{job="half",instance="c"}', values: 0x20}
      - {series: 'up{job="half",instance="d"}', values: 1x20}
      - {series: 'sparsewire_ready{job="half",instance="d"}', values: 1x20}
      - {series: 'up{job="other",instance="e"}', values: 1x20}
    alert_rule_test:
      - {alertname: SparsewireNoReplicaReady, eval_time: 6m, exp_alerts: []}
      - alertname: SparsewireNoReplicaReady
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: critical, job: unready}
            exp_annotations: {summary: "No replica of unready is ready."}
          - exp_labels: {severity: critical, job: gone}
            exp_annotations: {summary: "No replica of gone is ready."}

  - name: a replica stays down for hours, unlike one that was removed or another program
    interval: 1m
    input_series:
      - {series: 'up{instance="a"}', values: 1x4 0x120}
      - {series: 'sparsewire_ready{instance="a"}', values: 1x4 stale}
      - {series: 'up{instance="removed"}', values: 1x4 0 stale}
      - {series: 'sparsewire_ready{instance="removed"}', values: 1x4 stale}
      - {series: 'up{instance="other"}', values: 1x4 0x120}
    alert_rule_test:
      - {alertname: SparsewireReplicaDown, eval_time: 9m, exp_alerts: []}
      - alertname: SparsewireReplicaDown
        eval_time: 2h
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "a does not answer."}

  - name: preloading may take ten minutes, but not for ever
    interval: 1m
    input_series:
      - {series: 'sparsewire_ready{instance="a"}', values: 0x20}
      - {series: 'sparsewire_ready{instance="b"}', values: 0x10 1x9}
    alert_rule_test:
      - {alertname: SparsewireReplicaUnready, eval_time: 14m, exp_alerts: []}
      - alertname: SparsewireReplicaUnready
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "a runs, but is still preloading or draining."}

  - name: three restarts count, but not one, nor those of another program
    interval: 1m
    input_series:
      - {series: 'up{instance="a"}', values: 1x10}
      - {series: 'sparsewire_ready{instance="a"}', values: 1x10}
      - {series: 'process_start_time_seconds{instance="a"}', values: 1 1 2 2 3 3 4x4}
      - {series: 'up{instance="b"}', values: 1x10}
      - {series: 'sparsewire_ready{instance="b"}', values: 1x10}
      - {series: 'process_start_time_seconds{instance="b"}', values: 1 1 2x8}
      - {series: 'up{instance="other"}', values: 1x10}
      - {series: 'process_start_time_seconds{instance="other"}', values: 1+1x10}
    alert_rule_test:
      - {alertname: SparsewireRestarting, eval_time: 5m, exp_alerts: []}
      - alertname: SparsewireRestarting
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "a has restarted 3 times in half an hour."}

  - name: a rollout that is stuck counts, but not one that ended
    interval: 1m
    input_series:
      - {series: 'sparsewire_build_info{job="stuck",instance="a",release="1"}', values: 1x70}
      - {series: 'sparsewire_build_info{job="stuck",instance="b",release="2"}', values: 1x70}
      - {series: 'sparsewire_build_info{job="ended",instance="c",release="1"}', values: 1x30 stale}
      - {series: 'sparsewire_build_info{job="ended",instance="d",release="2"}', values: 1x70}
      - {series: 'sparsewire_build_info{job="ended",instance="e",release="2"}', values: 1x70}
    alert_rule_test:
      - {alertname: SparsewireMixedReleases, eval_time: 50m, exp_alerts: []}
      - alertname: SparsewireMixedReleases
        eval_time: 70m
        exp_alerts:
          - exp_labels: {severity: warning, job: stuck}
            exp_annotations: {summary: "stuck runs 2 releases at once."}

  - name: the server's failures count, but not its callers' mistakes, one burst, or no calls
    interval: 1m
    input_series:
      - {series: 'sparsewire_calls_total{job="a",status="OK"}', values: 0+900x20}
      - {series: 'sparsewire_calls_total{job="a",status="INTERNAL"}', values: 0+50x20}
      - {series: 'sparsewire_calls_total{job="a",status="UNAVAILABLE"}', values: 0+50x20}
      - series: 'sparsewire_calls_total{job="misused",status="INVALID_ARGUMENT"}'
        values: 0+900x20
      - {series: 'sparsewire_calls_total{job="misused",status="INTERNAL"}', values: 0+1x20}
      - {series: 'sparsewire_calls_total{job="burst",status="OK"}', values: 0+900x20}
      - {series: 'sparsewire_calls_total{job="burst",status="UNAVAILABLE"}', values: 0x3 5000x16}
      - {series: 'sparsewire_calls_total{job="idle",status="INTERNAL"}', values: 5x20}
    alert_rule_test:
      - {alertname: SparsewireCallsFailing, eval_time: 5m, exp_alerts: []}
      - alertname: SparsewireCallsFailing
        eval_time: 9m
        exp_alerts:
          - exp_labels: {severity: critical, job: a}
            exp_annotations: {summary: "a fails 10% of its calls."}

  - name: refusing a fifth of the calls counts, but not a hundredth
    interval: 1m
    input_series:
      - {series: 'sparsewire_calls_total{job="a",status="OK"}', values: 0+800x20}
      - {series: 'sparsewire_calls_total{job="a",status="RESOURCE_EXHAUSTED"}', values: 0+200x20}
      - {series: 'sparsewire_calls_total{job="b",status="OK"}', values: 0+990x20}
      - {series: 'sparsewire_calls_total{job="b",status="RESOURCE_EXHAUSTED"}', values: 0+10x20}
    alert_rule_test:
      - {alertname: SparsewireCallsRefused, eval_time: 10m, exp_alerts: []}
      - alertname: SparsewireCallsRefused
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, job: a}
            exp_annotations: {summary: "a has no room for 20% of its calls."}

  - name: a long wait counts for 5% of the calls, but not for 0.5%
    interval: 1m
    input_series:
      - {series: 'sparsewire_queue_seconds_bucket{instance="a",le="0.25"}', values: 0+950x20}
      - {series: 'sparsewire_queue_seconds_bucket{instance="a",le="0.5"}', values: 0+1000x20}
      - {series: 'sparsewire_queue_seconds_bucket{instance="a",le="+Inf"}', values: 0+1000x20}
      - {series: 'sparsewire_queue_seconds_bucket{instance="b",le="0.25"}', values: 0+995x20}
      - {series: 'sparsewire_queue_seconds_bucket{instance="b",le="0.5"}', values: 0+1000x20}
      - {series: 'sparsewire_queue_seconds_bucket{instance="b",le="+Inf"}', values: 0+1000x20}
    alert_rule_test:
      - {alertname: SparsewireQueueSlow, eval_time: 10m, exp_alerts: []}
      - alertname: SparsewireQueueSlow
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "Over 1% of the calls on a wait 250 ms for a lane."}

  - name: either limit of admission counts, but not half of one
    interval: 1m
    input_series:
      - {series: 'sparsewire_admitted_calls{instance="a"}', values: 80x20}
      - {series: 'sparsewire_admitted_calls_limit{instance="a"}', values: 100x20}
      - {series: 'sparsewire_admitted_bytes{instance="b"}', values: 750x20}
      - {series: 'sparsewire_admitted_limit_bytes{instance="b"}', values: 1000x20}
      - {series: 'sparsewire_admitted_calls{instance="c"}', values: 50x20}
      - {series: 'sparsewire_admitted_calls_limit{instance="c"}', values: 100x20}
    alert_rule_test:
      - {alertname: SparsewireAdmissionNearlyFull, eval_time: 9m, exp_alerts: []}
      - alertname: SparsewireAdmissionNearlyFull
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "a has 80% of what it admits."}
          - exp_labels: {severity: warning, instance: b}
            exp_annotations: {summary: "b has 75% of what it admits."}

  - name: evictions and unloads count together, but not a few
    interval: 1m
    input_series:
      - {series: 'sparsewire_evictions_total{instance="a"}', values: 0+20x20}
      - {series: 'sparsewire_unloads_total{instance="a"}', values: 0+20x20}
      - {series: 'sparsewire_evictions_total{instance="b"}', values: 0+20x20}
      - {series: 'sparsewire_unloads_total{instance="b"}', values: 0x20}
    alert_rule_test:
      - {alertname: SparsewireMemoryThrashing, eval_time: 15m, exp_alerts: []}
      - alertname: SparsewireMemoryThrashing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "The matrices in use on a keep pushing each other out."}

  - name: tuning may fail once, but not again and again
    interval: 1m
    input_series:
      - {series: 'sparsewire_tuning_failures_total{instance="a"}', values: 0+1x10}
      - {series: 'sparsewire_tuning_failures_total{instance="b"}', values: 0 1x9}
    alert_rule_test:
      - {alertname: SparsewireTuningFailing, eval_time: 2m, exp_alerts: []}
      - alertname: SparsewireTuningFailing
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: info, instance: a}
            exp_annotations: {summary: "a cannot try some kernels, and may be using slower ones."}

  - name: failing writes count among many good reads, but not a rare failure
    interval: 1m
    input_series:
      - series: 'sparsewire_store_operations_total{instance="a",operation="write_data",outcome="ok"}'
        values: 0x20
      - series: 'sparsewire_store_operations_total{instance="a",operation="write_data",outcome="failed"}'
        values: 0+2x20
      - series: 'sparsewire_store_operations_total{instance="a",operation="read_record",outcome="ok"}'
        values: 0+600x20
      - series: 'sparsewire_store_operations_total{instance="a",operation="read_record",outcome="failed"}'
        values: 0+1x20
    alert_rule_test:
      - {alertname: SparsewireStoreFailing, eval_time: 5m, exp_alerts: []}
      - alertname: SparsewireStoreFailing
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, operation: write_data}
            exp_annotations: {summary: "The store fails write_data for a."}

  - name: slow records count, but not large versions
    interval: 1m
    input_series:
      - series: 'sparsewire_store_seconds_bucket{instance="a",operation="read_record",le="0.25"}'
        values: 0+50x20
      - series: 'sparsewire_store_seconds_bucket{instance="a",operation="read_record",le="0.5"}'
        values: 0+100x20
      - series: 'sparsewire_store_seconds_bucket{instance="a",operation="read_record",le="+Inf"}'
        values: 0+100x20
      - series: 'sparsewire_store_seconds_bucket{instance="a",operation="read_data",le="0.25"}'
        values: 0+50x20
      - series: 'sparsewire_store_seconds_bucket{instance="a",operation="read_data",le="0.5"}'
        values: 0+100x20
      - series: 'sparsewire_store_seconds_bucket{instance="a",operation="read_data",le="+Inf"}'
        values: 0+100x20
    alert_rule_test:
      - {alertname: SparsewireStoreSlow, eval_time: 10m, exp_alerts: []}
      - alertname: SparsewireStoreSlow
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, operation: read_record}
            exp_annotations: {summary: "Over 10% of the records that a reads take 250 ms."}

  - name: stale reads count when they go on, but not after one hiccup
    interval: 1m
    input_series:
      - {series: 'sparsewire_stale_reads_total{instance="a"}', values: 0+5x20}
      - {series: 'sparsewire_stale_reads_total{instance="b"}', values: 0x3 900x16}
    alert_rule_test:
      - {alertname: SparsewireServingStale, eval_time: 5m, exp_alerts: []}
      - alertname: SparsewireServingStale
        eval_time: 9m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: "a serves names that may have moved since it last read them."

  - name: failed collections count when they go on, but not after a short outage
    interval: 1m
    input_series:
      - {series: 'sparsewire_collection_failures_total{instance="a"}', values: 0+1x40}
      - {series: 'sparsewire_collection_failures_total{instance="b"}', values: 0+1x5 5x34}
    alert_rule_test:
      - {alertname: SparsewireCollectionFailing, eval_time: 25m, exp_alerts: []}
      - alertname: SparsewireCollectionFailing
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "a cannot collect the store, which may fill up."}

  - name: one damaged file counts at once, but not one of long ago
    interval: 1m
    input_series:
      - {series: 'sparsewire_calls_total{job="a",status="DATA_LOSS"}', values: 0x4 1x5}
      - {series: 'sparsewire_calls_total{job="b",status="DATA_LOSS"}', values: 3x10}
    alert_rule_test:
      - {alertname: SparsewireStoreDamaged, eval_time: 4m, exp_alerts: []}
      - alertname: SparsewireStoreDamaged
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: critical, job: a}
            exp_annotations: {summary: "A file in the store of a fails its checks."}
