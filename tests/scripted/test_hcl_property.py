"""Random configurations with awkward layout: real Terraform agrees with what adopt read and wrote.

Each is a child module, so that one plan judges them all. CERTLEDGER_WALK_SEED makes others.
"""

import random
import re

import pytest
from azure_mock import offline
from deployment import Deployment
from plans import gateway, held, root
from test_adopt_files import WRITE, with_state
from walks import EACH_SEED

CONFIGURATIONS = 25
DECOY = 'resource "tls_locally_signed_cert" "decoy" { allowed_uses = ["client_auth"] }'
TRAPS = ['"', "}", "{", "${", "%{", "<<EOT", "/*", "#", "\\", "é'", "EOT", DECOY]
ATTRIBUTES = {
    "cert_request_pem": "var.unknown",
    "ca_private_key_pem": "var.unknown",
    "ca_cert_pem": "var.unknown",
    "validity_period_hours": "1",
    "allowed_uses": '[\n"client_auth" # "\n]',
}
# The plan runs without the gateways, so that it needs no azurerm.
CUT = re.compile(r"(?s)#<.*#>")


class Writer:
    def __init__(self, dice):
        self.dice, self.pick, self.comments = dice, dice.choice, []

    def comment(self, *forms):
        self.comments.append(f"c{len(self.comments)}: {self.pick(TRAPS)} ")
        return self.pick(forms) % self.comments[-1]

    def space(self):
        if self.dice.random() < 0.15:
            return self.comment(" /* %s*/ ", " /*\n%s*/ ")
        return self.pick([" ", " ", "\t", "  "])

    def line_end(self):
        if self.dice.random() < 0.3:
            return self.comment(" # %s\n", "// %s\n", " /* %s*/\n")
        return self.pick(["\n", "\n\n", " \n\t"])

    def literal(self):
        return self.pick(TRAPS).replace("${", "$${").replace("%{", "%%{")

    def string(self, depth):
        """An expression for some text."""
        if depth == 0:
            return '"' + re.sub(r'["\\]', r"\\\g<0>", self.literal()) + '"'
        inner = self.line_end() + self.string(depth - 1) + "\n"
        before, after = self.pick(
            [
                ('"a ${', '} }"'),
                ('"%{ if true /* " */ ~} ${ lookup({}, "k", ', ')}%{ endif }"'),
                ('join("}", [', "])"),
                (f"(<<-EOT\n  x {self.literal()}\n  ${{", "} EOT\n  EOT\n)"),
            ]
        )
        return before + inner + after

    def attribute(self, name, value):
        return f"{name}{self.space()}={self.space()}{value}"

    def block(self, kind, labels, items):
        words = [kind, *(self.pick(['"%s"', "%s"]) % label for label in labels), "{"]
        head = "".join(word + self.space() for word in words)
        is_simple = not items or (len(items) == 1 and not items[0].endswith("}"))
        if is_simple and self.dice.random() < 0.6:
            return head + "".join(items) + self.space() + "}"
        self.dice.shuffle(items)
        return head + "".join(self.line_end() + item for item in items) + self.line_end() + "}"

    def gateway(self, thumbprint):
        entry = [self.attribute("thumbprint", f'"{thumbprint}"')]
        entries = [
            self.block("revoked_certificate", [], entry) for _ in range(self.pick([0, 1, 3]))
        ]
        items = [
            self.attribute("name", '"vpn"'),
            self.attribute("resource_group_name", '"vpn"'),
            self.block("vpn_client_configuration", [], entries),
        ]
        if self.pick([True, False]):
            rules = [self.attribute("prevent_destroy", "false")][: self.pick([0, 1])]
            items.append(self.block("lifecycle", [], rules))
        block = self.block("resource", ["azurerm_virtual_network_gateway", "vpn"], items)
        return f"#<\n{block}\n#>\n"

    def configuration(self, thumbprint):
        blocks = [self.gateway(thumbprint), 'variable "unknown" {}']
        for number in range(self.pick([1, 2, 3])):
            value = self.attribute("value", self.string(self.pick([1, 2, 3])))
            items = [self.attribute(*each) for each in ATTRIBUTES.items()]
            blocks.append(self.block("output", [f"text{number}"], [value]))
            blocks.append(self.block("resource", ["tls_locally_signed_cert", f"u{number}"], items))
        self.dice.shuffle(blocks)
        text = self.pick(["", "\ufeff"]) + "".join(each + self.line_end() for each in blocks)
        return text.replace("\n", self.pick(["\n", "\r\n"]))


@pytest.mark.slow_terraform
@EACH_SEED
def test_terraform_agrees_with_our_reading(empty, seed):
    vpn, dice, ca = Deployment(offline(empty)), random.Random(seed), root()
    listed = ca.issue("ben")
    resources, comments, calls, judge = [held(ca.issue("ana"))], {}, "", ""
    for name in (f"m{number}" for number in range(CONFIGURATIONS)):
        writer = Writer(dice)
        text = writer.configuration(listed.sha1)
        comments[name] = [each.strip() for each in writer.comments if each in text]
        empty.at(name).write("main.tf", text)
        empty.at(f"old_{name}").write("main.tf", CUT.sub("", text))
        items = [writer.attribute("source", f'"./{name}"'), "unknown = timestamp()"]
        calls += writer.block("module", [name], items) + writer.line_end()
        judge += f'module "old_{name}" {{\nsource = "./old_{name}"\nunknown = timestamp()\n}}\n'
        judge += f'output "{name}" {{ value = [module.{name}, module.old_{name}] }}\n'
        resources.append(gateway([ca], [listed]))
        resources[-1].address = f"module.{name}.{resources[-1].address}"
    empty.write("main.tf", calls)
    with_state(empty, *resources).cl(*WRITE)

    vpn.run("fmt", "-recursive", "-write=false")
    for name, expected in comments.items():
        text = (empty / name / "main.tf").read_bytes().decode()
        assert all(each in text for each in expected) and listed.sha1 not in text
        assert text.count("for_each = var.certledger_revoked") == 1
        empty.at(name).write("main.tf", CUT.sub("", text))
    empty.write("revocations.tf", judge + 'module "revocations" { source = "./revocations" }\n')
    empty.write("revocations/main.tf", 'output "revoked_certificates" { value = [] }\n')
    vpn.run("init")
    vpn.run("plan", "-out=plan.bin")
    plan = vpn.run("show", "-json", "plan.bin").json
    for name in comments:
        change = plan["output_changes"][name]
        new, old = change["after"]
        given = change["after_unknown"][0]["certledger_certificates"]
        issued = {
            each["name"]
            for each in plan["resource_changes"]
            if each["module_address"] == f"module.{name}"
        }
        assert set(given) == issued != set(), name
        assert old and {key: new[key] for key in old} == old, name
