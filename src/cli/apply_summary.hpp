// The block that ends an apply: who joined, left or renewed. The verdict follows it.
#pragma once

#include "cli/context.hpp"
#include "deploy/apply.hpp"

namespace certledger::cli {

void tell_outcome(const deploy::ApplyResult& result, const deploy::ApplyRequest& request,
                  Context& context);

}  // namespace certledger::cli
