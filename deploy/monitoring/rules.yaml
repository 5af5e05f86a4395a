# docs/operations.md says what to do about each alert. The rules assume no name for the job. The
# replicas of one service are those with the same `job` and, on Kubernetes, the same `namespace`.
groups:
  - name: sparsewire
    rules:
      # A target that is down shows no metric to know it by, so this rule remembers it.
      - record: instance:sparsewire_up
        expr: up and on (job, instance) (sparsewire_ready or instance:sparsewire_up)

      # The autoscaler's measure. An idle replica has 0, as NaN would keep it from scaling down.
      - record: instance:sparsewire_queue_seconds:mean2m
        expr: |
          rate(sparsewire_queue_seconds_sum[2m]) / (rate(sparsewire_queue_seconds_count[2m]) > 0)
          or 0 * sparsewire_queue_seconds_count

      # Each window is shorter than the `for` of its alerts, so that one bad moment fires none.
      - record: job_status:sparsewire_calls:rate2m
        expr: sum by (namespace, job, status) (rate(sparsewire_calls_total[2m]))

      - alert: SparsewireNoReplicaReady
        # The hour keeps a service in sight whose pods have all gone.
        expr: |
          group by (namespace, job) (last_over_time(instance:sparsewire_up[1h]))
          unless on (namespace, job) sparsewire_ready == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No replica of {{ $labels.job }} is ready."

      - alert: SparsewireReplicaDown
        expr: instance:sparsewire_up == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} does not answer."

      - alert: SparsewireReplicaUnready
        expr: sparsewire_ready == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} runs, but is still preloading or draining."

      - alert: SparsewireRestarting
        expr: changes(process_start_time_seconds[30m]) >= 3 and instance:sparsewire_up
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has restarted {{ $value }} times in half an hour."

      - alert: SparsewireMixedReleases
        expr: |
          count by (namespace, job) (group by (namespace, job, release) (sparsewire_build_info)) > 1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} runs {{ $value }} releases at once."

      - alert: SparsewireCallsFailing
        expr: |
          sum without (status) (
            job_status:sparsewire_calls:rate2m{status=~"INTERNAL|UNAVAILABLE|UNKNOWN"}
          ) / sum without (status) (job_status:sparsewire_calls:rate2m) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job }} fails {{ $value | humanizePercentage }} of its calls."

      - alert: SparsewireCallsRefused
        expr: |
          sum without (status) (job_status:sparsewire_calls:rate2m{status="RESOURCE_EXHAUSTED"})
          / sum without (status) (job_status:sparsewire_calls:rate2m) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} has no room for {{ $value | humanizePercentage }} of its calls."

      - alert: SparsewireQueueSlow
        expr: histogram_quantile(0.99, rate(sparsewire_queue_seconds_bucket[2m])) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over 1% of the calls on {{ $labels.instance }} wait 250 ms for a lane."

      - alert: SparsewireAdmissionNearlyFull
        expr: |
          avg_over_time(sparsewire_admitted_calls[5m]) / sparsewire_admitted_calls_limit > 0.7
          or avg_over_time(sparsewire_admitted_bytes[5m]) / sparsewire_admitted_limit_bytes > 0.7
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has {{ $value | humanizePercentage }} of what it admits."

      - alert: SparsewireMemoryThrashing
        expr: rate(sparsewire_evictions_total[2m]) + rate(sparsewire_unloads_total[2m]) > 0.5
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The matrices in use on {{ $labels.instance }} keep pushing each other out."

      - alert: SparsewireTuningFailing
        expr: increase(sparsewire_tuning_failures_total[30m]) > 3
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.instance }} cannot try some kernels, and may be using slower ones."

      - alert: SparsewireStoreFailing
        # By operation, or many good reads would hide that every write fails.
        expr: |
          sum without (outcome) (rate(sparsewire_store_operations_total{outcome="failed"}[2m]))
          / sum without (outcome) (rate(sparsewire_store_operations_total[2m])) > 0.1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The store fails {{ $labels.operation }} for {{ $labels.instance }}."

      - alert: SparsewireStoreSlow
        expr: |
          histogram_quantile(
            0.9, rate(sparsewire_store_seconds_bucket{operation="read_record"}[2m])
          ) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over 10% of the records that {{ $labels.instance }} reads take 250 ms."

      - alert: SparsewireServingStale
        expr: rate(sparsewire_stale_reads_total[2m]) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} serves names that may have moved since it last read them."

      - alert: SparsewireCollectionFailing
        expr: rate(sparsewire_collection_failures_total[10m]) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot collect the store, which may fill up."

      - alert: SparsewireStoreDamaged
        expr: |
          sum by (namespace, job) (increase(sparsewire_calls_total{status="DATA_LOSS"}[15m])) > 0
        labels: {severity: critical}
        annotations:
          summary: "A file in the store of {{ $labels.job }} fails its checks."
