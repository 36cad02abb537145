"""The gate judges as the gateway does, and never passes what it cannot see."""

import gzip
import json

import pytest
from harness import DATA, sha1
from plans import (
    CLIENT,
    SERVER,
    Resource,
    authority,
    created,
    gate,
    gateway,
    held,
    in_key_vault,
    plan,
    root,
    shown,
    sync,
)

CA = root()
ANN, BOB = CA.issue("ann"), CA.issue("bob")
VPN = gateway([CA])


@pytest.fixture
def known(repo):
    sync(repo, shown(held(ANN), held(BOB), authority(CA), VPN))
    return repo


@pytest.mark.parametrize(
    ("name", "leaver"),
    [
        ("ca-flagged-client", "ben"),
        ("keyvault-copy", "alice"),
        ("keyvault-new-version", "alice"),
        ("server-renews", None),
        ("entra-only", None),
    ],
)
def test_captured_plans(world, name, leaver):
    text = gzip.decompress((DATA / f"terraform-cases/access/{name}.json.gz").read_bytes())
    result = gate(world, text, "--no-ledger")
    assert result.codes() == ({"unrevoked-removal"} if leaver else set())
    result.says(f"{leaver} (" if leaver else "Entra ID alone")


def test_who_is_a_client(repo):
    clients = [
        CA.issue("both", uses=(CLIENT, SERVER)),
        CA.issue("any", uses=()),
        CA.issue("flagged", ca=True, signs=False),
    ]
    own_root = root("Own", signs=False)
    others = [CA.issue("web", uses=(SERVER,)), CA.issue("issuing", ca=True), own_root]
    resources = [*map(held, clients + others), gateway([CA, own_root])]
    sync(repo, shown(*resources))
    assert repo.listed().keys() == {each.sha1 for each in clients}
    left_out = " ".join(gate(repo, plan(*resources)).json["left_out"])
    assert all(why in left_out for why in ("gateway's root", "can sign", "client authentication"))
    repo.cl("add", clients[2].file(repo)).says("already")


def test_a_recorded_ca_is_followed_and_revoking_it_names_its_certificates(repo):
    issuing = CA.issue("issuing", ca=True)
    carol = issuing.issue("carol")
    repo.cl("add", "--allow-ca", issuing.file(repo), carol.file(repo))
    sync(repo, shown(held(issuing), held(carol)))
    assert not repo.emitted()
    assert not repo.emitted("--active", issuing.file(repo), "--active", carol.file(repo))
    removal = plan(held(issuing).does("delete"), held(carol), VPN)
    assert gate(repo, removal).codes() == {"unrevoked-removal"}
    repo.cl("sync", "-", "--dry-run", stdin=removal).finds("revoked-ca").says("carol (")
    repo.revoke("issuing").finds("revoked-ca").says("carol (")


def test_a_resource_that_cannot_be_read(repo):
    ann, bob = (held(each, f"house_cert.{each.name}", "body") for each in (ANN, BOB))
    option = ("--attribute", "house_cert.body")
    sync(repo, shown(ann, bob), *option)
    moved = Resource("house_cert.moved", bob.before).does("delete", previous=bob.address)
    swapped = held(CA.issue("bob"), bob.address, "body")
    for doubtful in (bob.does("delete"), bob.renews(), moved, swapped):
        assert gate(repo, plan(ann, doubtful, VPN)).says("--attribute").codes() == {
            "unread-resource"
        }
    assert gate(repo, plan(ann, bob, VPN)).codes("warning") == {"unread-resource"}
    assert not gate(repo, plan(ann, bob.does("delete"), gateway([CA], [BOB])), *option).codes()


def test_only_a_copy_that_stays_keeps_a_certificate_alive(known):
    def leaves(*resources, flags=()):
        return BOB.sha1 in gate(known, plan(held(ANN), *resources, VPN), *flags).json["leaving"]

    policy = {"certificate_policy": [{"key": [{"size": 2048}], "lifetime_action": [{"days": 30}]}]}
    copy, gone = in_key_vault(BOB, **policy), held(BOB).does("delete")

    def updated(unknown=None, **values):
        return copy.does("update", after=copy.before | values, unknown=unknown)

    later = [{"key": [{"size": 2048}], "lifetime_action": [{"days": 60}]}]
    larger = [{"key": [{"size": 4096}], "lifetime_action": [{"days": 30}]}]
    for kept in (copy, updated(tags={"a": "b"}), updated(certificate_policy=later)):
        assert not leaves(gone, kept)
    for lost in (
        copy.does("delete"),
        updated(certificate=[{"contents": "b"}]),
        updated({"certificate": [{"contents": True}]}),
        updated(certificate_policy=larger),
        updated({"certificate_data_base64": True}),
    ):
        assert leaves(gone, lost)
        assert leaves(gone, lost, flags=("--match", "tls_*"))


def test_a_compromised_key_gets_no_new_certificate(known):
    known.revoke("bob", "--reason", "keyCompromise")
    rest = (held(ANN), gateway([CA], [BOB]))
    again = held(BOB).renews(cert_request_pem=BOB.request())
    new_request = created("tls_cert_request.bob", private_key_pem=BOB.private_pem())
    for resources in ([again], [held(BOB).renews(), new_request]):
        result = gate(known, plan(*resources, *rest)).says("replace the key")
        assert result.codes() == {"compromised-key"}
    new_key = held(BOB).renews(cert_request_pem=CA.issue("bob").request())
    assert not gate(known, plan(new_key, *rest)).codes()


def test_authentication_types(known):
    def judged(second):
        return gate(known, plan(held(ANN), held(BOB).does("delete"), gateway([CA], [BOB]), second))

    for types, roots, more in (
        (["AAD"], [CA], {}),
        ([], [], {"aad_tenant": "tenant"}),
    ):
        assert not judged(gateway(roots, name="b", types=types, **more)).codes()
    radius = judged(gateway([], name="b", types=["Radius", "AAD"]))
    assert not radius.codes() and "radius-decides" in radius.codes("warning")
    for types in (["AAD", "Certificate"], [], ["Passkey"]):
        second = gateway([CA], name="b", types=types, aad_tenant="tenant")
        assert judged(second).codes() == {"unrevoked-removal"}


def test_a_gateway_lists_only_what_it_might_accept(repo):
    other = root("Other")
    issuing = other.issue("issuing", ca=True)
    direct, deep = other.issue("direct"), issuing.issue("deep")
    repo.cl("add", direct.file(repo), deep.file(repo))
    repo.revoke("direct", "deep")

    def demanded(*resources):
        text = gate(repo, plan(*resources)).out
        return {each.name for each in (direct, deep) if each.sha1 in text}

    seen = (authority(other), authority(issuing, "issuing"))
    assert demanded(VPN, *seen) == set()
    assert demanded(VPN, seen[0]) == {"deep"}
    assert demanded(VPN) == {"direct", "deep"}
    assert demanded(gateway([root("Other")]), *seen) == set()
    assert demanded(gateway([issuing]), seen[0]) == {"deep"}
    for roots in ([root("Other", key=other.key)], [CA, "garbage"], []):
        assert demanded(gateway(roots), *seen) == {"direct", "deep"}
    # The root that goes takes the need for its list with it.
    assert demanded(gateway([CA, other], [direct, deep]).becomes(VPN), seen[1]) == set()
    repo.add("bare", 1)
    repo.revoke("bare")
    assert gate(repo, plan(VPN, *seen)).says(sha1(1)).codes() == {"missing-revocation"}


def test_a_forgotten_gateway_lives_on(known):
    leaver = (held(ANN), held(BOB).does("delete"))
    replaced = VPN.does("create", "forget", after=gateway([CA], [BOB]).before)
    for forgotten in (VPN.does("forget"), replaced):
        result = gate(known, plan(*leaver, forgotten), "--allow-teardown")
        assert result.says("goes on serving").codes() == {"unrevoked-removal"}
    result = gate(known, plan(*leaver, gateway([CA], [BOB]).does("forget")))
    assert not result.codes() and "gateway-forgotten" in result.codes("warning")


def azapi(listed=None, attribute="body", **more):
    configuration = {"vpnClientProtocols": ["OpenVPN"]}
    if listed is not None:
        entries = [{"name": "r", "properties": {"thumbprint": each.sha1}} for each in listed]
        configuration["vpnClientRevokedCertificates"] = entries
    body = {"properties": {"vpnClientConfiguration": configuration}}
    return {"type": "Microsoft.Network/virtualNetworkGateways@2024-05-01", attribute: body} | more


def test_other_ways_to_write_a_list(known):
    known.revoke("bob")
    whole = gateway([CA], [BOB])

    def codes(*resources, **more):
        return gate(known, plan(held(ANN), *resources, **more)).codes()

    def update(listed, target="/gateways/VPN", unknown=None):
        return created("azapi_update_resource.list", unknown, **azapi(listed, resource_id=target))

    assert codes(whole, update([])) == {"list-shrinks", "missing-revocation"}
    assert codes(whole, update([], "/elsewhere")) == {"missing-revocation"}
    assert codes(whole, update([BOB], unknown={"body": True})) == {"unknown-list"}
    assert not codes(whole, update(None))
    assert not codes(VPN, update([BOB]))
    # An update that is not applied again does not mend a gateway that has lost its list.
    assert codes(VPN, Resource("azapi_update_resource.list", update([BOB]).after)) == {
        "missing-revocation"
    }

    address = "module.vpn[0].azapi_resource.gateway"
    assert not codes(created(address, **azapi([BOB])))
    assert codes(created(address, **azapi([BOB]) | azapi([], "sensitive_body"))) == {
        "missing-revocation"
    }
    expressions = {"sensitive_body": {"references": ["var.secret"]}}
    module = {"resources": [{"address": "azapi_resource.gateway", "expressions": expressions}]}
    configuration = {"root_module": {"module_calls": {"vpn": {"module": module}}}}
    assert codes(created(address, **azapi([BOB])), configuration=configuration) == {"unknown-list"}


def test_a_glob_that_selects_nothing(known):
    text = plan(held(ANN), held(BOB), VPN, gateway([CA], name="second"))
    wrong = ("--match", "tls_locally_signed_cert.user")
    assert gate(known, text, *wrong).says(r"user[\"ann\"]").codes() == {"match-nothing"}
    known.refuses(1, "sync", "-", "--yes", *wrong, stdin=text).finds("match-nothing").says(
        'user["ann"]'
    )
    assert not gate(known, text, "--match", "tls_locally_signed_cert.user*").codes()
    result = gate(known, text, "--gateway", "*.vpn", "--gateway", "*.secnod")
    assert result.says("gateway.second").codes() == {"no-gateway"}
    known.cl("check-plan", "-", "--gateway", "*.vpn", stdin=text).says(
        "Examined", "2 client certificates", "Left out", "gateway.second: outside --gateway"
    )


def test_match_hides_no_recorded_certificate(known):
    ann = held(ANN, "tls_locally_signed_cert.vpn_ann")
    match = ("--match", "*.vpn_*")
    assert gate(known, plan(ann, held(BOB).does("delete"), VPN), *match).codes() == {
        "unrevoked-removal"
    }
    assert gate(known, plan(ann, VPN), *match).codes() == {"outside-match"}
    sync(known, shown(ann, held(BOB, "tls_locally_signed_cert.vpn_bob"), VPN), *match)
    assert gate(known, plan(ann, VPN), *match).codes() == {"missing-revocation"}


def test_a_certificate_that_moves_and_leaves_at_once(known):
    old, new = held(BOB), held(BOB, "module.vpn.tls_locally_signed_cert.bob")
    change = new.does("delete", previous=old.address)
    for prior in (old, new):
        text = json.loads(plan(held(ANN), prior, VPN))
        text["resource_changes"][1] = change.change()
        assert gate(known, json.dumps(text)).codes() == {"unrevoked-removal"}


def test_settings_hide_nothing(known):
    def codes(settings, *resources):
        known.write(".certledger.toml", settings)
        return gate(known, plan(held(ANN), *resources)).codes()

    second, stranger = gateway([CA], name="second"), gateway([root("Other")], name="second")
    assert codes('gateway = ["*.vpn"]', held(BOB), VPN, second) == {"hidden-gateway"}
    assert not codes('gateway = ["*.vpn"]', held(BOB), VPN, stranger)
    assert codes('match = ["*ann*"]', VPN) == {"missing-revocation"}
    unrecorded = held(CA.issue("cy"))
    assert not codes('match = ["*ann*"]', held(BOB), unrecorded, VPN)
    assert "unrevoked-removal" in codes(
        'match = ["*ann*"]', held(BOB), unrecorded.does("delete"), VPN
    )
    keepsake = held(BOB, "local_file.bob", "content")
    setting = 'attribute = ["local_file.content"]'
    assert codes(setting, held(BOB).does("delete"), keepsake, VPN) == {"unrevoked-removal"}
    assert codes(setting, keepsake, VPN) == {"missing-revocation"}


def test_the_last_certificate_is_missed_too(known):
    assert gate(known, plan(authority(CA), VPN)).codes() == {"missing-revocation"}


def test_separate_states(repo):
    sync(repo, shown(held(ANN), held(BOB)))
    removal = plan(held(ANN), held(BOB).does("delete"))
    assert gate(repo, removal).says("--no-gateway").codes() == {"no-gateway"}
    assert gate(repo, removal, "--no-gateway").codes() == {"unrevoked-removal"}
    assert gate(repo, plan(held(ANN)), "--no-gateway").codes() == {"missing-revocation"}
    assert gate(repo, removal, "--no-gateway", "--no-ledger").codes() == {"unrevoked-removal"}
    sync(repo, removal)
    assert not gate(repo, removal, "--no-gateway").codes()
    assert gate(repo, plan(VPN)).codes() == {"missing-revocation"}
    passed = gate(repo, plan(VPN.becomes(gateway([CA], [BOB]))))
    assert not passed.codes() and "check the plan that does" in json.dumps(passed.json["left_out"])


def test_a_second_gateway_in_a_state_of_its_own(known):
    assert not gate(known, plan(gateway([CA], name="second"))).codes()
