#include "access/verdict.hpp"

#include <doctest/doctest.h>

#include "access/evidence.hpp"
#include "world.hpp"

namespace certledger::test {
namespace {

// What one gateway is seen to do, in a world whose ledger the test has set up.
struct Look {
  Look(const World& world, const Certs& listed, std::optional<gateway::Sessions> open)
      : state(world.assess(nothing)),
        roll(state),
        sighting{.name = "vpn",
                 .id = "vpn",
                 .gateway = gateway_with({world.root}, listed),
                 .at = world.now,
                 .open = std::move(open)} {}

  [[nodiscard]] access::Verdict verdict() const { return access::judge(state, roll, {sighting}); }
  [[nodiscard]] std::string ending() const {
    return names_in(access::sessions_to_end(roll, sighting));
  }

  terraform::Snapshot nothing;
  access::Assessment state;
  access::Roll roll;
  access::Sighting sighting;
};

TEST_CASE("all yes is 0, any no is 1, and anything else is 3") {
  World world;
  const auto users = world.clients("ana ben");
  world.record(Input().holds(users));
  world.revoke_name("ben");
  const gateway::Sessions none;
  const gateway::Sessions his{{"1", "ben"}};

  CHECK(Look(world, {users[1]}, none).verdict().status == Status::fine);
  CHECK(Look(world, {users[1]}, none).verdict().findings.empty());
  CHECK(error_codes(Look(world, {}, none).verdict().findings) == CodeSet{"missing-revocation"});
  CHECK(error_codes(Look(world, {users[1]}, his).verdict().findings) == CodeSet{"still-connected"});
  CHECK(Look(world, {users[1]}, std::nullopt).verdict().status == Status::cannot_check);
  CHECK(Look(world, {}, std::nullopt).verdict().status == Status::check_failed);

  Look unread(world, {}, none);
  unread.sighting.gateway = nullptr;
  CHECK(unread.verdict().status == Status::cannot_check);

  const auto extra = Look(world, users, none).verdict();
  CHECK(extra.status == Status::fine);
  CHECK(extra.findings.at(0).code == "unrecorded-revocation");
}

TEST_CASE("a session is matched to its person by one rule") {
  World world;
  const Certs users{world.client("Émile"), world.client("a\\09b"), world.client("Kim"),
                    world.client("kim")};
  world.record(Input().holds(users));
  for (const auto& each : {users[0], users[1], users[2]})
    world.apply({{ledger::Revoke{each.common_name, each.thumbprint}}});
  const Look look(
      world, {users[0], users[1], users[2]},
      gateway::Sessions{{"1", "éMILE"}, {"2", "a\tb"}, {"3", "Kim"}, {"4", "kim"}, {"5", "entra"}});
  CHECK(look.ending() == "éMILE a\tb Kim");
}

TEST_CASE("a gateway that takes hours leaves a stolen key's name under suspicion for that long") {
  World world;
  const auto stolen = world.client("ana");
  world.record(Input().holds({stolen, world.client("ana")}));
  world.apply({{ledger::Revoke{"ana", stolen.thumbprint, ledger::Reason::key_compromise},
                ledger::Evidence{"vpn", "vpn", world.now, {stolen.thumbprint}}}});
  const auto refused = world.now;
  world.now = refused.plus_days(1);
  const auto verdict_for = [&](std::int64_t opened_after, std::int64_t delay) {
    Look look(world, {stolen},
              gateway::Sessions{{"1", "ana", Time{refused.seconds + opened_after}}});
    auto slow = std::make_shared<gateway::AzureGateway>(
        dynamic_cast<const gateway::AzureGateway&>(*look.sighting.gateway));
    slow->delay_seconds = delay;
    look.sighting.gateway = slow;
    return error_codes(look.verdict().findings);
  };
  CHECK(verdict_for(-5, 0) == CodeSet{"maybe-connected"});
  CHECK(verdict_for(5, 0).empty());
  CHECK(verdict_for(5, 3600) == CodeSet{"maybe-connected"});
  CHECK(verdict_for(3605, 3600).empty());
}

TEST_CASE("older evidence is read, and two gateways of one name stay apart in newer") {
  World world;
  const auto ana = world.client("ana");
  world.record(Input().holds({ana}));
  world.revoke_name("ana", ledger::Reason::affiliation_changed);
  const auto signed_at = world.now;
  const auto id = [](const std::string& subscription) {
    return "/subscriptions/" + subscription +
           "/resourcegroups/net/providers/microsoft.network/virtualnetworkgateways/vpn";
  };
  const auto evidence = [&] {
    return access::evidence_of(world.inventory.records.at(ana.thumbprint));
  };
  CHECK(evidence().rollout == access::Rollout::pending);

  world.now.seconds += 60;
  world.apply(
      {{ledger::Revoke{.name = "ana", .sha1 = ana.thumbprint, .enforced_on = {"net/vpn"}}}});
  CHECK(evidence().at(id("1")).refused == world.now);
  world.apply({{ledger::Evidence{.name = "vpn", .gateway = id("1"), .failed = {ana.thumbprint}},
                ledger::Evidence{.name = "vpn", .gateway = id("2"), .refused = {ana.thumbprint}}}});
  CHECK(evidence().rollout == access::Rollout::failed);
  CHECK(world.reason_of(ana) == ledger::Reason::affiliation_changed);
  CHECK(world.inventory.records.at(ana.thumbprint).revoked_at == signed_at);
}

}  // namespace
}  // namespace certledger::test
