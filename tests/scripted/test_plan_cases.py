"""Captured plans and states, and the rules beyond them."""

import base64
import copy
import csv
import gzip
import hashlib
import json
import re
import ssl

import pytest
from harness import DATA
from twins import other_encoding

CASES = DATA / "terraform-cases"
BOB = "82DD3C43118AF8EAA8084310CA78B8DC7220CEF4"
ZED = "FF8DB8A0EA3FE4CCD795D46D12AFB76E3C081D52"


def table(name):
    rows = csv.DictReader((CASES / name).read_text().splitlines(), delimiter="\t")
    return {
        row.pop("case"): {key: set(value.split(",")) - {"-"} for key, value in row.items()}
        for row in rows
    }


PLANS, STATES = table("plans.tsv"), table("states.tsv")


def captured(name):
    """Their CA is ECDSA, so each list gets the second thumbprint of what the plan still holds."""
    text = gzip.decompress((CASES / "plans" / f"{name}.json.gz").read_bytes()).decode()
    twins = {}
    for pem in re.findall("-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----", text):
        der = ssl.PEM_cert_to_DER_cert(pem.replace("\\n", "\n"))
        first, second = (hashlib.sha1(e).hexdigest().upper() for e in (der, other_encoding(der)))
        twins[first] = {"name": second, "thumbprint": second}

    def with_twins(values):
        for key in values.keys() & {"revoked_certificate", "client_revoked_certificate"}:
            if isinstance(listed := values[key], list):
                listed += [twins[e["thumbprint"]] for e in listed if e.get("thumbprint") in twins]
        return values

    return json.loads(text, object_hook=with_twins)


def give_ledger(repo, case):
    for thumbprint in sorted(case["ledger_active"] | case["ledger_revoked"]):
        repo.cl("add", "--name", "user", "--thumbprint", thumbprint)
    if case["ledger_revoked"]:
        repo.revoke(*case["ledger_revoked"])


def check(place, plan, *flags):
    return place.cl(
        "check-plan", "-", "--format", "json", *flags, stdin=json.dumps(plan), status=None
    )


def change_of(plan, address):
    return next(each for each in plan["resource_changes"] if each["address"].startswith(address))


@pytest.mark.parametrize("name", PLANS)
def test_captured_plan(repo, name):
    case = PLANS[name]
    give_ledger(repo, case)
    if name in ("state-rm", "wrong-workspace"):  # Only what Terraform has held can be missed.
        repo.cl("sync", CASES / "states/noop.pull.json.gz", "--yes")
    result = check(repo, captured(name))
    assert result.status == (1 if case["errors"] else 0), result.text
    assert result.codes() >= case["errors"]
    assert set(result.json["leaving"]) == case["leaving"]


@pytest.mark.parametrize("name", STATES)
def test_captured_state(repo, name):
    path = CASES / "states" / f"{name}.json.gz"
    if name == "destroy-applied.show":
        repo.refuses(2, "sync", path, "--yes").says("no state")
    else:
        repo.cl("sync", path, "--yes")
        # A record without a subject is what the state's gateway refuses.
        listed = repo.listed()
        held = {key for key in listed if listed[key].get("subject")}
        assert held == STATES[name]["client_certificates"]
        assert all(listed[key]["status"] == "revoked" for key in listed.keys() - held)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (CASES / "wrong/output.json", "output -json"),
        (CASES / "wrong/plan-human.txt", "shows no changes"),
        (CASES / "wrong/plan-stream.jsonl", "plan -json"),
        (CASES / "wrong/plan.bin", "binary plan"),
        (CASES / "wrong/tofu-encrypted.plan", "tofu show -json"),
        (CASES / "wrong/tofu-encrypted.tfstate", "encrypted"),
        (DATA / "inputs/state-wrapped.json", "terraform_wrapper: false"),
        (DATA / "inputs/state-cut.json", "cut short"),
        (b"", "empty"),
        (b"Plan: 1 to add, 0 to change, 0 to destroy.\n", "shows changes"),
        (b"Error: building account\n", "an error"),
        (b'10:00:00.000 STDOUT terraform: {"format_version":"1.0"}\n', "--tf-forward-stdout"),
        (b'{"format_version":"1.0","values":{"root_module":{"resources":{}}}}', "not a list"),
        (b'{"version":4,"resources":[{"mode":"other"}]}', "mode"),
        (b'{"format_version":"2.0","values":{"root_module":{}}}', "newer"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_wrong_inputs_are_named(team, source, words):
    content = source if isinstance(source, bytes) else source.read_bytes()
    for command in (["sync", "--yes"], ["check-plan"], ["tfvars", "--active"]):
        team.refuses(2, *command, "-", stdin=content).says(words)


def secrets(parts, names):
    items = [
        {
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": {"name": name},
            "data": {"tfstate": base64.b64encode(part).decode()},
        }
        for part, name in zip(parts, names, strict=True)
    ]
    return json.dumps({"apiVersion": "v1", "kind": "List", "items": items[::-1]})


def test_wrappings(repo):
    packed = (CASES / "states/noop.pull.json.gz").read_bytes()
    text = gzip.decompress(packed).decode()
    size = len(packed) // 12 + 1
    parts = [packed[at : at + size] for at in range(0, len(packed), size)]
    names = ["state", *(f"state-part-{n}" for n in range(1, 12))]
    large = text.replace("{", '{"large": [' + "9" * 40 + ", 1e999],", 1)
    one = json.dumps(json.loads(secrets([packed], ["state"]))["items"][0])
    for content in (
        text.encode("utf-16"),
        text.encode("utf-16-be"),
        text.encode("utf-8-sig"),
        large,
        secrets(parts, names),
        one,
        one.replace("tfstate", "plan.json"),
    ):
        found = repo.cl("sync", "-", "--dry-run", "--format", "json", stdin=content).json["entries"]
        assert {entry["thumbprint"] for entry in found} == STATES["noop.pull"][
            "client_certificates"
        ] | {ZED}
    repo.refuses(2, "sync", "-", stdin=secrets(parts[:-1], names[:-1])).says("cut short")
    repo.refuses(2, "sync", "-", stdin=secrets(parts[1:], names[1:])).says("part 0")
    repo.refuses(2, "sync", "-", stdin=secrets([packed, packed], ["one", "other"])).says(
        "several states"
    )
    repo.cl("sync", DATA / "inputs/state-utf16.json", "--yes")
    assert {item["name"] for item in repo.listed().values()} == {"wren", "heron"}


def test_findings_name_the_address_the_certificate_and_the_cure(repo):
    give_ledger(repo, PLANS["noop"])
    repo.refuses(1, "check-plan", CASES / "plans/remove-unrevoked.json.gz").finds(
        "unrevoked-removal"
    ).says(
        'tls_locally_signed_cert.user["bob"]',
        "azurerm_virtual_network_gateway.vpn",
        BOB,
        "certledger sync",
    )
    repo.cl("check-plan", CASES / "plans/noop.json.gz").says(
        captured("noop")["timestamp"], "managed resources", "needs no apply"
    )
    repo.refuses(1, "check-plan", CASES / "plans/remove-revoked.json.gz").finds(
        "unrevoked-removal"
    ).says(BOB)
    repo.cl("check-plan", "-", stdin=json.dumps(captured("remove-revoked"))).finds(
        "unrecorded-revocation"
    ).says("is revoked on", "needs an apply", "not revoked in the ledger")
    repo.refuses(2, "check-plan", CASES / "states/noop.show.json.gz").says("not a plan")


def test_without_a_ledger(world):
    for name, codes in (
        ("noop", set()),
        ("unrevoke", {"list-shrinks"}),
        ("rotate-replace", {"unrevoked-removal"}),
    ):
        assert check(world, captured(name), "--no-ledger").codes() == codes


def test_options_of_the_gate(repo):
    assert check(repo, captured("noop")).codes() == {"unrecorded"}
    assert check(repo, captured("noop"), "--match", "module.elsewhere.*").codes() == {
        "match-nothing"
    }
    give_ledger(repo, PLANS["noop"])
    assert check(repo, captured("destroy"), "--allow-teardown").status == 0
    assert check(repo, captured("noop"), "--gateway", "*.other").codes() == {"no-gateway"}
    assert check(repo, captured("remove-revoked"), "--limit", "1").codes() == {"over-limit"}
    assert "near-limit" in check(repo, captured("remove-revoked"), "--limit", "3").codes("warning")
    repo.revoke(BOB)
    assert check(repo, captured("revoke-active")).codes("warning") == {"revoked-in-terraform"}


def test_every_gateway_is_checked(repo):
    give_ledger(repo, PLANS["noop"])
    plan = captured("remove-revoked")
    second = copy.deepcopy(change_of(plan, "azurerm_virtual_network_gateway"))
    second["address"] += "2"
    second["change"]["after"] = second["change"]["before"]
    plan["resource_changes"].append(second)
    assert check(repo, plan).says("gateway.vpn2").codes() == {"unrevoked-removal"}


def test_exactly_the_pruned_may_leave(repo):
    give_ledger(repo, PLANS["noop"])
    repo.add("other", 1)
    repo.revoke("other")
    repo.cl("prune", "other", "--expires", "2020-01-01", "--yes")
    assert "list-shrinks" in check(repo, captured("unrevoke")).codes()
    repo.cl("prune", ZED, "--expires", "2020-01-01", "--yes")
    assert check(repo, captured("unrevoke")).status == 0


def azapi_plan(kind, body, unknown=None):
    values = {"type": f"Microsoft.Network/{kind}@2024-05-01", "body": body}
    change = {
        "actions": ["create"],
        "before": None,
        "after": values,
        "after_unknown": unknown or {},
    }
    resource = {
        "address": "azapi_resource.vpn",
        "mode": "managed",
        "type": "azapi_resource",
        "change": change,
    }
    return {"format_version": "1.2", "resource_changes": [resource]}


def test_azapi_gateways(repo):
    repo.cl("add", DATA / "inputs/wren.pem")
    repo.revoke("wren")
    nested, flat = (
        json.loads((DATA / f"inputs/arm-{name}.json").read_text()) for name in ("nested", "flat")
    )
    gateway = "virtualNetworkGateways"
    assert (
        check(repo, azapi_plan(gateway, nested)).status
        == check(repo, azapi_plan(gateway, json.dumps(nested))).status
        == 0
    )
    assert check(repo, azapi_plan(gateway, flat)).codes() == {
        "bad-thumbprint",
        "missing-revocation",
    }
    assert check(repo, azapi_plan(gateway, None, {"body": True})).codes() == {"unknown-list"}
    assert (
        check(
            repo,
            azapi_plan(
                "vpnServerConfigurations",
                {"properties": flat["properties"]["vpnClientConfiguration"]},
            ),
        ).status
        == 0
    )


def test_a_plan_older_than_a_certificate(repo, ca):
    repo.cl("sync", CASES / "states/noop.pull.json.gz", "--yes")
    newer = ca.issue("newer")
    state = json.loads(gzip.decompress((CASES / "states/noop.show.json.gz").read_bytes()))
    state["values"]["root_module"]["resources"].append(
        {
            "address": "tls_locally_signed_cert.newer",
            "mode": "managed",
            "type": "tls_locally_signed_cert",
            "values": {"cert_pem": newer.pem},
        }
    )
    repo.cl("sync", "-", "--yes", stdin=json.dumps(state))
    plan = captured("remove-unrevoked") | {"timestamp": "2020-01-01T00:00:00Z"}
    repo.refuses(1, "sync", "-", "--yes", stdin=json.dumps(plan)).finds("stale-plan").says("newer")
    repo.refuses(1, "tfvars", "--active", "-", stdin=json.dumps(plan)).finds("stale-plan")
    assert repo.cl(
        "tfvars",
        "-o",
        "-",
        "--active",
        "-",
        stdin=json.dumps(plan | {"timestamp": "2999-01-01T00:00:00Z"}),
    ).says(newer.sha1, BOB)
    repo.refuses(1, "sync", CASES / "plans/errored.json.gz", "--yes").finds("errored")


def test_renewal_in_place(repo, ca):
    give_ledger(repo, PLANS["noop"])
    plan = captured("noop")
    change = change_of(plan, 'tls_locally_signed_cert.user["bob"]')["change"]
    change["actions"] = ["update"]
    change["after"]["cert_pem"] = ca.issue("bob").pem
    assert check(repo, plan).codes() == {"unrevoked-removal"}
    change["after_unknown"] = {"cert_pem": True}
    assert check(repo, plan).codes("warning") == {"renewed-in-place"}
