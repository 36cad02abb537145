#include "edit/add.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "access/bans.hpp"
#include "access/cautions.hpp"
#include "access/leavers.hpp"
#include "crypto/fingerprint.hpp"
#include "edit/retire.hpp"
#include "ledger/lookup.hpp"

namespace certledger::edit {
namespace {

ledger::Add typed_addition(const Inventory& inventory, const std::string& typed,
                           const AddOptions& options) {
  const auto as_sha256 = lower(crypto::fingerprint_digits(typed).value_or("none"));
  const auto known = std::ranges::find_if(
      inventory.records, [&](const auto& each) { return each.second.cert.sha256 == as_sha256; });
  const auto thumbprint =
      known != inventory.records.end() ? known->first : crypto::parse_thumbprint(typed);
  const auto* record = inventory.find_listed(thumbprint);
  auto name = options.name;
  if (!name && record != nullptr) name = record->name;
  if (!name)
    throw bad_input("--thumbprint needs the name of the certificate's holder", "add --name NAME");
  return {*name, record != nullptr ? record->thumbprint : thumbprint, options.expires};
}

class Adder {
 public:
  Adder(const Inventory& inventory, const AddOptions& options)
      : inventory_(inventory),
        options_(options),
        builder_(inventory),
        bans_(inventory, options.now),
        leavers_(inventory, {}, {}) {
    for (const auto& [thumbprint, record] : inventory.records) {
      if (!record.is_active()) continue;
      for (const auto& add : record.adds) active_[ledger::person_key(add->name())].insert(&record);
    }
  }

  AddChange run(const std::vector<ledger::Add>& additions) && {
    for (const auto& addition : additions) given_.insert(addition.sha1);
    for (auto addition : additions) {
      addition.external = options_.external;
      date_against_ban(addition);
      keep_leavers_out(addition);
      Added added{addition, builder_.add(addition), inventory_.find(addition.sha1)};
      if (added.known != nullptr) {
        warn_of_known(*added.known);
        vouch_for_issuer(added);
        readmit(added);
      }
      if (options_.replace) {
        replace_others(added);
      } else if (added.novelty == access::Novelty::certificate) {
        mention_others(addition);
      }
      change_.added.push_back(std::move(added));
    }
    change_.statements = std::move(builder_).finish();
    return std::move(change_);
  }

 private:
  // Whoever adds a certificate for a revoked name says that it is the replacement, unless its dates
  // say otherwise. A renewal is often issued before the old one is revoked.
  void date_against_ban(ledger::Add& addition) const {
    const auto [coverage, by] = bans_.cover_of(addition);
    if (coverage == access::Coverage::none || inventory_.find(addition.sha1) != nullptr) return;
    if (coverage == access::Coverage::covered && !options_.readmit &&
        by->reason != Reason::superseded && !bans_.is_compromised(addition.cert.spki)) {
      throw refused(
          "issued-before-revocation",
          fmt::format("{} ({}) was issued before that name was revoked, at {}", addition.name,
                      addition.sha1.brief(), by->issued_until.value_or(Time()).text()),
          "revoke it too, with `certledger revoke FILE`; if it is the replacement, pass --readmit");
    }
    addition.issued_after = bans_.cut_off_for(addition);
  }

  // Whoever adds a certificate has it at hand, so nothing is lost by asking before it is recorded.
  void keep_leavers_out(ledger::Add& addition) const {
    if (inventory_.find(addition.sha1) != nullptr ||
        bans_.cover_of(addition).coverage == access::Coverage::covered)
      return;
    const auto bar = leavers_.bar_to(addition.name, addition.cert);
    addition.readmitted = bar && options_.readmit;
    if (!bar || options_.readmit) return;
    const bool by_key = bar->kind != access::Bar::Kind::holder_left;
    throw refused("leaver-returned",
                  fmt::format("{} ({}) has the {} of {}, and would let in someone who was revoked",
                              addition.name, addition.sha1.brief(), by_key ? "key" : "name",
                              inventory_.records.at(bar->by).label()),
                  "revoke it too, with `certledger revoke FILE`; if it may work, pass --readmit");
  }

  void readmit(Added& added) {
    const auto& record = *added.known;
    if (!options_.readmit || !record.is_active()) return;
    change_.readmitted.push_back(record.name);
    if (!record.barred_by && bans_.cover_of(record).coverage == access::Coverage::none) return;
    auto mark = access::restatement_of(record);
    mark.issued_after = bans_.cut_off_for({.name = record.name, .cert = record.cert});
    mark.readmitted = record.barred_by.has_value();
    builder_.restate(std::move(mark));
    added.novelty = access::Novelty::completion;
  }

  // An issuer that a writer supplied late counts once an admin states it too.
  void vouch_for_issuer(Added& added) {
    const auto& record = *added.known;
    if (added.novelty != access::Novelty::nothing || added.addition.cert.issuer.empty() ||
        !record.issuer.empty() || record.issuers_conflict)
      return;
    builder_.restate(added.addition);
    added.novelty = access::Novelty::completion;
  }

  void warn_of_known(const Record& record) {
    if (!record.is_active()) {
      change_.findings.push_back(warning("stays-revoked",
                                         record.label() + " is revoked, and stays revoked",
                                         "to let its holder in again, issue a new certificate"));
    } else if (options_.external && !record.cert.from.empty()) {
      change_.findings.push_back(
          warning("not-external", record.label() + " came from Terraform, so it cannot be external",
                  "keep it in Terraform, or issue another elsewhere"));
    }
  }

  ledger::Records others_named_like(const ledger::Add& addition) {
    ledger::Records others;
    std::ranges::copy_if(active_[ledger::person_key(addition.name)], std::back_inserter(others),
                         [&](const auto* record) { return !given_.contains(record->thumbprint); });
    std::ranges::sort(others, {}, &Record::thumbprint);
    return others;
  }

  void mention_others(const ledger::Add& addition) {
    Strings older;
    for (const auto* record : others_named_like(addition)) older.push_back(describe(*record));
    if (!seen_names_.insert(ledger::person_key(addition.name)).second)
      older.emplace_back("another one of those given");
    if (older.empty()) return;
    change_.findings.push_back(
        warning("still-valid",
                fmt::format("{} has an older certificate, which is still valid", addition.name),
                "if the new one takes its place, add it again with --replace", abridged(older)));
  }

  void replace_others(Added& added) {
    const auto* record = added.known;
    if (record != nullptr && !record->is_active()) {
      throw refused("replacement-revoked",
                    record->label() + " is revoked, so it cannot replace anything",
                    "check that this is the new certificate's file");
    }
    const auto& addition = added.addition;
    const auto expires =
        record != nullptr ? std::max(record->expires, addition.expires) : addition.expires;
    for (const auto* other : others_named_like(addition)) {
      if (std::ranges::count(other->adds, addition.name, &ledger::Entry::name) == 0) {
        throw refused("ambiguous-name",
                      fmt::format("{} and {} may be two people", addition.name, other->label()),
                      fmt::format("if they are one, add it without --replace and run "
                                  "`certledger revoke {}`",
                                  other->thumbprint.hex()));
      }
      if (expires && other->expires > expires) {
        throw refused("replacement-older",
                      fmt::format("{} expires later than the certificate that would replace it",
                                  other->label()),
                      fmt::format("check that this is the new certificate's file; if it is, add it "
                                  "without --replace and run `certledger revoke {}`",
                                  other->thumbprint.hex()));
      }
      if (!builder_.revoke(other->thumbprint, Reason::superseded)) continue;
      added.superseded.push_back(other);
      change_.inferred.revocations.push_back(describe(*other));
      change_.inferred.kind = access::Inferred::Kind::by_name;
    }
  }

  const Inventory& inventory_;
  const AddOptions& options_;
  access::ChangeBuilder builder_;
  access::Bans bans_;
  access::Leavers leavers_;
  AddChange change_;
  std::map<std::string, std::set<const Record*>> active_;
  std::set<Thumbprint> given_;
  std::set<std::string> seen_names_;
};

}  // namespace

AddChange add(const Inventory& inventory, const access::Certificates& certificates,
              const AddOptions& options) {
  refuse_retired(inventory, certificates);
  std::vector<ledger::Add> additions;
  if (options.thumbprint)
    additions.push_back(typed_addition(inventory, *options.thumbprint, options));
  for (const auto& certificate : certificates) {
    const auto* record = inventory.find(certificate.thumbprint);
    auto name = options.name;
    if (!name) name = record != nullptr ? record->name : access::default_name(certificate);
    additions.push_back(ledger::addition_of(certificate, *name));
  }
  auto change = Adder(inventory, options).run(additions);
  append(change.findings, access::revoked_authorities(inventory, change.statements));
  return change;
}

}  // namespace certledger::edit
