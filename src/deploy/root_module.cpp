#include "deploy/root_module.hpp"

#include "access/bans.hpp"
#include "checkout/settings.hpp"
#include "deploy/old_states.hpp"
#include "live/configuration.hpp"

namespace certledger::deploy {

RootModuleHere::RootModuleHere(const Deployment& deployment, LedgerInGit& ledger,
                               const live::TerraformProgram& terraform)
    : deployment_(deployment),
      ledger_(ledger),
      list_(
          discover_list(ledger.verified(), deployment.list, terraform.arguments().variable_files)) {
  list_.options.module.limit = list_limit(deployment);
  // Terragrunt has its root module elsewhere.
  list_.unused = list_.unused && !terraform.is_terragrunt();
  if (list_.options.shape == terraform::Shape::module)
    list_.depends_on = live::module_depends_on_line().value_or("");
}

std::string RootModuleHere::list_variable(const ledger::Inventory& inventory,
                                          const terraform::RevokedList& list,
                                          terraform::ModuleOptions options) {
  auto form = list_.options;
  if (form.shape == terraform::Shape::module &&
      (!options.unlist.empty() || !form.other_roots.empty())) {
    if (!permit_) permit_.emplace();
    permit_->grant(options, options.unlist);
  }
  form.hcl = false;
  form.module = std::move(options);
  return list_text(ledger_.verified(), inventory, list, form);
}

std::optional<ListFile> RootModuleHere::write_list(const access::Change& more,
                                                   const std::set<Thumbprint>& unlisted,
                                                   bool dry_run) {
  const auto lock = ledger_.lock_current();
  const auto now = ledger_.now();
  const auto inventory = access::with_covered(access::preview(ledger_.entries(), more, now), now);
  auto list = prepare_list(ledger_.verified(), inventory, list_.options, unlisted);
  deploy::write_list(list, dry_run);
  return list.is_current() ? std::nullopt : std::optional(std::move(list));
}

access::PastStates RootModuleHere::local_backup() {
  const auto& workspace = deployment_.ledger.settings->workspace;
  const auto folder = workspace == checkout::default_workspace
                          ? Path(".")
                          : Path("terraform.tfstate.d") / workspace;
  const auto file = folder / "terraform.tfstate.backup";
  const auto& selection = deployment_.rules.selection;
  access::PastStates past;
  try {
    if (const auto state = sys::is_file(file) ? read_if_state(file, selection) : std::nullopt)
      past.add(file, *state, selection);
  } catch (const Error&) {
    return {};  // It must never hold up a revocation.
  }
  return past;
}

}  // namespace certledger::deploy
