// What a plan or a state makes the ledger record and revoke, and what stops that.
#include "access/derivation.hpp"

#include "team.hpp"

namespace certledger::test {
namespace {

using terraform::Fate;
using terraform::Snapshot;
using Codes = std::set<std::string>;

class Deployed : public Team {
 public:
  // People are numbers. A later generation is the same person's renewal, at the same address.
  [[nodiscard]] terraform::ManagedCertificate person(std::size_t number, std::size_t generation = 0,
                                                     Fate fate = Fate::stays) const {
    crypto::Certificate certificate;
    certificate.thumbprint = numbered((generation * 1000) + number);
    certificate.common_name = "user" + std::to_string(number);
    certificate.subject = "CN=" + certificate.common_name;
    certificate.issuer = "CN=Root";
    certificate.not_before = start_.plus_days(static_cast<std::int64_t>(generation));
    certificate.not_after = certificate.not_before.plus_days(365);
    return {"cert.user[" + std::to_string(number) + "]", certificate, fate};
  }

  [[nodiscard]] Snapshot shown(std::size_t first, std::size_t end, std::size_t generation = 0,
                               Fate fate = Fate::stays) const {
    Snapshot snapshot;
    for (auto number = first; number < end; ++number)
      snapshot.holdings.push_back(person(number, generation, fate));
    return snapshot;
  }

  [[nodiscard]] access::Derivation derive(const Snapshot& input) const {
    return access::derive({input, &inventory, {.now = now, .no_gateway = true}});
  }
  [[nodiscard]] Codes refusals(const Snapshot& input) const {
    return error_codes(access::guard(derive(input), false));
  }
  [[nodiscard]] bool warns_undated(const Snapshot& input) const {
    const auto findings = derive(input).findings;
    return std::ranges::find(findings, "undated-input", &Finding::code) != findings.end();
  }
  void sync(const Snapshot& input) {
    REQUIRE(refusals(input).empty());
    apply(derive(input));
  }

 private:
  Time start_ = now;
};

Snapshot pulled(Snapshot snapshot, std::int64_t serial, const char* lineage = "ours") {
  snapshot.lineage = lineage;
  snapshot.serial = serial;
  return snapshot;
}

Snapshot planned(Snapshot snapshot, Time at) {
  snapshot.is_plan = true;
  snapshot.timestamp = at;
  return snapshot;
}

Snapshot joined(Snapshot first, const Snapshot& second) {
  first.holdings.insert(first.holdings.end(), second.holdings.begin(), second.holdings.end());
  return first;
}

Codes mass() { return {"mass-revocation"}; }

TEST_CASE("the mass guard stops more than three and more than half, whoever else is there") {
  Deployed team;
  team.sync(team.shown(0, 10));
  CHECK(team.refusals(team.shown(0, 5)).empty());
  CHECK(team.refusals(team.shown(0, 4)) == mass());
  CHECK(team.refusals(joined(team.shown(0, 4), team.shown(100, 200))) == mass());
}

TEST_CASE("a plan cannot take out everyone that a new ledger lacks") {
  const Deployed team;
  CHECK(team.refusals(team.shown(0, 10, 0, Fate::removed)) == mass());
}

TEST_CASE("everyone may renew at once, but staging is no renewal") {
  Deployed team;
  team.sync(pulled(team.shown(0, 10), 1));
  auto renewals = planned(team.shown(0, 10, 0, Fate::replaced), team.now);
  CHECK(team.refusals(renewals) == Codes{"mass-revocation"});  // Nothing says for whom they are.
  for (const auto& old : renewals.holdings)
    renewals.issuing.push_back({.address = old.address, .common_name = old.name()});
  CHECK(team.refusals(renewals).empty());
  CHECK(team.refusals(planned(team.shown(0, 10, 0, Fate::removed), team.now)) == mass());
  const auto renewed = team.shown(0, 10, 1);
  CHECK(team.refusals(renewed) == mass());
  CHECK(team.refusals(planned(renewed, team.now)) == mass());
  CHECK(team.refusals(pulled(renewed, 2, "staging")) == Codes{"foreign-state"});
  CHECK(team.refusals(pulled(team.shown(0, 4, 1), 2)) == mass());
  team.sync(pulled(team.shown(0, 9, 1), 2));
  CHECK(team.inventory.with(ledger::Standing::revoked).size() == 10);
}

TEST_CASE("an expired certificate neither trips the mass guard nor dilutes it") {
  Deployed team;
  team.sync(team.shown(0, 20));
  team.sync(joined(team.shown(0, 20), team.shown(20, 25, 100)));
  team.now = team.now.plus_days(400);
  CHECK(team.refusals(team.shown(20, 25, 100)).empty());
  CHECK(team.refusals(joined(team.shown(0, 20), team.shown(20, 21, 100))) == mass());
}

TEST_CASE("a date that a writer supplies late does not take a certificate out of the count") {
  Deployed team;
  team.apply({{about_signer(ledger::Action::admit, "bot", ledger::Role::writer)}});
  team.sync(team.shown(0, 1));
  for (std::size_t number = 1; number < 5; ++number) {
    team.apply(
        {{ledger::Add{.name = "user", .sha1 = numbered(number), .cert = {.from = {"gone"}}}}});
    team.apply({{ledger::Add{"user", numbered(number), team.now.plus_days(-1)}}}, "bot");
  }
  CHECK(team.refusals(team.shown(0, 1)) == mass());
}

TEST_CASE("sightings follow a move, a higher serial and a migration") {
  Deployed team;
  team.sync(pulled(team.shown(0, 2), 5));
  auto moved = pulled(team.shown(0, 2), 5);
  moved.holdings[0].address = "module.vpn.cert.user[0]";
  team.sync(moved);
  CHECK(team.inventory.records.at(numbered(0)).cert.from.address == "module.vpn.cert.user[0]");
  CHECK(team.derive(moved).statements.empty());
  team.sync(pulled(moved, 9));
  CHECK(team.refusals(pulled(moved, 7)) == Codes{"stale-state"});
  team.sync(pulled(moved, 1, "migrated"));
  team.sync(pulled(team.shown(0, 3), 2, "migrated"));
  CHECK(team.refusals(pulled(moved, 9)) == Codes{"foreign-state"});
}

TEST_CASE("a restored backup has a way forward") {
  Deployed team;
  team.sync(pulled(team.shown(0, 3), 90));
  auto backup = pulled(team.shown(0, 2), 2);
  CHECK(team.refusals(backup) == Codes{"stale-state"});
  backup.fresh = true;
  team.sync(backup);
  CHECK_FALSE(team.inventory.records.at(numbered(2)).is_active());
  CHECK(team.refusals(pulled(team.shown(0, 2), 3)).empty());
}

TEST_CASE("a stale input never revokes a newer certificate in silence") {
  Deployed team;
  const auto old = team.shown(0, 4);
  team.sync(pulled(old, 5));
  team.sync(joined(old, team.shown(4, 5, 1)));
  CHECK(team.refusals(pulled(old, 5)) == Codes{"stale-state"});
  CHECK(team.refusals(planned(old, Time{team.now.seconds - 1})) == Codes{"stale-plan"});
  CHECK(team.warns_undated(old));
  CHECK(team.warns_undated(pulled(old, 6)));
  CHECK(team.warns_undated(planned(old, Time{team.now.seconds + 600})));
  CHECK_FALSE(team.warns_undated(planned(old, team.now.plus_days(1))));
  CHECK_FALSE(team.warns_undated(joined(old, team.shown(5, 6, 2))));
  team.sync(pulled(joined(old, team.shown(4, 5, 1)), 7));
  CHECK(team.refusals(pulled(old, 6)) == Codes{"stale-state"});
  CHECK_FALSE(team.warns_undated(pulled(old, 8)));
}

TEST_CASE("an issuer is relied on unless a writer supplied it late, or two conflict") {
  Team team;
  team.apply({{about_signer(ledger::Action::admit, "bot", ledger::Role::writer)}});
  const auto from = [](std::size_t number, const char* issuer) {
    return access::Change{
        {ledger::Add{.name = "a", .sha1 = numbered(number), .cert = {.issuer = issuer}}}};
  };
  const auto relied_on = [&](std::size_t number) {
    return team.inventory.records.at(numbered(number)).issuer.name;
  };
  team.apply(from(1, "CN=One"), "bot");
  CHECK(relied_on(1) == "CN=One");
  team.apply(from(1, "CN=Two"), "bot");
  CHECK(relied_on(1).empty());
  team.apply(from(2, ""));
  team.apply(from(2, "CN=One"), "bot");
  CHECK(relied_on(2).empty());
  team.apply(from(2, "CN=One"));
  CHECK(relied_on(2) == "CN=One");
}

}  // namespace
}  // namespace certledger::test
