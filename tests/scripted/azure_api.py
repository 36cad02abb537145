"""Just enough of Azure's API, on loopback, for the real azurerm provider and the real az.

To certledger it answers late, in pages, with a 429 now and then, and with tokens that expire.
The provider would sleep for seconds at each of those, so it is answered at once.

It needs only Python, openssl and az, since tools/demo uses it too:

    azure_api.py DIRECTORY COMMAND...

runs the command with the provider and az logged in to a mock, whose files are kept in DIRECTORY.
"""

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
from urllib.parse import parse_qs, unquote

from az_profile import ZERO, set_up_az
from azure_actions import Actions, client_configuration, radius_servers
from azure_operations import PLACE, Operations, Reply, Tokens, refusal

NETWORK = f"/subscriptions/{ZERO}/resourceGroups/vpn/providers/Microsoft.Network"
AZ_LOGIN = ["az", "login", "--service-principal", "-u", ZERO, "-p", "mock", "--tenant", ZERO]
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
    def resource(self):
        return unquote(self.path.split("?")[0])

    @property
    def is_certledger(self):
        return self.headers.get("User-Agent", "").startswith("certledger/")

    def serve(self):
        api, key = self.server.api, self.resource.lower()
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if key.startswith("/blobs/"):
            reply = api.actions.blob(self.command, self.path, self.headers)
        elif not key.startswith("/subscriptions/"):
            reply = self.sign_in(body)
        else:
            reply = self.obstacle(key) or getattr(self, self.command.lower())(key, body)
        data = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        usual = {"Content-Type": "application/json", "Content-Length": len(data)}
        usual |= {} if self.is_certledger else {"Retry-After": 1}
        for name, value in (usual | reply.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PUT = do_DELETE = serve

    def obstacle(self, key):
        api = self.server.api
        if self.is_certledger:
            # An operation is in the first subscription, whoever began it.
            tenant = None if key.startswith(PLACE.lower()) else key.split("/")[2]
            if refused := api.tokens.refusal(self.headers["Authorization"], tenant):
                return refused
            if api.throttles_every and next(api.requests) % api.throttles_every == 0:
                return refusal(429, "TooManyRequests", {"Retry-After": 0})
        elif key.startswith(PLACE.lower()):
            return None
        found = api.intercept(self.command, key)
        return refusal(*found) if isinstance(found, tuple) else found

    def sign_in(self, body):
        api, url = self.server.api, self.server.api.url
        if self.command == "POST":
            token = api.tokens.issue(parse_qs(body.decode()).get("client_id", [ZERO])[0])
            seconds = Tokens.SECONDS if self.resource == "/adfs/token" else 3600
            return Reply(
                200, {"access_token": token, "token_type": "Bearer", "expires_in": seconds}
            )
        api.logins += self.resource == "/subscriptions"
        subscription = {"id": f"/subscriptions/{ZERO}", "subscriptionId": ZERO, "tenantId": ZERO}
        pages = {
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
        return (
            Reply(200, pages[self.resource]) if self.resource in pages else refusal(404, "NotFound")
        )

    def get(self, key, _):
        api, resources = self.server.api, self.server.resources
        if key.startswith(PLACE.lower()):
            return api.operations.poll(*key.split("/")[-2:])
        if key.endswith("/providers/microsoft.authorization/permissions"):
            return Reply(200, api.operations.paged(api.roles(key.rsplit("/providers/", 1)[0])))
        if key.endswith("/resources"):
            summaries = [
                {name: each.get(name) for name in ("id", "name", "location")}
                | {"type": "/".join(each["id"].split("/")[6:8])}
                for each in resources.values()
            ]
            return Reply(200, {"value": summaries})
        if key not in resources:
            return refusal(404, "ResourceNotFound")
        api.advance(key)
        return Reply(200, as_read(resources[key]))

    def post(self, key, body):
        holder, action = key.rsplit("/", 1)
        if holder not in self.server.resources:
            return refusal(404, "ResourceNotFound")
        request = json.loads(body or "null")
        return self.server.api.actions.answer(action, self.server.resources[holder], request)

    def put(self, key, body):
        api = self.server.api
        old = self.server.resources.get(key, {})
        if api.honours_etags and self.headers.get("If-Match", old.get("etag")) != old.get("etag"):
            return refusal(412, "PreconditionFailed")
        if key in api.updating:
            return refusal(409, "AnotherOperationInProgress")
        if is_gateway(key) and not self.server.may_update():
            return refusal(400, "GatewayUpdateFailed")
        fails = is_gateway(key) and api.failures > 0
        api.writes += is_gateway(key)
        api.failures -= fails
        reads = api.update_reads if is_gateway(key) else 0
        state = "Failed" if fails else "Succeeded"
        stored = as_read(api.store(self.resource, json.loads(body), state, reads))
        if fails or self.is_certledger:
            stored["properties"]["provisioningState"] = "Updating"
        # Without an operation to poll, the provider waits ten seconds before it looks again.
        polls = None if self.is_certledger else 0
        number = api.operations.begin(None if fails else {}, polls)
        headers = api.operations.unfinished(number, "Azure-AsyncOperation")
        return Reply(200, stored, headers | ({} if self.is_certledger else {"Retry-After": 1}))

    def delete(self, key, _):
        self.server.resources.pop(key, None)
        return Reply(200, {})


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
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(self.certificate, key)
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.socket = self.tls.wrap_socket(self.server.socket, server_side=True)
        self.url = f"https://127.0.0.1:{self.server.server_port}"
        self.server.resources = {}
        self.server.api, self.server.numbers = self, itertools.count(1)
        self.operations, self.tokens = Operations(self.url), Tokens()
        self.actions = Actions(self.operations)
        self.sessions = self.actions.sessions
        # It is asked before each write to a gateway, which is refused unless it answers True.
        self.server.may_update = lambda: True
        # It sees each request's method and path, and may answer: with a Reply, or with an error's
        # status and code.
        self.intercept = lambda method, path: None
        # What the login is said to be allowed at a path. Only `intercept` refuses anything.
        self.roles = lambda scope: [
            {"actions": ["*/read"], "notActions": []},
            {"actions": ["Microsoft.Network/*"], "notActions": []},
        ]
        self.throttles_every, self.requests = 7, itertools.count(1)
        self.honours_etags = True
        # So many of the next writes to a gateway are accepted, stay visible, and end as Failed.
        self.failures = 0
        # So many reads after a write to a gateway find it Updating.
        self.update_reads = 0
        self.writes = 0
        self.logins = 0  # How often `az login` has run.
        self.updating = {}

    def answer_at_once(self):
        self.throttles_every, self.operations.polls, self.operations.pages = 0, 0, 1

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

    def az_environment(self, directory, subscriptions=()):
        host = f"127.0.0.1:{self.server.server_port}"
        return set_up_az(directory, host, self.certificate, subscriptions)

    def environment(self):
        """For Terraform, and for an az that is logged in."""
        host = f"127.0.0.1:{self.server.server_port}"
        return self.az_environment(self.directory / "az-signed-in", [ZERO]) | {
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
    place, *command = sys.argv[1:]
    directory = Path(place)
    (directory / "mock_override.tf").write_text(OVERRIDE + NO_NETWORK)
    with AzureApi(directory) as api:
        environment = os.environ | api.environment()
        sys.exit(subprocess.run(command, env=environment).returncode)
