// Revoking a person, keeping them out, overlap, evidence, and what reports call each event.
#include <fmt/format.h>

#include "access/admission.hpp"
#include "access/evidence.hpp"
#include "access/turnover.hpp"
#include "world.hpp"

namespace certledger::test {
namespace {

using access::Coverage;
using ledger::Reason;

Coverage coverage_of(const World& world, const Cert& cert, const std::string& address = "") {
  auto addition = ledger::addition_of(cert, cert.common_name);
  addition.cert.from.address = address;
  return access::Bans(world.inventory, world.now).cover_of(addition).coverage;
}

TEST_CASE("a name covers what was issued before, and not a replacement") {
  World world;
  const auto users = world.clients("ana ben");
  world.record(Input().holds(users));
  world.now.seconds += 10'000;
  const auto hours_old = world.client("ana");
  world.now.seconds += 10'000;
  const auto minute_old = world.client("ana");
  world.now.seconds += 60;
  world.revoke_name("ana", Reason::key_compromise);
  const auto same_second = world.client("ana");
  world.now.seconds += 1;
  const std::string from_tls = "tls_locally_signed_cert.x";
  CHECK(coverage_of(world, hours_old) == Coverage::covered);
  CHECK(coverage_of(world, minute_old, from_tls) == Coverage::covered);
  CHECK(coverage_of(world, minute_old) == Coverage::doubtful);  // Its CA may set dates back.
  CHECK(coverage_of(world, same_second, from_tls) == Coverage::doubtful);
  CHECK(coverage_of(world, world.client("ana")) == Coverage::none);
  CHECK(coverage_of(world, world.client("cy", users[0].spki)) == Coverage::covered);

  auto state = Input().holds({minute_old, users[1]});
  CHECK(world.gate(state.with(gateway_with({world.root}, {users[0]})))
            .contains("missing-revocation"));
  world.record(state);
  CHECK(world.reason_of(minute_old) == Reason::key_compromise);
  world.record(Input().holds({same_second, users[1]}));
  CHECK(error_codes(access::check_doubts(world.inventory, world.now)) == CodeSet{"unknown-order"});
}

TEST_CASE("a checkout that is behind does not renew someone whom the gateway refuses") {
  World world;
  const auto users = world.clients("ana ben cy");
  world.record(Input().holds(users));
  const auto renewal = [&](bool scheduled) {
    return Input()
        .holds({users[1], users[2]})
        .renews(users[0], "", scheduled)
        .with(gateway_with({world.root}, {users[0]}));
  };
  CHECK(world.gate(renewal(true)) == CodeSet{"leaver-renewed"});
  const auto asked_for = renewal(false);
  CHECK(world.gate(asked_for).empty());
  const auto change = access::access_change(world.assess(asked_for));
  CHECK(change.renewing.empty());
  CHECK(change.joining.at(0).returns);
  world.options.readmitted = {"ana"};
  CHECK(world.gate(renewal(true)).empty());
}

TEST_CASE("what a merge brings is on every list before anyone signs it") {
  World world;
  const auto users = world.clients("ana ana");
  world.apply({{ledger::addition_of(users[0], "ana")}});
  world.now.seconds += 100;
  const auto fork = world.entries.back()->id;
  world.revoke_name("ana");
  world.entries.push_back(unsigned_entry(ledger::Add{"ana", users[1].thumbprint}, "root", {fork},
                                         Time{world.now.seconds - 50}));
  world.now.seconds += 50;
  world.apply({});
  CHECK(world.works(users[1]));
  CHECK(access::with_covered(world.inventory, world.now).with(ledger::Standing::revoked).size() ==
        2);
  access::Change change{{ledger::Add{"ben", numbered(999)}}};
  access::admit(world.entries, world.inventory, change, world.now);
  world.apply(change);
  CHECK_FALSE(world.works(users[1]));
}

TEST_CASE("a cut-off in the future, and an earlier release's entry, cover nothing") {
  World world;
  const auto old = world.client("ana");
  const auto other = world.client("ana", old.spki);
  world.apply({{ledger::addition_of(old, "ana")}});
  world.now = world.now.plus_days(1);
  world.apply(
      {{ledger::Revoke{"ana", old.thumbprint, Reason::key_compromise},
        ledger::Revoke{
            .name = "ana", .sha1 = old.thumbprint, .issued_until = world.now.plus_days(1)}}});
  CHECK(coverage_of(world, other) == Coverage::none);
  world.now = world.now.plus_days(2);
  CHECK(coverage_of(world, other) == Coverage::none);
}

TEST_CASE("what an apply issues is a replacement, though its CA sets its dates back") {
  World world;
  const auto users = world.clients("ana ben");
  const auto backdated = world.client("ana");
  world.record(Input().holds(users));
  world.now = world.now.plus_days(1);
  world.revoke_name("ana");
  const auto state = Input().holds({backdated, users[1]});
  const auto before = world.inventory;
  auto change = access::record_applied(world.assess(state), {&before, {backdated.thumbprint}});
  access::admit(world.entries, world.inventory, change, world.now);
  world.apply(change);
  CHECK(world.works(backdated));
  CHECK(world.propose(state).statements.empty());
}

TEST_CASE("someone who has left is not let in again by a renewal") {
  for (const auto reason : {Reason::affiliation_changed, Reason::privilege_withdrawn,
                            Reason::unspecified, Reason::key_compromise}) {
    World world;
    const auto users = world.clients("ana ben");
    world.record(Input().holds(users));
    world.revoke_name("ben", reason);
    const auto plan = [&](bool scheduled) {
      return Input()
          .holds({users[0]})
          .renews(users[1], "new", scheduled)
          .with(gateway_with({world.root}, {users[1]}));
    };
    const bool left =
        reason == Reason::affiliation_changed || reason == Reason::privilege_withdrawn;
    CHECK(world.gate(plan(false)) == (left ? CodeSet{"leaver-renewed"} : CodeSet()));
    CHECK(world.gate(plan(true)).empty() == (reason == Reason::key_compromise));
    world.options.readmitted = {"ben"};
    CHECK(world.gate(plan(true)).empty());
    const auto renewal = plan(true);
    const auto change = access::access_change(world.assess(renewal));
    CHECK(change.renewing.empty());
    REQUIRE(change.joining.size() == 1);
    CHECK(change.joining.front().returns);
  }
}

TEST_CASE("scheduled renewals count towards the guard, unless an overlap covers them") {
  World world;
  const auto users = world.clients("ana ben cy dee eve");
  world.record(Input().holds(users));
  world.now = world.now.plus_days(345);
  const auto plan = [&](bool scheduled, bool same_key) {
    Input all;
    for (const auto& user : users) all.renews(user, same_key ? user.spki : "", scheduled);
    return all;
  };
  const CodeSet mass{"mass-revocation"};
  CHECK(world.guard(plan(false, true)).empty());
  CHECK(world.guard(plan(true, true)) == mass);
  world.options.overlap_days = 19;
  CHECK(world.guard(plan(true, true)) == mass);
  world.options.overlap_days = 30;
  CHECK(world.guard(plan(true, false)).empty());
  world.options.overlap_is_setting = true;
  CHECK(world.guard(plan(true, false)) == mass);
  CHECK(world.propose(plan(true, true)).count(ledger::Action::revoke) == 0);
  CHECK(world.gate(plan(true, true).with(gateway_with({world.root}))).empty());
}

TEST_CASE("an overlap lasts without its option, and ends when its holder goes") {
  World world;
  const auto old = world.clients("ana ben cy");
  world.record(Input().holds(old));
  world.now = world.now.plus_days(345);
  world.options.overlap_days = 30;
  world.record(Input().renews(old[0]).renews(old[1]).renews(old[2]));
  world.options = {};
  const auto next = world.clients("ana ben cy");
  world.record(Input().holds(next));
  CHECK(world.inventory.with(ledger::Standing::active).size() == 6);
  world.record(Input().holds({next[1], next[2]}).holds({next[0]}, terraform::Fate::removed));
  CHECK_FALSE(world.works(old[0]));
  CHECK(world.reason_of(old[0]) == Reason::cessation_of_operation);
  world.revoke_name("ben");
  CHECK_FALSE(world.works(old[1]));
  // Once it has expired, it needs no place on the list either.
  world.now = world.now.plus_days(100);
  CHECK(world.propose(Input().holds({next[1], next[2]})).statements.empty());
}

TEST_CASE("joining, renewing, leaving and returning are told apart") {
  World world;
  const auto stays = world.client("ben");
  Certs ana;
  const auto next_day = [&](bool has_one) {
    world.now = world.now.plus_days(1);
    auto state = Input().holds({stays});
    if (has_one) state.holds({ana.emplace_back(world.client("ana"))});
    world.record(state);
  };
  for (const bool has_one : {true, true, false, true}) next_day(has_one);
  const access::Turnover turnover(world.inventory);
  Strings turns;
  for (const auto& cert : ana) {
    const auto& record = world.inventory.records.at(cert.thumbprint);
    turns.push_back(fmt::format("{}/{}", name_of(turnover.on_arrival(record)),
                                name_of(turnover.on_revocation(record))));
  }
  CHECK(join(turns, " ") == "joined/renewed renewed/left returned/");
}

}  // namespace
}  // namespace certledger::test
