// What apply and adopt would sign.
#include "access/proposal.hpp"

#include <algorithm>
#include <initializer_list>

#include "access/adoption.hpp"
#include "gateway/azure.hpp"
#include "team.hpp"

namespace certledger::test {
namespace {

using access::Attendance;
using Numbers = std::initializer_list<std::size_t>;

// Certificate 11 is the renewal of certificate 1, and 99 has expired.
terraform::Snapshot state_of(Numbers numbers, const char* lineage = "ours",
                             std::int64_t serial = 9) {
  terraform::Snapshot state{.lineage = lineage, .serial = serial, .fresh = true};
  for (const auto number : numbers) {
    crypto::Certificate certificate;
    certificate.thumbprint = numbered(number);
    certificate.common_name = "user" + std::to_string(number % 10);
    certificate.not_after = Team().now.plus_days(number == 99 ? -1 : 365);
    state.holdings.push_back({"cert." + certificate.common_name, certificate});
  }
  return state;
}

gateway::GatewayPtr listing(Numbers numbers) {
  gateway::AzureGateway gateway;
  for (const auto number : numbers) gateway.entries.push_back({"portal", "", numbered(number)});
  return std::make_shared<gateway::AzureGateway>(gateway);
}

terraform::Snapshot with_gateway(terraform::Snapshot state, Numbers before, Numbers after) {
  state.gateways["gateway.vpn"] = {listing(before), listing(after)};
  return state;
}

std::set<Thumbprint> numbered_set(Numbers numbers) {
  std::set<Thumbprint> all;
  for (const auto number : numbers) all.insert(numbered(number));
  return all;
}

std::set<Thumbprint> revoked_by(const access::Change& change) {
  std::set<Thumbprint> all;
  for (const auto& statement : change.statements) {
    if (const auto* revoke = std::get_if<ledger::Revoke>(&statement)) all.insert(revoke->sha1);
  }
  return all;
}

access::Proposal proposed(const Team& team, const terraform::Snapshot& plan,
                          Attendance attendance = Attendance::unattended) {
  return access::propose({plan, &team.inventory, {.now = team.now}}, attendance);
}

access::Adoption adopted(const Team& team, const terraform::Snapshot& current,
                         const std::vector<terraform::Snapshot>& old) {
  access::PastStates past;
  for (const auto& state : old) past.add("old", state, {});
  return access::adopt(team.entries, current, past, {.gate = {.now = team.now}});
}

TEST_CASE("a gateway's own revocations are signed, but of an active record only by a person") {
  Team team;
  team.apply(proposed(team, state_of({1, 2, 3})));
  auto plan = with_gateway(state_of({1, 2, 3, 4}), {1, 2, 4, 7, 7}, {});
  plan.holdings.front().fate = terraform::Fate::removed;
  const auto unattended = proposed(team, plan);
  CHECK(revoked_by(unattended) == numbered_set({1, 4, 7}));
  CHECK(revoked_by(unattended.unsigned_revocations) == numbered_set({2}));
  team.apply(unattended);
  const auto attended = proposed(team, plan, Attendance::attended);
  CHECK(revoked_by(attended) == numbered_set({2}));
  team.apply(attended);
  CHECK(proposed(team, plan).statements.empty());
}

TEST_CASE("the gateway's own state revokes nobody for absence, and the certificates' state does") {
  Team team;
  team.apply(proposed(team, state_of({1, 2})));
  const auto gateways = proposed(team, with_gateway(state_of({}, "theirs"), {1}, {}));
  CHECK(gateways.statements.empty());
  CHECK(revoked_by(gateways.unsigned_revocations) == numbered_set({1}));
  CHECK(revoked_by(proposed(team, state_of({}))) == numbered_set({1, 2}));
}

TEST_CASE("after an apply, new certificates are recorded and none is revoked") {
  Team team;
  team.apply(proposed(team, state_of({1, 2})));
  for (const char* lineage : {"ours", "rebuilt"}) {
    auto state = state_of({11}, lineage);
    state.applied = true;
    const auto change = access::record_applied({state, &team.inventory, {.now = team.now}});
    CHECK(error_codes(access::guard(change, false)).empty());
    CHECK(change.statements.size() == 1);
    CHECK(change.count(ledger::Action::add) == 1);
    CHECK(change.departed.size() == 2);
  }
}

TEST_CASE("the module must not list what stays") {
  const auto plan = with_gateway(state_of({1, 2}), {}, {1, 7});
  CHECK(has_errors(access::check_module_sees_all({plan, nullptr, {}}, {})));
  CHECK(access::check_module_sees_all({plan, nullptr, {}}, numbered_set({1})).empty());
}

TEST_CASE("adopt revokes what old states held, in whatever order they come") {
  const auto current = with_gateway(state_of({11, 2}), {3}, {3});
  // The oldest two are from before a migration, and are linked to today only through the third.
  const std::vector versions{state_of({99, 6}, "first", 1), state_of({5, 4}, "first", 2),
                             state_of({4, 3, 1}, "ours", 1), state_of({1, 2}, "", 0)};
  std::vector<std::size_t> order{0, 1, 2, 3};
  for (bool more = true; more; more = std::ranges::next_permutation(order).found) {
    std::vector<terraform::Snapshot> old;
    old.reserve(order.size());
    for (const auto each : order) old.push_back(versions[each]);
    Team team;
    const auto adoption = adopted(team, current, old);
    CHECK(error_codes(access::guard(adoption, false)).empty());
    CHECK(revoked_by(adoption) == numbered_set({1, 3, 4, 5, 6, 99}));
    CHECK(adoption.leftovers.former_users == 3);
    CHECK(adoption.leftovers.replaced.size() == 1);
    team.apply(adoption);
    CHECK(team.inventory.records.at(numbered(3)).expires.has_value());
    CHECK(adopted(team, current, old).statements.empty());
  }
}

TEST_CASE("in an old state too, an address that someone else has taken over is no renewal") {
  // Returns whether the old certificate's holder still has one.
  const auto stays = [](const char* address, const char* old_name, const char* new_name) {
    auto old = state_of({1}, "ours", 1);
    auto current = state_of({2});
    old.holdings[0].address = current.holdings[0].address = address;
    old.holdings[0].certificate.common_name = old_name;
    current.holdings[0].certificate.common_name = new_name;
    Team team;
    team.apply(proposed(team, old));
    const access::Assessment recorded(current, &team.inventory, {.now = team.now});
    const bool replaced = !adopted(Team(), current, {old}).leftovers.replaced.empty();
    CHECK(replaced == (recorded.of(numbered(1)).renewal != access::Renewal::none));
    return replaced;
  };
  CHECK_FALSE(stays("cert.user[0]", "ana", "ben"));
  CHECK_FALSE(stays("cert.laptop", "ana", "ben"));
  CHECK_FALSE(stays("cert.user[0]", "", ""));
  CHECK(stays("cert.user[0]", "ana", "Ana"));
  CHECK(stays("cert.laptop", "", ""));
}

TEST_CASE("adopt does not believe a state that may be the wrong one") {
  const Team team;
  const auto refusal = [&](const terraform::Snapshot& current, const terraform::Snapshot& old) {
    return error_codes(access::guard(adopted(team, current, {old}), false));
  };
  using Refusals = std::set<std::string>;
  CHECK(refusal(state_of({1}), state_of({11}, "staging")) == Refusals{"foreign-state"});
  CHECK(refusal(state_of({1}), state_of({1, 2}, "ours", 10)) == Refusals{"stale-state"});
  CHECK(refusal(state_of({}), state_of({1}, "ours", 1)) == Refusals{"mass-revocation"});
}

}  // namespace
}  // namespace certledger::test
