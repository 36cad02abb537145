// A team's life in memory, with two clones and a failure at any step. What must hold is worked out
// from what the team did, and never from the ledger.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <random>

#include "office.hpp"
#include "system/process.hpp"

namespace certledger::test {
namespace {

constexpr std::array breakable{
    "fetch",     "open",       "plan",        "show",           "key",           "consent",
    "sign",      "list",       "apply",       "apply half way", "state",         "record",
    "read east", "write west", "update east", "update west",    "sessions west", "disconnect east"};

class Walk {
 public:
  explicit Walk(unsigned seed) : chance_(seed) {}

  void step() {
    auto& clone = one_in(2) ? office_.mine : office_.theirs;
    auto& other = &clone == &office_.mine ? office_.theirs : office_.mine;
    if (one_in(2)) clone.pull();
    for (int i = 0; i < 2; ++i) {
      // Compilers differ in the order of arguments, and a seed must be one walk for all.
      auto& appliance = office_.appliances.at(below(2));
      office_.connect(pick(office_.issued), appliance);
    }
    office_.failing.clear();
    if (one_in(3)) office_.failing = {breakable.at(below(breakable.size()))};

    const auto action = below(9);
    for (const auto& each : office_.failing) story_ += "(" + each + " fails) ";
    const auto verdict = act(action, clone, other);
    story_ += fmt::format("{} did {}: {}\n", &clone == &office_.mine ? "I" : "they", action,
                          static_cast<int>(verdict.status));
    CAPTURE(story_);
    office_.during_apply = {};
    check_nobody_else_is_cut_off();
    if (verdict.status != Status::fine) return;
    ++passes;
    for (const auto& cert : office_.issued) {
      CAPTURE(cert.common_name);
      CAPTURE(office_.appliances[0].admits(cert.thumbprint));
      CAPTURE(office_.appliances[1].admits(cert.thumbprint));
      CAPTURE(is_destroyed(cert));
      if (is_destroyed(cert) || stolen_.contains(cert.thumbprint)) REQUIRE(office_.is_out(cert));
    }
  }

  int passes = 0;

 private:
  std::size_t below(std::size_t count) { return chance_() % count; }
  bool one_in(std::size_t count) { return below(count) == 0; }
  template <typename Range>
  typename Range::value_type pick(const Range& all) {
    return *std::next(all.begin(), static_cast<std::ptrdiff_t>(below(all.size())));
  }

  [[nodiscard]] bool is_destroyed(const Cert& cert) const {
    const auto found = office_.held.find(cert.common_name);
    return found == office_.held.end() || found->second.first.thumbprint != cert.thumbprint;
  }

  // From now on the team means this person's present certificate to stop working.
  void give_up(const std::string& name, Clone& clone, int generation) {
    given_up_[name] = generation == 0 ? std::numeric_limits<int>::max() : generation;
    clone.set_user(name, generation);
    story_ += fmt::format("({} to {}) ", name, generation);
  }

  access::Verdict steal(Clone& clone) {
    const auto name = pick(office_.remote.users).first;
    clone.on_signed = [&] {
      for (const auto& cert : office_.issued) {
        if (cert.common_name == name) stolen_.insert(cert.thumbprint);
      }
      give_up(name, clone, ++generations_);
    };
    return clone.revoke_now(name, ledger::Reason::key_compromise);
  }

  // A plain apply can only be noticed for a certificate that some run has recorded.
  void remove_by_plain_apply(Clone& clone) {
    const auto name = pick(office_.remote.users).first;
    const auto is_its_entry = [&](const ledger::EntryPtr& entry) {
      return entry->certificate() == office_.certificate_of(name).thumbprint;
    };
    if (!office_.held.contains(name) || std::ranges::none_of(office_.remote.entries, is_its_entry))
      return;
    give_up(name, clone, 0);
    office_.held.erase(name);
    ++office_.serial;
  }

  access::Verdict act(std::size_t action, Clone& clone, Clone& other) {
    const bool can_spare_one = office_.remote.users.size() > 4;
    switch (action) {
      case 0:
        clone.set_user("user" + std::to_string(++generations_), 1);
        return clone.run_apply();
      case 1:
        if (can_spare_one) give_up(pick(office_.remote.users).first, clone, 0);
        return clone.run_apply();
      case 2:
        give_up(pick(office_.remote.users).first, clone, ++generations_);
        return clone.run_apply();
      case 3:
        return steal(clone);
      case 4:
        clone.set_user("user" + std::to_string(++generations_), 1);
        office_.during_apply = [&] { steal(other); };
        return clone.run_apply();
      case 5:
        if (can_spare_one) remove_by_plain_apply(clone);
        return other.run_check();
      case 6:
        return clone.run_enforce();
      case 7:
        return clone.run_check();
      default:
        return clone.run_apply();
    }
  }

  // A gateway names only the person, so someone who has lost a certificate may have to reconnect.
  void check_nobody_else_is_cut_off() {
    for (const auto& cert : office_.issued) {
      CAPTURE(cert.common_name);
      const auto& name = cert.common_name;
      const bool is_wanted =
          !given_up_.contains(name) ||
          (!is_destroyed(cert) && office_.held.at(name).second >= given_up_.at(name));
      if (!is_wanted || stolen_.contains(cert.thumbprint)) continue;
      for (const auto& each : office_.appliances) {
        REQUIRE(each.admits(cert.thumbprint));
        if (!given_up_.contains(name))
          REQUIRE(std::ranges::count(each.ended, cert.thumbprint, &Appliance::Open::certificate) ==
                  0);
      }
    }
  }

  std::mt19937 chance_;
  BusyOffice office_;
  std::set<Thumbprint> stolen_;
  std::map<std::string, int> given_up_;  // The first generation of each that is still wanted.
  int generations_ = 1;
  std::string story_;  // For whoever reads a failure.
};

TEST_CASE("after exit 0 everyone who should be out is out, and nobody else is ever cut off") {
  constexpr int steps = 25;
  const auto seeds = static_cast<unsigned>(
      20 * parse_integer(sys::environment("CERTLEDGER_TEST_SEEDS").value_or("")).value_or(4));
  int passes = 0;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    Walk walk(seed);
    for (int step = 0; step < steps; ++step) {
      CAPTURE(seed);
      CAPTURE(step);
      walk.step();
    }
    passes += walk.passes;
  }
  // A product that always failed would keep both promises too.
  CHECK(passes > steps * static_cast<int>(seeds) / 4);
}

}  // namespace
}  // namespace certledger::test
