global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [../monitoring/rules.yaml]

scrape_configs:
  - job_name: sparsewire
    static_configs:
      - targets: ["replica-1:9400", "replica-2:9400", "replica-3:9400"]
  - job_name: haproxy
    static_configs:
      - targets: ["haproxy:8404"]
