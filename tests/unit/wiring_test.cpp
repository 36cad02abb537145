#include "wiring/wiring.hpp"

#include <doctest/doctest.h>

#include "checkout/settings_edit.hpp"

namespace certledger::wiring {
namespace {

using Texts = std::map<Path, std::string>;

// Edits `texts` as adopt would.
Wiring wire_texts(Texts& texts, WiringRequest request) {
  Sources sources([&](const Path& folder) {
    auto own = texts;
    std::erase_if(own, [&](const auto& each) {
      return each.first.parent_path() != (folder == "." ? Path() : folder);
    });
    return own;
  });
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

TEST_CASE("a setting is changed in its own table") {
  using checkout::Setting;
  using checkout::with_setting;
  const std::string text =
      "# Ours\r\ngateway-id = [\r\n  'a', # one\r\n] # all\r\n\r\n[workspace.'b']\r\nshape = "
      "\"map\"";
  CHECK(with_setting(text, {}, Setting::gateway_id, "[]") ==
        "# Ours\r\ngateway-id = [] # all\r\n\r\n[workspace.'b']\r\nshape = \"map\"");
  CHECK(contains(with_setting(text, {}, Setting::shape, "1"), "# all\r\nshape = 1\r\n\r\n["));
  CHECK(with_setting(text, "b", Setting::shape, "1").ends_with("]\r\nshape = 1"));
  CHECK(with_setting(text, "b", Setting::limit, "1").ends_with("\"map\"\r\nlimit = 1\r\n"));
  CHECK(with_setting(text, "c", Setting::limit, "1")
            .ends_with("\"map\"\r\n\r\n[workspace.\"c\"]\r\nlimit = 1\r\n"));
}

}  // namespace certledger::wiring
