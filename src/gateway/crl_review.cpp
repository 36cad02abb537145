#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "gateway/crl.hpp"
#include "gateway/serials.hpp"

namespace certledger::gateway {
namespace {

constexpr const char* sign_again =
    "run `certledger apply` or `certledger enforce`; by hand, `certledger crl` writes a CRL";
// A server whose clock is behind refuses a CRL from its future, and with it everyone.
constexpr std::int64_t crl_clock_skew = 300;
constexpr const char* give_the_key =
    "give that CA's key with --ca-key or CERTLEDGER_CA_KEY_COMMAND, and its certificate with --ca "
    "if the state lacks it. If "
    "nothing trusts its root any more, an admin says so with `certledger retire`";

// One CA, known by its certificate or only by its CRL.
struct Slot {
  ledger::Issuer issuer;
  const CrlAuthority* ca = nullptr;
  std::vector<const crypto::Crl*> live;
  std::vector<const crypto::Crl*> forged;  // They name this CA, which did not sign them.
  bool in_ledger = false;
  bool has_active = false;
  Strings revoked;
};

Finding uncovered(const ledger::Issuer& issuer, const Strings& revoked, const char* hint) {
  return failure(
      "crl-missing-issuer",
      fmt::format(
          "has no CRL of {}{}, so it admits all that this CA has revoked", issuer.name,
          issuer.key_id.empty() ? "" : fmt::format(" (key id {})", issuer.key_id.substr(0, 8))),
      hint, abridged(revoked));
}

class CrlReviewer {
 public:
  CrlReviewer(const crypto::Crls& live, const ledger::Inventory& inventory, const CrlTerms& terms)
      : live_(live), inventory_(inventory), terms_(terms) {}

  CrlReview run() && {
    find_roots();
    for (const auto& ca : terms_.authorities) slots_.push_back({identity_of(ca.certificate), &ca});
    for (const auto& crl : live_) place(crl);
    for (const auto& use : issuers_in(inventory_)) place(use);
    for (const auto& slot : slots_) consider(slot);
    check_some_issuer_is_served();
    if (!terms_.is_endpoint && review_.kept.empty() && review_.to_sign.empty()) start_the_file();
    if (review_.kept.empty() && review_.to_sign.empty()) review_.due.clear();
    for (auto& finding : check_complete({incomplete_.begin(), incomplete_.end()})) {
      finding.message.insert(0, "cannot be complete: ");
      before_and_after(finding);
    }
    auto planned = review_.kept;
    for (const auto& each : review_.to_sign) planned.push_back(each.crl);
    review_.valid = valid_;
    review_.before = gateway_of(valid_, std::move(faults_));
    review_.after = gateway_of(planned, std::move(obstacles_));
    return std::move(review_);
  }

 private:
  // Nothing shows what the reader of a file trusts, so it is taken to trust every CA in sight.
  void find_roots() {
    authorities_.add_retired(inventory_);
    for (const auto& root : terms_.other_roots) authorities_.add(root);
    for (const auto& root : terms_.endpoint_roots) authorities_.add(root);
    for (const auto& ca : terms_.authorities) authorities_.add(ca.certificate);
    roots_ = terms_.endpoint_roots;
    for (const auto& ca : terms_.authorities) {
      if (!terms_.is_endpoint && terms_.endpoint_roots.empty() &&
          !is_given_up(identity_of(ca.certificate)))
        roots_.push_back(ca.certificate);
    }
    probe_ = gateway_of({}, {});
  }

  [[nodiscard]] bool is_given_up(const ledger::Issuer& issuer) const {
    const auto under = [&](const auto& root) { return authorities_.leads_to(issuer, root.spki); };
    return std::ranges::any_of(inventory_.retired_roots, under) ||
           std::ranges::any_of(terms_.other_roots, under);
  }

  [[nodiscard]] bool is_asked_for(const ledger::Issuer& issuer) const {
    return std::ranges::any_of(terms_.only,
                               [&](const auto& each) { return is_same_issuer(each, issuer); });
  }

  [[nodiscard]] crypto::Crl dated(crypto::Crl crl, const Slot& slot) const {
    auto days = crl_days;
    for (const auto* old : slot.live) {
      const auto end = old->next_update.value_or(old->this_update);
      days = std::max(days, (end.seconds - old->this_update.seconds) / seconds_per_day);
    }
    crl.this_update = {terms_.now.seconds - crl_clock_skew};
    crl.next_update = terms_.now.plus_days(terms_.days.value_or(days));
    return crl;
  }

  // OpenVPN only warns of a client whose own issuer has no CRL, and then admits it.
  void check_some_issuer_is_served() {
    const auto counts = [&](const Slot& slot) {
      return terms_.only.empty() ? !slot.live.empty() : is_asked_for(slot.issuer);
    };
    const auto any = std::ranges::find_if(slots_, counts);
    if (terms_.is_endpoint || any == slots_.end() || issuers_.empty() ||
        (terms_.only.empty() && !review_.to_sign.empty()) ||
        std::ranges::any_of(slots_,
                            [&](const Slot& slot) { return counts(slot) && slot.in_ledger; }))
      return;
    before_and_after(
        failure("crl-missing-issuer",
                fmt::format("refuses nobody: {} issued none of the ledger's certificates",
                            any->issuer.name),
                "make the CRL with the CA that issues the clients' certificates, which is one of "
                "these, and not with its root",
                abridged(issuers_)));
  }

  [[nodiscard]] bool is_trusted(const ledger::Issuer& issuer) const {
    if (!terms_.only.empty()) return is_asked_for(issuer);
    if (roots_.empty()) return !is_given_up(issuer);
    return authorities_.may_accept(*probe_, issuer);
  }

  [[nodiscard]] std::shared_ptr<CrlGateway> gateway_of(const crypto::Crls& crls,
                                                       Findings findings) const {
    auto made =
        std::make_shared<CrlGateway>(crls, terms_.is_endpoint ? aws_limit : 0, std::move(findings));
    made->roots = roots_;
    made->roots_known = !roots_.empty();
    made->delivery = terms_.delivery;
    made->delay_seconds = terms_.is_endpoint ? aws_delay_seconds : 0;
    return made;
  }

  void before_and_after(const Finding& finding) {
    faults_.push_back(finding);
    obstacles_.push_back(finding);
  }

  void place(const crypto::Crl& crl) {
    Slot* named = nullptr;
    for (auto& slot : slots_) {
      if (!is_same_issuer(slot.issuer, issuer_of(crl))) continue;
      if (slot.ca != nullptr && !crypto::is_signed_by(crl, slot.ca->certificate)) {
        named = &slot;
        continue;
      }
      if (std::ranges::any_of(slot.live, [&](const auto* other) { return other->der == crl.der; }))
        return;
      slot.live.push_back(&crl);
      valid_.push_back(crl);
      return;
    }
    if (named != nullptr) {
      named->forged.push_back(&crl);
      return;
    }
    slots_.push_back({issuer_of(crl), nullptr, {&crl}});
    valid_.push_back(crl);
  }

  void place(const IssuerUse& use) {
    issuers_.push_back(use.issuer.name);
    bool placed = false;
    for (auto& slot : slots_) {
      if (!is_same_issuer(slot.issuer, use.issuer)) continue;
      placed = slot.in_ledger = true;
      slot.has_active = slot.has_active || use.has_active;
      slot.revoked.insert(slot.revoked.end(), use.revoked.begin(), use.revoked.end());
    }
    if (placed || !is_trusted(use.issuer)) return;
    if (!use.revoked.empty()) {
      faults_.push_back(uncovered(use.issuer, use.revoked, sign_again));
      obstacles_.push_back(uncovered(use.issuer, use.revoked, give_the_key));
    }
    if (use.has_active) unserved_.push_back(no_key(use.issuer));
  }

  static Finding no_key(const ledger::Issuer& issuer) {
    return failure("crl-no-key",
                   fmt::format("cannot be signed without the key of the CA {}", issuer.name),
                   give_the_key);
  }

  // A CRL that verifiers refuse does no harm if its CA is on its way out, with all its clients.
  static std::optional<Finding> why_it_cannot_sign(const Slot& slot) {
    if (slot.ca != nullptr && !slot.ca->leaves && !crypto::may_sign_crls(slot.ca->certificate))
      return lacks_crl_sign(slot.ca->certificate);
    if (slot.ca == nullptr || !slot.ca->has_key) return no_key(slot.issuer);
    return std::nullopt;
  }

  // Returns what must be cured. An expired CRL of a CA that has no clients left refuses nobody
  // whom it should admit.
  Strings check_validity(const Slot& slot, bool trusted) {
    Strings needs;
    const auto fault = [&](const char* code, const std::string& what) {
      needs.push_back(fmt::format("the CRL of {} {}", slot.issuer.name, what));
      faults_.push_back(failure(
          code, fmt::format("has a CRL of {} that {}", slot.issuer.name, what), sign_again));
    };
    if (!slot.forged.empty()) fault("crl-signature", "this CA did not sign");
    if (!slot.has_active && !terms_.is_endpoint && terms_.only.empty() &&
        (slot.ca == nullptr || !trusted) && live_.size() > 1)
      return needs;
    for (const auto* crl : slot.live) {
      if (crl->this_update > terms_.now) {
        fault("crl-not-yet-valid", "is not valid until " + crl->this_update.text());
      } else if (crl->next_update && *crl->next_update <= terms_.now) {
        fault("crl-expired", "expired at " + crl->next_update->text());
      } else if (crl->next_update && is_due(crl->this_update, *crl->next_update, terms_.now)) {
        fault("crl-expiring",
              "expires on " + crl->next_update->date() + ", and then nobody can connect");
      }
    }
    return needs;
  }

  Strings check_lacking(const Slot& slot, const RevokedSerials& wanted,
                        const std::map<std::string, std::size_t>& times_listed) {
    if (slot.revoked.empty()) return {};
    if (slot.live.empty()) faults_.push_back(uncovered(slot.issuer, slot.revoked, sign_again));
    Strings needs;
    Strings bare;
    for (const auto& [serial, label] : wanted.labels) {
      const auto found = times_listed.find(serial);
      if (found != times_listed.end() && found->second >= slot.live.size()) continue;
      needs.push_back("it lacks " + label);
      if (slot.live.empty()) continue;
      (wanted.bare.contains(serial) ? bare : review_.lacking).push_back(needs.back());
    }
    if (!bare.empty()) {
      faults_.push_back(failure("crl-stale", "lacks revocations by serial that the ledger has",
                                sign_again, abridged(bare)));
    }
    return needs;
  }

  // What the ledger wants and what the live CRLs have, less what is pruned.
  struct Union {
    crypto::Crl crl;  // The latest one's number and date, without entries.
    std::map<std::string, crypto::CrlEntry> entries;
    std::map<std::string, std::size_t> times_listed;
    Strings optional_reasons;  // Reasons to sign that can wait for a key.
    Strings unrecorded;
  };

  static Union union_of(const Slot& slot, const RevokedSerials& wanted) {
    Union all{{slot.issuer.name, slot.issuer.key_id}, wanted.entries};
    for (const auto* old : slot.live) {
      if (old->this_update >= all.crl.this_update)
        all.crl = {slot.issuer.name, slot.issuer.key_id, old->number, old->this_update};
      std::set<std::string> seen;
      for (const auto& entry : old->entries) {
        const auto serial = crypto::decimal_from_hex(entry.serial);
        if (!seen.insert(serial).second || ++all.times_listed[serial] > 1 ||
            all.entries.contains(serial))
          continue;
        if (wanted.pruned.contains(serial) && !wanted.active.contains(serial)) {
          all.optional_reasons.push_back(fmt::format("the serial {} is pruned", entry.serial));
          continue;
        }
        all.entries.emplace(serial, entry);
        if (!wanted.active.contains(serial))
          all.unrecorded.push_back(fmt::format("serial {} ({} in decimal)", entry.serial, serial));
      }
    }
    return all;
  }

  void keep(const Slot& slot) {
    for (const auto* kept : {&slot.live, &slot.forged}) {
      for (const auto* each : *kept) review_.kept.push_back(*each);
    }
  }

  void consider(const Slot& slot) {
    const bool trusted = is_trusted(slot.issuer);
    const bool present = !slot.live.empty() || !slot.forged.empty();
    if (!terms_.only.empty() && !trusted) {
      keep(slot);
      return;
    }
    if (terms_.is_endpoint && !trusted) {
      if (present) review_.due.push_back("it no longer needs the CRL of " + slot.issuer.name);
      return;
    }
    const bool has_use = slot.has_active && (!terms_.is_endpoint || !live_.empty());
    if (!present && !terms_.sign_anyway && (!trusted || (slot.revoked.empty() && !has_use))) return;

    const auto wanted = revoked_serials(inventory_, slot.issuer);
    incomplete_.insert(wanted.incomplete.begin(), wanted.incomplete.end());
    auto [crl, entries, times_listed, optional_reasons, unrecorded] = union_of(slot, wanted);
    if (!unrecorded.empty() && slot.in_ledger) {
      before_and_after(
          warning("unrecorded-revocation",
                  "revokes serials that the ledger does not know; they stay on the CRL",
                  "run `git pull`, or record them by giving the CRL to `certledger import`",
                  abridged(unrecorded)));
    }
    if (slot.live.size() != 1)
      optional_reasons.push_back("it needs one CRL of " + slot.issuer.name);
    auto needs = check_validity(slot, trusted);
    if (terms_.sign_anyway) needs.emplace_back("a new one was asked for");
    if (trusted)
      std::ranges::move(check_lacking(slot, wanted, times_listed), std::back_inserter(needs));

    const auto obstacle = why_it_cannot_sign(slot);
    if (!obstacle && (!needs.empty() || !optional_reasons.empty())) {
      for (const auto& [serial, entry] : entries) crl.entries.push_back(entry);
      review_.to_sign.push_back({slot.ca->certificate, dated(std::move(crl), slot)});
      for (auto* reasons : {&needs, &optional_reasons})
        std::ranges::move(*reasons, std::back_inserter(review_.due));
      return;
    }
    keep(slot);
    if (!obstacle) return;
    unserved_.push_back(*obstacle);
    if (present && slot.has_active && slot.ca != nullptr &&
        !crypto::may_sign_crls(slot.ca->certificate)) {
      before_and_after(*obstacle);
    } else if (!needs.empty()) {
      obstacles_.push_back(*obstacle);
      obstacles_.back().details = abridged(needs);
    }
  }

  // OpenVPN admits nobody until its file has some CRL.
  void start_the_file() {
    for (const auto& slot : slots_) {
      if (!is_trusted(slot.issuer) || !unserved_.empty() || why_it_cannot_sign(slot)) continue;
      review_.to_sign.push_back(
          {slot.ca->certificate, dated({slot.issuer.name, slot.issuer.key_id}, slot)});
      review_.due.push_back("it needs one CRL of " + slot.issuer.name);
    }
    if (!unserved_.empty() && !has_errors(obstacles_)) obstacles_.push_back(unserved_.front());
  }

  const crypto::Crls& live_;
  const ledger::Inventory& inventory_;
  const CrlTerms& terms_;
  Authorities authorities_;
  std::vector<crypto::Certificate> roots_;
  std::shared_ptr<CrlGateway> probe_;
  std::vector<Slot> slots_;
  crypto::Crls valid_;
  std::set<std::string> incomplete_;
  Strings issuers_;  // Of the ledger's certificates.
  Findings faults_;
  Findings obstacles_;
  Findings unserved_;  // Why a CA with clients gets no CRL.
  CrlReview review_;
};

}  // namespace

Findings check_can_revoke(const ledger::Inventory& inventory, const CrlTerms& terms) {
  auto tonight = inventory;
  tonight.revoked_serials.clear();
  std::erase_if(tonight.records, [&](const auto& each) {
    return !each.second.is_active() || each.second.expires.value_or(terms.now) < terms.now;
  });
  for (auto& [thumbprint, record] : tonight.records) record.standing = ledger::Standing::revoked;
  auto findings = CrlReviewer({}, tonight, terms).run().after->findings;
  for (auto& finding : findings) {
    finding.details.clear();
    if (finding.code != "crl-missing-issuer") continue;
    finding.code = "crl-no-key";
    finding.message = "cannot be signed without the CA's key, so nobody could be revoked there";
  }
  return findings;
}

CrlReview review_crls(const crypto::Crls& live, const ledger::Inventory& inventory,
                      const CrlTerms& terms) {
  auto review = CrlReviewer(live, inventory, terms).run();
  auto& faults = review.before->findings;
  const bool is_needed = !review.due.empty() || has_errors(review.after->findings);
  if (live.empty() && !terms.is_endpoint && is_needed && !has_errors(faults))
    faults.push_back(failure(
        "crl-missing", "has no CRL, so a server that starts with it admits nobody", sign_again));
  return review;
}

}  // namespace certledger::gateway
