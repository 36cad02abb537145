// The options that several commands have. Each is declared here, once, and a command takes a whole
// group or none of it. They all fill the one Deployment, or say how a change is recorded.
#pragma once

#include <vector>

#include "cli/context.hpp"
#include "cli/option.hpp"

namespace certledger::cli {

enum class Group : std::uint8_t {
  gateways,      // Which they are.
  room,          // What their lists can hold.
  list,          // The list's file.
  crl,           // Where it goes, and who signs it.
  terraform,     // Which program.
  certificates,  // Which of Terraform's count.
  remote,
  recording,
};

Options options_in(const std::vector<Group>& groups, SharedOptions& target);

// Every command accepts these. The format is last.
Options shared_options(SharedOptions& target);
Options ledger_options(checkout::OpenOptions& target);

}  // namespace certledger::cli
