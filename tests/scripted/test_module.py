"""The revocations module under plain Terraform and OpenTofu, with a stand-in for the gateway."""

import base64
import json
import re
import shutil

import pytest
from azure_mock import offline
from deployment import CERTIFICATES, STAND_IN, TOOL, Deployment
from harness import DATA, ROOT, TFVARS, entries, sha1
from pki import raw_state

BOTH = pytest.mark.parametrize("tool", ["terraform", "tofu"])
STALE = ("The list is stale", "certledger tfvars --shape module")


class StandIn(Deployment):
    """Without `live`, the module is called as for a gateway that it cannot read."""

    def __init__(self, repo, users="", tool=TOOL, live=True, **variables):
        super().__init__(repo, tool)
        self.live, self.by_hand = live, []
        self.place = offline(repo)
        repo.write("main.tf", CERTIFICATES + STAND_IN)
        repo.at("revocations").write("main.tf", repo.cl("scaffold", "module").out)
        self.set(users=dict.fromkeys(users, 1), **variables)
        self.tfvars()
        self.run("init")

    def run(self, command, *flags, status=0):
        if self.live and command in ("plan", "apply") and "plan.bin" not in flags:
            applied = (self.place / "terraform.tfstate").exists()
            exists = applied and self.instances("terraform_data", "gateway")
            live = (self.gateway() if exists else []) + self.by_hand
            flags = ("-var", f"live_list={json.dumps(live)}", *flags)
        return super().run(command, *flags, status=status)

    def started(self):
        self.apply()
        self.sync()
        self.place.commit()
        return self.held()

    def gateway(self):
        (instance,) = self.instances("terraform_data", "gateway")
        return instance["attributes"]["input"]["value"]

    def listed(self):
        return {item["thumbprint"] for item in self.gateway()}

    def planned_gateway(self, *flags):
        self.run("plan", "-out=plan.bin", *flags)
        plan = self.place.write("plan.json", self.run("show", "-json", "plan.bin").raw)
        changes = json.loads(plan.read_text())["resource_changes"]
        return next(change["change"] for change in changes if change["name"] == "gateway")


@BOTH
@pytest.mark.slow_terraform
def test_one_plain_apply_revokes(repo, tool):
    vpn = StandIn(repo, "abc", tool)
    vpn.apply().says("Warning", "has not recorded the certificate of a, b, c")
    first = vpn.held()

    vpn.set(users={"b": 1, "c": 1})
    vpn.apply(status=1).says(f"has not recorded {first['a']}", "certledger sync -")
    assert vpn.held() == first
    vpn.sync()
    assert "Warning" not in vpn.apply().text
    assert vpn.listed() == {first["a"]}

    # The ledger has not caught up with the leaver yet.
    vpn.set(users={"b": 2, "c": 1, "d": 1})
    vpn.apply().says("has not recorded the certificate of b, d")
    assert vpn.listed() == {first["a"], first["b"]}
    vpn.sync()
    vpn.run("plan", "-detailed-exitcode")
    assert vpn.gateway() == repo.cl("tfvars", "-o", "-").json["revoked_certificates"]

    vpn.set(users={"b": 2, "c": 1, "d": 1, "e": 1})
    assert vpn.planned_gateway()["actions"] == ["no-op"]
    vpn.apply("-destroy")
    assert vpn.held() == {}


@BOTH
@pytest.mark.slow_terraform
def test_a_ledger_signed_between_plan_and_apply(repo, tool):
    vpn = StandIn(repo, "abc", tool)
    first = vpn.started()
    vpn.set(users={"b": 2, "c": 1, "d": 1})
    assert vpn.planned_gateway()["after_unknown"]["input"] is True
    vpn.tfvars("--active", "plan.json").says("2 revoked certificates")
    planned = vpn.planned_gateway()["after"]["input"]
    assert {item["thumbprint"] for item in planned} == {first["a"], first["b"]}
    repo.cl("sync", "plan.json", "--yes")
    vpn.apply("plan.bin")
    assert vpn.gateway() == planned
    vpn.apply(status=1).says(*STALE)


@BOTH
@pytest.mark.slow_terraform
def test_an_old_checkout_is_stopped(repo, tool):
    vpn = StandIn(repo, "ab", tool, ledger_file=str(repo / "ledger.toml"))
    first = vpn.started()
    repo.revoke("a", "--reason", "keyCompromise")
    repo.commit()
    vpn.apply(status=1).says(*STALE)
    vpn.tfvars()
    vpn.apply()

    # The first checkout, whose path the last apply was given, still has the newer ledger.
    vpn.elsewhere("old", "HEAD~1")
    flags = ["-var", f"ledger_file={vpn.place / 'ledger.toml'}"]
    for _ in range(2):
        vpn.apply(*flags, status=1).says(f"An earlier apply listed {first['a']}", "git pull")
        assert vpn.listed() == {first["a"]}
    vpn.place.git("pull", "-q", repo.path, "main")
    vpn.tfvars()
    vpn.apply(*flags)
    assert vpn.listed() == {first["a"]}


@pytest.mark.slow_terraform
def test_an_old_checkout_that_never_knew_a_leaver(repo):
    vpn = StandIn(repo, "a", live=False)
    vpn.started()
    vpn.set(users={"a": 1, "b": 1})
    leaver = vpn.started()["b"]
    vpn.set(users={"a": 1})
    vpn.apply()
    vpn.elsewhere("old", "HEAD~1")
    vpn.apply(status=1).says(f"An earlier apply listed {leaver}")
    assert vpn.listed() == {leaver}


@BOTH
@pytest.mark.slow_terraform
def test_an_old_checkout_issues_nothing_to_a_leaver(repo, tool):
    vpn = StandIn(repo, "ab", tool)
    first = vpn.started()
    repo.revoke("b")
    vpn.set(users={"a": 1})
    vpn.tfvars()
    vpn.started()

    vpn.elsewhere("old", "HEAD~1")
    vpn.apply(status=1).says("An earlier apply listed")
    assert vpn.held() == {"a": first["a"]}


@pytest.mark.slow_terraform
def test_a_refusal_keeps_the_memory_of_the_list(repo):
    vpn = StandIn(repo, "ab")
    first = vpn.started()
    repo.revoke("a")
    repo.commit()
    vpn.tfvars()
    vpn.set(users={"a": 1, "b": 1, "c": 1})
    vpn.apply()
    vpn.set(users={"a": 1, "b": 1, "c": 2})
    vpn.apply(status=1).says("has not recorded")

    vpn.elsewhere("old", "HEAD~1")
    vpn.set(users={"a": 1, "b": 1, "c": 1})
    vpn.apply(status=1).says(f"An earlier apply listed {first['a']}")


@pytest.mark.slow_terraform
def test_an_unrecorded_certificate_that_the_state_has_lost(repo):
    vpn = StandIn(repo, "a")
    vpn.started()
    vpn.set(users={"a": 1, "b": 1})
    vpn.apply()
    lost = vpn.held()["b"]
    vpn.place.run(TOOL, "state", "rm", 'tls_locally_signed_cert.user["b"]')
    vpn.set(users={"a": 1})
    vpn.apply(status=1).says(f"certledger add --thumbprint {lost} --name NAME")
    repo.cl("add", "--thumbprint", lost, "--name", "b")
    vpn.tfvars()
    vpn.apply(status=1).says(f"certledger revoke {lost}")
    repo.revoke(lost)
    vpn.tfvars()
    vpn.apply()
    assert vpn.listed() == {lost}


@BOTH
@pytest.mark.slow_terraform
def test_certificates_that_are_created_before_they_are_destroyed(repo, tool):
    vpn = StandIn(repo, "ab", tool)
    repo.write(
        "first_override.tf",
        'resource "tls_locally_signed_cert" "user" {\nlifecycle { create_before_destroy = true }\n}',
    )
    vpn.apply()
    first = vpn.held()
    vpn.set(users={"a": 2, "b": 1})
    vpn.apply(status=1).says(f"has not recorded {first['a']}")
    vpn.sync()
    vpn.apply()
    assert vpn.listed() == {first["a"]}


@BOTH
@pytest.mark.slow_terraform
def test_create_before_destroy_downstream_comes_in_an_apply_of_its_own(repo, tool):
    vpn = StandIn(repo, "abc", tool)
    first = vpn.started()
    lifecycle = "lifecycle { create_before_destroy = true }"
    downstream = f"input = terraform_data.gateway.id\n{lifecycle}"
    repo.write("profile.tf", f'resource "terraform_data" "profile" {{\n{downstream}\n}}\n')
    change = ("-var", "users={a=2,c=1}")
    vpn.apply(*change, status=1).says("Error: Cycle")
    assert vpn.held() == first
    vpn.apply()
    vpn.apply(*change)
    assert vpn.listed() == {first["a"], first["b"]}


@pytest.mark.slow_terraform
def test_a_certificate_from_a_file_is_neither_listed_unasked_nor_dropped_unrevoked(repo, ca):
    issued = {name: ca.issue(name) for name in ("ana", "ben")}
    repo.cl("add", *issued.values())
    pems = {name: certificate.pem for name, certificate in issued.items()}
    vpn = StandIn(repo, live=False, certificates={"ana": pems["ana"]})
    vpn.apply().says("not given live_list", "certledger adopt --write")
    assert vpn.listed() == set()
    vpn.set(certificates=pems)
    vpn.apply()
    vpn.set(certificates={"ana": pems["ana"]})
    vpn.apply(status=1).says(f"certledger revoke {issued['ben'].sha1}")
    repo.revoke(issued["ben"].sha1)
    vpn.tfvars()
    vpn.apply()
    assert vpn.listed() == {issued["ben"].sha1}


@pytest.mark.slow_terraform
def test_the_limit_and_a_prune(repo):
    repo.add("expired", 1, "--expires", "2020-01-01")
    repo.add("visitor", 2, "--external")
    repo.revoke("expired")
    vpn = StandIn(repo, "ab")
    first = vpn.started()
    assert vpn.listed() == {sha1(1)}
    vpn.set(users={"b": 1})
    vpn.tfvars("--limit", "1")
    vpn.apply(status=1).says("would have 2 certificates, and a gateway holds 1", "certledger prune")
    repo.cl("prune", "--yes")
    assert "list-shrinks" not in vpn.tfvars("--limit", "1").text
    vpn.apply()
    assert vpn.listed() == {first["a"]}


@pytest.mark.slow_terraform
def test_a_retired_root_gets_through(repo, ca):
    vpn = StandIn(repo, "ab")
    vpn.started()
    vpn.set(users={"b": 1})
    vpn.apply()
    assert len(vpn.listed()) == 1
    (root,) = vpn.instances("tls_self_signed_cert", "ca")
    trusted = {"name": "new", "publicCertData": "".join(ca.path.read_text().splitlines()[1:-1])}
    clients = {"vpnAuthenticationTypes": ["Certificate"], "vpnClientRootCertificates": [trusted]}
    proof = json.dumps({"name": "vpn", "vpnClientConfiguration": clients})
    old = repo.write("old.pem", root["attributes"]["cert_pem"])
    repo.cl("retire", old, "--proof", "-", "--yes", "--allow-mass-revoke", stdin=proof)
    vpn.apply(status=1).says(*STALE)
    vpn.tfvars()
    vpn.set(users={})
    vpn.apply()
    assert vpn.listed() == set()


@pytest.mark.slow_terraform
def test_the_mass_guard(repo):
    vpn = StandIn(repo, "abcdefgh")
    first = vpn.started()
    vpn.run("plan", "-var", "certificates={}", status=1).says("8 of the ledger's 8")
    vpn.set(users=dict.fromkeys("abcd", 1))
    vpn.run("plan")
    vpn.run("plan", "-var", "users={a=1,b=1,c=1}", status=1).says("5 of the ledger's 8")
    # Beside a joiner, the refusal still comes before anything is destroyed.
    vpn.run("plan", "-var", "users={a=1,b=1,z=1}", status=1).says("at least 5 of the ledger's 8")

    vpn.set(users=dict.fromkeys("abcdefgh", 2))
    vpn.apply()
    assert vpn.listed() == set(first.values())
    vpn.sync("--allow-mass-revoke")

    second = vpn.held()
    vpn.set(users={"a": 2})
    vpn.apply(status=1).says("allow_mass_revoke = true")
    assert vpn.held() == second
    vpn.set(allow_mass_revoke=True)
    assert "Warning" not in vpn.apply().text
    assert vpn.listed() == {*first.values(), *second.values()} - {second["a"]}
    vpn.run("plan").says("allow_mass_revoke is set, and nothing needs it")
    # Those who are listed already do not count again, although the ledger has not caught up.
    vpn.set(allow_mass_revoke=False)
    vpn.run("plan", "-detailed-exitcode")


@pytest.mark.slow_terraform
def test_the_mass_guard_agrees_with_certledgers(repo, ca):
    rows = [line.split() for line in (DATA / "mass-removal.tsv").read_text().splitlines()[1:]]
    issued = [ca.issue(f"user-{number}") for number in range(max(int(row[0]) for row in rows))]
    calls = ""
    for active, removed, _ in rows:
        place = repo.at(f"{active}-{removed}")
        place.cl("init")
        place.cl(
            "sync", "-", "--yes", stdin=raw_state({f"u{n}": issued[n] for n in range(int(active))})
        )
        place.cl("tfvars", "--shape", "module")
        held = {f"{n}": each.pem for n, each in enumerate(issued[int(removed) : int(active)])}
        calls += f"""module "m{active}-{removed}" {{
          source       = "{ROOT}/terraform/revocations"
          certledger   = jsondecode(file("{place / TFVARS}")).certledger
          ledger_file  = "{place / "ledger.toml"}"
          certificates = {json.dumps(held)}
        }}\n"""
    repo.write("main.tf", calls)
    vpn = Deployment(offline(repo))
    vpn.run("init")
    said = vpn.run("plan", status=1).text
    refused = set(re.findall(r"would revoke (?:at least )?(\d+) of the ledger's (\d+)", said))
    assert refused == {(removed, active) for active, removed, verdict in rows if verdict == "mass"}


@BOTH
@pytest.mark.slow_terraform
def test_only_the_ledger_shortens_the_live_list(team, tool):
    team.add("bob", 2, "--external")
    vpn = StandIn(team, "a", tool)
    vpn.started()
    vpn.by_hand = [
        {"name": "night", "thumbprint": sha1(0xAB).lower()},
        {"name": "NIGHT", "thumbprint": sha1(2)},
        {"name": "typo", "thumbprint": "AB"},
    ]
    vpn.apply().says("The gateway lists", sha1(0xAB), "--unlist")
    vpn.by_hand = []
    assert vpn.listed() == {sha1(1), sha1(2), sha1(0xAB)}
    assert len({entry["name"].lower() for entry in vpn.gateway()}) == 3

    honest = (team / TFVARS).read_text()
    for thumbprint in (sha1(1), sha1(2)):
        forged = json.loads(honest)
        forged["certledger"]["certificates"][thumbprint]["status"] = "off"
        team.write(TFVARS, json.dumps(forged))
        vpn.apply(status=1).says("neither pruned nor retired")
    permit = team.write("permit", f"unlist {sha1(2)}")
    for path in (permit, "permit", "/nowhere/permit"):
        forged = json.loads(honest)
        forged["certledger"] |= {"unlist": [sha1(2)], "permit": str(path)}
        team.write(TFVARS, json.dumps(forged))
        vpn.run("plan", status=1).says("Only `certledger apply --unlist")
    assert vpn.listed() == {sha1(1), sha1(2), sha1(0xAB)}


@pytest.mark.slow_terraform
def test_a_second_thumbprint_goes_on_and_comes_off_with_the_first(repo):
    repo.add("expired", 1, "--expires", "2020-01-01")
    repo.revoke("expired", "--note", f"also known as {sha1(0xA)}")
    repo.add("gone", 2, "--expires", "2020-01-01")
    vpn = StandIn(repo)

    def give(twins, **more):
        (repo / TFVARS).unlink(missing_ok=True)
        vpn.tfvars()
        value = json.loads((repo / TFVARS).read_text())["certledger"] | more
        for number, twin in twins.items():
            value["certificates"][sha1(number)]["twins"] = [sha1(twin)]
        value["certificates"][sha1(2)]["status"] = "active"  # As if Terraform had held it.
        repo.write(TFVARS, json.dumps({"certledger": value}))

    give({1: 0xA, 2: 0xB}, limit=3)
    vpn.run("plan", status=1).says("would have 4 certificates")
    give({1: 0xA, 2: 0xB})
    vpn.apply()
    assert vpn.listed() == {sha1(number) for number in (1, 2, 0xA, 0xB)}
    (repo / TFVARS).unlink()
    repo.cl("prune", "--yes")
    give({1: 0xB})
    vpn.run("plan", status=1).says("neither pruned nor retired")
    give({1: 0xA, 2: 0xB})
    assert "Warning" not in vpn.apply().text
    assert vpn.listed() == {sha1(2), sha1(0xB)}


@BOTH
@pytest.mark.slow_terraform
def test_a_joiner_who_is_recorded_late_or_as_external(repo, tool):
    vpn = StandIn(repo, "ab", tool)
    vpn.started()
    vpn.set(users=dict.fromkeys("abc", 1))
    vpn.apply()
    joiner = vpn.held()["c"]
    repo.cl("add", "--external", "--name", "c", "--thumbprint", joiner)
    vpn.tfvars()
    vpn.run("plan").says("has not recorded the certificate of c")
    vpn.set(users=dict.fromkeys("ab", 1))
    refusal = vpn.apply(status=1).says(f"Output: The ledger has not recorded {joiner}")
    assert "exit 1 #" not in refusal.text
    vpn.sync()
    vpn.apply()
    assert vpn.listed() == {joiner}

    vpn.set(users=dict.fromkeys("abd", 1))
    vpn.apply()
    late = vpn.held()["d"]
    vpn.set(users=dict.fromkeys("ab", 1))
    vpn.run("plan", "-out=plan.bin")
    # With a new list's file, OpenTofu itself would refuse the plan.
    repo.cl("sync", "terraform.tfstate", "--yes")
    vpn.apply("plan.bin", status=1).says("has recorded a certificate since this plan was made")
    vpn.tfvars()
    vpn.apply()
    assert vpn.listed() == {joiner, late}


@pytest.mark.slow_terraform
def test_everyone_renews_under_keys_that_name_their_resource(repo):
    vpn = StandIn(repo, "ab")
    repo.write("main.tf", CERTIFICATES + STAND_IN.replace(": name =>", ': "user.${name}" =>'))
    first = vpn.started()
    vpn.set(users={"a": 2, "b": 2})
    vpn.apply()
    assert vpn.listed() == set(first.values())


def renewed_with_overlap(vpn, *names):
    """Renews on the same keys, after the ledger has marked the old certificates to run out."""
    replacing = [f'-replace=tls_locally_signed_cert.user["{name}"]' for name in names]
    vpn.planned_gateway(*replacing)
    vpn.place.cl("sync", "plan.json", "--yes", "--overlap", "2")
    vpn.tfvars()
    vpn.apply(*replacing)
    vpn.sync()


@BOTH
@pytest.mark.slow_terraform
def test_overlap_lasts_as_long_as_the_holder_stays(repo, tool):
    vpn = StandIn(repo, "abcd", tool)
    first = vpn.started()
    renewed_with_overlap(vpn, "a", "b")
    second = vpn.held()
    assert "Warning" not in vpn.apply().text
    assert vpn.listed() == set()

    vpn.set(users=dict.fromkeys("bcd", 1))
    vpn.apply()
    assert vpn.listed() == {first["a"], second["a"]}

    # A plain apply gives no overlap of its own, and ends none. Coming back revives nothing.
    vpn.set(users=dict.fromkeys("abcd", 1))
    vpn.apply('-replace=tls_locally_signed_cert.user["b"]')
    assert vpn.listed() == {first["a"], second["a"], second["b"]}


@pytest.mark.slow_terraform
def test_an_overlap_where_certledger_sees_no_gateway(repo):
    vpn = StandIn(repo, "ab", live=False)
    first = vpn.started()
    words = ("apply", "--yes", "--no-gateway", "--overlap", "2", "--terraform", TOOL)
    vpn.place.cl(*words, "--", '-replace=tls_locally_signed_cert.user["a"]').says("works until")
    assert vpn.listed() == set()
    vpn.set(users={"a": 1})
    vpn.apply()
    assert vpn.listed() == {first["b"]}


@BOTH
@pytest.mark.slow_terraform
def test_no_pattern_shows_in_a_diff_or_a_refusal(repo, tool):
    vpn = StandIn(repo, "abc", tool)
    said = vpn.apply().text
    vpn.set(users={"a": 2, "b": 1})
    said += vpn.apply(status=1).says("has not recorded").text
    vpn.sync()
    said += vpn.apply().says("module.revocations.terraform_data.listed must be replaced").text
    assert "(?m)" not in said + (repo / "terraform.tfstate").read_text()


@pytest.mark.slow_terraform
def test_few_or_expired_certificates_are_no_mass(repo, ca):
    expired = {f"expired-{n}": ca.issue(f"expired-{n}", days=-1) for n in range(5)}
    repo.cl("sync", "-", "--yes", stdin=raw_state(expired, lineage=""))
    vpn = StandIn(repo, "abcd")
    vpn.apply()
    assert len(vpn.listed()) == 5
    vpn.sync("--allow-mass-revoke")
    vpn.set(users={"a": 1})
    vpn.run("plan")


@pytest.mark.slow_terraform
def test_staging_is_no_renewal_of_production(repo):
    vpn = StandIn(repo, "ab")
    vpn.started()
    vpn.place.run(TOOL, "workspace", "new", "staging")
    for _ in range(2):
        vpn.apply(status=1).says("revoke 2 of the ledger's 2", "Check the workspace")
    assert "terraform_data.gateway" not in vpn.place.run(TOOL, "state", "list").out


@pytest.mark.slow_terraform
def test_another_ledger(team):
    team.add("bob", 2, "--external")
    vpn = StandIn(team)
    vpn.apply()
    other = team.using(CERTLEDGER_FILE="other.toml")
    other.cl("init", "--replaces", team.ledger_id())
    vpn.set(ledger_file="other.toml")
    vpn.apply(status=1).says("another ledger's", "--shape module --ledger other.toml")
    (team / TFVARS).unlink()
    vpn.tfvars("--ledger", "other.toml")
    vpn.apply(status=1).says(f"was applied with the ledger {team.ledger_id()}", "-replace=")
    other.cl(
        "import",
        "--yes",
        "-",
        "--revoked",
        stdin="".join(f"{each}\n" for each in vpn.listed()),
    )
    vpn.tfvars("--ledger", "other.toml")
    vpn.apply("-replace=module.revocations.terraform_data.ledger_id")
    assert vpn.listed() == {sha1(1)}
    vpn.run("plan", "-var", "ledger_file=none.toml", status=1).says("No ledger can be read")


@pytest.mark.slow_terraform
def test_a_ledger_that_moves_while_the_list_changes(team):
    team.add("bob", 2, "--external")
    vpn = StandIn(team)
    vpn.apply()
    team.revoke("bob")
    team.git("mv", "ledger.toml", "vpn.toml")
    vpn.set(ledger_file="vpn.toml")
    vpn.tfvars("--ledger", "vpn.toml")
    vpn.apply(status=1).says("had its ledger at ledger.toml", "copy it there")
    shutil.copy(team / "vpn.toml", team / "ledger.toml")
    vpn.apply()
    assert vpn.listed() == {sha1(1), sha1(2)}


def spread_out(ledger):
    """The same ledger as a TOML formatter might write it."""
    lines = []
    for line in ledger.splitlines():
        if line.startswith("[entry."):
            header, tables = line[:-1], []
        if table := re.fullmatch(r"(add|revoke) = \{ (.*) \}", line):
            fields = re.findall(r'\w+ = (?:"(?:[^"\\]|\\.)*"|[^,]+)', table[2])
            tables += [f"  {header}.{table[1]}] # sha1 = '{sha1(7)}'", *fields]
        else:
            lines += [line, *tables] if line.startswith("sig") else [line]
    return "\n".join(lines) + "\n"


@pytest.mark.slow_terraform
def test_staleness_ignores_order_and_layout(repo):
    repo.add("alice", 1, "--external")
    repo.add("bob", 2, "--external")
    repo.revoke("alice", "--note", f"# \"revoke = sha1 = '{sha1(9)}'")
    vpn, fresh = StandIn(repo), repo.ledger
    repo.revoke("bob")
    newer = repo.ledger

    def shuffled(ledger):
        start, *rest = entries(ledger)
        return "\ufeff" + (start + "".join(reversed(rest))).replace("\n", "\r\n")

    for respell in (shuffled, spread_out):
        repo.ledger = respell(fresh)
        vpn.tfvars("--check")
        vpn.run("plan")
        repo.ledger = respell(newer)
        vpn.run("plan", status=1).says(*STALE)

    # On another branch, bob has as many entries, and none of them revokes him.
    repo.ledger = fresh
    repo.add("bob", 2, "--expires", "2099-01-01")
    vpn.tfvars()
    repo.ledger = newer
    vpn.run("plan", status=1).says(*STALE)


@pytest.mark.parametrize("form", ["json", "hcl"])
def test_only_what_is_listed_counts_in_the_file(team, form):
    def tfvars(*flags):
        return team.cl("tfvars", "--shape", "module", "--format", form, *flags)

    def state():
        return team.cl("status", "--format", "json").json["tfvars"]

    tfvars().says("1 revoked certificate")
    assert state() == "current"
    team.add("carol", 3)
    assert state() == "stale"
    tfvars()
    assert state() == "current"
    # The active certificates of the old file were never on the list.
    assert "list-shrinks" not in team.cl("tfvars", "--format", form).text

    before = team.ledger
    team.revoke("bob")
    tfvars()
    team.ledger = before
    assert state() == "stale"
    refused = team.refuses(1, "tfvars", "--format", form).finds("list-shrinks").says("bob")
    assert "carol" not in refused.text


def test_a_key_stays_text_in_both_formats(repo):
    key = '${file("x")} %{if} "' + sha1(7) + '": {} \\ é'
    vpn = StandIn(repo, [key, "b"])
    first = vpn.started()
    value = json.loads((repo / TFVARS).read_text())["certledger"]
    assert value["certificates"][first[key]]["key"] == f"user.{key}"
    (repo / TFVARS).unlink()
    vpn.tfvars("--format", "hcl")
    assert repo.cl("status", "--format", "json").json["tfvars"] == "current"
    vpn.run("fmt", "-check", "certledger.auto.tfvars", ROOT / "terraform" / "revocations")
    shown = vpn.place.run(TOOL, "console", stdin="base64encode(jsonencode(var.certledger))")
    assert json.loads(base64.b64decode(shown.json)) == value


@pytest.mark.slow_terraform
def test_the_module_as_a_git_source(repo, world):
    source = world.at("source")
    shutil.copytree(ROOT / "terraform", source / "terraform")
    source.git("init", "-q")
    source.commit()
    vpn = StandIn(repo)
    address = f"git::file://{source.path}//terraform/revocations"
    repo.write("main.tf", CERTIFICATES + STAND_IN.replace("./revocations", address))
    shutil.rmtree(repo / "revocations")
    vpn.run("init")
    vpn.run("validate")
    vpn.apply()
    assert vpn.gateway() == []


@pytest.mark.slow_terraform
def test_the_virtual_wan_example(repo, azure):
    vpn = Deployment(azure.wire(repo, "azure-vwan", module=True))
    vpn.set(resource_group={"name": "vpn", "location": "westeurope"}, users={"a": 1, "b": 1})
    vpn.run("init")
    vpn.run("fmt", "-check", "-recursive", ROOT / "examples")
    vpn.place.cl("apply", "--yes", "--terraform", TOOL)
    leaver = vpn.held()["a"]
    vpn.set(users={"b": 1})
    vpn.apply()
    (deployed,) = azure.server.resources.values()
    listed = deployed["properties"]["vpnClientRevokedCertificates"]
    assert [item["thumbprint"] for item in listed] == [leaver]

    # Virtual WAN has no limit, for the gate or for the module, whichever command wrote the list.
    many = "".join(f"{sha1(number)}\n" for number in range(1, 301))
    vpn.place.cl("import", "--yes", "-", "--revoked", stdin=many)
    vpn.tfvars()
    vpn.place.git("add", "-f", TFVARS)
    vpn.place.revoke(leaver)
    vpn.apply()
    assert len(azure.revoked()) == 301
    written = (vpn.place / TFVARS).read_text()
    (vpn.place / TFVARS).unlink()
    vpn.place.cl("apply", "--yes", "--terraform", TOOL)
    limits = [
        json.loads(text)["certledger"]["limit"] for text in (written, (repo / TFVARS).read_text())
    ]
    assert limits == [0, 0]
