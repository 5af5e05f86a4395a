"""The real server, started as a kubelet would start the chart's pod, but on loopback."""

import tempfile
from base64 import b64decode
from contextlib import contextmanager
from pathlib import Path

import pytest
from chart import CPU, OPEN, container, every, guarded, pod, render, s3, tls
from programs import (
    SERVER,
    answers,
    assert_flags_are_accepted,
    attempt,
    cli,
    free_address,
    put,
    running,
    self_signed,
    wait_until,
)

TOKEN = "the-first-token-of-the-test"
NEXT_TOKEN = "the-second-token-of-the-test"


class Pod:
    def __init__(self, root, values):
        self.root = root
        self.update(values)
        self.addresses = {port["name"]: free_address() for port in self.container["ports"]}

    def update(self, values):
        objects = render(CPU | values)
        self.container = container(objects)
        self.secrets = {each["metadata"]["name"]: each["data"] for each in every(objects, "Secret")}
        volumes = {volume["name"]: volume for volume in pod(objects)["spec"]["volumes"]}
        for mount in self.container["volumeMounts"]:
            assert "subPath" not in mount
            directory = self.root / mount["mountPath"].lstrip("/")
            directory.mkdir(parents=True, exist_ok=True)
            if secret := volumes[mount["name"]].get("secret"):
                project(self.secrets[secret["secretName"]], directory)

    def arguments(self):
        """With every path moved under the pod's root."""
        return [argument.replace("=/", f"={self.root}/") for argument in self.container["args"]]

    def environment(self):
        environment = {}
        for variable in self.container.get("env", []):
            source = variable["valueFrom"]["secretKeyRef"]
            data = self.secrets[source["name"]]
            if source["key"] in data or not source["optional"]:
                environment[variable["name"]] = b64decode(data[source["key"]]).decode()
        return environment

    def passes(self, probe):
        request = self.container[f"{probe}Probe"]["httpGet"]
        return answers(self.addresses[request["port"]], request["path"])

    @contextmanager
    def started(self):
        arguments = self.arguments()
        for port in self.container["ports"]:
            old, new = f"0.0.0.0:{port['containerPort']}", self.addresses[port["name"]]
            arguments = [argument.replace(old, new) for argument in arguments]
        assert "0.0.0.0" not in " ".join(arguments)
        with running(SERVER, *arguments, environment=self.environment()) as self.process:
            wait_until(lambda: self.passes("startup") and self.passes("readiness"), self.process)
            yield self.addresses["grpc"]


def project(data, directory):
    """As the kubelet does it: the files are links through ..data, which is swapped in one step."""
    files = Path(tempfile.mkdtemp(prefix="..", dir=directory))
    for key, text in data.items():
        (files / key).write_bytes(b64decode(text))
        if not (directory / key).is_symlink():
            (directory / key).symlink_to(f"..data/{key}")
    (directory / "..data_tmp").symlink_to(files.name)
    (directory / "..data_tmp").replace(directory / "..data")


def is_served(address, *options, token=""):
    environment = {"SPARSEWIRE_SERVER": address, "SPARSEWIRE_TOKEN": token} if token else {}
    return cli(address, *options, "ls", how=attempt, environment=environment).returncode == 0


def test_matrices_outlive_a_pod_on_its_volume(tmp_path):
    settings = {"max-stored-bytes": 10**12, "cache-bytes": "1Gi", "preload": ["web", "ads-*"]}
    replica = Pod(tmp_path, OPEN | {"flags": settings})
    with replica.started() as address:
        put(address, "web", tmp_path)
    with replica.started() as address:
        assert "web" in cli(address, "ls")
    (mount,) = [each for each in replica.container["volumeMounts"] if each["name"] == "store"]
    assert Path(f"{tmp_path}{mount['mountPath']}/names/web.json").exists()


@pytest.mark.parametrize("access", ["insecure", "tokens", "clientCa"])
def test_the_server_would_listen_beyond_loopback_with_each_kind_of_access(tmp_path, access):
    pair = self_signed(tmp_path, "server")
    mutual = {"tls": tls(*pair) | {"clientCa": {"certificates": pair[0].read_text()}}}
    values = {"insecure": OPEN, "tokens": guarded(pair, TOKEN), "clientCa": mutual}[access]
    replica = Pod(tmp_path, values)
    assert_flags_are_accepted(replica.arguments(), replica.environment(), tmp_path)


def test_a_running_pod_takes_new_tokens_and_certificates(tmp_path):
    first, second = self_signed(tmp_path, "first"), self_signed(tmp_path, "second")
    replica = Pod(tmp_path, guarded(first, TOKEN))
    with replica.started() as address:
        assert is_served(address, "--ca", first[0], token=TOKEN)
        assert not is_served(address, "--ca", first[0], token=NEXT_TOKEN)
        replica.update(guarded(second, NEXT_TOKEN))
        wait_until(lambda: is_served(address, "--ca", second[0], token=NEXT_TOKEN), replica.process)
        assert not is_served(address, "--ca", second[0], token=TOKEN)


def test_under_mutual_tls_the_probes_pass_and_a_caller_needs_a_certificate(tmp_path):
    server, client = self_signed(tmp_path, "server"), self_signed(tmp_path, "client")
    values = {"tls": tls(*server) | {"clientCa": {"certificates": client[0].read_text()}}}
    with Pod(tmp_path, values).started() as address:
        assert is_served(address, "--ca", server[0], "--cert", client[0], "--key", client[1])
        assert not is_served(address, "--ca", server[0])


def test_a_pod_that_is_told_to_stop_turns_unready_but_lives_and_serves(tmp_path):
    replica = Pod(tmp_path, OPEN | {"drain": {"delaySeconds": 3600}})
    with replica.started() as address:
        replica.process.terminate()
        wait_until(lambda: not replica.passes("readiness"), replica.process)
        assert replica.passes("liveness")
        assert is_served(address)


def test_two_pods_share_a_bucket(tmp_path):
    endpoint = free_address()
    values = OPEN | s3(endpoint=f"http://{endpoint}", prefix="/team/a/", region="eu-west-1")
    keys = values["store"]["s3"]
    environment = {
        "MINIO_ROOT_USER": keys["accessKeyId"],
        "MINIO_ROOT_PASSWORD": keys["secretAccessKey"],
        "MINIO_REGION": keys["region"],
        "MINIO_BROWSER": "off",
        "MINIO_UPDATE": "off",
    }
    bucket = tmp_path / "s3" / keys["bucket"]
    bucket.mkdir(parents=True)
    command = ["minio", "server", "--quiet", "--address", endpoint, bucket.parent]
    with running(*command, environment=environment) as minio:
        wait_until(lambda: answers(endpoint, "/minio/health/cluster"), minio)
        first, second = (Pod(tmp_path / name, values) for name in "ab")
        with first.started() as writer, second.started() as reader:
            put(writer, "web", tmp_path)
            assert "web" in cli(reader, "describe", "web")
    assert (bucket / "team/a/names").is_dir()
