"""The compose files, and their services run as processes on loopback, with no engine."""

import json
import os
import posixpath
import re
from contextlib import ExitStack
from pathlib import Path

import pytest
import yaml
from programs import (
    DEPLOY,
    ROOT,
    SERVER,
    answers,
    assert_flags_are_accepted,
    attempt,
    cli,
    find,
    free_address,
    get,
    put,
    run,
    running,
    wait_until,
)

COMPOSE = DEPLOY / "compose"
REPLICAS = ["replica-1", "replica-2", "replica-3"]


def configure(how, *files, **variables):
    """Without the user's .env, and with no engine in reach."""
    options = [f"--file={COMPOSE / file}" for file in files] + [f"--env-file={os.devnull}"]
    environment = variables | {"DOCKER_HOST": f"unix://{COMPOSE}/no-engine"}
    return how("docker-compose", *options, "config", "--format=json", environment=environment)


def services_of(*files):
    variables = {"S3_SECRET_KEY": "a-secret-key", "MINIO_IMAGE": "minio"}
    return json.loads(configure(run, *files, **variables))["services"]


@pytest.fixture(scope="module")
def services():
    return services_of("compose.yaml")


def test_there_is_no_default_secret():
    result = configure(attempt, "compose.yaml", MINIO_IMAGE="minio")
    assert result.returncode != 0
    assert "S3_SECRET_KEY" in result.stderr


def test_every_service_is_confined_and_published_on_this_machine_alone(services):
    assert {port["host_ip"] for each in services.values() for port in each.get("ports", [])} == {
        "127.0.0.1"
    }
    for service in services.values():
        assert (service["read_only"], service["cap_drop"]) == (True, ["ALL"])


def test_the_replicas_have_the_image_that_is_built_and_time_to_drain(services):
    for name in REPLICAS:
        assert services[name]["image"] == "sparsewire:compose-cpu"
        settings = services[name]["environment"]
        times = [settings[f"SPARSEWIRE_DRAIN_{part}"] for part in ("DELAY", "TIMEOUT")]
        assert sum(int(time[:-1]) for time in times) < int(services[name]["stop_grace_period"][:-1])
    build = services["replica-1"]["build"]
    assert Path(build["context"]) == ROOT
    assert f" AS {build['target']}\n" in (ROOT / build["dockerfile"]).read_text()


def test_with_gpus_each_replica_has_its_own_and_all_of_its_memory():
    services = services_of("compose.yaml", "gpu.yaml")
    assert [services[name]["gpus"][0]["device_ids"] for name in REPLICAS] == [["0"], ["1"], ["2"]]
    assert services["replica-1"]["build"]["target"] == "gpu"
    for name in REPLICAS:
        assert services[name]["image"] == "sparsewire:compose-gpu"
        assert services[name]["environment"]["SPARSEWIRE_RESIDENT_BYTES"] is None
        assert services[name]["environment"]["SPARSEWIRE_STORE"].startswith("s3://")


def test_the_server_would_listen_beyond_loopback_with_a_replicas_settings(services, tmp_path):
    settings = dict(services["replica-1"]["environment"])
    del settings["SPARSEWIRE_S3_ENDPOINT"]
    assert_flags_are_accepted([], settings, tmp_path)


def test_haproxy_and_prometheus_accept_their_files_which_name_the_services(services):
    run("haproxy", "-c", "-f", COMPOSE / "haproxy.cfg")
    run("promtool", "check", "config", COMPOSE / "prometheus.yaml")
    defaults = dict(re.findall(r"\$\{(\w+)-(.*?)\}", (COMPOSE / "haproxy.cfg").read_text()))
    proxy_ports = [f":{port['target']}" for port in services["haproxy"]["ports"]]
    assert proxy_ports == [defaults["PROXY_GRPC"], defaults["PROXY_HTTP"]]

    expected = {"haproxy" + defaults["PROXY_HTTP"]}
    for number, name in enumerate(REPLICAS, 1):
        settings = services[name]["environment"]
        grpc, http = (settings[f"SPARSEWIRE_{flag}"].split(":")[1] for flag in ("LISTEN", "HTTP"))
        assert defaults[f"REPLICA_{number}"] == f"{name}:{grpc}"
        assert defaults[f"REPLICA_{number}_HTTP_PORT"] == http
        expected.add(f"{name}:{http}")
    config = yaml.safe_load((COMPOSE / "prometheus.yaml").read_text())
    jobs = [job["static_configs"][0]["targets"] for job in config["scrape_configs"]]
    assert {target for targets in jobs for target in targets} == expected

    mounts = {volume["target"]: volume["source"] for volume in services["prometheus"]["volumes"]}
    (rules,) = config["rule_files"]
    assert Path(mounts[posixpath.normpath(f"/etc/prometheus/{rules}")]).samefile(COMPOSE / rules)


def start_s3(stack, service, directory):
    find("minio")
    address = free_address()

    def moved(command):
        command = [re.sub(r"(127\.0\.0\.1)?:9000", address, word) for word in command]
        return [word.replace("/data", str(directory / "data")) for word in command]

    command = moved(service["entrypoint"] + service["command"])
    settings = service["environment"] | {"HOME": str(directory)}
    process = stack.enter_context(running(*command, environment=settings))
    check = moved(service["healthcheck"]["test"][1:])
    wait_until(lambda: attempt(*check).returncode == 0, process)
    return address


def start_replica(stack, service, s3):
    grpc, http = free_address(), free_address()
    settings = service["environment"] | {"SPARSEWIRE_LISTEN": grpc, "SPARSEWIRE_HTTP": http}
    assert settings["SPARSEWIRE_S3_ENDPOINT"] == "http://s3:9000"
    settings |= {"SPARSEWIRE_S3_ENDPOINT": f"http://{s3}", "SPARSEWIRE_BACKEND": "cpu"}
    process = stack.enter_context(running(SERVER, environment=settings))
    wait_until(lambda: answers(http, "/readyz"), process)
    return grpc, http


def start_haproxy(stack, replicas):
    settings = {"PROXY_GRPC": free_address(), "PROXY_HTTP": free_address()}
    for number, (grpc, http) in enumerate(replicas, 1):
        settings |= {f"REPLICA_{number}": grpc, f"REPLICA_{number}_HTTP_PORT": http.split(":")[1]}
    command = ["haproxy", "-db", "-f", COMPOSE / "haproxy.cfg"]
    process = stack.enter_context(running(*command, environment=settings))
    wait_until(lambda: answers(settings["PROXY_HTTP"], "/readyz"), process)
    return settings["PROXY_GRPC"], settings["PROXY_HTTP"]


def test_a_matrix_put_through_the_proxy_is_in_the_bucket_and_on_every_replica(services, tmp_path):
    with ExitStack() as stack:
        s3 = start_s3(stack, services["s3"], tmp_path)
        replicas = [start_replica(stack, services[name], s3) for name in REPLICAS]
        proxy, proxy_http = start_haproxy(stack, replicas)
        put(proxy, "web", tmp_path)
        for address, _ in replicas:
            assert "web" in cli(address, "describe", "web")
        assert 'haproxy_backend_active_servers{proxy="replicas"}' in get(proxy_http, "/metrics")[1]
    assert (tmp_path / "data/sparsewire/store/names").is_dir()
