"""The actions of Azure's gateways, and the storage blob in which Virtual WAN lists its sessions."""

import json
import time
from urllib.parse import urlsplit

from azure_operations import Reply, refusal

SIGNATURE = "the%2Bblobs%2Fsignature"


def client_configuration(resource):
    properties = resource.get("properties", {})
    return properties.get("vpnClientConfiguration") or properties


def radius_servers(resource):
    configuration = client_configuration(resource)
    servers = [configuration, *(configuration.get("radiusServers") or [])]
    return [server for server in servers if server.get("radiusServerAddress")]


def as_in_blob(sessions):
    users = {}
    for each in sessions:
        health = {key[0].upper() + key[1:]: each[key] for key in each.keys() - {"vpnUserName"}}
        users.setdefault(each["vpnUserName"], []).append(health | {"UserName": each["vpnUserName"]})
    healths = [{"UserName": name, "VpnConnectionHealths": own} for name, own in users.items()]
    pool = {
        "P2SConnectionConfigurationResourceId": "/pool",
        "UserNameVpnConnectionHealths": healths,
    }
    return json.dumps([pool]).encode("utf-8-sig")


class Actions:
    def __init__(self, operations):
        self.operations = operations
        self.sessions = {}  # By the gateway's id, in lower case.
        self.departed = []  # Sessions that have ended, and that the next list still shows.
        self.failing = set()  # These actions are accepted, and then fail.
        self.received = []  # Each action's name.
        self.blobs, self.signed = {}, set()
        self.last_disconnection = None

    def answer(self, action, resource, request):
        self.received.append(action)
        if action == "listradiussecrets":
            fields = ("radiusServerAddress", "radiusServerSecret")
            servers = [{f: each.get(f) for f in fields} for each in radius_servers(resource)]
            return Reply(200, self.operations.paged(servers))
        if action == "listservicesas":
            _, _, _, path = request["canonicalizedResource"].split("/", 3)
            self.signed.add(f"/blobs/{path}")
            query = f"sv=2015-04-05&sr=b&sp={request['signedPermission']}&sig={SIGNATURE}"
            return Reply(200, {"serviceSasToken": query})
        work = {
            "getvpnclientconnectionhealth": self.list,
            "getp2svpnconnectionhealth": self.count,
            "getp2svpnconnectionhealthdetailed": self.list_into_blob,
            "disconnectvirtualnetworkgatewayvpnconnections": self.disconnect,
            "disconnectp2svpnconnections": self.disconnect,
        }.get(action)
        if not work:
            return refusal(404, "NotFound")
        # The work goes on whether or not anyone asks for its outcome.
        result = None if action in self.failing else work(resource["id"].lower(), request)
        return self.operations.action(result)

    def list(self, key, _):
        shown, self.departed = self.sessions.get(key, []) + self.departed, []
        return self.operations.paged(shown)

    def count(self, key, _):
        health = {"vpnClientConnectionsCount": len(self.sessions.get(key, []))}
        return {"id": key, "properties": {"vpnClientConnectionHealth": health}}

    def list_into_blob(self, key, request):
        url = urlsplit(request["outputBlobSasUrl"])
        if url.path not in self.blobs or not url.query.endswith(SIGNATURE):
            return None
        self.blobs[url.path] = as_in_blob(self.sessions.get(key, []))
        return {"sasUrl": request["outputBlobSasUrl"]}

    def disconnect(self, key, request):
        """As in the one recording, an id that is not connected fails the request."""
        ended, sessions = set(request["vpnConnectionIds"]), self.sessions.get(key, [])
        if ended - {each["vpnConnectionId"] for each in sessions}:
            return None
        self.sessions[key] = [each for each in sessions if each["vpnConnectionId"] not in ended]
        self.last_disconnection = time.perf_counter()
        return {}

    def blob(self, method, address, headers):
        url = urlsplit(address)
        if "Authorization" in headers or url.path not in self.signed or SIGNATURE not in url.query:
            return Reply(403, b"", {"x-ms-error-code": "AuthenticationFailed"})
        if method == "PUT":
            self.blobs[url.path] = b""
            return Reply(201, b"")
        if method == "DELETE":
            del self.blobs[url.path]
            return Reply(202, b"")
        return Reply(200, self.blobs[url.path])
