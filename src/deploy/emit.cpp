#include "deploy/emit.hpp"

#include <fmt/format.h>

#include "access/admission.hpp"
#include "gateway/capacity.hpp"
#include "terraform/other_roots.hpp"

#include "gateway/serials.hpp"
#include "history/behind_check.hpp"
#include "live/configuration.hpp"

namespace certledger::deploy {
namespace {

std::vector<terraform::Snapshot> read_all_active(const EmitOptions& options,
                                                 const terraform::Selection& selection,
                                                 checkout::InputReader& inputs) {
  std::vector<terraform::Snapshot> active;
  active.reserve(options.active.size());
  for (const auto& path : options.active) active.push_back(inputs.read_active(path, selection));
  return active;
}

}  // namespace

// The inputs are read before the lock is taken, since a pipe may keep us waiting.
ListSource::ListSource(const Deployment& deployment, const checkout::OpenOptions& how,
                       const EmitOptions& options, checkout::InputReader& inputs)
    : ListSource(read_all_active(options, deployment.rules.selection, inputs), deployment, how,
                 options, inputs.prompter) {}

ListSource::ListSource(const std::vector<terraform::Snapshot>& active, const Deployment& deployment,
                       const checkout::OpenOptions& how, const EmitOptions& options,
                       checkout::Prompter& prompter)
    : ledger_(checkout::VerifiedLedger::open(how, prompter)) {
  warnings = ledger_.findings();
  append(warnings, throw_if_errors(ledger_.check_not_behind(!options.allow_behind)));
  if (auto& archive = ledger_.archive) {
    auto pending = history::check_behind(*archive, ledger_.file(),
                                         git::records_branches(archive->repository().branches()));
    append(warnings, throw_if_errors(options.allow_behind ? as_warnings(pending) : pending));
  }
  if (active.empty()) {
    inventory_ = access::with_covered(ledger_.inventory(), ledger_.now);
    return;
  }

  const auto input =
      active.size() == 1 ? active.front() : access::united(active, ledger_.inventory());
  auto rules = deployment.rules_at(ledger_.now);
  rules.no_gateway = true;
  auto change = access::derive({input, &ledger_.inventory(), rules});
  append(warnings, throw_if_errors(access::guard(change, options.allow_mass_revoke)));
  access::admit(ledger_.judgement().valid, ledger_.inventory(), change, ledger_.now);
  inventory_ = access::preview(ledger_.judgement().valid, change, ledger_.now);
  auto lines = change.departed;
  lines.insert(lines.end(), change.covered.begin(), change.covered.end());
  if (lines.empty()) return;
  warnings.push_back(warning(
      "derived-revocation",
      fmt::format("{} {} not recorded in the ledger yet",
                  counted(lines.size(), "derived revocation"), lines.size() == 1 ? "is" : "are"),
      "record them with `certledger sync` or `certledger revoke`", lines));
}

void ListSource::require_no_doubts() const {
  throw_if_errors(access::check_doubts(inventory_, ledger_.now));
}

terraform::RevokedList ListSource::gateway_list(const Deployment& deployment) {
  auto list = terraform::revoked_list(inventory());
  append(warnings, throw_if_errors(
                       gateway::check_bare_serials("an Azure gateway", inventory(), ledger_.now)));
  append(warnings, terraform::leave_out_issued_by(list, inventory(), deployment.list.other_roots));
  append(warnings, throw_if_errors(gateway::check_room(
                       "the list", list.size(),
                       deployment.rules.limit ? *deployment.rules.limit : live::default_limit(),
                       ledger_.inventory(), ledger_.now)));
  return list;
}

void require_replaceable(const Path& path, std::string_view old_bytes) {
  if (!contains(old_bytes, "PRIVATE KEY") &&
      !(ledger::may_hold_entries(old_bytes) && contains(old_bytes, "entry")))
    return;
  throw bad_input(sys::display_path(path) + " is a ledger or a key, and would be overwritten",
                  "name another file to write");
}

}  // namespace certledger::deploy
