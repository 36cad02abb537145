#include "edit/revoke.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "access/bans.hpp"
#include "access/cautions.hpp"
#include "ledger/lookup.hpp"

namespace certledger::edit {
namespace {

using ledger::Reason;
using ledger::Record;

// For so long, naming someone again is taken for the same command run again.
constexpr std::int64_t repeat_seconds = 3600;

class Revoker {
 public:
  Revoker(const ledger::Inventory& inventory, Reason reason, const std::string& note, Time now,
          const Elsewhere& elsewhere)
      : inventory_(inventory),
        wider_(elsewhere.wider != nullptr ? *elsewhere.wider : inventory),
        reason_(reason),
        note_(note),
        now_(now),
        state_unseen_(elsewhere.state_unseen),
        builder_(inventory) {}

  RevokeChange run(const std::vector<access::Target>& targets) && {
    for (const auto& target : targets) {
      if (target.by_name) {
        take_person(target);
      } else {
        for (const auto* record : target.records) take(*record, {});
      }
      for (const auto& certificate : target.certificates) take_file(certificate);
    }
    keys_.erase("");
    for (const auto* record : wider_.by_name()) {
      if (!is_active(*record)) continue;
      if (places_.contains({record->cert.from.address, record->cert.subject}) ||
          (reason_ == Reason::key_compromise && keys_.contains(record->cert.spki)))
        take(*record, {});
    }
    spare_namesakes();
    change_.statements = std::move(builder_).finish();
    change_.findings = access::revoked_authorities(inventory_, change_.statements);
    return std::move(change_);
  }

 private:
  [[nodiscard]] bool is_active(const Record& record) const {
    const auto* own = inventory_.find(record.thumbprint);
    return own == nullptr || own->is_active();
  }

  void take(const Record& record, std::optional<Time> cut_off) {
    if (!taken_.insert(record.thumbprint).second) return;
    const auto* own = inventory_.find(record.thumbprint);
    if (own == nullptr || own->twins != record.twins) builder_.add(access::restatement_of(record));
    keys_.insert(record.cert.spki);
    if (builder_.revoke(record.thumbprint, reason_, note_, {}, cut_off)) {
      change_.revoked.push_back(describe(record));
    } else {
      change_.already_revoked.push_back(&record);
    }
  }

  void take_person(const access::Target& target) {
    const auto& records = target.records;
    change_.people.push_back(records.front()->name);
    bool any = false;
    for (const auto* record : records) {
      if (!is_active(*record)) continue;
      take(*record, now_);
      // Its successor there is recorded under its common name, which may not be the person's.
      if (!record->cert.from.address.empty())
        places_.emplace(record->cert.from.address, record->cert.subject);
      any = true;
    }
    if (any) return;
    // Only a revoked certificate can carry the cut-off, for those that nobody has seen yet.
    const auto* latest = std::ranges::max(records, {}, &Record::revoked_at);
    const auto cut_off = access::Bans(inventory_, now_).cut_off_for({.name = latest->name});
    if (state_unseen_ || !cut_off || cut_off > now_ ||
        cut_off->seconds + repeat_seconds < now_.seconds) {
      taken_.insert(latest->thumbprint);
      builder_.revoke(latest->thumbprint, reason_, note_, {}, now_);
      change_.revoked.push_back("any other certificate that was issued to " + latest->name +
                                " until now");
    }
    for (const auto* record : records) take(*record, {});
  }

  // Whoever spells the name otherwise, and was left out, was said to be someone else.
  void spare_namesakes() {
    const std::set spelt(change_.people.begin(), change_.people.end());
    std::set<std::string> people;
    for (const auto& name : change_.people) people.insert(ledger::person_key(name));
    if (people.empty() || builder_.empty()) return;
    for (const auto& [thumbprint, record] : wider_.records) {
      if (!is_active(record) || taken_.contains(thumbprint) || spelt.contains(record.name) ||
          !people.contains(ledger::person_key(record.name)))
        continue;
      auto mark = access::restatement_of(record);
      mark.issued_after = now_;
      if (builder_.add(mark) == access::Novelty::nothing) builder_.restate(mark);
    }
  }

  void take_file(const crypto::Certificate& certificate) {
    const auto* record = wider_.find(certificate.thumbprint);
    builder_.add(ledger::addition_of(
        certificate, record != nullptr ? record->name : access::default_name(certificate)));
    keys_.insert(certificate.spki);
    if (record != nullptr || !builder_.revoke(certificate.thumbprint, reason_, note_)) return;
    change_.revoked.push_back(fmt::format("{} ({}), which is not recorded yet",
                                          certificate.common_name, certificate.thumbprint.hex()));
  }

  const ledger::Inventory& inventory_;
  const ledger::Inventory& wider_;
  Reason reason_;
  const std::string& note_;
  Time now_;
  bool state_unseen_;
  access::ChangeBuilder builder_;
  RevokeChange change_;
  std::set<Thumbprint> taken_;
  std::set<std::string> keys_;
  std::set<std::pair<std::string, std::string>> places_;  // Addresses, each with a subject.
};

}  // namespace

RevokeChange revoke(const ledger::Inventory& inventory, const std::vector<access::Target>& targets,
                    Reason reason, const std::string& note, Time now, const Elsewhere& elsewhere) {
  return Revoker(inventory, reason, note, now, elsewhere).run(targets);
}

std::vector<Reason> lasting_reasons() {
  auto reasons = crypto::all_reasons();
  std::erase(reasons, Reason::certificate_hold);
  std::erase(reasons, Reason::remove_from_crl);
  return reasons;
}

}  // namespace certledger::edit
