#include <doctest/doctest.h>

#include "terraform/output.hpp"

namespace certledger::terraform {

TEST_CASE("a plan's text names what it replaces, with or without colour") {
  const auto found = terraform::replaced_addresses(
      "  # cert.a[\"b c\"] must be replaced\n"
      "\x1B[1m  # cert.b\x1B[0m will be \x1B[1m\x1B[31mreplaced\x1B[0m, as requested\n"
      "  # cert.c will be destroyed\n");
  CHECK(found == std::set<std::string>{"cert.a[\"b c\"]", "cert.b"});
}

TEST_CASE("a document is found among a wrapper's lines") {
  const std::string state = "{\n  \"key\": \"}\",\n  \"more\": {}\n}";
  for (const std::string before : {"", "Using 1.15\n", "{hook\n", "{\"level\":1}\r\n[x]\n"}) {
    for (const char* after : {"", "\n", "\ndone {\n", "\n::debug::{\"key\": 1}\n"})
      CHECK(document_in(before + state + after, "key") == state);
  }
  CHECK_FALSE(document_in("Using 1.15\n", "key"));
  // These must not pass for no state, nor for one whole state.
  const Strings damaged_ones{state + "\n" + state, "log: " + state, state.substr(0, 20)};
  for (const auto& damaged : damaged_ones) CHECK(document_in(damaged, "key") == damaged);
}

TEST_CASE("an apply's errors name their resources, in colour or behind a prefix") {
  CHECK(failed_addresses("Error: failed with 500,\n\n  with a.b[\"x, y\"],\n  on main.tf\n"
                         "\x1B[31m|\x1B[0m \x1B[0m  with module.m.c.d,\x1B[0m\n"
                         "12:00 STDERR terraform:   with e.f,\r\n    with x as \"y\".\n") ==
        Strings{"a.b[\"x, y\"]", "e.f", "module.m.c.d"});
}

TEST_CASE("a plan's errors name what may not be destroyed") {
  CHECK(protected_address("  on my_file.tf line 1:\n| Resource module.m.a_b.c[0] has\n"
                          "\x1B[31m|\x1B[0m lifecycle.prevent_destroy set, but") ==
        "module.m.a_b.c[0]");
  CHECK_FALSE(protected_address("  with a_b.c,\n   7:   prevent_destroy = maybe"));
}

TEST_CASE("the module's own lines go, and nobody else's") {
  const std::string theirs =
      "module.other.terraform_data.listed: Refreshing state... [id=1]\n"
      "module.list.terraform_data.listed_too: Refreshing state... [id=1]\n"
      "  # terraform_data.mine will be created\n"
      "  + resource \"terraform_data\" \"mine\" {\n"
      "      + input = <<-EOT\n"
      "              # module.list.terraform_data.listed will be created\n"
      "        EOT\n"
      "    }\n\n";
  const std::string ours =
      "\x1B[0m\x1B[1mmodule.list.data.tls_certificate.held[\"a\\\"]: b\"]: Reading...\x1B[0m\n"
      "data.azurerm_resources.certledger_vpn: Read complete after 0s\r\n"
      "\x1B[1m  # module.list.terraform_data.recorded[\"a\"]\x1B[0m will be destroyed\n"
      "  # (because key [\"a\"] is not in for_each map)\n"
      "\x1B[0m  \x1B[31m-\x1B[0m resource \"terraform_data\" \"recorded\" {\n"
      "      - input = {\n\n"
      "        }\n"
      "    }\n\n";
  const std::string totals = "Plan: 1 to add, 0 to change, 2 to destroy.\n";
  CHECK(without_own_lines(ours + theirs + ours + totals, "list") ==
        theirs + totals + "That counts 2 resources of module.list, which --verbose shows.\n");
  const std::string legend = "Terraform used the selected providers to\n-/+ destroy\n\n";
  CHECK(without_own_lines(legend + theirs, "list") == theirs);
  CHECK(without_own_lines(ours + theirs + totals, "") == ours + theirs + totals);

  // A block in a form that is not known must not take the next one with it.
  const std::string cut_short = "  # module.list.terraform_data.listed will be created\n";
  CHECK(without_own_lines(cut_short + theirs.substr(theirs.find("  #")), "list") ==
        theirs.substr(theirs.find("  #")));
}

TEST_CASE("what the module's provisioners say is shown") {
  OwnLines own("list");
  const std::string address = "module.list.terraform_data.recorded[\"x: Creating...\"]";
  CHECK(own.hides(address + " (local-exec): local-exec: Executing: Suppressed by quiet=true\n"));
  CHECK_FALSE(own.hides(address + " (local-exec): The ledger has not recorded it\n"));
  CHECK_FALSE(own.hides(address + ": Still destroying... [10s elapsed]\n"));
  CHECK_FALSE(own.hides("  with " + address + ",\n"));
}

TEST_CASE("the version is found after a version manager's line") {
  const auto tofu = version_in("Using v9.9\nOpenTofu v1.10.0-rc1\non linux_amd64\n");
  CHECK((tofu && tofu->is_tofu && tofu->is_from(10) && !tofu->is_from(11)));
  CHECK(parse_version("2.0.0", false).is_from(15));
  CHECK_FALSE(version_in("terragrunt version 1.0\n"));
}

}  // namespace certledger::terraform
