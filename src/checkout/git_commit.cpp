#include "checkout/git_commit.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <unordered_set>

#include "git/commit.hpp"
#include "history/trees.hpp"

namespace certledger::checkout {
namespace {

using ledger::Action;

// A subject is about the first of these that the commit has, and then the next.
constexpr std::array<std::pair<Action, const char*>, 9> subject_verbs{
    {{Action::init, "start the ledger "},
     {Action::revoke, "revoke "},
     {Action::revoke_serial, "revoke the serial of "},
     {Action::add, "record "},
     {Action::admit, "add the signer "},
     {Action::dismiss, "remove the signer "},
     {Action::retire, "retire "},
     {Action::prune, "prune "},
     {Action::evidence, "record what was seen at "}}};

std::string commit_subject(const ledger::Entries& entries) {
  std::map<Action, std::set<std::string>> names;
  for (const auto& entry : entries) names[entry->action()].insert(entry->name());
  for (const auto& name : names[Action::revoke]) names[Action::add].erase(name);
  Strings parts;
  for (const auto& [action, verb] : subject_verbs) {
    const auto& all = names[action];
    if (all.empty() || parts.size() == 2 || (action == Action::evidence && !parts.empty()))
      continue;
    parts.push_back(verb + join(abridged({all.begin(), all.end()}, 3), ", "));
  }
  const auto subject = parts.empty() ? "update the certificate ledger" : join(parts, "; ");
  return upper(subject.substr(0, 1)) + subject.substr(1);
}

}  // namespace

std::optional<ledger::Entries> uncommitted_entries(const ExaminedLedger& ledger) {
  if (!ledger.archive || !ledger.repository) return std::nullopt;
  const auto head = ledger.repository->head();
  const auto committed = ledger.archive->document(
      head ? history::blob_at(*ledger.repository, *head, ledger.file().path) : ObjectId());
  std::unordered_set<EntryId> ids;
  for (const auto& entry : committed.entries) ids.insert(entry->id);
  auto entries = ledger.judgement().valid;
  std::erase_if(entries, [&](const auto& entry) { return ids.contains(entry->id); });
  return entries;
}

std::string commit_message(const ledger::Entries& entries) {
  Strings lines;
  for (const auto& entry : entries) lines.push_back(ledger::describe_action(entry->statement));
  return commit_subject(entries) + "\n\n" + join(abridged(lines, 100), "\n");
}

std::optional<std::string> commit_to_git(const ExaminedLedger& ledger,
                                         const std::vector<Path>& derived) {
  if (!ledger.repository) return std::nullopt;
  std::vector<Path> files;
  for (const auto& path : derived) {
    if (sys::is_file(path)) files.push_back(sys::real_path(path));
  }
  return git::commit_only(ledger.repository->work_tree(), ledger.path, files,
                          commit_message(uncommitted_entries(ledger).value_or(ledger::Entries())));
}

}  // namespace certledger::checkout
