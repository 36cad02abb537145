// The files of Terraform's root module, as plan and apply use them.
#pragma once

#include <optional>

#include "access/adoption.hpp"
#include "deploy/ledger_in_git.hpp"
#include "deploy/list_file.hpp"
#include "deploy/site.hpp"

namespace certledger::deploy {

class RootModule {
 public:
  RootModule() = default;
  RootModule(const RootModule&) = delete;
  RootModule& operator=(const RootModule&) = delete;
  virtual ~RootModule() = default;

  virtual const DiscoveredList& list() = 0;
  // The list's variable for a plan, as a JSON variables file.
  virtual std::string list_variable(const ledger::Inventory& inventory,
                                    const terraform::RevokedList& list,
                                    terraform::ModuleOptions options) = 0;
  // Writes the list's file from the ledger and these further revocations. Returns the file, if it
  // has changed. A dry run only refuses what the real one would.
  virtual std::optional<ListFile> write_list(const access::Change& more,
                                             const std::set<Thumbprint>& unlisted,
                                             bool dry_run) = 0;
  // What a local backend's backup holds. One that is missing or unreadable holds nothing.
  virtual access::PastStates local_backup() = 0;
};

// The one in the current directory.
class RootModuleHere final : public RootModule {
 public:
  RootModuleHere(const Deployment& deployment, LedgerInGit& ledger,
                 const live::TerraformProgram& terraform);

  const DiscoveredList& list() override { return list_; }
  std::string list_variable(const ledger::Inventory& inventory, const terraform::RevokedList& list,
                            terraform::ModuleOptions options) override;
  std::optional<ListFile> write_list(const access::Change& more,
                                     const std::set<Thumbprint>& unlisted, bool dry_run) override;
  access::PastStates local_backup() override;

 private:
  const Deployment& deployment_;
  LedgerInGit& ledger_;
  DiscoveredList list_;
  std::optional<Permit> permit_;
};

}  // namespace certledger::deploy
