// Taking older records into the ledger.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "access/change.hpp"
#include "crypto/crl.hpp"
#include "importers/row.hpp"

namespace certledger::edit {

using ledger::Inventory;
using ledger::Standing;

// A row that changes something.
struct Imported {
  const importers::Row* row = nullptr;
  access::Novelty novelty = access::Novelty::nothing;
  bool revokes = false;
};

struct ImportChange : access::Change {
  std::vector<Imported> imported;
  // The certificates that the rows name, by what each is after the change.
  std::size_t active = 0;
  std::size_t revoked = 0;
};

// A row with only the thumbprint of a known certificate's twin is about that certificate.
void join_twins(importers::Rows& rows, const Inventory& inventory);

// Where rows disagree, any that says revoked wins, and the first of those gives the reason.
ImportChange import_rows(const Inventory& inventory, const importers::Rows& rows,
                         const importers::Serials& serials = {});

struct SerialMatch {
  importers::Rows revocations;
  importers::Serials unmatched;
};

importers::Serials serials_of(const crypto::Crl& crl);
// A serial means something only under its issuer. This looks for each among the rows' certificates
// and in the ledger.
SerialMatch match_serials(const Inventory& inventory, const importers::Rows& rows,
                          const importers::Serials& serials);
// Those that the ledger lacks, each once. The first counts, as an index knows more than its CRL.
importers::Serials new_serials(importers::Serials all, const Inventory& inventory);

// Those of `certificates` that neither the ledger nor the rows have, described.
Strings unrecorded(const Inventory& inventory, const importers::Rows& rows,
                   const std::vector<crypto::Certificate>& certificates);

}  // namespace certledger::edit
