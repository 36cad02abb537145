"""Sets the real az up for a cloud on loopback, by writing the files that it would write itself."""

import datetime
import functools
import json
import subprocess

ZERO = "00000000-0000-0000-0000-000000000000"
SUFFIX = "mock.invalid"  # Of the storage accounts' host names.
# Without this index az loads every module, which takes seconds. It mends one that lacks a command.
MODULES = {"account": "profile", "login": "profile", "cloud": "cloud", "rest": "util"}


@functools.cache
def az_version():
    asked = "from azure.cli.core import __version__; print(__version__)"
    return subprocess.check_output(["/usr/bin/python3", "-c", asked], text=True).strip()


def settings(host):
    """With an ADFS authority, no telemetry and a fresh version check, az looks for no other host."""
    served = ["resource_manager", "management"]
    served += ["active_directory_resource_id", "active_directory_graph_resource_id"]
    cloud = ["[mock]", "profile = latest", f"endpoint_active_directory = https://{host}/adfs"]
    cloud += [f"endpoint_{endpoint} = https://{host}" for endpoint in served]
    cloud += [f"suffix_storage_endpoint = {SUFFIX}"]
    checked = {
        "versions": {part: {"local": az_version()} for part in ("core", "azure-cli")},
        "update_time": datetime.datetime.now().strftime("%Y-%m-%d %H:%M:%S.%f"),
    }
    index = {word: [f"azure.cli.command_modules.{module}"] for word, module in MODULES.items()}
    index = {"version": az_version(), "cloudProfile": "latest", "commandIndex": index}
    return {
        "config": "[cloud]\nname = mock\n",
        "clouds.config": "\n".join(cloud) + "\n",
        "versionCheck.json": json.dumps(checked),
        "commandIndex.json": json.dumps(index),
    }


def login(subscriptions):
    """Each subscription has a tenant and a service principal of its own id. The first is the default."""
    accounts = [
        {
            "id": each,
            "name": f"Mock {each}",
            "state": "Enabled",
            "user": {"name": each, "type": "servicePrincipal"},
            "isDefault": each == subscriptions[0],
            "tenantId": each,
            "environmentName": "mock",
        }
        for each in subscriptions
    ]
    secrets = [{"client_id": id_, "tenant": id_, "client_secret": "mock"} for id_ in subscriptions]
    return {
        "azureProfile.json": "\ufeff" + json.dumps({"subscriptions": accounts}),
        "service_principal_entries.json": json.dumps(secrets),
    }


def set_up_az(directory, host, certificate, subscriptions):
    """Returns the environment for an az that is logged in to those subscriptions."""
    directory.mkdir(parents=True, exist_ok=True)
    for name, text in (settings(host) | (login(subscriptions) if subscriptions else {})).items():
        (directory / name).write_text(text, encoding="utf-8")
    return {
        "AZURE_CONFIG_DIR": str(directory),
        "AZURE_CORE_COLLECT_TELEMETRY": "false",
        "REQUESTS_CA_BUNDLE": str(certificate),
        "CURL_CA_BUNDLE": str(certificate),
        # Any other host would be asked for through the mock, which is no proxy.
        "HTTPS_PROXY": f"http://{host}",
        "HTTP_PROXY": f"http://{host}",
        "NO_PROXY": "127.0.0.1",
    }
