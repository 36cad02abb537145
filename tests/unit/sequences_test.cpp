#include <doctest/doctest.h>

#include "access/evidence.hpp"
#include "office.hpp"

namespace certledger::test {
namespace {

std::size_t evidence_in(const Clone& clone) {
  return static_cast<std::size_t>(
      std::ranges::count(clone.here.entries, ledger::Action::evidence, &ledger::Entry::action));
}

TEST_CASE("a leaver is refused and disconnected, and nobody else is") {
  BusyOffice office;
  const auto ben = office.certificate_of("ben");
  office.mine.set_user("ben", 0);
  const auto verdict = office.mine.run_apply();
  CHECK(verdict.status == Status::fine);
  CHECK(verdict.findings.empty());
  CHECK(office.is_out(ben));
  CHECK(office.appliances[0].open.size() == 4);
  CHECK(evidence_in(office.mine) == 2);
  const auto known = access::evidence_of(office.mine.inventory().records.at(ben.thumbprint));
  CHECK(known.at(Office::id_of(office.appliances[1])).disconnected.has_value());

  const auto entries = office.mine.here.entries.size();
  office.mine.plans = 0;
  CHECK(office.mine.run_apply().status == Status::fine);
  CHECK(office.mine.run_enforce().status == Status::fine);
  CHECK(office.mine.here.entries.size() == entries);
  CHECK(office.mine.plans == 1);
}

TEST_CASE("an apply that fails before it signs changes nothing") {
  for (const auto* step : {"fetch", "open", "plan", "show", "key", "consent", "sign"}) {
    CAPTURE(step);
    BusyOffice office;
    const auto entries = office.mine.here.entries.size();
    office.mine.set_user("ben", 0);
    office.failing = {step};
    CHECK(office.mine.run_apply().status == Status::cannot_check);
    CHECK(office.mine.here.entries.size() == entries);
    CHECK(office.held.contains("ben"));
  }
}

TEST_CASE("an apply that fails later keeps the revocation, and the next one finishes") {
  for (const auto* step : {"list", "apply", "apply half way", "update east", "state", "record",
                           "read west", "sessions east", "disconnect west"}) {
    CAPTURE(step);
    BusyOffice office;
    const auto ben = office.certificate_of("ben");
    office.mine.set_user("ben", 0);
    office.mine.set_user("fay", 1);
    office.failing = {step};
    CHECK(office.mine.run_apply().status != Status::fine);
    CHECK_FALSE(office.mine.inventory().records.at(ben.thumbprint).is_active());
    office.failing.clear();
    CHECK(office.mine.run_apply().status == Status::fine);
    CHECK(office.is_out(ben));
    CHECK(office.mine.inventory().find(office.certificate_of("fay").thumbprint) != nullptr);
  }
}

TEST_CASE(
    "what an urgent revocation cannot see is 3, what it sees undone is 1, and the rest is done") {
  const std::map<std::string, Status> steps{
      {"fetch", Status::cannot_check},          {"state", Status::cannot_check},
      {"read east", Status::cannot_check},      {"write east", Status::check_failed},
      {"update east", Status::check_failed},    {"sessions east", Status::cannot_check},
      {"disconnect east", Status::check_failed}};
  for (const auto& each : steps) {
    CAPTURE(each.first);
    BusyOffice office;
    const auto ben = office.certificate_of("ben");
    office.failing = {each.first};
    CHECK(office.mine.revoke_now("ben", ledger::Reason::key_compromise).status == each.second);
    CHECK_FALSE(office.appliances[1].admits(ben.thumbprint));
    CHECK(office.appliances[1].open.size() == 4);
    office.failing.clear();
    CHECK(office.theirs.run_enforce().status == Status::fine);
    CHECK(office.is_out(ben));
  }
}

TEST_CASE("one gateway's failure stays in the evidence until it is put right") {
  BusyOffice office;
  const auto ben = office.certificate_of("ben").thumbprint;
  const auto rollout = [&] {
    return access::evidence_of(office.mine.inventory().records.at(ben)).rollout;
  };
  office.failing = {"update east"};
  office.mine.revoke_now("ben", ledger::Reason::affiliation_changed);
  CHECK(rollout() == access::Rollout::failed);
  office.mine.run_enforce();
  CHECK(evidence_in(office.mine) == 2);
  office.failing.clear();
  CHECK(error_codes(office.mine.run_check().findings) ==
        CodeSet{"gateway-failed", "still-connected"});
  office.mine.run_enforce();
  CHECK(rollout() == access::Rollout::deployed);
}

TEST_CASE("a new key ends the old key's session once, and spares the new one's") {
  BusyOffice office;
  const auto old = office.certificate_of("ben");
  office.mine.set_user("ben", 2);
  CHECK(office.mine.run_apply().status == Status::fine);
  CHECK(office.is_out(old));
  office.connect(office.certificate_of("ben"), office.appliances[0]);
  CHECK(office.mine.run_enforce().status == Status::fine);
  CHECK(office.theirs.run_check().status == Status::fine);
  CHECK(office.appliances[0].open.size() == 5);
}

TEST_CASE("an old key that connects after a failed update is cut off when that is mended") {
  for (const bool is_recorded : {true, false}) {
    CAPTURE(is_recorded);
    BusyOffice office;
    const auto old = office.certificate_of("ben");
    office.mine.set_user("ben", 2);
    office.failing = {"update east"};
    if (!is_recorded) office.failing.insert("record");
    CHECK(office.mine.run_apply().status == Status::check_failed);
    office.failing.clear();
    REQUIRE(office.connect(old, office.appliances[0]));
    CHECK(office.mine.run_enforce().status == Status::fine);
    CHECK(office.is_out(old));
  }
}

TEST_CASE("a team that cannot look at sessions says so, and needs no login for an apply") {
  BusyOffice office;
  office.failing = {"read east", "read west"};
  office.mine.set_user("ben", 0);
  CHECK(office.mine.run_apply().status == Status::cannot_check);
  office.mine.deployment.looks_at_sessions = false;
  office.mine.set_user("cy", 0);
  const auto verdict = office.mine.run_apply();
  CHECK(verdict.status == Status::fine);
  CHECK(verdict.gateways.at(0).sighting.why_no_sessions == deploy::sessions_waived);
  CHECK(office.mine.run_enforce().status == Status::cannot_check);
}

TEST_CASE("whoever a plain apply removed fails every verdict") {
  BusyOffice office;
  office.held.erase("ben");
  CHECK(error_codes(office.mine.run_check().findings) ==
        CodeSet{"unrevoked-removal", "still-connected"});
  CHECK(office.mine.run_enforce().status == Status::check_failed);
  CHECK(office.appliances[0].open.size() == 5);
}

TEST_CASE("a gateway that was not typed is not written to, and still counts") {
  BusyOffice office;
  office.mine.deployment.typed_gateway_ids = {Office::id_of(office.appliances[0])};
  CHECK(office.mine.revoke_now("ben", ledger::Reason::unspecified).status == Status::check_failed);
  CHECK(office.appliances[0].shown.size() == 1);
  CHECK(office.appliances[1].shown.empty());
}

TEST_CASE("a clone that is behind revokes no colleague's joiner") {
  BusyOffice office;
  office.theirs.set_user("pia", 1);
  REQUIRE(office.theirs.run_apply().status == Status::fine);
  CHECK(error_codes(office.mine.run_apply().findings) == CodeSet{"behind"});
  office.mine.pull();
  CHECK(office.mine.run_apply().status == Status::fine);
  CHECK(office.held.contains("pia"));
}

TEST_CASE("an apply puts back what a colleague revoked while it ran") {
  BusyOffice office;
  const auto ana = office.certificate_of("ana");
  office.mine.set_user("ben", 0);
  office.during_apply = [&] {
    CHECK(office.theirs.revoke_now("ana", ledger::Reason::key_compromise).status == Status::fine);
  };
  CHECK(office.mine.run_apply().status == Status::fine);
  CHECK(office.is_out(ana));
}

TEST_CASE("a joiner's apply lists the sessions beside Terraform, and again only if there is news") {
  BusyOffice office;
  auto& east = office.appliances[0];
  const auto ana = office.certificate_of("ana");
  office.mine.set_user("ben", 0);
  REQUIRE(office.mine.run_apply().status == Status::fine);

  east.listings = 0;
  office.mine.set_user("fay", 1);
  office.during_apply = [&] { CHECK(east.listings == 1); };
  CHECK(office.mine.run_apply().status == Status::fine);
  CHECK(east.listings == 1);

  office.mine.set_user("gus", 1);
  office.theirs.pull();
  office.during_apply = [&] {
    office.connect(ana, east);
    office.failing = {"sessions east"};
    CHECK(office.theirs.revoke_now("ana", ledger::Reason::key_compromise).status ==
          Status::cannot_check);
    office.failing.clear();
  };
  CHECK(office.mine.run_apply().status == Status::fine);
  CHECK(office.is_out(ana));
}

TEST_CASE("check looks ahead, and at what a revocation would need") {
  BusyOffice office;
  CHECK(office.mine.run_check().findings.empty());
  const auto codes = [&] { return error_codes(office.mine.run_check().findings); };
  office.failing = {"key"};
  CHECK(codes() == CodeSet{"unknown-signer"});
  office.failing = {"sessions west"};
  CHECK(office.mine.run_check().status == Status::cannot_check);
  office.failing.clear();

  office.mine.revoke_now("ben", ledger::Reason::unspecified);
  office.mine.deployment.rules.limit = 1;
  CHECK(codes() == CodeSet{"near-limit"});
  office.mine.deployment.rules.limit.reset();
  office.world.now = office.world.now.plus_days(360);
  CHECK(codes() == CodeSet{"expiring"});
  office.mine.deployment.rules.overlap_days = 14;
  CHECK(codes() == CodeSet{"expiring", "renewal-due"});
}

}  // namespace
}  // namespace certledger::test
