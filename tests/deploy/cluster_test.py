"""The chart on a real API server. It has no nodes, so no pod runs."""

import json
import secrets

import pytest
from chart import AUTOSCALED, CHART, CPU, OPEN, container, every, guarded, one, pod, render, s3
from programs import attempt, free_address, run, running, self_signed, wait_until

NAMESPACE = """
apiVersion: v1
kind: Namespace
metadata:
  name: restricted
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}
---
{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: nvidia}, handler: nvidia}
"""

EVERY_OPTION = {
    "image": {"repository": "team/sparsewire", "tag": "1.0", "pullSecrets": ["pull"]},
    "tls": {"existingSecret": "tls", "clientCa": {"existingSecret": "ca"}},
    "store": {"volume": {"accessMode": "ReadWriteMany", "storageClass": "nfs", "size": "1Ti"}},
    "replicas": 3,
    "resources": {"requests": {"cpu": 0.5, "memory": 10**9}, "limits": {"memory": "4096Mi"}},
    "rollout": {"maxSurge": "25%", "maxUnavailable": 0},
    "disruptionBudget": {"maxUnavailable": "50%"},
    "service": {"type": "LoadBalancer", "port": 443, "annotations": {"internal": "true"}},
    "monitoring": {"scrapeAnnotations": True},
    "tolerations": [{"key": "spot", "operator": "Exists"}],
    "nodeSelector": {"gpu": "true"},
    "affinity": {"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": []}},
    "runtimeClassName": "nvidia",
    "priorityClassName": "system-cluster-critical",
    "podLabels": {"team": "007"},
    "extraEnv": [{"name": "TZ", "value": "UTC"}],
    "extraVolumes": [{"name": "roots", "configMap": {"name": "roots"}}],
    "extraVolumeMounts": [{"name": "roots", "mountPath": "/etc/ssl/certs"}],
}


class Cluster:
    def __init__(self, directory, address, token):
        server = {"server": f"https://{address}", "certificate-authority": "apiserver.crt"}
        context = {"cluster": "test", "user": "test", "namespace": "restricted"}
        config = {
            "clusters": [{"name": "test", "cluster": server}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": context}],
            "current-context": "test",
        }
        self.config = directory / "kubeconfig"
        self.config.write_text(json.dumps(config))

    def kubectl(self, *arguments, how=run, stdin=""):
        return how("kubectl", "--kubeconfig", self.config, *arguments, stdin=stdin)

    def helm(self, *arguments, values=None):
        return run("helm", "--kubeconfig", self.config, *arguments, stdin=json.dumps(values))

    def complaints(self, objects):
        """The level is only enforced on pods, so one is made from the Deployment's template."""
        replica = pod(objects) | {"apiVersion": "v1", "kind": "Pod"}
        replica["metadata"] = replica["metadata"] | {"name": "replica"}
        for each in objects:
            del each["metadata"]["namespace"]
        items = json.dumps({"apiVersion": "v1", "kind": "List", "items": [*objects, replica]})
        options = ["--dry-run=server", "--validate=strict", "--warnings-as-errors", "--filename=-"]
        result = self.kubectl("create", *options, how=attempt, stdin=items)
        if result.returncode != 0:
            return result.stderr
        assert result.stdout.count("created") == len(objects) + 1
        return None

    def objects(self):
        kinds = "deployments,services,secrets,pvc,pdb,hpa"
        options = ["--selector=app.kubernetes.io/name=sparsewire", "--output=json"]
        return json.loads(self.kubectl("get", kinds, *options))["items"]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    directory = tmp_path_factory.mktemp("cluster")
    address, token, key = free_address(), secrets.token_hex(), directory / "accounts.key"
    clients, peers = f"http://{free_address()}", f"http://{free_address()}"
    (directory / "tokens").write_text(f"{token},admin,1,system:masters\n")
    run("openssl", "ecparam", "-name", "prime256v1", "-genkey", "-noout", "-out", key)
    etcd = [
        f"--data-dir={directory / 'etcd'}",
        f"--listen-client-urls={clients}",
        f"--advertise-client-urls={clients}",
        f"--listen-peer-urls={peers}",
        f"--initial-advertise-peer-urls={peers}",
        f"--initial-cluster=default={peers}",
    ]
    api = [
        f"--etcd-servers={clients}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        f"--secure-port={address.partition(':')[2]}",
        "--endpoint-reconciler-type=none",
        f"--cert-dir={directory}",
        f"--token-auth-file={directory / 'tokens'}",
        "--authorization-mode=RBAC",
        f"--service-account-key-file={key}",
        f"--service-account-signing-key-file={key}",
        f"--service-account-issuer=https://{address}",
        "--service-cluster-ip-range=10.96.0.0/24",
    ]
    cluster = Cluster(directory, address, token)

    def ready():
        return cluster.kubectl("get", "--raw=/readyz", how=attempt).returncode == 0

    with running("etcd", *etcd) as database, running("kube-apiserver", *api) as server:
        wait_until(ready, database, server)
        cluster.kubectl("create", "--filename=-", stdin=NAMESPACE)
        yield cluster


@pytest.mark.parametrize(
    ("values", "release"),
    [
        pytest.param(OPEN, "test", id="gpu"),
        pytest.param(OPEN | CPU, "test", id="cpu"),
        pytest.param(OPEN | s3() | AUTOSCALED, "a" * 53, id="s3"),
        pytest.param(EVERY_OPTION, "test", id="every-option"),
    ],
)
def test_the_chart_is_valid_and_restricted(cluster, values, release):
    assert cluster.complaints(render(values, release)) is None


def test_the_chart_is_valid_and_restricted_with_tls_and_tokens(cluster, tmp_path):
    assert cluster.complaints(render(guarded(self_signed(tmp_path, "server")))) is None


@pytest.mark.parametrize(
    ("field", "value", "complaint"),
    [
        ("readynessProbe", {}, "unknown field"),
        ("ports", [{"containerPort": 99999}], "between 1 and 65535"),
        ("securityContext", {}, 'forbidden: violates PodSecurity "restricted'),
    ],
)
def test_a_spoilt_chart_is_rejected(cluster, field, value, complaint):
    objects = render(OPEN)
    container(objects)[field] = value
    assert complaint in cluster.complaints(objects)


def test_a_release_is_installed_upgraded_and_rolled_back_and_keeps_its_claim(cluster, tmp_path):
    release = ["live", CHART, "--values=-"]
    notes = cluster.helm("install", *release, values=OPEN)
    assert "dns:///live-sparsewire-headless.restricted.svc:50051" in notes
    assert "WARNING: there is no authentication" in notes
    installed = cluster.objects()

    values = guarded(self_signed(tmp_path, "server")) | s3() | AUTOSCALED
    notes = cluster.helm("upgrade", *release, values=values)
    assert "WARNING" not in notes
    upgraded = cluster.objects()
    assert "--store=s3://matrices" in container(upgraded)["args"]
    assert len(every(upgraded, "Secret")) == 3
    assert len(every(upgraded, "HorizontalPodAutoscaler")) == 1

    cluster.helm("rollback", "live", "1")
    restored = cluster.objects()
    assert one(restored, "Deployment")["spec"] == one(installed, "Deployment")["spec"]
    assert [each["metadata"]["uid"] for each in restored] == [
        each["metadata"]["uid"] for each in installed
    ]

    cluster.helm("uninstall", "live")
    (left,) = cluster.objects()
    assert left["metadata"]["uid"] == one(installed, "PersistentVolumeClaim")["metadata"]["uid"]


def test_an_upgrade_leaves_the_replicas_that_the_autoscaler_chose(cluster):
    values = OPEN | s3() | AUTOSCALED
    release = ["scaled", CHART, "--values=-", "--namespace=default"]
    deployment = ["deployment/scaled-sparsewire", "--namespace=default"]
    cluster.helm("install", *release, values=values)
    cluster.kubectl("scale", *deployment, "--replicas=4")
    cluster.helm("upgrade", *release, values=values | {"image": {"tag": "next"}})
    assert cluster.kubectl("get", *deployment, "--output=jsonpath={.spec.replicas}") == "4"
