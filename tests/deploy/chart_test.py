"""What the chart renders, and what it refuses."""

import json
import re

import pytest
import yaml
from chart import (
    AUTOSCALED,
    CHART,
    CPU,
    OPEN,
    container,
    every,
    flags,
    one,
    pod,
    refusal,
    render,
    s3,
)
from programs import DEPLOY, SERVER, run

CERTIFICATE = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"
TLS = {"tls": {"certificate": CERTIFICATE, "key": "key"}, "tokens": {"file": "tokens"}}
MUTUAL = {"tls": {"existingSecret": "mine", "clientCa": {"existingSecret": "theirs"}}}


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({}, "or else insecure=true"),
        ({"tls": TLS["tls"]}, "or else insecure=true"),
        ({"tokens": TLS["tokens"]}, "or else insecure=true"),
        (OPEN | {"tls": {"clientCa": {"existingSecret": "a"}}}, "the server's own certificate"),
        (OPEN | {"tls": {"certificate": CERTIFICATE}}, "tls has only one half"),
        (OPEN | {"tokens": {"existingSecret": "a", "file": "b"}}, "tokens has both"),
        (OPEN | s3(secretAccessKey=""), "store.s3 has only one half"),
        (OPEN | s3(accessKeyId="", secretAccessKey=""), "store.s3 needs keys"),
        (OPEN | s3(bucket=""), "set store.s3.bucket"),
        (OPEN | {"replicas": 2}, "several replicas need a store that pods can share"),
        (OPEN | AUTOSCALED, "autoscaling needs a store that pods can share"),
        (OPEN | {"rollout": {"maxSurge": "25%"}}, "maxSurge needs a store that pods can share"),
        (OPEN | {"rollout": {"maxUnavailable": "0%"}}, "no pod could be replaced"),
        (OPEN | {"startupSeconds": 1200}, "progressDeadlineSeconds must be more"),
        (OPEN | s3() | {"autoscaling": {"enabled": True, "minReplicas": 5}}, "is more than"),
        (OPEN | {"monitoring": {"scrapeAnnotations": True, "serviceMonitor": True}}, "twice"),
        (OPEN | {"podLabels": {"app.kubernetes.io/name": "a"}}, "sets the label"),
    ],
)
def test_what_cannot_work_is_refused_with_its_cause(values, message):
    assert message in refusal(values)


def test_the_schema_names_every_value_at_fault():
    message = refusal(
        {
            "replicaCount": 2,
            "insecure": "false",
            "image": {"tag": 1.1},
            "tls": {"certificate": "server.crt"},
            "store": {"s3": {"bucket": "s3://a", "prefix": "$(AWS_SECRET_ACCESS_KEY)"}},
            "flags": {"listen": "a:1", "grace": 60, "cache-bytes": "1.5GiB"},
            "service": {"port": 99999},
            "resources": {"limits": {"memory": "16m"}},
        }
    )
    names = (
        "replicaCount insecure tag certificate bucket prefix listen grace cache-bytes port memory"
    )
    assert [name for name in names.split() if f"{name}'" not in message] == []


def test_a_list_or_map_with_all_its_items_commented_out_is_empty():
    defaults = yaml.safe_load((CHART / "values.yaml").read_text())
    emptied = {key: None for key, value in defaults.items() if value in ([], {})}
    nested = {"image": {"pullSecrets": None}, "monitoring": {"labels": None}, "flags": None}
    assert render(OPEN | emptied | nested) == render(OPEN | {"flags": {"log-format": None}})
    assert "missing property 'drain'" in refusal(OPEN | {"drain": None})


def test_the_chart_is_of_the_servers_release_and_can_set_each_of_its_flags():
    offered = set(re.findall(r"^  --([a-z0-9-]+)", run(SERVER, "--help"), re.MULTILINE))
    schema = json.loads((CHART / "values.schema.json").read_text())
    free = schema["properties"]["flags"]["properties"].keys()
    everything = OPEN | TLS | MUTUAL | s3(endpoint="http://s3.invalid", region="a")
    assert flags(render(everything)).keys() | free == offered - {"version"}
    release = yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"]
    assert run(SERVER, "--version").strip() == release


def test_a_gpu_is_requested_tolerated_and_insisted_on():
    objects = render(OPEN | {"gpu": {"resource": "nvidia.com/mig-3g.40gb"}})
    assert container(objects)["resources"]["limits"]["nvidia.com/mig-3g.40gb"] == 1
    assert [each["key"] for each in pod(objects)["spec"]["tolerations"]] == ["nvidia.com/gpu"]
    assert flags(objects)["backend"] == "cuda"
    assert not container(objects)["image"].endswith("-cpu")


def test_nothing_of_a_gpu_is_asked_for_on_the_cpu():
    objects = render(OPEN | CPU)
    assert "nvidia" not in json.dumps(objects)
    assert container(objects)["image"].endswith("-cpu")


@pytest.mark.parametrize(
    ("values", "memory", "budgets"),
    [
        ({}, "16Gi", {"max-admitted": "7168MiB", "cache": "7168MiB"}),
        (
            CPU,
            "1000Mi",
            dict.fromkeys(["max-admitted", "cache", "resident", "workspace"], "125MiB"),
        ),
        ({"flags": {"cache-bytes": "1GB"}}, "6Gi", {"max-admitted": "2048MiB", "cache": "1GB"}),
    ],
)
def test_the_budgets_fit_the_memory_limit(values, memory, budgets):
    given = flags(render(OPEN | values | {"resources": {"limits": {"memory": memory}}}))
    assert {flag[:-6]: size for flag, size in given.items() if flag.endswith("-bytes")} == budgets


def test_a_pod_is_not_killed_before_it_has_drained():
    objects = render(OPEN | {"drain": {"delaySeconds": 20, "timeoutSeconds": 600}})
    assert (flags(objects)["drain-delay"], flags(objects)["drain-timeout"]) == ("20s", "600s")
    assert pod(objects)["spec"]["terminationGracePeriodSeconds"] == 625


def test_a_pod_gets_no_variables_or_token_from_kubernetes_and_cannot_write_its_root():
    objects = render(OPEN)
    assert pod(objects)["spec"]["enableServiceLinks"] is False
    assert pod(objects)["spec"]["automountServiceAccountToken"] is False
    assert container(objects)["securityContext"]["readOnlyRootFilesystem"] is True


def test_an_autoscaler_alone_sets_the_replicas():
    assert one(render(OPEN | s3() | {"replicas": 3}), "Deployment")["spec"]["replicas"] == 3
    objects = render(OPEN | s3() | AUTOSCALED)
    assert "replicas" not in one(objects, "Deployment")["spec"]
    target = one(objects, "HorizontalPodAutoscaler")["spec"]["scaleTargetRef"]
    assert target["name"] == one(objects, "Deployment")["metadata"]["name"]


def test_new_s3_keys_replace_the_pods_but_new_tokens_and_certificates_do_not():
    before = pod(render(TLS | s3()))
    renewed = {"tls": {"certificate": CERTIFICATE * 2, "key": "new"}, "tokens": {"file": "new"}}
    assert pod(render(renewed | s3())) == before
    assert pod(render(TLS | s3(secretAccessKey="new"))) != before
    assert "a-secret-key" not in json.dumps(before)


def test_existing_secrets_and_claims_are_used_and_none_is_made():
    store = {"volume": {"existingClaim": "kept", "accessMode": "ReadWriteMany"}}
    objects = render(MUTUAL | {"store": store, "replicas": 2})
    assert every(objects, "Secret") + every(objects, "PersistentVolumeClaim") == []
    volumes = {volume["name"]: volume for volume in pod(objects)["spec"]["volumes"]}
    assert volumes["store"]["persistentVolumeClaim"]["claimName"] == "kept"
    assert volumes["tls"]["secret"]["secretName"] == "mine"
    assert volumes["client-ca"]["secret"]["secretName"] == "theirs"


def test_numbers_stay_whole_and_text_stays_text():
    texts = {"a": "true", "b": "1e3", "c": 'x: "y"\n# {{ .Release.Name }}'}
    numbers = {"max-stored-bytes": 10**12, "max-names": 10**6, "preload": ["*", "007"]}
    values = {"flags": numbers, "podAnnotations": texts, "fullnameOverride": "null"}
    objects = render(OPEN | values | {"tokens": {"existingSecret": "010"}}, release="1e3")
    assert [flags(objects)[flag] for flag in numbers] == ["1000000000000", "1000000", "*,007"]
    assert pod(objects)["metadata"]["annotations"] == texts
    assert pod(objects)["metadata"]["labels"]["app.kubernetes.io/instance"] == "1e3"
    assert pod(objects)["spec"]["volumes"][-1]["secret"]["secretName"] == "010"
    assert one(objects, "Deployment")["metadata"]["name"] == "null"


def test_the_longest_release_names_stay_apart():
    services = [every(render(OPEN, "a" * 52 + last), "Service") for last in "bc"]
    names = {service["metadata"]["name"] for pair in services for service in pair}
    assert len(names) == 4
    assert max(map(len, names)) <= 63


@pytest.mark.parametrize("release", ["2nd", "a.b"])
def test_a_release_that_cannot_name_a_service_is_told_what_to_do(release):
    assert "set fullnameOverride" in refusal(OPEN, release)


def test_every_selector_finds_the_pods_and_metrics_are_scraped_once():
    objects = render(OPEN | {"monitoring": {"serviceMonitor": True}})
    labels = pod(objects)["metadata"]["labels"].items()
    ports = {port["name"] for port in container(objects)["ports"]}
    assert one(objects, "PodDisruptionBudget")["spec"]["selector"]["matchLabels"].items() <= labels
    monitor = one(objects, "ServiceMonitor")["spec"]
    services = every(objects, "Service")
    assert len(services) == 2
    for service in services:
        spec = service["spec"]
        assert spec["selector"].items() <= labels
        assert {port["targetPort"] for port in spec["ports"]} <= ports
        scraped = (
            monitor["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
        )
        has_metrics = monitor["endpoints"][0]["port"] in [port["name"] for port in spec["ports"]]
        assert scraped == has_metrics == (spec.get("clusterIP") == "None")


def test_a_packaged_chart_ships_the_rules_as_they_are(tmp_path):
    run("helm", "package", CHART, "--destination", tmp_path)
    values = "insecure=true,monitoring.prometheusRule=true,monitoring.labels.release=mine"
    manifest = run("helm", "template", *tmp_path.iterdir(), "--set", values)
    rule = one(filter(None, yaml.safe_load_all(manifest)), "PrometheusRule")
    assert rule["spec"] == yaml.safe_load((DEPLOY / "monitoring/rules.yaml").read_text())
    assert rule["metadata"]["labels"]["release"] == "mine"
