# Values for the chart of prometheus-adapter, which give the autoscaler its metric. Prometheus must
# have rules.yaml, and label each target with its `namespace` and `pod`, as a ServiceMonitor does.
rules:
  custom:
    - seriesQuery: instance:sparsewire_queue_seconds:mean2m{namespace!="",pod!=""}
      resources:
        overrides:
          namespace: {resource: namespace}
          pod: {resource: pod}
      name: {matches: ^.*$, as: sparsewire_mean_queue_seconds}
      metricsQuery: max by (<<.GroupBy>>) (<<.Series>>{<<.LabelMatchers>>})
