// Someone who has left stays out, though the configuration may still name them.
#pragma once

#include "access/assessment.hpp"

namespace certledger::access {

// Refuses a plan that would let such a person in again merely by replacing their certificate.
Findings check_returns(const Assessment& plan);

std::vector<const AssessedCertificate*> returned_leavers(const Assessment& assessment);
// For those who have a new certificate already, as after a plain apply.
Findings warn_of_returned(const Assessment& assessment);

}  // namespace certledger::access
