"""The part of EC2 and ACM that a Client VPN endpoint needs, on loopback, for `aws` and Terraform."""

import base64
import datetime
import itertools
import json
import os
import re
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl
from xml.sax.saxutils import escape

from azure_mock import starter
from harness import ROOT

REGION = "eu-west-1"
OVERRIDE = """
provider "aws" {{
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_region_validation      = true
  skip_requesting_account_id  = true
  max_retries                 = 1
  endpoints {{
    acm = "{url}"
    ec2 = "{url}"
    iam = "{url}"
    sts = "{url}"
  }}
}}
"""


class ApiError(Exception):
    pass


def xml(value):
    if isinstance(value, dict):
        return "".join(f"<{key}>{xml(each)}</{key}>" for key, each in value.items())
    if isinstance(value, list):
        return "".join(f"<item>{xml(each)}</item>" for each in value)
    return escape(str(value))


def with_providers(place):
    """Adds the aws and local providers to a place that `offline` has prepared."""
    source = ROOT / ".cache/conda/aws/plugins"
    assert source.exists(), "the aws provider is missing: run tools/test"
    plugins = place.env["TF_CLI_ARGS_init"].removeprefix("-plugin-dir=")
    shutil.copytree(source, plugins, copy_function=starter, dirs_exist_ok=True)
    return place


class Aws:
    def __init__(self):
        self.endpoints, self.certificates, self.crls, self.connections = {}, {}, {}, {}
        self.calls = []
        self.failing = {}  # An error's code, by action.
        self.stubborn = {}  # By a connection's id: its status after a termination, or an error's code.
        self.owners = {}  # By an endpoint's id: the only access key that sees it.
        self.identity = (
            None  # The OIDC token for which a role's name is given out as an access key.
        )
        self.pending = 0  # How many more exports say so.
        self.after_import = None  # Is called once, as another writer.
        self.numbers = itertools.count(1)
        mock = self

        class Handler(BaseHTTPRequestHandler):
            def log_message(self, *_):
                pass

            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"])).decode()
                target = self.headers["X-Amz-Target"]
                key = re.search("Credential=([^/]*)|$", self.headers["Authorization"] or "")[1]
                status, text = mock.acm(target, body) if target else mock.ec2(body, key)
                self.send_response(status)
                self.send_header("Content-Length", str(len(text.encode())))
                self.end_headers()
                self.wfile.write(text.encode())

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()

    def reach(self, place):
        """`place`, with dummy credentials, and an `aws` that knows only this mock."""
        # Debian's aws is too old to take its endpoint from the environment.
        tools = place.at(f"{place.env['HOME']}/aws-bin")
        script = f'#!/bin/sh\nexec /usr/bin/aws --endpoint-url {self.url} "$@"\n'
        tools.write("aws", script).chmod(0o755)
        return place.using(
            PATH=f"{tools.path}{os.pathsep}{place.env['PATH']}",
            AWS_ACCESS_KEY_ID="dummy",
            AWS_SECRET_ACCESS_KEY="dummy",
            AWS_EC2_METADATA_DISABLED="true",
            AWS_ENDPOINT_URL=self.url,
            AWS_MAX_ATTEMPTS=1,
        )

    def imports(self):
        return self.calls.count("ImportClientVpnClientCertificateRevocationList")

    def connect(self, name, seconds_ago=3600):
        since = datetime.datetime.now(datetime.UTC) - datetime.timedelta(seconds=seconds_ago)
        connection = f"cvpn-connection-{next(self.numbers):017x}"
        self.connections[connection] = [name, "active", since.strftime("%Y-%m-%d %H:%M:%S")]
        return connection

    def connected(self):
        ended = ("terminating", "terminated")
        return {name for name, status, _ in self.connections.values() if status not in ended}

    def acm(self, target, body):
        action, request = target.split(".")[1], json.loads(body)
        arn = request.get("CertificateArn")
        if action == "ImportCertificate":
            arn = arn or f"arn:aws:acm:{REGION}:000000000000:certificate/{next(self.numbers):036d}"
            self.certificates[arn] = base64.b64decode(request["CertificateChain"]).decode()
        if arn not in self.certificates:
            return 400, json.dumps({"__type": "ResourceNotFoundException"})
        if action == "DeleteCertificate":
            del self.certificates[arn]
        described = {"CertificateArn": arn, "Type": "IMPORTED", "Status": "ISSUED"}
        return 200, json.dumps({"CertificateArn": arn, "Certificate": described, "Tags": []})

    def ec2(self, body, key):
        form = dict(parse_qsl(body))
        action = form["Action"]
        if action == "AssumeRoleWithWebIdentity":
            return self.assume_role(form)
        self.calls.append(action + (" (dry run)" if "DryRun" in form else ""))
        try:
            if action in self.failing:
                raise ApiError(self.failing[action])
            if self.owners.get(form.get("ClientVpnEndpointId"), key) != key:
                raise ApiError("InvalidClientVpnEndpointId.NotFound")
            if "DryRun" in form:
                raise ApiError("DryRunOperation")
            return 200, xml({f"{action}Response": self.answer(action, form)})
        except ApiError as error:
            found = {"Code": error, "Message": "The mock refuses this."}
            return 400, xml({"Response": {"Errors": {"Error": found}, "RequestID": "0"}})

    def assume_role(self, form):
        if form["WebIdentityToken"] != self.identity:
            return 400, xml({"ErrorResponse": {"Error": {"Code": "InvalidIdentityToken"}}})
        end = datetime.datetime.now(datetime.UTC) + datetime.timedelta(hours=1)
        keys = {"AccessKeyId": form["RoleArn"].rpartition("/")[2], "Expiration": end.isoformat()}
        keys |= dict.fromkeys(("SecretAccessKey", "SessionToken"), "dummy")
        result = {f"{form['Action']}Result": {"Credentials": keys}}
        return 200, xml({f"{form['Action']}Response": result})

    def create(self, form):
        name = f"cvpn-endpoint-{next(self.numbers):017x}"
        root = form.get("Authentication.1.MutualAuthentication.ClientRootCertificateChainArn")
        self.endpoints[name] = {
            "clientVpnEndpointId": name,
            "status": {"code": "pending-associate"},
            "clientCidrBlock": form.get("ClientCidrBlock"),
            "serverCertificateArn": form.get("ServerCertificateArn"),
            "splitTunnel": form.get("SplitTunnel"),
            "transportProtocol": "udp",
            "vpnPort": 443,
            "sessionTimeoutHours": 24,
            "connectionLogOptions": {"Enabled": "false"},
            "authenticationOptions": [
                {
                    "type": "certificate-authentication",
                    "mutualAuthentication": {"clientRootCertificateChain": root},
                }
            ],
        }
        return name

    def answer(self, action, form):
        if action == "CreateClientVpnEndpoint":
            return {"clientVpnEndpointId": self.create(form)}
        name = form.get("ClientVpnEndpointId") or form.get("ClientVpnEndpointId.1")
        if name not in self.endpoints:
            raise ApiError("InvalidClientVpnEndpointId.NotFound")
        if action == "DescribeClientVpnEndpoints":
            return {"clientVpnEndpoint": [self.endpoints[name]]}
        if action == "DeleteClientVpnEndpoint":
            return {"status": self.endpoints.pop(name)["status"]}
        if action == "ExportClientVpnClientCertificateRevocationList":
            if name not in self.crls:
                return {}
            status = "pending" if self.pending else "active"
            self.pending = max(self.pending - 1, 0)
            return {"certificateRevocationList": self.crls[name], "status": {"code": status}}
        if action == "ImportClientVpnClientCertificateRevocationList":
            self.crls[name] = form["CertificateRevocationList"]
            other, self.after_import = self.after_import, None
            if other:
                other()
            return {"return": "true"}
        if action == "DescribeClientVpnConnections":
            return self.page_of_connections(int(form.get("NextToken", 0)))
        if action == "TerminateClientVpnConnections":
            return {"clientVpnEndpointId": name} | self.terminate(form["ConnectionId"])
        raise ApiError("InvalidAction")

    def page_of_connections(self, start, size=2):
        every = [
            {
                "connectionId": key,
                "commonName": who,
                "connectionEstablishedTime": since,
                "status": {"code": status},
            }
            for key, (who, status, since) in self.connections.items()
        ]
        more = {"nextToken": start + size} if every[start + size :] else {}
        return {"connections": every[start : start + size]} | more

    def terminate(self, key):
        status = self.stubborn.get(key, "terminating")
        if status[0].isupper():
            raise ApiError(status)
        previous, self.connections[key][1] = self.connections[key][1], status
        change = {"previousStatus": {"code": previous}, "currentStatus": {"code": status}}
        return {"connectionStatuses": [{"connectionId": key} | change]}
