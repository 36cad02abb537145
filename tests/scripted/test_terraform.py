"""The whole story, with real Terraform and OpenTofu on the real providers."""

import json

import pytest
from azure_mock import offline
from harness import TFVARS, conda_tool, sha1


def plan(place, tool, *flags):
    place.run(tool, "plan", "-out=plan.bin", *flags)
    return place.write("plan.json", place.run(tool, "show", "-json", "plan.bin").out)


@pytest.mark.parametrize("tool", ["terraform", "tofu"])
def test_destroying_and_revoking_in_one_apply(repo, azure, tool):
    place = azure.wire(repo, network=tool == "terraform")
    place.run(tool, "init")
    place.run(tool, "plan", status=1).says("revoked_certificates")
    place.cl("tfvars")
    place.cl("check-plan", plan(place, tool))
    place.run(tool, "apply", "plan.bin")
    place.cl("sync", "-", "--yes", stdin=place.run(tool, "state", "pull").out)
    first = {item["name"]: thumbprint for thumbprint, item in place.listed().items()}
    assert first.keys() == {"alice", "bob", "carol"}

    place.write("terraform.tfvars", "users = { bob = 2, carol = 1 }\n")
    assert place.errors("check-plan", plan(place, tool)) == {"unrevoked-removal"}
    place.cl("sync", "plan.json", "--yes")
    place.cl("tfvars")
    place.cl("check-plan", plan(place, tool))
    place.run(tool, "apply", "plan.bin")
    assert azure.revoked() == sorted([first["alice"], first["bob"]])
    assert place.listed()[first["bob"]]["reason"] == "superseded"

    place.cl("sync", "-", "--yes", stdin=place.run(tool, "state", "pull").out)
    place.cl("tfvars", "--check")
    place.cl("check-plan", plan(place, tool, "-detailed-exitcode")).says("needs no apply")

    adopter = place.using(CERTLEDGER_FILE="adopted.toml")
    adopter.cl("init")
    adopter.cl("import", "--yes", "-", stdin=json.dumps(azure.gateway()))
    assert adopter.cl("tfvars", "-o", "-").out == (place / TFVARS).read_text()


@pytest.mark.parametrize("example", ["azure-vpn", "azure-vwan"])
def test_a_revocation_reaches_the_plan(repo, azure, ca, example):
    place = azure.wire(repo, example)
    if example == "azure-vwan":
        group = {"name": "vpn", "location": "westeurope"}
        place.write(
            "terraform.tfvars.json",
            json.dumps({"resource_group": group, "root_certificate_pem": ca.path.read_text()}),
        )
    alice = ca.issue("alice")
    place.cl("add", alice)
    place.revoke("alice")
    place.cl("tfvars")
    place.run("terraform", "init")
    place.run("terraform", "validate")
    place.run("terraform", "fmt", "-check")
    changes = json.loads(plan(place, "terraform").read_text())["resource_changes"]
    assert [change["name"] for change in changes if alice.sha1 in json.dumps(change)] == ["vpn"]
    place.cl("check-plan", "plan.json")


@pytest.mark.parametrize("shape", ["list", "map", "thumbprints"])
def test_hcl_is_formatted_and_means_the_same(repo, shape):
    conda_tool("terraform")
    place = offline(repo)
    place.write("main.tf", 'variable "revoked_certificates" {}\n')
    for number, name in enumerate(['${file("x")}', "%{ if }", "a much longer name"], 1):
        place.cl("tfvars", "--format", "hcl", "--shape", shape)
        place.run("terraform", "fmt", "-check", "certledger.auto.tfvars")
        if number == 3:
            value = place.run(
                "terraform", "console", stdin="jsonencode(var.revoked_certificates)"
            ).json
            assert (
                json.loads(value)
                == place.cl("tfvars", "-o", "-", "--shape", shape).json["revoked_certificates"]
            )
        place.add(name, number)
        place.revoke(name)


EXTERNAL = """
data "external" "ledger" { program = ["certledger", "external"] }
data "external" "request" {
  program = ["certledger", "external"]
  query   = { pem = file("request.csr") }
}
resource "tls_locally_signed_cert" "user" {
  for_each              = { raw = file("request.csr"), canonical = data.external.request.result.pem }
  cert_request_pem      = each.value
  ca_private_key_pem    = file("%s")
  ca_cert_pem           = file("%s")
  validity_period_hours = 24
  allowed_uses          = ["client_auth"]
}
output "revoked" { value = jsondecode(data.external.ledger.result.revoked_certificates) }
"""


def test_the_external_provider_and_a_respelt_request(team, ca):
    conda_tool("terraform")
    place, request = offline(team), ca.issue("carol").csr.read_text()
    place.write("main.tf", EXTERNAL % (ca.key, ca.path))
    place.write("request.csr", request)
    place.run("terraform", "init")
    place.run("terraform", "apply", "-auto-approve")
    assert [
        item["thumbprint"] for item in place.run("terraform", "output", "-json", "revoked").json
    ] == [sha1(1)]

    place.write("request.csr", request.strip().replace("\n", "\r\n"))
    report = place.cl(
        "check-plan", plan(place, "terraform"), "--no-ledger", "--format", "json", status=1
    )
    assert report.codes("warning") == {"respelt-input"} and len(report.json["leaving"]) == 1
    report.says("raw", "cert_request_pem")

    place.ledger = place.ledger.replace('"left"', '"back"')
    place.run("terraform", "plan", "-no-color", status=1).says("lost-entry")


def test_external_queries(team, world, ca):
    assert (
        world.cl("external", stdin=json.dumps({"ledger": str(team / "ledger.toml")})).json["count"]
        == "1"
    )
    alice = ca.issue("alice")
    answer = world.cl(
        "external", stdin=json.dumps({"pem": alice.key.read_text() + alice.pem.strip()})
    ).json
    assert (answer["pem"], answer["thumbprint"]) == (alice.pem, alice.sha1)
    for query, status in (({"ledger_id": "0" * 64}, 1), ({"ledgre": "x"}, 2), ([], 2)):
        assert team.refuses(status, "external", stdin=json.dumps(query)).out == ""
