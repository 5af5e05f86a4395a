# The chart installs only once it knows who may call: set `tls` with `tokens` or `tls.clientCa`, or
# else `insecure`. Secrets given here are also kept in Helm's record of the release, so prefer
# `existingSecret`.

# What the objects are called. By default it is the release's name, with -sparsewire if it lacks that.
fullnameOverride: ""

image:
  # Build the Dockerfile, and push the image to where your nodes can pull it.
  repository: sparsewire
  # By default the chart's appVersion, with -cpu if there is no GPU.
  tag: ""
  pullPolicy: IfNotPresent
  # The names of Secrets.
  pullSecrets: []

# More than one need a store that they can share: S3, or a ReadWriteMany volume.
replicas: 1

gpu:
  # Each replica gets one GPU, and does not start without it. False runs on the CPU.
  enabled: true
  # What the device plugin calls it, such as nvidia.com/mig-3g.40gb for a slice.
  resource: nvidia.com/gpu

# The memory limit, in Mi or Gi, also sizes the server's budgets. 2Gi of it, or half if that is less,
# is left for staging and the allocator. Calls in progress and the cache share the rest equally, and
# on the CPU so do plans and workspace. `flags` can set each budget otherwise.
# There is no CPU limit, as the server counts the node's cores, and would be throttled in mid-call.
resources:
  requests:
    cpu: 4
  limits:
    memory: 16Gi

store:
  # With a bucket, the matrices are kept there, and there is no volume.
  s3:
    # It must exist.
    bucket: ""
    prefix: ""
    # For any service but AWS, such as http://minio.storage:9000.
    endpoint: ""
    region: ""
    # A Secret with AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and perhaps AWS_SESSION_TOKEN. The server
    # reads them only as it starts, so after a change run `kubectl rollout restart`.
    existingSecret: ""
    # Or the keys themselves. A change replaces the pods.
    accessKeyId: ""
    secretAccessKey: ""
  volume:
    # Without one, the chart makes a claim, which `helm uninstall` leaves in place.
    existingClaim: ""
    # Also state it for an existing claim. A ReadWriteMany volume must honour flock across nodes.
    accessMode: ReadWriteOnce
    # Twice --max-stored-bytes, and a little more.
    size: 100Gi
    # By default the cluster's.
    storageClass: ""

# Changed certificates and tokens take effect without a restart, once the kubelet has brought them.
tls:
  # A Secret with tls.crt and tls.key, as cert-manager makes. The certificate must name the Services.
  existingSecret: ""
  # Or both in PEM: --set-file tls.certificate=server.crt,tls.key=server.key
  certificate: ""
  key: ""
  # With these, each client needs a certificate that they have signed.
  clientCa:
    # A Secret with ca.crt.
    existingSecret: ""
    # Or the certificates in PEM.
    certificates: ""

tokens:
  # A Secret whose key `tokens` holds lines of TOKEN PRINCIPAL ROLE PREFIX...
  existingSecret: ""
  # Or those lines: --set-file tokens.file=tokens
  file: ""

# Allows serving without both TLS and authentication. With no authentication, whoever can reach a pod
# may read, replace and delete every matrix.
insecure: false

# The server's other flags, without their dashes. See `sparsewire-server --help`. For example:
#   preload: [web, ads-*]
#   max-stored-bytes: 48GiB
flags:
  log-format: json

# How long a server may take to warm up and count the store before it is restarted. Preloading comes
# after that, and only keeps it unready.
startupSeconds: 300

# A pod that is told to stop is killed only after both of these, and five seconds more.
drain:
  # It still takes new calls for this long, while Services, proxies and DNS forget it.
  delaySeconds: 10
  # Then the calls in progress have this long.
  timeoutSeconds: 30

rollout:
  # An old pod goes before its successor comes, as that may need the same GPU. A lone replica is
  # therefore down during an upgrade. With a GPU to spare and a shared store, swap these two.
  maxSurge: 0
  maxUnavailable: 1
  # A pause after each pod, so that DNS and Services list it before the next one goes.
  minReadySeconds: 30
  # A rollout with no new ready pod for this long is reported as failed. It must cover pulling the
  # image, starting and preloading.
  progressDeadlineSeconds: 1200

disruptionBudget:
  enabled: true
  maxUnavailable: 1

# Scales on the mean time that calls wait for a lane. It needs the recording rules and a metrics
# adapter: see deploy/monitoring/prometheus-adapter.yaml. `replicas` is then ignored. Turning it on
# in an upgrade drops to one replica until the autoscaler acts.
autoscaling:
  enabled: false
  minReplicas: 2
  maxReplicas: 4
  # A busy lane makes a call wait for about one batch, so choose a few times the compute time.
  queueMilliseconds: 20
  # Queue time soars near saturation, so to scale in proportion would overshoot. A new replica has
  # to load its matrices, so none is given up in a hurry.
  behavior:
    scaleUp:
      stabilizationWindowSeconds: 60
      policies: [{type: Pods, value: 1, periodSeconds: 120}]
    scaleDown:
      stabilizationWindowSeconds: 600
      policies: [{type: Pods, value: 1, periodSeconds: 300}]

# This Service has only the gRPC port. Metrics and probes, which need no token, are on the headless one.
service:
  type: ClusterIP
  port: 50051
  annotations: {}

monitoring:
  # Puts prometheus.io/scrape on the pods, for a Prometheus without the operator.
  scrapeAnnotations: false
  # These two need the Prometheus operator.
  serviceMonitor: false
  # The rules cover every release that a Prometheus scrapes, so turn them on in only one.
  prometheusRule: false
  # What your Prometheus selects those two by, such as `release: kube-prometheus-stack`.
  labels: {}

# With a GPU, the taint nvidia.com/gpu is tolerated as well.
tolerations: []
nodeSelector: {}
affinity: {}
# The node labels over which replicas are spread, where there is room.
spreadOver: [kubernetes.io/hostname, topology.kubernetes.io/zone]
# Such as nvidia, where that is not the nodes' default runtime.
runtimeClassName: ""
priorityClassName: ""

podAnnotations: {}
podLabels: {}
# For S3 under a private authority, mount its certificate and name the file in AWS_CA_BUNDLE.
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
