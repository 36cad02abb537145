// The rules that hold on every way into the ledger.
#include "access/admission.hpp"

#include "access/adoption.hpp"
#include "access/leavers.hpp"
#include "edit/add.hpp"
#include "edit/import_rules.hpp"
#include "terraform/tfvars.hpp"
#include "world.hpp"

namespace certledger::test {
namespace {

using ledger::Reason;

// Makes a change as checkout::commit does, and says what is then left to decide.
CodeSet commit_to(World& world, access::Change change) {
  access::admit(world.entries, world.inventory, change, world.now);
  world.apply(change);
  return error_codes(access::check_doubts(world.inventory, world.now));
}

CodeSet add_to(World& world, const Cert& cert, bool readmit = false) {
  try {
    return commit_to(world,
                     edit::add(world.inventory, {cert}, {.readmit = readmit, .now = world.now}));
  } catch (const Error& error) {
    return error_codes(error.findings());
  }
}

enum class Way : std::uint8_t { add, sync, import, adopt, apply };
constexpr std::array all_ways{Way::add, Way::sync, Way::import, Way::adopt, Way::apply};

CodeSet bring_in(World& world, Way way, const Cert& cert, const Cert& stays) {
  const auto state = Input().holds({stays, cert});
  const auto before = world.inventory;
  switch (way) {
    case Way::add:
      return add_to(world, cert);
    case Way::sync:
      return commit_to(world, world.propose(state));
    case Way::import:
      return commit_to(world, edit::import_rows(world.inventory,
                                                {{ledger::addition_of(cert, cert.common_name)}}));
    case Way::adopt:
      return commit_to(world,
                       access::adopt(world.entries, state, {}, {.gate = {.now = world.now}}));
    case Way::apply:
      break;
  }
  return commit_to(world,
                   access::record_applied(world.assess(state), {&before, {cert.thumbprint}}));
}

// Ana stays, and Ben was revoked by name a day ago.
struct AfterLeaving : World {
  explicit AfterLeaving(Reason reason) {
    record(Input().holds({ana, ben}));
    now = now.plus_days(1);
    revoke_name("ben", reason);
    now = now.plus_days(1);
  }
  Cert ana = client("ana");
  Cert ben = client("ben");
};

TEST_CASE("every way in, and a plan, bars the same certificates") {
  struct Case {
    Reason reason;
    const char* name;
    bool on_bens_key;
    bool barred;
  };
  for (const auto& each : {Case{Reason::affiliation_changed, "ben", false, true},
                           {Reason::privilege_withdrawn, "BEN", false, true},
                           {Reason::affiliation_changed, "cy", false, false},
                           {Reason::unspecified, "cy", true, true},
                           {Reason::unspecified, "ben", true, true},
                           {Reason::unspecified, "ben", false, false},
                           {Reason::key_compromise, "ben", false, false},
                           {Reason::superseded, "ben", true, false}}) {
    for (const auto way : all_ways) {
      INFO(name_of(each.reason), " ", std::string(each.name), " ", static_cast<int>(way));
      AfterLeaving world(each.reason);
      const auto next = world.client(each.name, each.on_bens_key ? world.ben.spki : "");
      auto plan = Input().holds({world.ana});
      plan.issuing.push_back({.address = "new", .common_name = each.name, .spki = next.spki});
      CHECK(has_errors(access::check_returns(world.assess(plan))) == each.barred);
      const auto state = Input().holds({world.ana, next});
      CHECK(access::returned_leavers(world.assess(state)).size() == (each.barred ? 1 : 0));

      CHECK(bring_in(world, way, next, world.ana) ==
            (each.barred ? CodeSet{"leaver-returned"} : CodeSet()));
      CHECK(access::returned_leavers(world.assess(state)).size() == (each.barred ? 1 : 0));
      CHECK(add_to(world, next, true).empty());
      CHECK(world.works(next));
      CHECK(access::returned_leavers(world.assess(state)).empty());
    }
  }
}

TEST_CASE("a barred certificate is revoked once it is gone, and a renewal does not clear it") {
  AfterLeaving world(Reason::affiliation_changed);
  const auto sync = [&](const Certs& certs) {
    world.now = world.now.plus_days(1);
    return commit_to(world, world.propose(Input().holds(certs)));
  };
  const auto first = world.client("ben");
  const auto second = world.client("ben");
  CHECK(sync({world.ana, first}) == CodeSet{"leaver-returned"});
  CHECK(sync({world.ana, second}) == CodeSet{"leaver-returned"});
  CHECK(sync({world.ana}).empty());
  CHECK_FALSE(world.works(first));
  CHECK_FALSE(world.works(second));

  const auto third = world.client("ben", world.ben.spki);
  CHECK(sync({world.ana, third}) == CodeSet{"leaver-returned"});
  world.options.readmitted = {"Ben"};
  CHECK(sync({world.ana, third}).empty());
  world.options.readmitted = {};
  CHECK(sync({world.ana, world.client("ben", third.spki)}).empty());
}

TEST_CASE("a key that passes from a leaver to a joiner in one step is noticed") {
  World world;
  const auto users = world.clients("ana ben");
  world.record(Input().holds(users));
  const auto state = Input().holds({users[0], world.client("cy", users[1].spki)});
  CHECK(access::returned_leavers(world.assess(state)).size() == 1);
  CHECK(commit_to(world, world.propose(state)) == CodeSet{"leaver-returned"});
  CHECK_FALSE(world.works(users[1]));
}

TEST_CASE("a certificate whose serial is revoked comes in revoked") {
  for (const auto way : all_ways) {
    AfterLeaving world(Reason::unspecified);
    auto cy = world.client("cy");
    cy.serial = "0A";
    world.apply({{ledger::RevokeSerial{"cy", cy.issuer, "", "0A"}}});
    CHECK(bring_in(world, way, cy, world.ana).empty());
    CHECK_FALSE(world.works(cy));
  }
}

TEST_CASE("what Terraform never held is not revoked for its absence, until an old state shows it") {
  World world;
  const auto users = world.clients("ana ben");
  const auto state = Input().holds({users[0]});
  world.record(state);
  add_to(world, users[1]);
  CHECK(world.propose(state).statements.empty());
  access::PastStates past;
  past.add("backup", Input().holds(users), {});
  world.apply(access::revoke_unrecorded(world.inventory, state, past, {.now = world.now}));
  CHECK_FALSE(world.works(users[1]));
}

TEST_CASE("a fast clock cuts off no replacement, then or later") {
  for (const std::int64_t fast_by : {200, 7200, 400 * 86'400}) {
    for (const auto way : all_ways) {
      INFO(fast_by, " ", static_cast<int>(way));
      World world;
      const auto unseen = world.client("ben");
      world.now = world.now.plus_days(1);
      const auto users = world.clients("ana ben");
      world.record(Input().holds(users));
      const auto real = world.now.plus_days(1);
      world.now.seconds = real.seconds + fast_by;
      world.revoke_name("ben", Reason::key_compromise);
      world.now.seconds = real.seconds + 60;
      const auto next = world.client("ben");
      const bool vouched_for = way == Way::add || way == Way::apply;
      const auto doubts = vouched_for ? CodeSet() : CodeSet{"unknown-order"};
      CHECK(bring_in(world, way, next, users[0]) == doubts);
      CHECK(add_to(world, unseen) == CodeSet{"issued-before-revocation"});

      world.now.seconds += 2 * fast_by;
      CHECK(commit_to(world, {{ledger::Add{"cy", numbered(999)}}}) == doubts);
      CHECK(add_to(world, next, true).empty());
      CHECK(access::with_covered(world.inventory, world.now).find(next.thumbprint)->is_active());
    }
  }
}

TEST_CASE("another spelling of a revoked name is neither revoked nor passed over") {
  World world;
  const auto users = world.clients("ana ben");
  const auto other = world.client("Ben");
  world.record(Input().holds(users));
  world.now = world.now.plus_days(1);
  world.revoke_name("BEN");
  CHECK_FALSE(world.works(users[1]));
  CHECK(bring_in(world, Way::sync, other, users[0]) == CodeSet{"unknown-order"});
  CHECK(world.works(other));
}

TEST_CASE("a twin is the same certificate to every list, look-up and import") {
  World world;
  auto ben = world.client("ben");
  world.record(Input().holds({ben}));
  const auto twin = numbered(500);
  ben.ecdsa_signed = true;
  ben.twin = twin;
  // An earlier release's record lacks it.
  world.record(Input().holds({ben}));
  CHECK(world.propose(Input().holds({ben})).statements.empty());
  CHECK(ledger::Lookup(world.inventory).find(twin.hex()).records.at(0)->name == "ben");

  SUBCASE("on a gateway's list") {
    importers::Rows rows{{{"portal", twin}, importers::Revocation()}};
    edit::join_twins(rows, world.inventory);
    commit_to(world, edit::import_rows(world.inventory, rows));
    CHECK(world.inventory.records.size() == 1);
  }
  SUBCASE("as a file of its own") {
    auto file = ben;
    file.thumbprint = twin;
    file.twin = ben.thumbprint;
    commit_to(world, edit::revoke(world.inventory, {{.certificates = {file}}}, {}, "", world.now));
  }
  CHECK_FALSE(world.works(ben));
  CHECK(terraform::revoked_list(world.inventory).size() == 2);
}

}  // namespace
}  // namespace certledger::test
