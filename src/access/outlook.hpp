// What will lock people out soon, unless somebody acts.
#pragma once

#include "access/verdict.hpp"

namespace certledger::access {

// An error for each CA and server's certificate that is due for renewal, and for the clients whose
// overlap has begun with no apply to renew them.
Findings look_ahead(const Assessment& state, const Verdict& verdict);

}  // namespace certledger::access
