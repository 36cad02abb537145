"""A live gateway against the ledger, and a plan in a review."""

import json

import pytest
from harness import sha1
from plans import Resource, created, gateway, held, plan, root, shown, sync

CA, NEXT = root(), root("Next")
ANN, BOB, CY = (CA.issue(name) for name in ("ann", "bob", "cy"))
VPN = gateway([CA])


def printed_by(tool, listed, roots=(CA,)):
    def entries(key, values):
        flat = [{"name": f"entry{n}", key: value} for n, value in enumerate(values)]
        nested = [{"name": each.pop("name"), "properties": each} for each in map(dict, flat)]
        return nested if tool == "arm" else flat

    revoked = entries("thumbprint", [getattr(each, "sha1", each) for each in listed])
    configuration = {
        "vpnClientRevokedCertificates": revoked,
        "vpnClientRootCertificates": entries("publicCertData", [each.base64 for each in roots]),
    }
    whole = {"vpnClientConfiguration": configuration}
    if tool == "powershell":
        text = json.dumps(whole, indent=4)
        for key in ("vpnClient", "thumbprint", "name", "publicCertData"):
            text = text.replace(f'"{key}', f'"{key[0].upper()}{key[1:]}')
        return text.replace("\n", "\r\n").encode("utf-16")
    if tool == "refresh-only":
        return plan(held(ANN), held(BOB), gateway(roots, listed))
    return json.dumps({"arm": {"properties": whole}, "az": whole, "query": revoked}[tool])


@pytest.fixture
def deployed(repo):
    sync(repo, shown(held(ANN), held(BOB), held(CY), VPN))
    repo.revoke("cy")
    repo.commit()
    return repo


def drift(place, text, *flags, status=0):
    return place.cl("check-gateway", "-", "--format", "json", *flags, stdin=text, status=status)


@pytest.mark.parametrize("tool", ["az", "arm", "powershell", "query", "refresh-only"])
def test_drift_both_ways(deployed, tool):
    assert drift(deployed, printed_by(tool, [CY])).json["findings"] == []
    lacking = (
        drift(deployed, printed_by(tool, []), status=1).finds("missing-revocation").says(CY.sha1)
    )
    assert lacking.codes() == {"missing-revocation"}
    extra = drift(deployed, printed_by(tool, [CY.sha1.lower(), BOB, sha1(1)]))
    assert extra.says("bob (", sha1(1)).codes("warning") == {"unrecorded-revocation"}


def test_a_retired_root_on_a_live_gateway(deployed):
    rotated = printed_by("az", [], [NEXT])
    deployed.cl(
        "retire", CA.file(deployed), "--proof", "-", "--yes", "--allow-mass-revoke", stdin=rotated
    )
    drift(deployed, rotated)
    assert drift(deployed, printed_by("az", [], [NEXT, CA]), status=1).codes() == {"retired-root"}
    assert drift(deployed, "[]", status=3).codes() == {"unknown-root"}


def test_what_shows_no_live_gateway(deployed):
    for text in ("", "{}", '{"name": "site-to-site", "vpnClientConfiguration": null}', '{"vpn'):
        deployed.refuses(2, "check-gateway", "-", stdin=text)
    assert drift(deployed, plan(held(ANN), held(BOB)), status=1).codes() == {"no-gateway"}
    whole = gateway([CA], [CY])
    assert drift(deployed, plan(held(ANN), held(BOB), VPN.becomes(whole)), status=1).codes() == {
        "missing-revocation"
    }
    assert drift(deployed, plan(held(ANN), whole), status=1).codes() == {"unrevoked-removal"}
    vanished = plan(resource_drift=[whole.does("delete").change()])
    assert drift(deployed, vanished, status=1).codes() == {"gateway-removed"}
    assert drift(deployed, shown(held(ANN), held(BOB), whole), status=3).codes() == {"not-live"}


def review(place, text, *flags, status=0):
    keyless = place.using(CERTLEDGER_KEY="/nonexistent")
    return keyless.cl("diff", "--plan", "-", *flags, stdin=text, status=status)


def test_a_review_shows_who_gains_and_loses_access(deployed):
    vpn = gateway([CA], [CY])
    dee = created(
        'tls_locally_signed_cert.user["dee"]', cert_request_pem=CA.issue("*dee*").request()
    )
    text = plan(held(ANN).renews(), held(BOB).does("delete"), dee, vpn)
    result = review(deployed, text).says(
        "bob loses access, for good", "ann renews", "*dee* joins", "3 of 300"
    )
    assert "changes no ledger" not in result.text and "warning" not in result.text
    review(deployed, text, "--format", "markdown").says("bob will lose access", "`*dee*` joins")
    access = review(deployed, text, "--format", "json").json["access"]
    assert [each["thumbprint"] for each in access["losing"]] == [BOB.sha1]

    review(deployed, plan(held(ANN), held(BOB), vpn)).says("nobody gains or loses access")
    review(deployed, plan(held(ANN), vpn)).says("bob loses access")
    review(deployed, plan(held(ANN), held(BOB), VPN)).says("cy loses access")
    review(deployed, plan(held(ANN), held(BOB).does("delete"))).says("bob loses access")
    reissued = review(deployed, plan(held(ANN), created(held(BOB).address), vpn)).says("bob renews")
    assert "joins" not in reissued.text
    # Under `count`, someone else's certificate can take a leaver's address.
    shifted = held(BOB).renews(cert_request_pem=CA.issue("eve").request())
    review(deployed, plan(held(ANN), shifted, vpn)).says("bob loses access", "eve joins")
    second_root = vpn.becomes(gateway([CA, NEXT], [CY]))
    review(deployed, plan(held(ANN), held(BOB), second_root)).says("a new root, CN=Next")


def test_a_review_of_a_plan_that_it_cannot_see_into(deployed):
    for text, flags in (
        (plan(held(ANN), VPN, errored=True), ()),
        (plan(created("null_resource.other")), ()),
        (plan(held(ANN), held(BOB), VPN), ("--match", "typo")),
    ):
        assert "nobody gains" not in review(deployed, text, *flags, status=1).text
    review(deployed, shown(VPN), status=2).says("not a plan")


@pytest.mark.parametrize(
    ("state", "code", "status"),
    [("Failed", "gateway-failed", 1), ("Updating", "gateway-updating", 3), ("Succeeded", None, 0)],
)
def test_a_list_counts_only_if_its_update_succeeded(deployed, state, code, status):
    said = {"provisioningState": state}
    az, arm = (json.loads(printed_by(tool, [CY])) for tool in ("az", "arm"))
    arm["properties"] |= said
    body = json.loads(printed_by("arm", [CY]))
    kind = "Microsoft.Network/virtualNetworkGateways@2024-05-01"
    azapi = Resource(
        "azapi_resource.vpn", {"type": kind, "body": body, "output": {"properties": said}}
    )
    for text in (
        json.dumps(az | said),
        json.dumps(az | {"ProvisioningState": state}).encode("utf-16"),
        json.dumps({"value": [arm]}),
        json.dumps(
            {"vpnClientRevokedCertificates": [{"name": "cy", "thumbprint": CY.sha1} | said]}
        ),
        json.dumps([{"name": "cy", "thumbprint": CY.sha1} | said]),
        f"Name  ProvisioningState  Thumbprint\n----  -----------------  {'-' * 40}\n"
        f"cy    {state:17}  {CY.sha1}\n",
        plan(azapi),
    ):
        assert drift(deployed, text, status=status).codes() == {code} - {None}
