"""The rules and the dashboard, on a real Prometheus that scrapes the real server."""

import json
import math
import re
from urllib.parse import urlencode

import pytest
import yaml
from chart import AUTOSCALED, OPEN, one, render, s3
from programs import (
    DEPLOY,
    SERVER,
    answers,
    attempt,
    cli,
    free_address,
    get,
    put,
    run,
    running,
    wait_until,
)

MONITORING = DEPLOY / "monitoring"
(GROUP,) = yaml.safe_load((MONITORING / "rules.yaml").read_text())["groups"]
ALERTS = [rule["alert"] for rule in GROUP["rules"] if "alert" in rule]
DASHBOARD = json.loads((MONITORING / "dashboard.json").read_text())
PANELS = [panel for panel in DASHBOARD["panels"] if panel["type"] != "row"]
VARIABLES = [each for each in DASHBOARD["templating"]["list"] if each["type"] == "query"]

LABEL_LIST = r"\b(?:by|without|on|ignoring|group_left|group_right)\s*\((.*?)\)"
SELECTOR = r"(?<![\w.])([a-zA-Z_][\w:]*+)(?!\s*\()(?:\{(.*?)\})?"
MATCHER = r'(\w+)(=~|!~|!=|=)"(.*?)"'


class Prometheus:
    def __init__(self, address):
        self.address = address
        self.moment = {}

    def ask(self, path, **parameters):
        status, body = get(self.address, f"/api/v1/{path}?{urlencode(parameters)}")
        assert status == 200, body
        return json.loads(body)["data"]

    def query(self, expression):
        return self.ask("query", query=expression, **self.moment)["result"]

    def holds_at_last_scrape(self, expression):
        """Later queries are of that moment too, as on a busy machine a later scrape may fail."""
        self.moment = {}
        for scrape in self.query("timestamp(sparsewire_ready)"):
            self.moment = {"time": scrape["value"][1]}
        return self.moment and self.query(expression)

    def unknown_in(self, expression):
        """The metrics, labels and values of labels that it names, and that no series has."""
        lists = re.findall(LABEL_LIST, expression)
        labels = set(re.findall(r"\w+", " ".join(lists))) - set(self.ask("labels"))
        selectors = []
        for metric, matchers in re.findall(SELECTOR, re.sub(LABEL_LIST, "", expression)):
            if metric in ("and", "or", "unless", "bool", "offset"):
                continue
            selectors.append(metric)
            for label, _, values in re.findall(MATCHER, matchers):
                selectors += [f'{metric}{{{label}=~"{value}"}}' for value in values.split("|")]
        assert selectors
        return sorted(labels) + [selector for selector in selectors if not self.query(selector)]


def expand(expression, **chosen):
    """As Grafana would, with All for each variable that is not chosen."""
    for variable in VARIABLES:
        name = variable["name"]
        expression = expression.replace(f"${name}", chosen.get(name, variable["allValue"]))
    return expression.replace("$__rate_interval", "10m")


def configuration(target):
    """With the labels that a ServiceMonitor gives."""
    targets = [{"targets": [target], "labels": {"namespace": "team", "pod": "replica"}}]
    return {
        "global": {"scrape_interval": "500ms", "evaluation_interval": "500ms"},
        "rule_files": [str(MONITORING / "rules.yaml")],
        "scrape_configs": [{"job_name": "any", "static_configs": targets}],
    }


@pytest.fixture(scope="module")
def prometheus(tmp_path_factory):
    directory = tmp_path_factory.mktemp("monitoring")
    grpc, http, prometheus = free_address(), free_address(), Prometheus(free_address())
    (directory / "config").write_text(json.dumps(configuration(http)))
    flags = [f"--listen={grpc}", f"--http={http}", f"--store={directory}/store", "--backend=cpu"]
    options = [f"--config.file={directory}/config", f"--storage.tsdb.path={directory}/series"]
    with (
        running(SERVER, *flags) as server,
        running("prometheus", *options, f"--web.listen-address={prometheus.address}") as scraper,
    ):
        wait_until(lambda: answers(prometheus.address, "/-/ready"), scraper)
        # A rate sees only what happens after the first scrape.
        wait_until(lambda: prometheus.query("sparsewire_ready == 1"), server, scraper)
        put(grpc, "web", directory, "--wait")
        assert cli(grpc, "describe", "absent", how=attempt).returncode != 0
        cli(grpc, "load", "web", "--concurrency=4", "--duration=300ms")
        seen = "instance:sparsewire_queue_seconds:mean2m > 0"
        wait_until(lambda: prometheus.holds_at_last_scrape(seen), server, scraper)
        yield prometheus


def test_the_rules_pass_their_tests():
    run("promtool", "check", "rules", "--lint-fatal", MONITORING / "rules.yaml")
    run("promtool", "test", "rules", MONITORING / "rules_test.yaml")


def test_every_alert_has_a_test_that_fires_it_and_one_that_does_not():
    tests = yaml.safe_load((MONITORING / "rules_test.yaml").read_text())["tests"]
    cases = [case for test in tests for case in test.get("alert_rule_test", [])]
    tested = {(case["alertname"], bool(case["exp_alerts"])) for case in cases}
    assert tested == {(alert, fires) for alert in ALERTS for fires in (True, False)}


def test_the_rules_and_the_dashboard_name_only_what_the_server_has(prometheus):
    expressions = [rule["expr"] for rule in GROUP["rules"]]
    expressions += [expand(target["expr"]) for panel in PANELS for target in panel["targets"]]
    assert [name for each in expressions for name in prometheus.unknown_in(each)] == []


@pytest.mark.parametrize(
    ("expression", "unknown"),
    [
        ("sparsewire_ready or rate(sparsewire_gone[1m])", "sparsewire_gone"),
        ('sparsewire_calls_total{status=~"OK|FINE"}', 'sparsewire_calls_total{status=~"FINE"}'),
        ('sparsewire_calls_total{code!="OK"}', 'sparsewire_calls_total{code=~"OK"}'),
        ("sum by (job, method) (sparsewire_calls_total)", "method"),
    ],
)
def test_a_name_that_the_server_lacks_is_noticed(prometheus, expression, unknown):
    assert prometheus.unknown_in(expression) == [unknown]


def test_every_rule_runs_and_a_healthy_server_fires_no_alert(prometheus):
    (group,) = prometheus.ask("rules")["groups"]
    assert [rule["health"] for rule in group["rules"]] == ["ok"] * len(GROUP["rules"])
    assert [rule["name"] for rule in group["rules"] if rule.get("state") == "firing"] == []


def test_every_threshold_is_compared_with_something(prometheus):
    """Two sides whose labels do not match give nothing, and such an alert could never fire."""
    for rule in GROUP["rules"]:
        expression, thresholds = re.subn(r" (>|>=|==) [\d.]+", " > bool 0", rule["expr"])
        if thresholds and "unless" not in expression:
            assert prometheus.query(expression), rule


@pytest.mark.parametrize("panel", PANELS, ids=lambda panel: panel["title"])
def test_every_query_of_the_dashboard_gives_numbers_and_follows_the_variables(prometheus, panel):
    for target in panel["targets"]:
        found = prometheus.query(expand(target["expr"]))
        assert found
        for series in found:
            assert math.isfinite(float(series["value"][1]))
            assert set(re.findall(r"{{(\w+)}}", target["legendFormat"])) <= series["metric"].keys()
        for variable in VARIABLES:
            assert not prometheus.query(expand(target["expr"], **{variable["name"]: "another"}))


def test_every_variable_of_the_dashboard_has_a_choice(prometheus):
    for variable in VARIABLES:
        selector, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
        assert prometheus.ask(f"label/{label}/values", **{"match[]": expand(selector)})


def test_the_adapters_rule_gives_the_autoscaler_its_metric(prometheus):
    (rule,) = yaml.safe_load((MONITORING / "prometheus-adapter.yaml").read_text())["rules"][
        "custom"
    ]
    (metric,) = one(render(OPEN | s3() | AUTOSCALED), "HorizontalPodAutoscaler")["spec"]["metrics"]
    assert metric["pods"]["metric"]["name"] == rule["name"]["as"]

    (series,) = prometheus.query(rule["seriesQuery"])
    fields = {
        "Series": series["metric"]["__name__"],
        "LabelMatchers": 'namespace="team",pod="replica"',
        "GroupBy": "pod",
    }
    query = re.sub(r"<<\.(\w+)>>", lambda field: fields[field[1]], rule["metricsQuery"])
    (sample,) = prometheus.query(query)
    assert sample["metric"] == {"pod": "replica"}
    assert float(sample["value"][1]) > 0
