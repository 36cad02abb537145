// The gate, drift, and retiring a root.
#include "edit/retire.hpp"
#include "world.hpp"

namespace certledger::test {
namespace {

TEST_CASE("a plan passes only if its gateway refuses who leaves, is gone or is revoked") {
  World world;
  const auto users = world.clients("ana ben cy");
  const auto& root = world.root;
  world.record(Input().holds(users));
  const auto empty = gateway_with({root});
  const auto has_cy = gateway_with({root}, {users[2]});
  auto leaving = Input().holds({users[0], users[1]}).holds({users[2]}, terraform::Fate::removed);
  auto gone = Input().holds({users[0], users[1]});
  CHECK(world.gate(leaving.with(empty)) == CodeSet{"unrevoked-removal"});
  CHECK(world.gate(leaving.with(empty, has_cy)).empty());
  CHECK(world.gate(gone.with(empty)) == CodeSet{"missing-revocation"});
  CHECK(world.gate(gone.with(empty, has_cy)).empty());
  CHECK(world.gate(Input().holds(users).with(has_cy, empty)) == CodeSet{"list-shrinks"});
  CHECK(world.gate(Input().holds(users).with(empty, nullptr)) == CodeSet{"gateway-removed"});
  CHECK(world.gate(Input().holds(users).holds({world.client("dee")}).with(empty)) ==
        CodeSet{"unrecorded"});
  CHECK(world.gate(Input().holds(users)) == CodeSet{"no-gateway"});
  world.record(gone.with(empty));
  CHECK(world.gate(gone.with(empty)) == CodeSet{"missing-revocation"});
  // Another root's gateway would refuse it anyway, but only if its own root can be seen.
  const auto other = gateway_with({world.authority("Other")});
  CHECK(world.gate(gone.with(other)) == CodeSet{"missing-revocation"});
  CHECK(world.gate(gone.holds({root}).with(other)).empty());
}

TEST_CASE("a review leaves out what apply mends, and fails only when it cannot see") {
  World world;
  const auto users = world.clients("ana ben");
  world.options.workflow.kind = access::Workflow::Kind::review;
  auto plan = Input().holds({users[0]}).holds({users[1]}, terraform::Fate::removed);
  CHECK(access::check_plan(world.assess(plan.with(gateway_with({world.root})))).findings.empty());
  world.options.gateways = {"typo"};
  CHECK(world.gate(plan) == CodeSet{"no-gateway"});
}

TEST_CASE("no way of trusting a retired certificate's CAs again passes") {
  World world;
  const auto& next = world.root;
  const auto old = world.authority("Old");
  const auto mid = world.authority("Issuing", &old);
  const auto deep = world.authority("Deep", &mid);
  const auto ana = world.client("ana");
  const auto bob = world.make("bob", &deep);
  world.record(Input().holds({ana, bob}));
  world.record(Input().holds({ana}));
  auto proof = Input().holds({ana, mid, deep});
  CHECK(refusal_of([&] {
          edit::retire(world.inventory, old, proof.with(gateway_with({old, next})));
        }) == "root-trusted");
  const auto only_next = gateway_with({next});
  auto change = edit::retire(world.inventory, old, proof.with(only_next));
  CHECK(change.unlisted.size() == 1);

  const auto signed_again = [&](const Cert& ca) {
    return world.authority(ca.common_name, &next, ca.spki);
  };
  const auto refuses = [&](const Certs& held, const Certs& roots) {
    return world.gate(Input().holds({ana}).holds(held).with(only_next, gateway_with(roots))) ==
           CodeSet{"retired-root"};
  };
  SUBCASE("with the CAs between them on record") {
    world.apply(change);
    CHECK(refuses({signed_again(mid)}, {next}));
    CHECK(refuses({}, {next, mid}));
  }
  SUBCASE("with the root alone on record, as release 5612444 wrote it") {
    change.statements.resize(1);
    world.apply(change);
    CHECK(refuses({signed_again(mid), deep}, {next}));
  }
  CHECK(world.gate(Input().holds({ana}).with(only_next)).empty());
  CHECK(world.gate(Input().holds({ana, mid, deep}).with(only_next)).empty());
  CHECK(refuses({}, {next, old}));
  CHECK(refuses({}, {next, deep}));
  CHECK(refuses({signed_again(deep)}, {next}));
  CHECK(refuses({signed_again(old)}, {next}));
  auto plan = Input().holds({ana, deep}).with(only_next);
  plan.issuing.push_back(
      {.address = "cert.deep", .kind = terraform::Issuance::Kind::authority, .spki = deep.spki});
  CHECK(world.gate(plan) == CodeSet{"retired-root"});
}

}  // namespace
}  // namespace certledger::test
