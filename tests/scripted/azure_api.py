"""Just enough of Azure's API, on loopback, for the real azurerm provider and the real az.

It needs only Python, openssl and az, since tools/demo uses it too:

    azure_api.py [--az] DIRECTORY COMMAND...

runs the command with the provider and az logged in to a mock, whose files are kept in DIRECTORY.
With --az, the login is made by `az login`, so that az is as slow as a user's.
"""

import base64
import copy
import datetime
import itertools
import json
import os
import ssl
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from az_profile import ZERO, set_up_az

NETWORK = f"/subscriptions/{ZERO}/resourceGroups/vpn/providers/Microsoft.Network"
AZ_LOGIN = ["az", "login", "--service-principal", "-u", ZERO, "-p", "mock", "--tenant", ZERO]
DISCONNECT = ("disconnectvirtualnetworkgatewayvpnconnections", "disconnectp2svpnconnections")
OVERRIDE = """provider "azurerm" {
  features {}
  enhanced_validation {
    locations          = false
    resource_providers = false
  }
}
"""


# Creating the network takes the provider most of a minute of waiting.
NO_NETWORK = f"""
resource "azurerm_virtual_network_gateway" "vpn" {{
  location            = "westeurope"
  resource_group_name = "vpn"
  ip_configuration {{
    public_ip_address_id = "{NETWORK}/publicIPAddresses/vpn"
    subnet_id            = "{NETWORK}/virtualNetworks/vpn/subnets/GatewaySubnet"
  }}
}}
"""


def is_gateway(path):
    return any(
        kind in path.lower() for kind in ("virtualnetworkgateways", "vpnserverconfigurations")
    )


def client_configuration(resource):
    properties = resource.get("properties", {})
    return properties.get("vpnClientConfiguration") or properties


def radius_servers(resource):
    configuration = client_configuration(resource)
    servers = [configuration, *(configuration.get("radiusServers") or [])]
    return [server for server in servers if server.get("radiusServerAddress")]


def as_read(resource):
    """Azure keeps RADIUS secrets out of what it answers."""
    shown = copy.deepcopy(resource)
    for server in radius_servers(shown):
        server.pop("radiusServerSecret", None)
    return shown


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    @property
    def url(self):
        return f"https://127.0.0.1:{self.server.server_port}"

    @property
    def resource(self):
        return self.path.split("?")[0]

    def answer(self, status, body, headers=None):
        data = b"" if body is None else json.dumps(body).encode()
        self.send_response(status)
        usual = {"Content-Type": "application/json", "Content-Length": len(data), "Retry-After": 1}
        for name, value in (usual | (headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def refuse(self, status, code):
        self.answer(status, {"error": {"code": code, "message": f"the mock says {code}"}})

    def link_to(self, result):
        name = f"/operations/{next(self.server.numbers)}"
        self.server.results[name] = result
        return f"{self.url}{name}?api-version=2024-01-01"

    def answer_later(self, result):
        self.answer(202, None, {"Location": self.link_to(result)})

    def serve(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if not self.resource.lower().startswith("/subscriptions/"):
            self.sign_in()
        elif refusal := self.server.api.intercept(self.command, self.resource.lower()):
            self.refuse(*refusal)
        else:
            getattr(self, self.command.lower())(json.loads(body or "null"))

    do_GET = do_POST = do_PUT = do_DELETE = serve

    def sign_in(self):
        url = self.url
        claims = [{"alg": "none"}, {"oid": ZERO, "tid": ZERO, "appid": ZERO}]
        token = "".join(
            base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") + "."
            for part in claims
        )
        subscription = {"id": f"/subscriptions/{ZERO}", "subscriptionId": ZERO, "tenantId": ZERO}
        pages = self.server.results | {
            "/metadata/endpoints": {
                "name": "Mock",
                "resourceManager": url,
                "microsoftGraphResourceId": url,
                "suffixes": {"storage": "mock.invalid", "keyVaultDns": "mock.invalid"},
                "authentication": {
                    "loginEndpoint": url,
                    "audiences": [url],
                    "tenant": "common",
                    "identityProvider": "AAD",
                },
            },
            "/adfs/.well-known/openid-configuration": {
                "issuer": f"{url}/adfs",
                "authorization_endpoint": f"{url}/adfs/authorize",
                "token_endpoint": f"{url}/adfs/token",
            },
            "/subscriptions": {
                "value": [subscription | {"displayName": "Mock", "state": "Enabled"}]
            },
        }
        if self.command == "POST":
            self.answer(200, {"access_token": token, "token_type": "Bearer", "expires_in": 3600})
        elif self.resource in pages:
            self.answer(200, pages[self.resource])
        else:
            self.refuse(404, "NotFound")

    def get(self, _):
        key, resources = self.resource.lower(), self.server.resources
        if key.endswith("/resources"):
            summaries = [
                {name: each.get(name) for name in ("id", "name", "location")}
                | {"type": "/".join(each["id"].split("/")[6:8])}
                for each in resources.values()
            ]
            self.answer(200, {"value": summaries})
        elif key in resources:
            self.server.api.advance(key)
            self.answer(200, as_read(resources[key]))
        else:
            self.refuse(404, "ResourceNotFound")

    def post(self, body):
        api = self.server.api
        key, action = self.resource.lower().rsplit("/", 1)
        sessions = api.sessions.get(key, [])
        if key not in self.server.resources:
            self.refuse(404, "ResourceNotFound")
        elif action == "listradiussecrets":
            fields = ("radiusServerAddress", "radiusServerSecret")
            servers = radius_servers(self.server.resources[key])
            self.answer(200, {"value": [{f: each.get(f) for f in fields} for each in servers]})
        elif action == "getvpnclientconnectionhealth":
            self.answer_later({"value": sessions})
        elif action == "getp2svpnconnectionhealth":
            health = {"vpnClientConnectionHealth": {"vpnClientConnectionsCount": len(sessions)}}
            self.answer_later({"id": key, "properties": health})
        elif action in DISCONNECT:
            ended = body["vpnConnectionIds"]
            api.sessions[key] = [each for each in sessions if each["vpnConnectionId"] not in ended]
            self.answer_later({})
        else:
            self.refuse(404, "NotFound")

    def put(self, resource):
        api, key = self.server.api, self.resource.lower()
        old = self.server.resources.get(key, {})
        if self.headers.get("If-Match", old.get("etag")) != old.get("etag"):
            return self.refuse(412, "PreconditionFailed")
        if key in api.updating:
            return self.refuse(409, "AnotherOperationInProgress")
        if is_gateway(key) and not self.server.may_update():
            return self.refuse(400, "GatewayUpdateFailed")
        operation = {"status": "Succeeded"}
        if is_gateway(key):
            api.writes += 1
            if api.failures:
                api.failures -= 1
                error = {"code": "InternalServerError", "message": "An error occurred."}
                operation = {"status": "Failed", "error": error}
        reads = api.update_reads if is_gateway(key) else 0
        stored = as_read(api.store(self.resource, resource, operation["status"], reads))
        if operation["status"] == "Failed":
            stored["properties"]["provisioningState"] = "Updating"
        # Without an operation to poll, the provider waits ten seconds before it looks again.
        return self.answer(200, stored, {"Azure-AsyncOperation": self.link_to(operation)})

    def delete(self, _):
        self.server.resources.pop(self.resource.lower(), None)
        self.answer(200, {})


class AzureApi:
    def __init__(self, directory):
        self.directory = directory.resolve()
        self.certificate, key = self.directory / "cert.pem", self.directory / "key"
        request = (
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=mock"
            " -addext subjectAltName=IP:127.0.0.1"
        )
        subprocess.run(
            ["openssl", *request.split(), "-keyout", key, "-out", self.certificate],
            capture_output=True,
            check=True,
        )
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(self.certificate, key)
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.socket = tls.wrap_socket(self.server.socket, server_side=True)
        self.server.resources = {}
        self.server.api, self.server.results, self.server.numbers = self, {}, itertools.count(1)
        # It is asked before each write to a gateway, which is refused unless it answers True.
        self.server.may_update = lambda: True
        # It sees each request's method and path, and may answer with an error's status and code.
        self.intercept = lambda method, path: None
        # So many of the next writes to a gateway are accepted, stay visible, and end as Failed.
        self.failures = 0
        # So many reads after a write to a gateway find it Updating.
        self.update_reads = 0
        self.writes = 0
        self.updating = {}
        self.sessions = {}

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()

    def store(self, path, resource, state="Succeeded", reads=0):
        """Keeps a resource, which is Updating for so many reads and then in `state`."""
        etag = f'W/"{next(self.server.numbers)}"'
        resource = resource | {"id": path, "name": path.split("/")[-1], "etag": etag}
        resource.setdefault("properties", {})["provisioningState"] = "Updating" if reads else state
        self.updating.pop(path.lower(), None)
        if reads:
            self.updating[path.lower()] = (reads, state)
        self.server.resources[path.lower()] = resource
        return resource

    def advance(self, key):
        if key not in self.updating:
            return
        reads, state = self.updating[key]
        if reads:
            self.updating[key] = (reads - 1, state)
        else:
            resource = self.server.resources[key]
            self.store(resource["id"], resource, state)

    def gateway(self, path=None):
        resources = self.server.resources
        return resources[path.lower() if path else next(filter(is_gateway, resources))]

    def state(self, path=None):
        return self.gateway(path)["properties"]["provisioningState"]

    def revoked(self, path=None):
        listed = client_configuration(self.gateway(path)).get("vpnClientRevokedCertificates") or []
        return sorted(item.get("properties", item)["thumbprint"] for item in listed)

    def connect(self, name, path=None, seconds_ago=3600):
        since = datetime.datetime.now(datetime.UTC) - datetime.timedelta(seconds=seconds_ago)
        session = {
            "vpnConnectionId": f"OVPN_{next(self.server.numbers)}",
            "vpnUserName": name,
            "vpnConnectionTime": since.strftime("%Y-%m-%dT%H:%M:%S"),
        }
        self.sessions.setdefault(self.gateway(path)["id"].lower(), []).append(session)
        return session["vpnConnectionId"]

    def connected(self, path=None):
        sessions = self.sessions.get(self.gateway(path)["id"].lower(), [])
        return sorted(each["vpnUserName"] for each in sessions)

    def az_environment(self, directory, signed_in=False):
        host = f"127.0.0.1:{self.server.server_port}"
        return set_up_az(directory, host, self.certificate, [ZERO] if signed_in else [])

    def environment(self):
        """For Terraform, and for an az that is logged in."""
        host = f"127.0.0.1:{self.server.server_port}"
        return self.az_environment(self.directory / "az-signed-in", signed_in=True) | {
            "SSL_CERT_FILE": self.certificate,
            "ARM_METADATA_HOSTNAME": host,
            "ARM_SUBSCRIPTION_ID": ZERO,
            "ARM_TENANT_ID": ZERO,
            "ARM_CLIENT_ID": ZERO,
            "ARM_CLIENT_SECRET": "mock",
            "ARM_USE_CLI": "false",
            "ARM_USE_MSI": "false",
            "ARM_USE_OIDC": "false",
            "ARM_RESOURCE_PROVIDER_REGISTRATIONS": "none",
            "ARM_PROVIDER_ENHANCED_VALIDATION": "false",
        }


if __name__ == "__main__":
    with_az = sys.argv[1] == "--az"
    place, *command = sys.argv[1 + with_az :]
    directory = Path(place)
    (directory / "mock_override.tf").write_text(OVERRIDE + NO_NETWORK)
    with AzureApi(directory) as api:
        environment = os.environ | api.environment()
        if with_az:
            environment |= api.az_environment(api.directory / "az")
            (api.directory / "az/commandIndex.json").unlink()
            subprocess.run(AZ_LOGIN, env=environment, check=True, stdout=subprocess.DEVNULL)
        sys.exit(subprocess.run(command, env=environment).returncode)
