"""Azure as it really answers: late, in pages, busy, and with links that may lead anywhere."""

import itertools
import json
import select
import signal
import socket
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from azure_actions import SIGNATURE
from azure_api import NETWORK, ZERO
from azure_operations import Reply, refusal
from harness import sha1
from plans import root

CA = root()
ANN, BOB = CA.issue("ann"), CA.issue("bob")
VPN = f"{NETWORK}/virtualNetworkGateways/vpn"
WAN = f"{NETWORK}/vpnServerConfigurations/wan"
HUBS = [f"{NETWORK}/p2sVpnGateways/{name}" for name in ("north", "south")]
ACCOUNT = NETWORK.replace("Network", "Storage") + "/storageAccounts/lists"
LIST, END = "getvpnclientconnectionhealth", "disconnectvirtualnetworkgatewayvpnconnections"
# Asks for the authentication context that stands for a second factor.
CLAIMS = "eyJhY2Nlc3NfdG9rZW4iOnsiYWNycyI6eyJlc3NlbnRpYWwiOnRydWUsInZhbHVlcyI6WyJwMSJdfX19"


def gateway(*listed, **more):
    configuration = {
        "vpnClientRootCertificates": [{"name": "ca", "properties": {"publicCertData": CA.base64}}],
        "vpnClientRevokedCertificates": [
            {"name": each, "properties": {"thumbprint": each}} for each in listed
        ],
    }
    subnet = {"subnet": {"id": f"{NETWORK}/virtualNetworks/vpn/subnets/GatewaySubnet"}}
    properties = {"ipConfigurations": [{"properties": subnet}]}
    return {"properties": properties | {"vpnClientConfiguration": configuration | more}}


def settings(place, *ids, more=""):
    place.write(".certledger.toml", f"gateway-id = {json.dumps(ids, ensure_ascii=False)}\n{more}")


@pytest.fixture
def vpn(repo, azure):
    """bob is revoked in the ledger, but not at the gateway, where he and ann are connected."""
    azure.store(VPN, gateway())
    repo.cl("add", *(each.file(repo.at("../pem")) for each in (ANN, BOB)))
    settings(repo, VPN)
    repo.revoke("bob")
    repo.commit()
    for name in ("ann", "bob"):
        azure.connect(name)
    return azure.sign_in(repo)


def with_az(place, script):
    """`place`, with a shell script that stands before the real az."""
    tools = place.at("../tools")
    tools.write("az", f'#!/bin/sh\n{script}\nexec /usr/bin/az "$@"\n').chmod(0o755)
    return place.using(PATH=f"{tools.path}:{place.env['PATH']}")


def answering(part, reply, method=None):
    return lambda verb, path: reply if part in path and method in (None, verb) else None


@contextmanager
def serving(handler, tls=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.seen = []
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


class Stranger(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append(self.headers)
        self.send_error(404)

    do_POST = do_PUT = do_GET


class Proxy(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.server.seen.append(self.path)
        with socket.create_connection(("127.0.0.1", int(self.path.split(":")[1]))) as far:
            self.send_response(200)
            self.end_headers()
            other = {far: self.connection, self.connection: far}
            while data := (end := select.select(list(other), [], [])[0][0]).recv(65536):
                other[end].sendall(data)


def test_az_gives_one_token_and_4000_sessions_end_at_once(vpn, azure):
    place = with_az(vpn, 'echo "$1 $2" >>"$HOME/calls"')
    azure.operations.polls = 3
    for _ in range(4000):
        azure.connect("bob")
    place.cl("enforce")
    assert azure.revoked() == [BOB.sha1] and azure.connected() == ["ann"]
    assert azure.actions.received.count(END) == 1
    assert (vpn / "../home/calls").read_text() == "account get-access-token\n"


def test_a_token_that_expires_during_a_wait_is_renewed(vpn, azure):
    azure.tokens.uses = 6
    vpn.cl("enforce")
    assert azure.connected() == ["ann"] and azure.writes == 1 and len(azure.tokens.issued) > 1


def test_the_login_is_that_of_the_gateways_own_subscription_and_cloud(vpn, azure):
    other = ZERO.replace("0", "1")
    elsewhere = VPN.replace(ZERO, other).replace("/vpn/", "/Büro/")
    azure.store(elsewhere, gateway())
    azure.connect("bob", elsewhere)
    settings(vpn, VPN, elsewhere)
    vpn.cl("enforce", status=3).finds("not-in-azure").says("az login --tenant")
    place = azure.sign_in(vpn, [ZERO, other])
    place.using(AZURE_CLOUD_NAME="inactive").cl("enforce")
    assert azure.revoked(elsewhere) == [BOB.sha1] and azure.connected(elsewhere) == []

    # An az in a container keeps its files where they cannot be read.
    hidden = with_az(place, f"export AZURE_CONFIG_DIR='{place.env['AZURE_CONFIG_DIR']}'")
    hidden.using(AZURE_CONFIG_DIR=vpn / "../nowhere").cl("check-gateway")


def test_a_busy_neighbour_is_waited_out_and_its_change_is_kept(vpn, azure):
    azure.honours_etags, azure.throttles_every = False, 0
    azure.intercept = answering("", (409, "AnotherOperationInProgress"), "PUT")
    vpn.cl("enforce", "--timeout", "1", status=1).finds("gateway-busy")
    azure.intercept = answering("", (409, "ScopeLocked"), "PUT")
    vpn.cl("enforce", status=1).finds("azure-refused").says("az lock list")

    refusals = [(409, "AnotherOperationInProgress"), (429, "RetryableError")] * 3

    def neighbour(method, _):
        if method != "PUT" or not refusals:
            return None
        azure.store(VPN, gateway(*(sha1(n) for n in range(len(refusals), 7))))
        return refusal(*refusals.pop(), {"Retry-After": 0})

    azure.intercept = neighbour
    vpn.cl("enforce")
    assert azure.revoked() == sorted([BOB.sha1, *map(sha1, range(1, 7))])


def test_an_action_is_sent_once_and_only_its_success_counts(vpn, azure):
    azure.store(VPN, gateway(BOB.sha1))
    azure.actions.failing = {END}
    failed = vpn.cl("enforce", status=1).finds("operation-failed").says("InternalServerError")
    assert azure.actions.received.count(END) == 1 and azure.connected() == ["ann", "bob"]
    assert "az rest --method post" in failed.text

    def never_ending(_, path):
        azure.operations.polls = 10**6 if path.endswith(END) else azure.operations.polls

    azure.intercept, azure.throttles_every = never_ending, 0
    azure.operations.retry_after, azure.operations.polls = 1, 0
    slow = vpn.cl("enforce", "--timeout", "4", status=1).finds("timeout")
    slow.says("waiting for Azure to end sessions on vpn (0:0")
    assert azure.actions.received.count(END) == 2


def test_an_answer_that_is_no_list_of_sessions_is_not_an_empty_one(vpn, azure):
    for body in ({}, {"value": [{"vpnConnectionId": "1", "user": "bob"}]}, b"<html>"):
        azure.intercept = answering(LIST, Reply(200, body))
        vpn.cl("enforce", status=3).finds("azure-answer")


def test_a_session_that_has_just_ended_spares_no_other(vpn, azure):
    azure.connect("bob")
    azure.actions.departed = [azure.sessions[VPN.lower()].pop()]
    vpn.cl("enforce")
    assert azure.connected() == ["ann"] and azure.actions.received.count(END) == 2


def test_each_refusal_has_its_own_message(vpn, azure):
    challenge = {"WWW-Authenticate": f'Bearer error="insufficient_claims", claims="{CLAIMS}"'}
    azure.intercept = answering("", (401, "RequestDisallowedByAzure", challenge), "PUT")
    vpn.cl("enforce", status=1).finds("no-mfa").says(f"--tenant {ZERO} --claims-challenge {CLAIMS}")
    azure.intercept = answering("", (401, "InvalidAuthenticationToken"))
    vpn.cl("enforce", status=3).finds("no-login").says(f"az login --tenant {ZERO}")

    # A role on the gateway alone can update it, but cannot follow an operation.
    azure.intercept = answering("/locations/", (403, "AuthorizationFailed"))
    vpn.cl("enforce", status=3).finds("no-permission").says("on the whole resource group")
    assert azure.revoked() == [BOB.sha1]
    azure.intercept = answering(LIST, (403, "AuthorizationFailed"))
    vpn.cl("enforce", status=3).finds("no-permission").says(
        "virtualNetworkGateways/getVpnClientConnectionHealth/action"
    )


def test_the_token_reaches_no_other_server_and_no_output(vpn, azure):
    said = []
    with serving(Stranger, azure.tls) as stranger:
        there = f"127.0.0.1:{stranger.server_port}/subscriptions/x"
        for part, reply in [
            ("/vpn", Reply(307, None, {"Location": f"https://{there}"})),
            (LIST, Reply(202, None, {"Location": f"{azure.url}@{there}"})),
            (LIST, Reply(202, None, {"Azure-AsyncOperation": f"https://{there}"})),
            (LIST, Reply(200, {"value": [], "nextLink": f"https://{there}"})),
        ]:
            azure.intercept = answering(part, reply)
            said.append(vpn.cl("enforce", status=3).finds("azure-answer").text)

        # An update whose link leads elsewhere is followed by reading the gateway.
        azure.store(VPN, gateway())
        azure.operations.url = f"https://127.0.0.1:{stranger.server_port}"
        azure.intercept = lambda *_: None
        said.append(vpn.cl("enforce", status=3).text)
        assert azure.revoked() == [BOB.sha1] and stranger.seen == []

    azure.intercept = lambda *_: (400, "BadRequest", {}, f"Not {list(azure.tokens.issued)[-1]}!")
    said.append(
        vpn.cl("check", "--verbose", status=3)
        .finds("azure-refused")
        .says("BadRequest: Not ...!")
        .text
    )
    for token in azure.tokens.issued:
        assert not any(token in text for text in said)
        vpn.run("grep", "-rF", token, vpn.path, vpn.env["HOME"], status=1)


def test_it_takes_the_proxy_and_the_cas_that_az_takes(vpn, azure):
    own = f"export NO_PROXY=127.0.0.1 REQUESTS_CA_BUNDLE='{azure.certificate}'"
    place = with_az(vpn, own).using(REQUESTS_CA_BUNDLE=CA.file(vpn.at("../pem")))
    unverified = place.using(AZURE_CLI_DISABLE_CONNECTION_VERIFICATION=1)
    unverified.cl("enforce", status=3).finds("azure-untrusted").says("REQUESTS_CA_BUNDLE")
    assert azure.writes == 0

    with serving(Proxy) as proxy:
        address = f"http://127.0.0.1:{proxy.server_port}"
        place.using(REQUESTS_CA_BUNDLE="", HTTPS_PROXY=address, NO_PROXY="").cl("enforce")
        assert set(proxy.seen) == {azure.url.removeprefix("https://")}
    assert azure.connected() == ["ann"]


def test_a_gateway_that_hangs_holds_back_no_other_and_can_be_interrupted(vpn, azure):
    slow = f"{NETWORK}/virtualNetworkGateways/a-slow-one"
    azure.store(slow, gateway())
    settings(vpn, slow, VPN)
    ended, released = threading.Event(), threading.Event()

    def hang(_, path):
        if "a-slow-one" in path:
            released.wait(120)
        elif azure.connected(VPN) == ["ann"]:
            ended.set()

    azure.intercept = hang
    run = vpn.start("env", "--default-signal", "certledger", "enforce", stderr=subprocess.PIPE)
    try:
        assert ended.wait(100) and azure.revoked(VPN) == [BOB.sha1]
        run.send_signal(signal.SIGINT)
        assert run.wait(60) != 0
    finally:
        released.set()
        run.kill()


def test_virtual_wan_lists_its_sessions_in_a_blob(vpn, azure):
    roots = [{"name": "ca", "publicCertData": CA.base64}]
    hubs = [{"id": hub} for hub in HUBS]
    azure.store(WAN, {"properties": {"vpnClientRootCertificates": roots, "p2SVpnGateways": hubs}})
    azure.store(ACCOUNT, {"properties": {"primaryEndpoints": {"blob": f"{azure.url}/blobs/"}}})
    for hub, name in itertools.product(HUBS, ("ann", "bob")):
        azure.store(hub, {})
        azure.connect(name, hub)
    settings(vpn, WAN)
    vpn.cl("enforce", status=3).finds("sessions-unknown").says("sessions-container")
    assert azure.revoked(WAN) == [BOB.sha1]

    container = f"{ACCOUNT}/blobServices/default/containers/sessions"
    for bad in (f"https://127.0.0.1{container}", f"{container}/../x", ACCOUNT):
        settings(vpn, WAN, more=f'sessions-container = "{bad}"\n')
        vpn.refuses(2, "enforce").says("sessions-container")
    settings(vpn, WAN, more=f'sessions-container = "{container}"\n')
    quoting = (400, "InvalidUrl", {}, f"?sig={SIGNATURE} is wrong")
    azure.intercept = answering("north/getp2svpnconnectionhealthdetailed", quoting)
    assert (
        SIGNATURE not in vpn.cl("enforce", status=3).finds("azure-refused").says("InvalidUrl").text
    )
    assert [azure.connected(hub) for hub in HUBS] == [["ann", "bob"], ["ann"]]

    azure.intercept = lambda *_: None
    vpn.cl("enforce")
    assert SIGNATURE not in vpn.cl("check", "--verbose").says("/blobs/sessions/").text
    assert azure.connected(HUBS[0]) == ["ann"] and azure.actions.blobs == {}


def test_check_says_which_rights_would_be_missing_tonight(vpn, azure):
    radius = {"radiusServerAddress": "10.0.0.1", "radiusServerSecret": "hush"}
    azure.store(VPN, gateway(BOB.sha1, **radius))
    azure.sessions[VPN.lower()].pop()
    healthy = vpn.cl("check", "--verbose").says(f"GET {azure.url}{VPN}: 200", '"Succeeded"', "202")
    assert not any(word in healthy.text for word in ("warning", CA.base64[:40], "OVPN_"))

    network = [{"actions": ["Microsoft.Network/*"], "notActions": ["*/write", "*/disconnect*"]}]
    reader = [{"actions": ["*/read"], "notActions": ["*/locks/*"]}]
    azure.roles = lambda scope: network if scope == VPN.lower() else reader * ("subnets" in scope)
    lacking = vpn.cl("check", status=1).finds("no-permission")
    lacking.says("virtualNetworkGateways/write", "subnets/join/action on GatewaySubnet")
    lacking.says("GatewayVpnConnections/action")
    assert "Radius" not in lacking.text

    # Azure lists no roles for a classic administrator.
    azure.roles = lambda _: []
    vpn.cl("check")
    assert azure.writes == 0 and END not in azure.actions.received


def test_old_states_are_read_with_the_login_that_terraform_uses(repo):
    backend = {"storage_account_name": "a", "container_name": "c", "key": "k"}
    state = {"backend": {"type": "azurerm", "config": backend}}
    repo.at(".terraform").write("terraform.tfstate", json.dumps(state))
    place = with_az(repo, 'echo "$@" >&2; exit 1')
    for word, by_login in {"True": True, "TRUE": True, "1": True, "false": False}.items():
        said = place.using(ARM_USE_AZUREAD=word).cl("adopt", "--state-history", "--check", status=3)
        assert ("--auth-mode=login" in said.text) == by_login
