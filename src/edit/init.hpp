// Starts a ledger.
#pragma once

#include <optional>
#include <string>

#include "checkout/locate.hpp"
#include "ledger/order.hpp"

namespace certledger::edit {

struct InitRequest {
  std::optional<std::string> name;
  std::optional<std::string> signer;
  std::optional<EntryId> replaces;
  std::optional<std::string> key;
  bool dry_run = false;
  std::string note;
  std::optional<ledger::Order> order;  // By default by id.
};

struct NewLedger {
  Path path;
  std::string signer;
  std::string key_source;
  EntryId id;  // Zero in a dry run.
  Findings warnings;
};

NewLedger init(const InitRequest& request, const checkout::OpenOptions& options,
               checkout::Prompter& prompter);

}  // namespace certledger::edit
