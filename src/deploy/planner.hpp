// Makes a plan whose gateways list every certificate that leaves, and judges it. Nothing is
// signed here, and no file is written outside Terraform's private directory.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "access/access_change.hpp"
#include "access/gate.hpp"
#include "access/proposal.hpp"
#include "live/crls.hpp"
#include "deploy/list_file.hpp"
#include "live/gateway.hpp"
#include "live/terraform.hpp"
#include "edit/retire.hpp"

namespace certledger::deploy {

struct PlanRequest {
  live::TerraformOptions terraform;
  access::GateOptions gate;
  ListOptions list;
  live::CrlOptions crl;
  bool allow_mass_revoke = false;
  bool allow_behind = false;
  bool restored = false;  // The state went back to a backup, and is not a stale copy.
  // For a scheduled job: it is an error if there is anything to sign or apply, or a list is nearly
  // full.
  bool nightly = false;
};

struct JudgedPlan {
  std::string text;  // Terraform's own.
  live::ReadPlan read;
  access::Proposal proposal;
  Strings shortening;           // The prunes and retirements among the proposal's statements.
  ledger::Inventory inventory;  // The ledger as it would be with the proposal.
  access::AccessChange access;
  bool takes_a_list = false;  // Some gateway here lists thumbprints.
  Findings stale_crls;        // What certledger itself is to deliver.
  access::Verdict verdict;    // Its findings are among those below.
  Findings findings;          // With an error, the plan must not be applied.
};

std::string describe_retirement(const crypto::Certificate& root, const edit::RetireChange& change);

class Planner {
 public:
  // `saved_plan` is judged as it is, in place of a new one.
  Planner(const PlanRequest& request, std::optional<Path> saved_plan,
          const checkout::VerifiedLedger& ledger, live::Announce announce);

  // `may_shorten` is asked only if the list does not fit.
  JudgedPlan run(access::Attendance attendance, const std::function<bool()>& may_shorten = {});

  [[nodiscard]] const live::Terraform& terraform() const { return terraform_; }
  [[nodiscard]] const access::GateOptions& options() const { return request_.gate; }
  // Null under --no-gateway, which leaves every gateway to another run.
  [[nodiscard]] live::Crls* crls() { return crls_ ? &*crls_ : nullptr; }
  [[nodiscard]] const DiscoveredList& list() const { return list_; }

 private:
  [[nodiscard]] std::optional<std::string> variable_for(const ledger::Inventory& inventory,
                                                        const terraform::RevokedList& list) const;
  void plan_with(const ledger::Inventory& inventory, std::optional<std::string> variable);
  [[nodiscard]] ledger::Inventory expected_ledger(const std::set<std::string>& replaced) const;
  void make_first_plan();
  void load(const Path& saved_plan);
  void read(const std::string& plan_bytes);
  terraform::RevokedList propose(const access::Assessment& assessment,
                                 access::Attendance attendance);
  [[nodiscard]] bool may_list_too_many(const std::set<Thumbprint>& wanted) const;
  void settle(access::Attendance attendance);
  void judge(const access::Assessment& assessment, const std::set<Thumbprint>& wanted);
  void make_room(const access::Change& change, const Strings& described,
                 access::Attendance attendance);
  void prune_or_retire(access::Attendance attendance);
  [[nodiscard]] terraform::RevokedList list_of(const ledger::Inventory& inventory) const;

  PlanRequest request_;
  std::optional<Path> saved_plan_;
  const checkout::VerifiedLedger& ledger_;
  live::Announce announce_;
  live::Terraform terraform_;
  DiscoveredList list_;
  std::optional<live::Crls> crls_;
  std::optional<std::string> offered_;  // The variable that the current plan was given.
  std::set<Thumbprint> listed_;         // And what it revokes.
  access::Change extra_;                // What the backup shows, and what makes room.
  Strings from_backup_;
  std::optional<Permit> permit_;
  bool over_limit_ = false;
  Findings warnings_;
  JudgedPlan plan_;
};

}  // namespace certledger::deploy
