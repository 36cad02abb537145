#include "wiring/wiring.hpp"

#include <doctest/doctest.h>

#include "wiring/entry_notes.hpp"

namespace certledger::wiring {
namespace {

using Texts = std::map<Path, std::string>;

// Edits `texts` as adopt would.
Wiring wire_texts(Texts& texts, WiringRequest request, bool is_tofu = false) {
  Sources sources(
      [&](const Path& folder) {
        auto own = texts;
        std::erase_if(own, [&](const auto& each) {
          return each.first.parent_path() != (folder == "." ? Path() : folder);
        });
        return own;
      },
      is_tofu);
  request.ledger_file = "\"ledger.toml\"";
  request.variable = "revoked_certificates";
  auto wiring = wire(sources, request);
  for (const auto& change : sources.changes()) texts[change.path] = change.after;
  return wiring;
}

constexpr const char* counted_gateway = R"(resource "azurerm_virtual_network_gateway" "vpn" {
	count = var.on ? 1 : 0
	name = "vpn-${count.index}"
	resource_group_name = var.group
	dynamic "vpn_client_configuration" {
		for_each = var.clients
		content {
			root_certificate {}
			dynamic "revoked_certificate" { for_each = var.mine }
		}
	}
	lifecycle { prevent_destroy = false }
}
)";

constexpr const char* plain_gateway = R"(resource "azurerm_virtual_network_gateway" "vpn" {
  name                = "vpn"
  resource_group_name = "vpn"
  vpn_client_configuration {
    root_certificate {}
  }
}
)";
constexpr const char* one_user = "resource \"tls_locally_signed_cert\" \"user\" {}\n";

WiringRequest one_of_each() {
  return {.clients = {"tls_locally_signed_cert.user"},
          .gateways = {{"azurerm_virtual_network_gateway.vpn", ""}}};
}

Finding refusal_of(Texts texts, const WiringRequest& request) try {
  wire_texts(texts, request);
  return {};
} catch (const Error& error) {
  return error.findings().front();
}

}  // namespace

TEST_CASE("a module under for_each that holds a gateway is named by instance, and only once") {
  Texts texts{{"main.tf", "module \"site\" {\n  source = \"./site/\"\n  for_each = var.sites\n}"},
              {"site/main.tf", std::string(counted_gateway) +
                                   "resource \"azurerm_key_vault_certificate\" \"one\" {}\n"}};
  const WiringRequest request{
      .clients = {R"(module.site["a$${b}"].azurerm_key_vault_certificate.one)"},
      .gateways = {{R"(module.site["a$${b}"].azurerm_virtual_network_gateway.vpn[0])", ""}}};
  const auto wiring = wire_texts(texts, request);
  CHECK(contains(texts["revocations.tf"], R"(in module.site["a$${b}"].certledger_certificates)"));
  CHECK(contains(texts["site/revocations.tf"],
                 R"(range(var.on ? 1 : 0) : { name = "vpn-${count_index}")"));
  CHECK(contains(texts["site/revocations.tf"], ".one.certificate_data_base64}"));
  CHECK(contains(texts["site/main.tf"], "\t\tprevent_destroy = true\n\n\t\tpostcondition {"));
  CHECK_FALSE(contains(texts["site/main.tf"], "var.mine"));
  REQUIRE(wiring.warnings.size() == 1);
  CHECK(contains(wiring.warnings.front().message, "site/main.tf:9"));

  const auto once = texts;
  CHECK(wire_texts(texts, request).warnings.empty());
  CHECK(texts == once);
}

TEST_CASE("a joiner's block is added, and a server's is not") {
  const auto block = [](const std::string& name) {
    return R"(resource "tls_locally_signed_cert" ")" + name +
           "\" { allowed_uses = [\"client_auth\"] }\n";
  };
  Texts texts{{"main.tf", counted_gateway + block("ana") + block("web")}};
  const WiringRequest request{.clients = {"tls_locally_signed_cert.ana"},
                              .other_certificates = {"tls_locally_signed_cert.web"},
                              .gateways = {{"azurerm_virtual_network_gateway.vpn[0]", ""}}};
  wire_texts(texts, request);
  texts["main.tf"] += block("ben");
  wire_texts(texts, request);
  CHECK(contains(texts["revocations.tf"], R"(  certledger_certificates = merge(
    { "ana" = tls_locally_signed_cert.ana.cert_pem },
    { "ben" = tls_locally_signed_cert.ben.cert_pem },
  )
)"));
}

TEST_CASE("what cannot be edited gets exact text, and the plain list if need be") {
  Texts texts{{"main.tf",
               "module \"pki\" { source = \"acme/pki/tls\" }\n"
               "module \"vpn\" { source = \"acme/vpn/azurerm\" }\n"
               "resource \"azapi_resource\" \"vpn\" {}\n"}};
  const auto wiring =
      wire_texts(texts, {.clients = {"module.pki.tls_locally_signed_cert.user[0]"},
                         .gateways = {{"azapi_resource.vpn", ""},
                                      {"module.vpn.azurerm_vpn_server_configuration.this", ""}}});
  CHECK_FALSE(wiring.module_folder);
  CHECK(contains(texts["revocations.tf"], "variable \"revoked_certificates\""));
  REQUIRE(wiring.manual.size() == 2);
  CHECK(contains(wiring.manual[0].text, "for c in var.revoked_certificates"));
  CHECK(contains(wiring.manual[1].text, "certledger_revoked = var.revoked_certificates"));
  CHECK(contains(wiring.manual[1].text, "dynamic \"client_revoked_certificate\""));
}

TEST_CASE("an override file's list is wired, and so is the one beneath it") {
  Texts texts{{"main.tf", std::string(plain_gateway) + one_user},
              {"a_override.tf", plain_gateway},
              {"b_override.tf.json",
               R"({"resource": {"tls_locally_signed_cert": {"user": {"count": 2}}}})"}};
  CHECK(wire_texts(texts, one_of_each()).manual.empty());
  CHECK(contains(texts["main.tf"], "for_each = module.revocations."));
  CHECK(contains(texts["a_override.tf"], "for_each = module.revocations."));
  CHECK_FALSE(contains(texts["a_override.tf"], "postcondition"));
  CHECK(contains(texts["revocations.tf"], "for key, c in tls_locally_signed_cert.user"));
}

TEST_CASE("a .tofu file counts for OpenTofu alone") {
  for (const bool is_tofu : {false, true}) {
    Texts texts{{"main.tf", plain_gateway},
                {"main.tofu", plain_gateway},
                {"users.tf", one_user},
                {"revocations.tofu", "# Ours.\n"}};
    wire_texts(texts, one_of_each(), is_tofu);
    CHECK(contains(texts["main.tofu"], "module.revocations") == is_tofu);
    CHECK(contains(texts["main.tf"], "module.revocations") != is_tofu);
    CHECK(texts.contains("revocations.tf") != is_tofu);
  }
}

TEST_CASE("JSON is read, and its edits are left to the user") {
  const std::string gateway = R"({"resource": {"azurerm_virtual_network_gateway": {"vpn": {
      "vpn_client_configuration": [{"root_certificate": {}}]}}}})";
  Texts texts{{"gateway.tf.json", gateway},
              {"users.tf.json", R"({"resource": [{"tls_locally_signed_cert": {"user":
                  {"for_each": "${toset([\"a\"])}", "//": "${"}}}]})"}};
  const auto wiring = wire_texts(texts, one_of_each());
  CHECK(contains(texts["revocations.tf"], "for key, c in tls_locally_signed_cert.user"));
  CHECK(texts["gateway.tf.json"] == gateway);
  REQUIRE(wiring.manual.size() == 1);
  texts["gateway.tf.json"] =
      replace_all(gateway, "\"root_c", wiring.manual.front().text + ", \"root_c");
  CHECK(wire_texts(texts, one_of_each()).manual.empty());

  const std::string call = R"({"module": {"site": {"source": "./site"}}})";
  texts = {{"main.tf.json", call}, {"users.tf", one_user}, {"site/main.tf", plain_gateway}};
  auto request = one_of_each();
  request.gateways = {{"module.site.azurerm_virtual_network_gateway.vpn", ""}};
  const auto refusal = refusal_of(texts, request);
  REQUIRE(refusal.code == "edit-by-hand");
  const auto& edit = refusal.details.at(0);
  texts["main.tf.json"] = replace_all(call, "\"source", edit.substr(edit.find('"')) + ", \"source");
  wire_texts(texts, request);
  CHECK(contains(texts["site/main.tf"], "for_each = var.certledger_revoked"));
}

TEST_CASE("a file that is not understood stops the wiring") {
  for (const char* text : {"a = \"${\n", "a {\n", "a = (\n", "a = <<X\n", "/* a\n", "}\n",
                           "a = [)\n", "<<<<<<< HEAD\n", "a { b = 1\n}\n", "a\n"}) {
    CAPTURE(text);
    const auto refusal = refusal_of(
        {{"main.tf", std::string(plain_gateway) + one_user}, {"x.tf", std::string("\n") + text}},
        one_of_each());
    CHECK(refusal.code == "unreadable-configuration");
    CHECK(refusal.details == Strings{"x.tf:2"});
  }
  CHECK(refusal_of({{"main.tf", replace_all(plain_gateway, "\n", "\r")}}, one_of_each()).code ==
        "unreadable-configuration");
}

TEST_CASE("the plain list's variable gives way inside templates too") {
  Texts texts{{"main.tf", std::string(plain_gateway) + one_user +
                              "variable \"revoked_certificates\" {\n  # Ours.\n"
                              "  type = list(object({ thumbprint = string }))\n}\n"
                              "output \"n\" { value = \"var.revoked_certificates: "
                              "${length(var.revoked_certificates.*.name)}\" }\n"}};
  wire_texts(texts, one_of_each());
  CHECK(texts["main.tf"].ends_with(
      "# Ours.\noutput \"n\" {\n  value = \"var.revoked_certificates: "
      "${length(module.revocations.revoked_certificates.*.name)}\"\n}\n"));
}

TEST_CASE("the comments on an entry stay in the file, and make its note") {
  const std::string ana(40, 'A');
  const std::string ben(40, 'B');
  const auto entries =
      "root_certificate {} # The root.\n    # A heading.\n\n    # Ana left\n    // in May.\n"
      "    revoked_certificate {\n      thumbprint = \"" +
      ana +
      "\" # Ticket 12.\n    } /* For\n  * good. */\n    revoked_certificate { thumbprint = \"" +
      ben + "\" }";
  Texts texts{{"main.tf", replace_all(plain_gateway, "root_certificate {}", entries) + one_user}};
  const auto notes = entry_notes(hcl::parse(texts["main.tf"]));
  REQUIRE(notes.size() == 1);
  CHECK(notes.begin()->first.hex() == ana);
  CHECK(notes.begin()->second == "Ana left in May. Ticket 12. For good.");

  auto request = one_of_each();
  request.revoked = {Thumbprint::from_bytes(std::string(20, '\xAA')),
                     Thumbprint::from_bytes(std::string(20, '\xBB'))};
  wire_texts(texts, request);
  CHECK(contains(texts["main.tf"], "// in May.\n    # Ticket 12.\n"));
  CHECK_FALSE(contains(texts["main.tf"], ana));
}

}  // namespace certledger::wiring
