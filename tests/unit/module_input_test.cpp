#include "terraform/module_input.hpp"

#include <doctest/doctest.h>

#include "team.hpp"
#include "wiring/list_form.hpp"

namespace certledger::test {
namespace {

using terraform::ModuleStatus;

ledger::Add seen_at(unsigned number, const std::string& address) {
  return {.name = "user", .sha1 = numbered(number), .cert = {.from = {.address = address}}};
}

terraform::ModuleInput input_for(const Team& team, const ledger::Inventory& inventory,
                                 const terraform::ModuleOptions& options = {}) {
  return module_input(team.judgement.valid, inventory, terraform::revoked_list(inventory), options);
}

}  // namespace

TEST_CASE("an instance's key is the innermost one of its address") {
  using terraform::instance_key;
  CHECK(instance_key(R"(tls_locally_signed_cert.user["a.b"])") == "user.a.b");
  CHECK(instance_key(R"(module.user["ana"].tls_locally_signed_cert.this)") == "this.ana");
  CHECK(instance_key(R"(module.site["x[1]"].tls_locally_signed_cert.user[12])") == "user.12");
  CHECK(instance_key(R"(a.b["say \"[$${x}]\" \\"])") == R"(b.say "[${x}]" \)");
  CHECK(instance_key("module.vpn.tls_locally_signed_cert.ana") == "ana");
  CHECK(instance_key(R"(a.b["cut short\)") == R"(b.cut short\)");
}

TEST_CASE("a revocation that is not signed is listed under the name that it will keep") {
  Team team;
  team.apply({{seen_at(1, R"(a.b["ana"])"), seen_at(2, R"(a.b["ben"])")}});
  const access::Change leave{{ledger::Revoke{"user", numbered(1)}}};
  const auto preview = access::preview(team.judgement.valid, leave, team.now);

  const auto before = input_for(team, team.inventory).certificates.at(numbered(1));
  const auto derived = input_for(team, preview).certificates.at(numbered(1));
  const auto to_sign = input_for(team, preview, {.records_new = true}).certificates.at(numbered(1));
  team.apply(leave);
  const auto after = input_for(team, team.inventory).certificates.at(numbered(1));

  CHECK(before.status == ModuleStatus::active);
  CHECK(derived.status == ModuleStatus::listed);
  CHECK(to_sign.status == ModuleStatus::revoked);
  CHECK(after.status == ModuleStatus::revoked);
  CHECK(to_sign.entries.count == 1);
  CHECK(after.entries.count == 2);
  CHECK(before.name == after.name);
}

TEST_CASE("the module leaves a CA alone, but a later claim does not make a client one") {
  Team team;
  auto authority = seen_at(1, "a.ca");
  auto claim = seen_at(2, "a.ben");
  authority.cert.ski = claim.cert.ski = "ab";
  team.apply({{authority, seen_at(2, "a.ben"), claim}});
  const auto input = input_for(team, team.inventory);
  CHECK(input.certificates.at(numbered(1)).status == ModuleStatus::elsewhere);
  CHECK(input.certificates.at(numbered(2)).status == ModuleStatus::active);
}

TEST_CASE("no key passes for a status or a thumbprint when the file is read back") {
  Team team;
  team.apply({{seen_at(1, "a." + numbered(9).hex()), seen_at(2, "a.revoked"),
               seen_at(3, "a.status"), seen_at(4, R"(a.b["\": {"])"),
               ledger::Revoke{"user", numbered(1)}, ledger::Revoke{"user", numbered(4)}}});
  const auto input = input_for(team, team.inventory);
  const auto states_input = [&](const std::string& text) {
    return wiring::read_variables(text).records ==
           wiring::read_variables(json_tfvars(input, "other")).records;
  };
  for (const auto& text : {json_tfvars(input, "certledger"), hcl_tfvars(input, "certledger")}) {
    CHECK(wiring::read_variables(text).listed == std::set{numbered(1), numbered(4)});
    CHECK(states_input(replace_all(text, "\n", "\r\n")));
    CHECK_FALSE(states_input(replace_all(text, "\"active\"", "\"off\"")));
  }
}

}  // namespace certledger::test
