#include "edit/repair_rules.hpp"

#include "edit/stranded.hpp"
#include "team.hpp"

namespace certledger::test {
namespace {

using ledger::Entries;
using ledger::Role;

// A ledger with a writer, alice and bob, to which entries are appended without being judged.
class Spoilt : public Team {
 public:
  Spoilt() {
    apply({{ledger::Admit{"ci", "ci", Role::writer}, ledger::Add{"alice", numbered(1)},
            ledger::Add{"bob", numbered(2)}}});
  }
  ledger::EntryPtr append(const ledger::Statement& statement, const std::string& signer) {
    entries.push_back(unsigned_entry(statement, signer, {entries.back()->id}, now));
    return entries.back();
  }
  ledger::EntryPtr append_forbidden() { return append(ledger::Admit{"x", "x", Role::admin}, "ci"); }
  ledger::InvalidEntries invalid() {
    judgement = ledger::judge(entries, entries.front()->id);
    return ledger::find_invalid_entries(entries, judgement);
  }
  // As the ledger is once the admin has signed the stranded entries again.
  void mend() {
    const auto stranded = invalid().stranded;
    entries = judgement.valid;
    apply(edit::restate(entries, stranded, now));
  }
};

TEST_CASE("an entry is stranded only if it would be valid but for its ancestor") {
  Spoilt ledger;
  const auto cause = ledger.append_forbidden();
  const auto by_its_key = ledger.append(ledger::Revoke{"alice", numbered(1)}, "x");
  const auto honest = ledger.append(ledger::Revoke{"bob", numbered(2)}, "root");
  const auto forbidden = ledger.append(ledger::Prune{"bob", numbered(2), Time{1}}, "ci");
  const auto invalid = ledger.invalid();
  CHECK(invalid.rejected == Entries{cause, by_its_key, forbidden});
  CHECK(invalid.stranded == Entries{honest});
}

TEST_CASE("a revocation is kept although the add that it saw was forged") {
  Spoilt ledger;
  ledger.append(ledger::Add{"mallory", numbered(3)}, "stranger");
  ledger.append(ledger::Revoke{"mallory", numbered(3)}, "root");
  ledger.mend();
  CHECK_FALSE(ledger.inventory.records.at(numbered(3)).is_active());
}

TEST_CASE("signers who were added or removed under the bad entry stay so") {
  Spoilt ledger;
  ledger.append_forbidden();
  ledger.append(ledger::Admit{"dana", "dana", Role::writer}, "root");
  ledger.append(ledger::Revoke{"bob", numbered(2)}, "dana");
  ledger.append(ledger::Dismiss{"ci", "ci"}, "root");
  ledger.mend();
  CHECK(ledger.inventory.is_dismissed("ci"));
  CHECK(ledger.inventory.signer("dana") != nullptr);
  CHECK(ledger.inventory.signer("x") == nullptr);
  CHECK_FALSE(ledger.inventory.records.at(numbered(2)).is_active());
}

TEST_CASE("signing again does not make a writer's date an admin's") {
  Spoilt ledger;
  ledger.append_forbidden();
  ledger.append(ledger::Add{"alice", numbered(1), Time{1}}, "ci");
  ledger.append(ledger::Add{"carol", numbered(3), Time{1}}, "ci");
  ledger.append(ledger::Add{"bob", numbered(2), Time{1}}, "root");
  ledger.mend();
  CHECK_FALSE(ledger.inventory.records.at(numbered(1)).expires);
  CHECK_FALSE(ledger.inventory.records.at(numbered(3)).expires);
  CHECK(ledger.inventory.records.at(numbered(2)).expires == Time{1});
}

TEST_CASE("signing again keeps what an entry says of people and of gateways") {
  Spoilt ledger;
  ledger.append_forbidden();
  ledger.append(ledger::Add{.name = "bob", .sha1 = numbered(2), .runs_out = true}, "ci");
  ledger.append(ledger::Add{.name = "alice", .sha1 = numbered(3), .issued_after = Time{7}}, "ci");
  ledger.append(ledger::Revoke{.name = "alice", .sha1 = numbered(1), .tracked = true}, "ci");
  ledger.append(ledger::Revoke{.name = "alice", .sha1 = numbered(1), .issued_until = Time{7}},
                "ci");
  ledger.append(ledger::Revoke{.name = "alice", .sha1 = numbered(1), .enforced_on = {"vpn"}}, "ci");
  // This one's revocation is not among them, as after --drop.
  ledger.append(ledger::Revoke{.name = "bob", .sha1 = numbered(2), .failed_on = {"vpn"}}, "ci");
  ledger.append(ledger::RevokeSerial{"cy", "CN=Root", "", "0A"}, "root");
  ledger.mend();
  const auto& records = ledger.inventory.records;
  const auto& revokes = records.at(numbered(1)).revokes;
  REQUIRE(revokes.size() == 3);
  CHECK(revokes[0]->as<ledger::Revoke>()->tracked);
  CHECK(revokes[1]->as<ledger::Revoke>()->issued_until == Time{7});
  CHECK(revokes[2]->as<ledger::Revoke>()->enforced_on == Strings{"vpn"});
  CHECK(records.at(numbered(2)).runs_out);
  CHECK(records.at(numbered(2)).is_active());
  CHECK(records.at(numbered(3)).adds.front()->as<ledger::Add>()->issued_after == Time{7});
  CHECK(ledger.inventory.revoked_serials.size() == 1);
}

TEST_CASE("a writer may revoke by serial") {
  Spoilt ledger;
  ledger.append(ledger::RevokeSerial{"cy", "CN=Root", "", "0A"}, "ci");
  CHECK(ledger.invalid().rejected.empty());
}

TEST_CASE("of a removed key's stranded entries, only the revocations are kept") {
  Spoilt ledger;
  const auto fork = ledger.entries.back()->id;
  ledger.append_forbidden();
  ledger.append(ledger::Add{"mallory", numbered(3)}, "ci");
  const auto revocation = ledger.append(ledger::Revoke{"bob", numbered(2)}, "ci");
  ledger.entries.push_back(unsigned_entry(ledger::Dismiss{"ci", "ci"}, "root", {fork}, ledger.now));
  CHECK(ledger.invalid().stranded == Entries{revocation});
}

TEST_CASE("only an admin signs other people's entries again") {
  Spoilt ledger;
  const Entries own{ledger.append(ledger::Revoke{"bob", numbered(2)}, "ci")};
  CHECK(edit::role_to_restate(own, "ci") == Role::writer);
  CHECK(edit::role_to_restate(own, "another") == Role::admin);
}

TEST_CASE("an orphan waits for a decision, which may be to give up only its parent") {
  Spoilt ledger;
  const auto parent = ledger.append(ledger::Add{"carol", numbered(3)}, "ci");
  const auto orphan = ledger.append(ledger::Revoke{"bob", numbered(2)}, "ci");
  std::erase(ledger.entries, parent);
  auto invalid = ledger.invalid();
  const auto refusal = [&] {
    return refusal_of([&] { edit::refuse_to_discard(ledger.judgement, ledger.now); });
  };
  CHECK(refusal() == "missing-parent");
  std::size_t kept = 0;
  auto named = orphan;
  SUBCASE("the orphan") {}
  SUBCASE("its parent") {
    named = parent;
    kept = 1;
  }
  CHECK(edit::choose_drops(ledger.judgement, invalid, {named->id.brief()}, {}).discards);
  CHECK(refusal().empty());
  CHECK(invalid.stranded.size() == kept);
}

TEST_CASE("other branches lend only the missing entries and their ancestors") {
  const Spoilt ledger;
  const auto& all = ledger.entries;
  CHECK(edit::missing_entries({}, {all[0], all[3]}) == std::vector{all[2]->id});
  CHECK(edit::borrow({all[2]->id}, {all[1], all[2], all[3]}) == Entries{all[2], all[1]});
}

TEST_CASE("a withdrawal takes neither the init entry nor what a later entry needs") {
  const Spoilt ledger;
  const auto& all = ledger.entries;
  CHECK(refusal_of([&] { edit::withdraw(all, {all[0]}); }) == "bad-input");
  const auto again = unsigned_entry(ledger::Revoke{"bob", numbered(2)}, "root", {all[2]->id}, {});
  CHECK(refusal_of([&] {
          edit::complete_withdrawal({all[0], all[1], all[2]}, {again}, all[0]->id);
        }) == "depended-on");
}

}  // namespace
}  // namespace certledger::test
