"""Renders the chart."""

import json

import yaml
from programs import DEPLOY, attempt, run

CHART = DEPLOY / "helm"

OPEN = {"insecure": True}
CPU = {"gpu": {"enabled": False}}
AUTOSCALED = {"autoscaling": {"enabled": True}}


def s3(**settings):
    keys = {"accessKeyId": "tester", "secretAccessKey": "a-secret-key"}
    return {"store": {"s3": {"bucket": "matrices"} | keys | settings}}


def tls(certificate, key):
    return {"certificate": certificate.read_text(), "key": key.read_text()}


def guarded(pair, token="a-token-of-the-test"):
    return {"tls": tls(*pair), "tokens": {"file": f"{token} tester admin *\n"}}


def _template(how, values, release):
    return how("helm", "template", release, CHART, "--values", "-", stdin=json.dumps(values))


def manifest(values, release="test"):
    return _template(run, values, release)


def refusal(values, release="test"):
    result = _template(attempt, values, release)
    assert result.returncode != 0
    return result.stderr


def render(values, release="test"):
    return [each for each in yaml.safe_load_all(manifest(values, release)) if each]


def every(objects, kind):
    return [each for each in objects if each["kind"] == kind]


def one(objects, kind):
    (found,) = every(objects, kind)
    return found


def pod(objects):
    return one(objects, "Deployment")["spec"]["template"]


def container(objects):
    (found,) = pod(objects)["spec"]["containers"]
    return found


def flags(objects):
    return dict(argument[2:].partition("=")[::2] for argument in container(objects)["args"])
