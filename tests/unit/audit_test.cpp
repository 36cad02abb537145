#include "access/audit.hpp"

#include <fmt/format.h>

#include "fake_history.hpp"
#include "history/arrivals.hpp"
#include "team.hpp"

namespace certledger::test {
namespace {

using access::DateSource;

ledger::Add valid_from(Time start) {
  ledger::Add add{"alice", numbered(1), start.plus_days(100)};
  add.cert.not_before = start;
  return add;
}

std::string standing_on(const Team& team, Time day) {
  const auto past = access::standing_at(team.judgement.valid, team.inventory, day);
  if (past.records.empty()) return past.undated.empty() ? "none" : "unknown";
  const auto& [record, since] = past.records.front();
  return std::string(name_of(record.standing)) + ", " + std::string(name_of(since.source));
}

Strings kinds_of_events(const Team& team) {
  Strings kinds;
  for (const auto& event : access::events_of(team.judgement.valid, team.inventory)) {
    if (event.record != nullptr) kinds.emplace_back(name_of(event.kind));
  }
  return kinds;
}

TEST_CASE("an adopted certificate counts from its own start, and an imported revocation from its") {
  Team team;
  const auto start = team.now.plus_days(-300);
  team.apply({{valid_from(start),
               ledger::Revoke{.name = "alice", .sha1 = numbered(1), .since = start.plus_days(10)},
               ledger::Prune{"alice", numbered(1), start.plus_days(100)}}});
  CHECK(standing_on(team, start.plus_days(-1)) == "none");
  CHECK(standing_on(team, start) == "active, certificate");
  CHECK(standing_on(team, start.plus_days(10)) == "revoked, imported");
  CHECK(standing_on(team, team.now.plus_days(-1)) == "revoked, imported");
  CHECK(standing_on(team, team.now) == "pruned, signer");
  CHECK(kinds_of_events(team) == Strings{"gained", "lost", "pruned"});
}

TEST_CASE("a bare thumbprint is unknown before it was recorded, and a writer cannot postpone it") {
  Team team;
  team.apply({{ledger::Admit{"ci", "ci"}, ledger::Add{"alice", numbered(1)}}});
  team.apply({{valid_from(team.now.plus_days(50))}}, "ci");
  CHECK(standing_on(team, team.now.plus_days(-1)) == "unknown");
  CHECK(standing_on(team, team.now) == "active, signer");
}

TEST_CASE("what two entries record is one event, and a compromise found later is another") {
  Team team;
  const ledger::Add add{"alice", numbered(1)};
  team.apply({{add, add, ledger::Revoke{"alice", numbered(1)}, ledger::Revoke{"alice", numbered(1)},
               ledger::Revoke{"alice", numbered(1), ledger::Reason::key_compromise}}});
  CHECK(kinds_of_events(team) == Strings{"gained", "lost", "compromised"});
}

TEST_CASE("a thumbprint that is imported as revoked gains no access") {
  Team team;
  team.apply({{ledger::Add{"alice", numbered(1), {}, true}, ledger::Revoke{"alice", numbered(1)}}});
  CHECK(kinds_of_events(team) == Strings{"lost"});
}

// Each event of a certificate, as "holder turn source".
Strings events_in_words(const Team& team) {
  Strings lines;
  for (const auto& event : access::events_of(team.judgement.valid, team.inventory)) {
    if (event.record == nullptr || event.kind == access::EventKind::compromised) continue;
    const auto what = event.turn == access::Turn::none ? name_of(event.kind) : name_of(event.turn);
    lines.push_back(
        fmt::format("{} {} {}", access::holder_of(*event.record), what, name_of(event.source)));
  }
  return lines;
}

void a_day_later(Team& team, const ledger::Statement& statement) {
  team.now = team.now.plus_days(1);
  team.apply({{statement}});
}

TEST_CASE("someone whose key was stolen has not left, and does not return") {
  Team team;
  a_day_later(team, valid_from(team.now));
  a_day_later(team, ledger::Revoke{"alice", numbered(1), ledger::Reason::key_compromise});
  auto again = valid_from(team.now.plus_days(1));
  again.sha1 = numbered(2);
  a_day_later(team, again);
  CHECK(events_in_words(team) ==
        Strings{"alice joined certificate", "alice lost signer", "alice renewed certificate"});
}

TEST_CASE("a leaver whose key turns out to be stolen has still left") {
  Team team;
  a_day_later(team, valid_from(team.now));
  a_day_later(team, ledger::Revoke{"alice", numbered(1), ledger::Reason::affiliation_changed});
  a_day_later(team, ledger::Revoke{"alice", numbered(1), ledger::Reason::key_compromise});
  CHECK(events_in_words(team) == Strings{"alice joined certificate", "alice left signer"});
}

TEST_CASE("what an old state or a gateway's list shows is only found, and named by its subject") {
  Team team;
  auto gone = valid_from(team.now.plus_days(-300));
  gone.cert.from.address = "tls_locally_signed_cert.alice";
  team.apply({{gone, ledger::Revoke{"alice", numbered(1)},
               ledger::Add{"old-7", numbered(2), {}, true}, ledger::Revoke{"old-7", numbered(2)}}});
  CHECK(events_in_words(team) ==
        Strings{"alice joined certificate", "alice left found", "old-7 left found"});
  a_day_later(team,
              ledger::Add{.name = "old-7", .sha1 = numbered(2), .cert = {.subject = "CN=bob"}});
  CHECK(events_in_words(team).back() == "bob left found");
}

TEST_CASE("an entry arrives with the oldest commit of the branch's own line that holds it") {
  FakeHistory history;
  const auto init = history.init();
  const auto alice = history.add("alice", init);
  const auto bob = history.add("bob", init);
  const auto uncommitted = history.revoke("bob", bob);
  const auto commit = [&](const char* path, const ledger::Entries& entries,
                          const git::ObjectIds& parents) {
    return history.objects->commit({{path, text_of(entries)}}, parents);
  };
  const auto start = commit("ledger.toml", {init}, {});
  const auto side = commit("ledger.toml", {init, alice}, {start});
  const auto own = commit("ledger.toml", {init, bob}, {start});
  const auto merge = commit("ledger.toml", {init, alice, bob}, {own, side});
  const auto lost = commit("ledger.toml", {init}, {merge});
  const auto moved = commit("vpn/ledger.toml", {bob, alice, init}, {lost});

  const ledger::Entries all{init, alice, bob, uncommitted};
  const auto arrivals = history::find_arrivals(history.archive, moved, all);
  CHECK(arrivals.at(init->id).commit == start);
  CHECK(arrivals.at(bob->id).commit == own);
  CHECK(arrivals.at(alice->id).commit == merge);
  CHECK_FALSE(arrivals.contains(uncommitted->id));
  CHECK(history::find_arrivals(history.archive, side, all).at(alice->id).commit == side);
}

}  // namespace
}  // namespace certledger::test
