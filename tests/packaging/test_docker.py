"""What can be checked of docker/ without an engine."""

import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import trustme
import yaml

from sidecar.settings import SETTINGS, load_settings
from tests.serving import clean_environment, running_sidecar
from tests.web.wire import refusing_url

DOCKER = Path(__file__).parents[2] / "docker"


def settings_of(variables):
    assert {name.removeprefix("SHOC_").lower() for name in variables} <= SETTINGS.keys()
    return load_settings(None, variables, {})


def test_compose_chains_its_services_and_publishes_on_loopback_only():
    services = yaml.safe_load((DOCKER / "compose.yaml").read_text())["services"]
    assert {port.split(":")[0] for service in services.values() for port in service["ports"]} == {"127.0.0.1"}
    settings = settings_of(services["sidecar"]["environment"])
    assert urlsplit(settings.backend[0]).hostname in services
    assert f"//sidecar:{settings.port}" in services["dashboards"]["environment"]["OPENSEARCH_HOSTS"]
    assert int(services["sidecar"]["stop_grace_period"].removesuffix("s")) > settings.drain_timeout


def test_the_kubernetes_sidecar_serves_only_its_own_pod():
    pod = yaml.safe_load((DOCKER / "kubernetes.yaml").read_text())["spec"]["template"]["spec"]
    [sidecar], [application] = pod["initContainers"], pod["containers"]
    settings = settings_of({each["name"]: each["value"] for each in sidecar["env"]})
    assert settings.host == "127.0.0.1"
    assert f"//{settings.host}:{settings.port}" in application["env"][0]["value"]
    assert pod["terminationGracePeriodSeconds"] > settings.drain_timeout


def healthcheck(url, *arguments, **variables):
    environment = clean_environment({"SHOC_PORT": str(urlsplit(url).port), **variables})
    return subprocess.run([sys.executable, DOCKER / "healthcheck.py", *arguments], env=environment).returncode


def test_the_health_check(sidecar_url, tmp_path):
    assert healthcheck(sidecar_url) == healthcheck(sidecar_url, "ready") == 0

    pem = tmp_path / "server.pem"
    trustme.CA().issue_cert("search.example").private_key_and_cert_chain_pem.write_to_path(pem)
    with refusing_url() as nobody, running_sidecar(nobody, "--tls-cert", pem) as orphan:
        assert healthcheck(nobody) == 1
        assert healthcheck(orphan.url, SHOC_TLS_CERT=str(pem)) == 0
        assert healthcheck(orphan.url, "ready", SHOC_TLS_CERT=str(pem)) == 1
