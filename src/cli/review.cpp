#include "cli/review.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <set>

#include "access/turnover.hpp"
#include "cli/context.hpp"
#include "gateway/capacity.hpp"
#include "ledger/expiry.hpp"

namespace certledger::cli {
namespace {

using ledger::Action;
using ledger::Entry;
using ledger::Reason;
using ledger::Standing;

// In the order shown. The first five change what is checked or who decides, or shorten the list.
enum class Topic : std::uint8_t {
  replacements,
  settings,
  signers,
  prunes,
  places,
  losses,
  gains,
  records,
  evidence,
  room
};
constexpr std::array<const char*, 10> topic_headings{"A ledger is replaced",
                                                     "Settings change",
                                                     "Signers change",
                                                     "Pruned from the gateway's list",
                                                     "Ledger files",
                                                     "Loses access",
                                                     "Gains access",
                                                     "Records only",
                                                     "Reported of the gateways",
                                                     "Revocation list"};

std::string in_words(Reason reason) {
  if (reason == Reason::key_compromise) return "its key was compromised (keyCompromise)";
  if (reason == Reason::superseded) return "superseded by a newer one";
  if (reason == Reason::cessation_of_operation) return "no longer needed (cessationOfOperation)";
  return reason == Reason::unspecified ? "" : std::string(name_of(reason));
}

// What it means for the holder.
std::string in_words(access::Turn turn) {
  constexpr std::array words{"", " joins", " returns", " is renewed", " leaves"};
  return words.at(static_cast<std::size_t>(turn));
}

// Whose word the date of a prune is, unless it was read from the certificate.
std::string source_of_date(const ledger::Record& record, const ledger::Prune& prune) {
  if (prune.from_certificate) return "";
  if (record.expires != prune.expired) return ", on the signer's word alone";
  const auto doubt = doubt_about_expiry(record);
  return doubt.empty() ? "" : ", a date " + doubt;
}

// A later prune may rest on this date, so a reviewer must see it if it is only the signer's word.
std::string claimed_expiry(const Entry& entry, const ledger::Record& record,
                           const ledger::Record* old) {
  const auto& add = *entry.as<ledger::Add>();
  const bool typed = has_typed_expiry(add);
  const bool new_date = old != nullptr && add.expires != old->expires;
  if (!add.expires || (!typed && !new_date && record.expiry.vouched)) return "";
  return fmt::format(", until {}, a date {} by {}{}", add.expires->date(),
                     typed ? "typed" : "supplied", entry.by.name,
                     record.expiry.vouched ? "" : " after the fact");
}

class Reviewer {
 public:
  Reviewer(const history::LedgerChange& change, Time now, std::vector<Section>& sections,
           std::string prefix)
      : change_(change),
        now_(now),
        before_(ledger::take_inventory(change.before, now)),
        after_(ledger::take_inventory(change.after, now)),
        turnover_(after_),
        sections_(sections),
        prefix_(std::move(prefix)) {}

  Json run(std::size_t limit, Findings& findings) {
    if (!change_.moved_from.empty())
      put(Topic::places, fmt::format("moves from {} to {}", change_.moved_from, change_.path), 0);
    auto entries = Json::array();
    for (const auto& entry : change_.added) {
      const auto [topic, text] = about(*entry);
      put(topic, fmt::format("{}; signed by {}", text, entry->by.name), entry->line);
      entries.push(json_of(*entry));
    }
    const auto was = before_.to_list().size();
    const auto is = after_.to_list().size();
    if (!change_.added.empty()) {
      put(Topic::room,
          fmt::format(
              "{} before, {} after{}", counted(was, "revoked certificate"), is,
              limit == 0 ? "" : fmt::format(": {} of {} ({}%)", is, limit, is * 100 / limit)),
          0);
      // A full list must not keep a revocation from being merged.
      append(findings, as_warnings(gateway::check_room("the list of " + change_.path, is, limit,
                                                       after_, now_)));
    }
    auto json = Json::object();
    json.set("path", change_.path)
        .set("ledger_id", change_.id.hex())
        .set("entries", std::move(entries))
        .set("listed_before", was)
        .set("listed_after", is);
    return json;
  }

 private:
  void put(Topic topic, const std::string& text, std::size_t line) {
    sections_[static_cast<std::size_t>(topic)].items.push_back(
        {prefix_ + text, change_.path, line});
  }

  std::pair<Topic, std::string> about(const Entry& entry) {
    if (const auto thumbprint = entry.certificate()) return about_certificate(entry, *thumbprint);
    if (const auto* retire = entry.as<ledger::Retire>())
      return {Topic::prunes, about_root(*retire)};
    if (const auto* bare = entry.as<ledger::RevokeSerial>()) {
      return {Topic::losses,
              fmt::format("{} of {}: by its serial alone, which only a CRL can carry",
                          bare->label(), bare->issuer)};
    }
    if (entry.action() == Action::evidence)
      return {Topic::evidence, describe_action(entry.statement)};
    return {Topic::signers, about_signer(entry)};
  }

  [[nodiscard]] std::string about_root(const ledger::Retire& retire) const {
    Strings labels;
    for (const auto& thumbprint : retire.covers) {
      const auto* record = after_.find(thumbprint);
      labels.push_back(record != nullptr ? record->label() : thumbprint.hex());
    }
    return fmt::format(
        "the root {} is retired, on the signer's word that no gateway trusts it, "
        "which takes {} off the list{}{}",
        retire.name, counted(labels.size(), "certificate"), labels.empty() ? "" : ": ",
        join(abridged(labels, 50), ", "));
  }

  [[nodiscard]] std::string about_signer(const Entry& entry) const {
    if (entry.action() == Action::init)
      return fmt::format("a new ledger, {}, starts with {} as its admin (key {})", entry.name(),
                         entry.by.name, entry.key_fingerprint);
    if (const auto* admit = entry.as<ledger::Admit>()) {
      return fmt::format("{} is added as {} (key {})", entry.name(),
                         admit->role == ledger::Role::admin
                             ? "an admin, who may change signers and prune"
                             : "a writer, who may record and revoke certificates",
                         entry.key_fingerprint);
    }
    const auto* dismiss = entry.as<ledger::Dismiss>();
    if (dismiss == nullptr) return entry.unknown;
    return fmt::format("{} is removed as a signer{} (key {}){}", entry.name(),
                       before_.is_dismissed(entry.key_fingerprint)
                           ? " again, which endorses its late entries"
                           : "",
                       entry.key_fingerprint, dismiss->note.empty() ? "" : ": " + dismiss->note);
  }

  std::pair<Topic, std::string> about_certificate(const Entry& entry,
                                                  const Thumbprint& thumbprint) {
    const auto& record = after_.records.at(thumbprint);
    const auto* old = before_.find(thumbprint);
    const auto label = fmt::format("{} ({})", access::holder_of(record), thumbprint.brief());
    // A report that has no revocation behind it does revoke, and is shown as doing so.
    if (const auto* report = entry.as<ledger::Revoke>();
        report != nullptr && report->is_report() && record.revocation &&
        (!record.revocation->is_report() || (old != nullptr && !old->is_active()))) {
      return {Topic::evidence, fmt::format("{} {}", label, describe_report(*report))};
    }
    const bool first = told_.emplace(entry.action(), thumbprint).second;
    if (const auto* prune = entry.as<ledger::Prune>()) {
      return {Topic::prunes,
              fmt::format("{} {}: it expired on {}{}", label,
                          record.standing == Standing::pruned
                              ? "leaves the list"
                              : "would leave the list, but an expiry is still to come",
                          prune->expired.date(), source_of_date(record, *prune))};
    }
    if (const auto* revoke = entry.as<ledger::Revoke>()) {
      Strings why{in_words(revoke->reason), revoke->note};
      std::erase(why, "");
      const auto text = why.empty() ? "no reason given" : join(why, ": ");
      const auto who = label + in_words(turnover_.on_revocation(record));
      if (const auto until = revoke->issued_until) {
        // A cut-off far from the signature is the signer's choice, and deserves a look.
        const bool is_usual = std::abs(until->seconds - entry.by.at.seconds) < 3600;
        return {Topic::losses,
                fmt::format("{}: {}; this covers every certificate issued to {} {}", who, text,
                            revoke->name, is_usual ? "so far" : "until " + until->text())};
      }
      if (first && (old == nullptr || old->is_active())) return {Topic::losses, who + ": " + text};
      return {Topic::records, fmt::format("{} was revoked already: {}", label, text)};
    }
    return about_addition(entry, record, old, first);
  }

  std::pair<Topic, std::string> about_addition(const Entry& entry, const ledger::Record& record,
                                               const ledger::Record* old, bool first) {
    const auto label = record.label();
    const auto claim = claimed_expiry(entry, record, old);
    if (entry.as<ledger::Add>()->runs_out && record.is_active() &&
        (old == nullptr || !old->runs_out)) {
      return {old == nullptr ? Topic::gains : Topic::records,
              fmt::format("{} was renewed, and is not revoked: it works until {}{}", label,
                          record.expires ? record.expires->date() : "it expires", claim)};
    }
    if (first && old == nullptr && record.is_active()) {
      const auto until = record.expires ? ", until " + record.expires->date() : "";
      const auto term = claim.empty() ? until : claim;
      return {Topic::gains, label + in_words(turnover_.on_arrival(record)) +
                                (term.empty() ? ", with no recorded expiry" : term) +
                                (record.external ? ", issued outside Terraform" : "")};
    }
    if (old == nullptr) return {Topic::records, label + " is recorded" + claim};
    if (const auto& address = entry.as<ledger::Add>()->cert.from.address; !address.empty())
      return {Topic::records,
              fmt::format("{} is seen in Terraform at {}{}", label, address, claim)};
    if (record.external && !old->external) {
      return {Topic::records,
              label + " becomes external: sync will no longer revoke it when Terraform lacks it" +
                  claim};
    }
    return {Topic::records, label + " has more details recorded" + claim};
  }

  const history::LedgerChange& change_;
  Time now_;
  ledger::Inventory before_;
  ledger::Inventory after_;
  access::Turnover turnover_;
  std::vector<Section>& sections_;
  std::string prefix_;
  std::set<std::pair<Action, Thumbprint>> told_;
};

std::string setting_in_words(const checkout::SettingChange& change) {
  const auto shown = [](const Strings& values) {
    return values.empty() ? "nothing" : "'" + join(values, "', '") + "'";
  };
  if (!change.after)
    return fmt::format("{} is no longer set; it was {}", change.key,
                       shown(change.before.value_or(Strings())));
  return fmt::format("{} becomes {}{}", change.key, shown(*change.after),
                     change.before ? "; it was " + shown(*change.before) : "");
}

void review_settings(const std::vector<checkout::SettingsDiff>& diffs, Report& report) {
  auto& items = report.sections[static_cast<std::size_t>(Topic::settings)].items;
  auto files = Json::array();
  for (const auto& diff : diffs) {
    // Even an empty file matters, since it hides the one above it.
    if (diff.in_base != diff.in_branch) {
      items.push_back({diff.path + (diff.in_branch ? " is new" : " is deleted"), diff.path});
    } else if (diff.changes.empty() && diff.findings.empty()) {
      items.push_back({diff.path + " changes only in its comments or layout", diff.path});
    }
    auto changes = Json::array();
    for (const auto& change : diff.changes) {
      items.push_back({diff.path + ": " + setting_in_words(change), diff.path});
      auto json = Json::object();
      json.set("key", change.key);
      if (change.before) json.set("before", *change.before);
      if (change.after) json.set("after", *change.after);
      changes.push(std::move(json));
    }
    append(report.findings, diff.findings);
    auto file = Json::object();
    file.set("path", diff.path).set("changes", std::move(changes));
    files.push(std::move(file));
  }
  report.facts.set("settings", std::move(files));
}

void review_replacements(const checkout::Replacements& replacements, Report& report) {
  auto& items = report.sections[static_cast<std::size_t>(Topic::replacements)].items;
  auto all = Json::array();
  for (const auto& each : replacements) {
    const auto text =
        each.lists.counts()
            ? fmt::format("{} takes over from {}, which commands will then refuse", each.new_path,
                          each.old_path)
            : fmt::format("{} says that it replaces {}, but lacks {} of that ledger", each.new_path,
                          each.old_path, counted(each.lists.lacking.size(), "revocation"));
    items.push_back({fmt::format("{}; started by {}", text, each.started_by), each.new_path});
    auto json = Json::object();
    json.set("path", each.new_path).set("ledger_id", each.new_id.hex());
    json.set("replaces", each.old_path).set("counts", each.lists.counts());
    all.push(std::move(json));
  }
  report.facts.set("replacements", std::move(all));
}

}  // namespace

Report review(const checkout::Diff& diff, std::size_t limit, Time now) {
  const auto& comparison = diff.comparison;
  const auto& base_name = diff.base_name;
  Report report;
  report.findings = comparison.findings;
  for (const auto* heading : topic_headings)
    report.sections.push_back(
        {heading, {}, report.sections.size() <= static_cast<std::size_t>(Topic::places)});
  review_replacements(diff.replacements, report);
  review_settings(diff.settings, report);
  auto ledgers = Json::array();
  for (const auto& change : comparison.ledgers) {
    ledgers.push(Reviewer(change, now, report.sections,
                          comparison.ledgers.size() > 1 ? change.path + ": " : "")
                     .run(limit, report.findings));
  }
  report.facts.set("base", base_name).set("ledgers", std::move(ledgers));
  std::erase_if(report.sections, [](const Section& section) { return section.items.empty(); });
  if (has_errors(report.findings)) {
    report.title = fmt::format("This must not be merged into {}", base_name);
  } else {
    report.title = fmt::format(
        fmt::runtime(report.sections.empty() ? "Merging into {} changes no ledger"
                                             : "What merging into {} would do to the ledger"),
        base_name);
  }
  return report;
}

}  // namespace certledger::cli
