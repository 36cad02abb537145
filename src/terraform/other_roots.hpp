// A list for one of several gateways, which need not spend its room on another's certificates.
#pragma once

#include <vector>

#include "access/change.hpp"
#include "terraform/tfvars.hpp"

namespace certledger::terraform {

// Takes off `list` what is recorded as issued by one of these CAs, as far as that can be relied
// on. Returns a warning about those that only may be.
Findings leave_out_issued_by(RevokedList& list, const ledger::Inventory& inventory,
                             const std::vector<crypto::Certificate>& authorities);

}  // namespace certledger::terraform
