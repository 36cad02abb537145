// What a command is about: one ledger, with its workspace, its list's file, its gateways, and its
// CRLs and CAs. The options fill it, and `resolve` completes it once. Nothing else reads a setting
// to answer one of these questions.
#pragma once

#include <optional>
#include <vector>

#include "access/assessment.hpp"
#include "checkout/inputs.hpp"
#include "checkout/locate.hpp"
#include "deploy/list_options.hpp"
#include "gateway/cloud_names.hpp"
#include "ledger/order.hpp"
#include "live/ca_keys.hpp"
#include "live/terraform_program.hpp"

namespace certledger::deploy {

constexpr std::size_t default_timeout_seconds = 3600;  // As long as Terraform's provider waits.

struct Deployment {
  checkout::OpenOptions ledger;  // With the settings, and the workspace that they were read for.
  std::optional<ledger::Order> order;
  live::TerraformOptions terraform;
  ListOptions list;
  live::CrlOptions crl;

  access::GateOptions rules;  // Its `authorities` are those of `other_root_files`.
  std::optional<std::int64_t> overlap_days;
  Strings other_root_files;

  Strings typed_gateway_ids;  // If there are any, no other gateway is written to.
  Strings set_gateway_ids;
  std::size_t timeout_seconds = default_timeout_seconds;  // For each gateway.
  bool looks_at_sessions = true;
  std::optional<gateway::AzureContainer> sessions_container;
  bool offline = false;

  // False if this directory serves another ledger than the one that was named. Its state and its
  // gateways are then that one's, unless they are seen to be this one's.
  bool owns_directory = true;
  // Options, environment and settings that disagree. Only a command that just reads may go on.
  std::optional<Error> contradiction;

  [[nodiscard]] Strings gateway_ids() const;
  [[nodiscard]] bool takes_crl() const;
  // The rules' options at this time.
  [[nodiscard]] access::GateOptions rules_at(Time now) const;
};

// Fills in what the options left open, from the settings of the ledger's own workspace, and reads
// the CAs' files.
void resolve(Deployment& deployment, checkout::InputReader& inputs);

// Whether it has a CA's directory or a CRL, and nothing here for Terraform to plan.
bool lacks_terraform(const Deployment& deployment);

// Whether any gateway takes a list of thumbprints. A team without one hears nothing of such a list.
bool takes_list(const Deployment& deployment);
// How long that list may be. 0 is no limit.
std::size_t list_limit(const Deployment& deployment);

}  // namespace certledger::deploy
