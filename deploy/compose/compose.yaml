# Three replicas on one bucket, behind HAProxy, with Prometheus. docs/operations.md starts it.
# There is no TLS and there are no tokens, so ports are published on this machine alone.
name: sparsewire

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped

x-replica: &replica
  <<: *confined
  image: sparsewire:compose-cpu
  # It is built here, and no registry has it.
  pull_policy: never
  depends_on:
    s3: {condition: service_healthy}
  environment:
    SPARSEWIRE_LISTEN: 0.0.0.0:50051
    SPARSEWIRE_HTTP: 0.0.0.0:9400
    SPARSEWIRE_INSECURE: "true"
    SPARSEWIRE_STORE: s3://sparsewire/store
    SPARSEWIRE_S3_ENDPOINT: http://s3:9000
    AWS_ACCESS_KEY_ID: sparsewire
    AWS_SECRET_ACCESS_KEY: &secret ${S3_SECRET_KEY:?put one of at least 8 characters in .env}
    # HAProxy needs a second to see that a replica is leaving.
    SPARSEWIRE_DRAIN_DELAY: 3s
    SPARSEWIRE_DRAIN_TIMEOUT: 10s
    # By default, each replica would count on all of the machine's memory.
    SPARSEWIRE_MAX_ADMITTED_BYTES: &budget ${REPLICA_BUDGET:-1GiB}
    SPARSEWIRE_CACHE_BYTES: *budget
    SPARSEWIRE_RESIDENT_BYTES: *budget
    SPARSEWIRE_WORKSPACE_BYTES: *budget
  stop_grace_period: 15s

services:
  replica-1:
    <<: *replica
    build: {context: ../.., target: cpu}
  replica-2: *replica
  replica-3: *replica

  s3:
    <<: *confined
    image: ${MINIO_IMAGE:?put the full name of a MinIO image in .env}
    # On a single drive, a directory at the top is a bucket.
    entrypoint: [sh, -c]
    command: ["mkdir -p /data/sparsewire && exec minio server --quiet --address :9000 /data"]
    environment:
      HOME: /tmp
      MINIO_ROOT_USER: sparsewire
      MINIO_ROOT_PASSWORD: *secret
      MINIO_BROWSER: "off"
      MINIO_UPDATE: "off"
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:9000/minio/health/cluster"]
      interval: 2s
      retries: 30
    tmpfs: [/tmp]
    volumes: ["s3:/data"]

  haproxy:
    <<: *confined
    image: ${HAPROXY_IMAGE:-haproxy:2.6}
    depends_on: [replica-1, replica-2, replica-3]
    ports:
      - 127.0.0.1:${GRPC_PORT:-50051}:50051
      # /stats shows which replicas are up.
      - 127.0.0.1:${HAPROXY_PORT:-8404}:8404
    volumes: ["./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro"]

  prometheus:
    <<: *confined
    image: ${PROMETHEUS_IMAGE:-prom/prometheus:v2.42.0}
    ports: ["127.0.0.1:${PROMETHEUS_PORT:-9090}:9090"]
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      # Where the path in prometheus.yaml leads, as it does in the repository.
      - ../monitoring/rules.yaml:/etc/monitoring/rules.yaml:ro
      - prometheus:/prometheus

volumes:
  s3:
  prometheus:
