"""`enforce` and a live `check-gateway`, with the real az's login against the mock of Azure."""

import copy
import json
import os
import re
import shutil
import threading

import pytest
from azure_api import AZ_LOGIN, NETWORK, client_configuration
from deployment import OnAzure
from harness import BIN, BUILD, entries, sha1, without_last
from plans import gateway, pulled, root

CA, OTHER = root(), root("Other")
ANN, BOB, CY = (CA.issue(name) for name in ("ann", "bob", "cy"))
VPN = f"{NETWORK}/virtualNetworkGateways/vpn"
SECOND = f"{NETWORK}/virtualNetworkGateways/second"
LONG = pytest.mark.skipif(
    not os.environ.get("CERTLEDGER_TEST_LONG"), reason="only with tools/test --long"
)


def entry(thumbprint, name="portal"):
    return {"name": name, "properties": {"thumbprint": thumbprint}}


def resource(ca=CA, listed=(), **more):
    configuration = {
        "vpnClientRootCertificates": [
            {"name": "root", "properties": {"publicCertData": ca.base64}}
        ],
        "vpnClientRevokedCertificates": list(listed),
    }
    properties = {"vpnClientConfiguration": configuration | more, "unheardOf": [None, -1, 0.5]}
    return {"location": "westeurope", "tags": {"Büro": "a=b ##"}, "properties": properties}


def name_gateways(place, *ids):
    place.write(".certledger.toml", f"gateway-id = {json.dumps(ids)}\n")


@pytest.fixture
def vpn(repo, azure):
    """ann, bob and cy have certificates, and the settings name a gateway that refuses nobody."""
    azure.store(VPN, resource())
    repo.cl("add", *(each.file(repo.at("../pem")) for each in (ANN, BOB, CY)))
    name_gateways(repo, VPN)
    repo.commit()
    return azure.sign_in(repo)


def enforce(place, *flags, status=0):
    return place.cl("enforce", "--format", "json", *flags, status=status)


def check(place, *flags, status=0):
    return place.cl("check-gateway", "--format", "json", *flags, status=status)


def once(action):
    """An interceptor that acts on the first write only."""
    pending = [action]
    return lambda method, _: pending.pop()() if method == "PUT" and pending else None


def follow(place, result):
    """Runs the az command that a hint gives."""
    (command,) = re.findall(r"`(az rest [^`]*)`", result.err)
    place.run("sh", "-c", command)


def evidence(place, field):
    return [each for each in entries(place.ledger) if re.search(rf"\b{field} = \[", each)]


def test_it_adds_waits_disconnects_and_changes_nothing_else(vpn, azure):
    azure.store(VPN, resource(listed=[entry(sha1(1))]))
    before = copy.deepcopy(azure.gateway())
    for name in ("ann", "BOB", "stranger"):
        azure.connect(name)
    vpn.revoke("bob")
    lacking = check(vpn, status=1)
    assert lacking.codes() == {"missing-revocation", "still-connected"}
    named = {f["code"]: re.findall("ann|BOB|stranger", str(f)) for f in lacking.json["findings"]}
    assert named["still-connected"] == ["BOB"]
    assert named["connected-without-certificate"] == ["stranger"]
    vpn.cl("enforce", "--dry-run").says("To add to vpn:\n  bob (", "To disconnect from vpn:\n  BOB")
    assert azure.writes == 0 and len(azure.connected()) == 3

    azure.update_reads = 1
    vpn.cl("enforce").says(
        "waiting for the update of vpn",
        "vpn now refuses:\n  bob (",
        "Disconnected from vpn:\n  BOB",
    )
    assert azure.connected() == ["ann", "stranger"]
    (listed,) = vpn.cl("tfvars", "-o", "-", "--shape", "list").json["revoked_certificates"]
    client_configuration(before)["vpnClientRevokedCertificates"].append(
        entry(BOB.sha1, listed["name"])
    )
    assert azure.gateway() == before | {"etag": azure.gateway()["etag"]}
    assert evidence(vpn, "refused")

    ledger = vpn.ledger
    assert enforce(vpn).json["gateways"][0]["state"] == "unchanged"
    assert azure.writes == 1 and vpn.ledger == ledger


def test_a_failed_update_is_no_pass_and_is_written_again(vpn, azure):
    vpn.revoke("bob")
    azure.connect("bob")
    azure.failures = 1
    assert enforce(vpn, status=1).says("InternalServerError").codes() == {
        "update-failed",
        "still-connected",
    }
    assert azure.revoked() == [BOB.sha1] and azure.state() == "Failed"
    assert evidence(vpn, "failed") and not evidence(vpn, "refused")
    assert check(vpn, status=1).codes() == {"gateway-failed", "still-connected"}
    assert enforce(vpn).json["gateways"][0]["disconnected"] == ["bob"]
    assert azure.state() == "Succeeded" and azure.writes == 2 and evidence(vpn, "refused")


def test_it_waits_for_others_and_keeps_their_changes(vpn, azure):
    vpn.revoke("bob")
    azure.store(VPN, resource(), reads=1000)
    azure.throttles_every = 0
    assert enforce(vpn, "--timeout", "2", status=1).codes() == {"timeout", "missing-revocation"}
    assert azure.writes == 0

    def portal():
        azure.store(VPN, resource(listed=[entry(sha1(1))]))

    azure.store(VPN, resource(), reads=3)
    azure.intercept = once(portal)
    enforce(vpn).says("waiting for an earlier update", "someone else has changed vpn")
    assert azure.revoked() == sorted([sha1(1), BOB.sha1])


def test_each_obstacle_is_named_and_running_again_finishes(repo, azure):
    azure.store(VPN, resource())
    repo.cl("add", BOB.file(repo))
    repo.revoke("bob")
    name_gateways(repo, VPN)
    ledger = repo.ledger

    tools = repo.at("../tools")
    (tools / "git").symlink_to(shutil.which("git"))
    assert enforce(repo.using(PATH=f"{BIN}:{tools.path}"), status=3).codes() == {"no-az"}
    place = azure.with_az(repo)
    assert enforce(place, status=3).says("az login").codes() == {"no-login"}
    assert check(place, status=3).codes() == {"no-login"}
    place.run(*AZ_LOGIN)
    azure.intercept = lambda *_: (429, "TooManyRequests")
    assert enforce(place, "--timeout", "1", status=3).codes() == {"throttled"}
    azure.intercept = lambda *_: (503, "ServiceUnavailable")
    assert enforce(place, "--timeout", "1", status=3).codes() == {"azure-unreachable"}
    assert repo.ledger == ledger
    azure.intercept = once(lambda: (403, "AuthorizationFailed"))
    denied = enforce(place, status=1).says("virtualNetworkGateways/write")
    assert denied.codes() == {"no-permission", "missing-revocation"} and azure.revoked() == []

    azure.intercept = once(lambda: (429, "TooManyRequests"))
    assert enforce(place).json["findings"] == []
    assert azure.revoked() == [BOB.sha1]


@LONG
def test_an_azure_that_hangs(vpn, azure):
    released = threading.Event()
    azure.intercept = lambda *_: released.wait(60) and None
    vpn.revoke("bob")
    assert enforce(vpn, "--timeout", "1", status=3).codes() == {"azure-unreachable"}
    released.set()
    enforce(vpn)
    assert azure.revoked() == [BOB.sha1]


def test_an_id_is_only_ever_the_path_of_a_gateway(team):
    # No az can be found here, so none could be given one of these.
    place = team.using(PATH=BIN)
    for bad in (
        f"https://127.0.0.1{VPN}",
        f"//127.0.0.1{VPN}",
        f"@127.0.0.1{VPN}",
        f"{VPN}?api-version=1",
        f"{VPN}/../other",
        f"{VPN}%2F",
        f"{VPN}\n",
        VPN.replace("/vpn/", "/../"),
        VPN.replace("virtualNetworkGateways", "virtualNetworks"),
        VPN.replace("00000000-", "{subscri-", 1),
    ):
        place.refuses(2, "enforce", "--gateway-id", bad)
        name_gateways(team, VPN, bad)
        place.refuses(2, "check-gateway").says(".certledger.toml")
        (team / ".certledger.toml").unlink()
    assert enforce(place, status=3).says("--gateway-id").codes() == {"no-gateway"}


def test_the_state_adds_gateways_and_blocks_none(vpn, azure):
    azure.store(SECOND, resource())
    managed = gateway([CA], name="second")
    managed.before["id"] = SECOND
    vpn.write("terraform.tfstate", "{ damaged")
    vpn.revoke("bob")
    assert enforce(vpn, status=3).codes() == {"state-unseen"}
    assert (azure.revoked(VPN), azure.revoked(SECOND)) == ([BOB.sha1], [])

    provider = '"provider": "provider[\\"registry.terraform.io/hashicorp/azurerm\\"]", "mode"'
    vpn.write("terraform.tfstate", pulled(managed).replace('"mode"', provider))
    vpn.write(".certledger.toml", f'gateway-id = ["{VPN}"]\ngateway = ["*.vpn"]\n')
    vpn.revoke("cy")
    azure.intercept = lambda _, path: (403, "AuthorizationFailed") if "second" in path else None
    assert enforce(vpn, status=3).codes() == {"no-permission"}
    assert len(azure.revoked(VPN)) == 2 and evidence(vpn, "failed")

    # Both updates are under way before either has ended.
    both = threading.Barrier(2, timeout=60)
    azure.intercept = lambda *_: None
    azure.server.may_update = lambda: both.wait() >= 0
    vpn.revoke("ann")
    enforce(vpn)
    assert len(azure.revoked(VPN)) == len(azure.revoked(SECOND)) == 3


def test_a_gateway_of_another_ca_is_no_evidence(vpn, azure):
    azure.store(VPN, resource(OTHER))
    vpn.revoke("bob")
    azure.connect("bob")
    ledger = vpn.ledger
    assert enforce(vpn, status=1).codes() == {"foreign-gateway"}
    assert check(vpn, status=1).codes() == {"foreign-gateway"}
    assert vpn.ledger == ledger and azure.connected() == ["bob"]

    intermediate = OTHER.issue("Root", ca=True, key=CA.key).file(vpn.at("../pem"))
    assert enforce(vpn, "--ca", intermediate).json["recorded"]
    assert azure.connected() == []


def test_a_radius_secret_is_kept_or_nothing_is_written(vpn, azure):
    servers = [
        {"radiusServerAddress": f"10.0.0.{n}", "radiusServerSecret": f"hush{n}"} for n in (1, 2)
    ]
    types = ["Certificate", "Radius"]
    azure.store(VPN, resource(radiusServers=copy.deepcopy(servers), vpnAuthenticationTypes=types))
    vpn.revoke("bob")
    azure.intercept = lambda _, path: (403, "AuthorizationFailed") if "secrets" in path else None
    assert enforce(vpn, status=1).finds("radius-secret").says(
        "10.0.0.1 and 10.0.0.2", "listAllRadiusServersSecrets/action"
    ).codes() == {"radius-secret"}
    assert azure.writes == 0
    azure.intercept = once(lambda: (400, "BadSecret", {}, "hush2 is too short"))
    assert "hush" not in enforce(vpn, status=1).finds("azure-refused").says("BadSecret").text
    assert "hush" not in enforce(vpn).text + vpn.cl("check", "--verbose").text
    assert client_configuration(azure.gateway())["radiusServers"] == servers
    assert azure.revoked() == [BOB.sha1]
    for directory in (vpn.env["HOME"], vpn.env["AZURE_CONFIG_DIR"]):
        vpn.run("grep", "-r", "hush", directory, status=1)


def test_a_full_list_takes_the_stolen_key_first(vpn, azure):
    azure.store(VPN, resource(listed=[entry(sha1(n), f"old{n}") for n in range(299)]))
    vpn.revoke("ann", "--reason", "keyCompromise")
    vpn.revoke("bob", "cy")
    azure.connect("ann")
    full = (
        enforce(vpn, status=1)
        .finds("over-limit")
        .says("no room for 2", "certledger prune", "certledger retire")
    )
    assert full.codes() == {"over-limit"}
    assert len(azure.revoked()) == 300 and ANN.sha1 in azure.revoked() and azure.connected() == []


def test_a_stolen_key_ends_only_the_sessions_that_may_be_its_own(vpn, azure):
    vpn.cl("add", CA.issue("ann").file(vpn.at("../pem")), "--name", "Ann's new laptop")
    vpn.cl("add", CA.issue("cy").file(vpn.at("../pem")))
    vpn.revoke(ANN.sha1, "--reason", "keyCompromise")
    vpn.revoke(CY.sha1, "--reason", "superseded")
    azure.connect("ann")
    azure.connect("cy")
    azure.intercept = lambda _, path: (403, "AuthorizationFailed") if "disconnect" in path else None
    denied = vpn.cl("enforce", status=3).finds("no-permission").says("cannot end sessions on vpn")
    assert azure.connected() == ["ann", "cy"]
    azure.intercept = lambda *_: None
    follow(vpn, denied)
    assert azure.connected() == []

    azure.connect("cy", seconds_ago=-60)
    azure.connect("ann")
    later = azure.connect("ann", seconds_ago=-60)
    enforce(vpn)
    assert azure.connected() == ["ann", "cy"] and later in json.dumps(azure.sessions)


def test_a_checkout_that_is_behind_detached_dirty_or_shallow(vpn, azure):
    old = vpn.clone("old").using(CERTLEDGER_KEY="/nonexistent")
    vpn.revoke("bob")
    vpn.commit()
    vpn.git("checkout", "-qb", "proposal")
    vpn.revoke("ann")
    vpn.commit()
    vpn.git("checkout", "-q", "main")
    old.git("fetch", "-q")
    old.git("checkout", "-q", "--detach")
    old.write("notes", "dirty")
    assert enforce(old).codes("warning") == {"behind"}
    assert azure.revoked() == [BOB.sha1]

    azure.store(VPN, resource())
    shallow = vpn.clone("shallow", "--depth", "1")
    enforce(shallow, status=3).says("only the file's revocations", "not recorded in the ledger")
    assert azure.revoked() == [BOB.sha1]


def test_only_what_verifies_is_listed(vpn, azure):
    vpn.revoke("bob")
    vpn.commit()
    whole = vpn.ledger
    vpn.ledger = without_last(whole)
    assert enforce(vpn).codes("warning") == {"lost-entry"}
    assert azure.revoked() == [BOB.sha1]

    azure.store(VPN, resource())
    vpn.ledger = whole + entries(whole)[-1].replace(BOB.sha1, ANN.sha1).replace("bob", "ann")
    assert enforce(vpn, status=1).codes() == {"unverified"}
    assert azure.revoked() == [BOB.sha1]
    vpn.cl("repair")

    # Someone else's ledger in its place locks nobody out.
    azure.store(VPN, resource())
    other = vpn.at("../other")
    other.git("init", "-q")
    other.cl("init")
    other.add("ann", 1)
    other.revoke("ann")
    vpn.ledger = other.ledger
    assert enforce(vpn, status=1).codes() == {"unverified"}
    assert azure.revoked() == [BOB.sha1]


def test_with_main_broken_one_command_revokes_and_terraform_then_agrees(repo, azure):
    deployment = OnAzure(repo, azure, users=["ann", "bob", "cy"])
    place = azure.sign_in(deployment.place)
    place.cl("apply", "--yes", "--commit")
    bob = deployment.held()["bob"]
    name_gateways(place, VPN)
    place.write("broken.tf", 'resource "half" {')
    place.commit()
    azure.connect("bob")

    # It cannot look for a newer certificate of bob's in the state, and fails for that alone.
    result = place.cl("revoke", "bob", "--now", "--yes", "--commit", status=3)
    assert result.finds("state-unseen").says("vpn now refuses").err.count("\nerror: ") == 1
    assert azure.revoked() == [bob] and azure.connected() == []
    assert place.git("status", "--porcelain") == ""

    (place / "broken.tf").unlink()
    (place / ".certledger.toml").unlink()
    deployment.set(users={"ann": 1, "cy": 1})
    writes = azure.writes
    place.cl("apply", "--yes")
    assert azure.writes == writes
    assert check(place).json["findings"] == []


def test_an_az_that_prints_more_than_its_answer(vpn):
    tools = vpn.at("../tools")
    real = shutil.which("az", path=vpn.env["PATH"])
    tools.write("az", f'#!/bin/sh\necho Welcome\nexec "{real}" "$@"\n').chmod(0o755)
    wrapped = vpn.using(PATH=f"{tools.path}:{vpn.env['PATH']}")
    assert check(wrapped, status=3).codes() == {"az-failed"}
    check(vpn)


@pytest.mark.packaged
def test_a_libcurl_that_does_not_load(vpn):
    libraries = vpn.at("../lib")
    libraries.write("libcurl.so.4", "")
    # The portable archive brings its own.
    broken = vpn.using(LD_LIBRARY_PATH=libraries.path, PATH=f"{BUILD}:{vpn.env['PATH']}")
    assert check(broken, status=3).codes() == {"no-libcurl"}
