#include "ledger/authority.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_map>

#include "base/text.hpp"
#include "ledger/graph.hpp"
#include "ledger/toml.hpp"

namespace certledger::ledger {
namespace {

using Node = Graph::Node;
using Nodes = std::vector<Node>;

std::string_view granted_name(const Entry& grant) { return grant.grant().value_or(Grant()).name; }

bool empowers(const Entry& grant, const Entry& entry) {
  const auto given = grant.grant();
  return given && given->name == entry.by.name && given->role >= role_needed(entry.action());
}

Finding about(const Entry& entry, std::string code, std::string message,
              std::string hint = "`certledger repair` removes it, and keeps a copy") {
  return at_line(failure(std::move(code), std::move(message), std::move(hint), {describe(entry)}),
                 entry.line);
}

class Judge {
 public:
  explicit Judge(Judgement& result) : result_(result) {}

  // Called once for each entry whose parents have all been accepted.
  bool consider(const EntryPtr& entry, bool signer_only = false) {
    const auto parents = parents_of(*entry);
    if (auto objection =
            signer_only ? object_to_signer(*entry, parents) : object_to(*entry, parents)) {
      if (entry->unknown.empty()) result_.findings.push_back(std::move(*objection));
      return false;
    }
    const auto node = enter(entry, parents);
    if (entry->grant()) grants_[entry->key_fingerprint].push_back(node);
    if (entry->action() == Action::dismiss) dismissals_[entry->key_fingerprint].push_back(node);
    if (const auto thumbprint = entry->certificate()) mentions_[*thumbprint].push_back(node);
    return true;
  }

  // Lets the children of a rejected entry be considered. It gives them no right.
  void pass_over(const EntryPtr& entry) { enter(entry, parents_of(*entry)); }

  // The least fixed point: nothing is sound until it is shown to be.
  void settle() {
    sound_.assign(result_.valid.size(), false);
    for (bool grew = true; grew;) {
      grew = false;
      for (Node node = 0; node < sound_.size(); ++node) {
        if (sound_[node] || !has_sound_role(node) || is_overtaken(node)) continue;
        sound_[node] = grew = true;
      }
    }
    for (Node node = 0; node < sound_.size(); ++node) {
      if (!sound_[node]) report_unsound(node);
    }
  }

 private:
  template <typename Map, typename Key>
  static const Nodes& listed(const Map& map, const Key& key) {
    static const Nodes nothing;
    const auto found = map.find(key);
    return found == map.end() ? nothing : found->second;
  }
  [[nodiscard]] const Entry& at(Node node) const { return *result_.valid[node]; }

  [[nodiscard]] Nodes parents_of(const Entry& entry) const {
    Nodes parents;
    for (const auto& parent : entry.by.parents) parents.push_back(nodes_.at(parent));
    return parents;
  }

  Node enter(const EntryPtr& entry, const Nodes& parents) {
    const auto node = graph_.add(parents);
    nodes_.emplace(entry->id, node);
    result_.valid.push_back(entry);
    return node;
  }

  // Whether one of `candidates` passes the test and is among the ancestors of a new entry.
  template <typename Test>
  [[nodiscard]] bool seen(const Nodes& candidates, const Nodes& parents, const Test& test) const {
    return std::ranges::any_of(candidates, [&](Node candidate) {
      return test(at(candidate)) && std::ranges::any_of(parents, [&](Node parent) {
               return parent == candidate || graph_.descends(parent, candidate);
             });
    });
  }
  [[nodiscard]] bool seen(const Nodes& candidates, const Nodes& parents) const {
    return seen(candidates, parents, [](const Entry&) { return true; });
  }

  [[nodiscard]] std::optional<Finding> object_to_signer(const Entry& entry,
                                                        const Nodes& parents) const {
    const auto& grants = listed(grants_, entry.by.key);
    if (seen(listed(dismissals_, entry.by.key), parents)) {
      return about(entry, "dismissed-signer", "an entry was signed by a key that had been removed");
    }
    if (seen(grants, parents, [&](const Entry& grant) { return empowers(grant, entry); }))
      return std::nullopt;
    if (!seen(grants, parents)) {
      return about(entry, "unknown-signer",
                   fmt::format("an entry was signed by a key that was never added as a signer, {}",
                               entry.by.key));
    }
    if (!seen(grants, parents,
              [&](const Entry& grant) { return granted_name(grant) == entry.by.name; })) {
      return about(entry, "borrowed-name",
                   fmt::format("an entry is signed as {}, but its key was added under the name {}",
                               entry.by.name, granted_name(at(grants.front()))));
    }
    return about(
        entry, "not-permitted",
        fmt::format("a writer signed an entry of the kind '{}', which only an admin may sign",
                    name_of(entry.action())));
  }

  [[nodiscard]] std::optional<Finding> object_to(const Entry& entry, const Nodes& parents) const {
    if (entry.action() == Action::init) {
      if (entry.key_fingerprint == entry.by.key) return std::nullopt;
      return about(entry, "unknown-signer",
                   "the init entry is not signed by the key that it names");
    }
    if (auto objection = object_to_signer(entry, parents)) return objection;
    const auto& mentions = listed(mentions_, entry.certificate().value_or(Thumbprint()));
    const auto adds_it = [&](const Entry& e) {
      return e.action() == Action::add && e.name() == entry.name();
    };
    const auto revokes_it = [](const Entry& e) { return e.action() == Action::revoke; };
    const auto admits_it = [&](const Entry& grant) { return granted_name(grant) == entry.name(); };
    if (entry.action() == Action::revoke && !seen(mentions, parents, adds_it)) {
      return about(entry, "revoke-misnamed",
                   "an entry revokes a certificate that was not recorded under that name");
    }
    if (entry.action() == Action::prune && !seen(mentions, parents, revokes_it)) {
      return about(entry, "bad-prune", "an entry prunes a certificate that was not revoked");
    }
    if (const auto* prune = entry.as<Prune>(); prune != nullptr && prune->expired >= entry.by.at) {
      return about(entry, "bad-prune", "a prune was signed before its certificate had expired");
    }
    if (entry.action() == Action::admit &&
        seen(listed(dismissals_, entry.key_fingerprint), parents)) {
      return about(
          entry, "readmitted",
          "an entry adds a key that was removed, and a removed key can never be added again");
    }
    if (entry.action() == Action::dismiss && entry.key_fingerprint == entry.by.key) {
      return about(entry, "self-dismissal", "a key cannot remove itself");
    }
    if (entry.action() == Action::dismiss &&
        !seen(listed(grants_, entry.key_fingerprint), parents, admits_it)) {
      return about(entry, "bad-dismissal",
                   "an entry removes a key that was not added under that name");
    }
    return std::nullopt;
  }

  [[nodiscard]] bool has_sound_role(Node node) const {
    return at(node).action() == Action::init ||
           std::ranges::any_of(listed(grants_, at(node).by.key), [&](Node grant) {
             return sound_[grant] && empowers(at(grant), at(node)) && graph_.descends(node, grant);
           });
  }

  // Late against some dismissal, with no sound one that has seen both.
  [[nodiscard]] bool is_overtaken(Node node) const {
    const auto& dismissals = listed(dismissals_, at(node).by.key);
    return std::ranges::any_of(dismissals, [&](Node dismissal) {
      return !graph_.descends(dismissal, node) && std::ranges::none_of(dismissals, [&](Node cover) {
        return sound_[cover] && graph_.descends(cover, node) && graph_.descends(cover, dismissal);
      });
    });
  }

  void report_unsound(Node node) {
    const auto& entry = at(node);
    result_.unsound.push_back(result_.valid[node]);
    const auto report = [&](const std::string& message, const std::string& hint) {
      result_.findings.push_back(about(entry, "late-entry", message, hint));
      result_.findings.back().is_late_entry = true;
    };
    if (!is_overtaken(node)) {
      report("an entry's signer was added only by a late entry",
             "first endorse the late entry that added this signer, or do not merge it");
      return;
    }
    result_.late.push_back(result_.valid[node]);
    report(
        "an entry is late: the admin who removed its key had not seen it, so it may have "
        "been signed after the removal",
        fmt::format("if it is honest, an admin endorses it with `certledger signer remove "
                    "{}`; if not, do not merge it",
                    shell_word(entry.by.name)));
  }

  Judgement& result_;
  Graph graph_;
  std::unordered_map<EntryId, Node> nodes_;
  std::unordered_map<std::string, Nodes> grants_;
  std::unordered_map<std::string, Nodes> dismissals_;
  std::unordered_map<Thumbprint, Nodes> mentions_;
  std::vector<bool> sound_;
};

struct Waiting {
  EntryPtr entry;
  std::size_t parents_left = 0;
  std::vector<Waiting*> children;
};

// Entries, each once, to be visited from the init entry on: parents first, then by time and id.
class Descent {
 public:
  explicit Descent(const Entries& entries) {
    for (const auto& entry : entries) {
      if (all_.try_emplace(entry->id, Waiting{entry, entry->by.parents.size(), {}}).second)
        unique_.push_back(entry);
    }
    for (const auto& entry : unique_) {
      for (const auto& parent : entry->by.parents) {
        if (const auto found = all_.find(parent); found != all_.end())
          found->second.children.push_back(&all_.at(entry->id));
      }
    }
  }

  [[nodiscard]] const Entries& entries() const { return unique_; }
  [[nodiscard]] bool has(const EntryId& id) const { return all_.contains(id); }

  // Goes on to an entry's children only if `accept` returns true for it.
  template <typename Accept>
  void visit(const EntryId& ledger_id, const Accept& accept) {
    std::map<std::tuple<Time, EntryId>, const Waiting*> ready;
    const auto enqueue = [&](const Waiting& each) {
      ready.emplace(std::tuple(each.entry->by.at, each.entry->id), &each);
    };
    if (const auto root = all_.find(ledger_id);
        root != all_.end() && root->second.parents_left == 0)
      enqueue(root->second);
    while (!ready.empty()) {
      const auto* next = ready.extract(ready.begin()).mapped();
      if (!accept(next->entry)) continue;
      for (auto* child : next->children) {
        if (--child->parents_left == 0) enqueue(*child);
      }
    }
  }

 private:
  std::unordered_map<EntryId, Waiting> all_;
  Entries unique_;
};

std::unordered_set<EntryId> ids_of(const Entries& entries) {
  std::unordered_set<EntryId> ids;
  for (const auto& entry : entries) ids.insert(entry->id);
  return ids;
}

// The entries, with `heads` as the parents of those that name an absent one.
Entries with_orphans_under(const std::vector<EntryId>& heads, Entries entries) {
  const auto present = ids_of(entries);
  for (auto& entry : entries) {
    const auto is_absent = [&](const EntryId& id) { return !present.contains(id); };
    if (std::ranges::none_of(entry->by.parents, is_absent)) continue;
    auto adopted = std::make_shared<Entry>(*entry);
    std::erase_if(adopted->by.parents, is_absent);
    adopted->by.parents.insert(adopted->by.parents.end(), heads.begin(), heads.end());
    entry = std::move(adopted);
  }
  return entries;
}

}  // namespace

Role role_needed(Action action) {
  const bool is_routine =
      action == Action::add || is_revocation(action) || action == Action::evidence;
  return is_routine ? Role::writer : Role::admin;
}

void tolerate_late_entries(Findings& findings) {
  for (auto& finding : findings) {
    if (finding.is_late_entry) finding.severity = Severity::warning;
  }
}

Judgement judge(const Entries& entries, const EntryId& ledger_id,
                const std::unordered_set<EntryId>& damaged) {
  Judgement result;
  Descent descent(entries);
  for (const auto& entry : descent.entries()) {
    if (!entry->unknown.empty()) {
      result.findings.push_back(about(
          *entry, "newer-format",
          "an entry was written by a newer certledger: this one does not know " + entry->unknown,
          "upgrade certledger; if no admin signed the entry, `certledger repair` removes it"));
    }
    for (const auto& parent : entry->by.parents) {
      if (descent.has(parent) || damaged.contains(parent)) continue;
      result.orphans.push_back(entry);
      result.findings.push_back(about(
          *entry, "missing-parent",
          fmt::format("entry {} is missing, and this one names it as a parent", parent.brief()),
          repair_hint));
    }
  }

  Judge judge(result);
  descent.visit(ledger_id, [&](const EntryPtr& entry) { return judge.consider(entry); });
  judge.settle();

  std::unordered_set<EntryId> parents;
  for (const auto& entry : result.valid)
    parents.insert(entry->by.parents.begin(), entry->by.parents.end());
  for (const auto& entry : result.valid) {
    if (!parents.contains(entry->id)) result.heads.push_back(entry->id);
  }
  std::ranges::sort(result.heads);
  return result;
}

InvalidEntries find_invalid_entries(const Entries& entries, const Judgement& judgement) {
  if (judgement.valid.empty() || judgement.findings.empty()) return {};
  const auto valid = ids_of(judgement.valid);
  // The add that such a revocation saw may be the very entry that is rejected or absent.
  std::unordered_set<EntryId> cut_off;
  for (const auto& entry : entries) {
    const auto is_valid = [&](const EntryId& id) { return valid.contains(id); };
    if (entry->action() == Action::revoke && !std::ranges::all_of(entry->by.parents, is_valid))
      cut_off.insert(entry->id);
  }
  Judgement lenient;
  Judge judge(lenient);
  std::unordered_set<EntryId> rejected;
  Descent(with_orphans_under(judgement.heads, entries))
      .visit(judgement.valid.front()->id, [&](const EntryPtr& entry) {
        if (judge.consider(entry, cut_off.contains(entry->id))) return true;
        rejected.insert(entry->id);
        judge.pass_over(entry);
        return true;
      });
  judge.settle();
  for (const auto& entry : lenient.unsound) {
    if (entry->action() != Action::revoke) rejected.insert(entry->id);
  }
  InvalidEntries invalid;
  for (const auto& entry : lenient.valid) {
    if (!valid.contains(entry->id))
      (rejected.contains(entry->id) ? invalid.rejected : invalid.stranded).push_back(entry);
  }
  return invalid;
}

}  // namespace certledger::ledger
