// Reads the files and directories that hold older records, and joins what they say.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "checkout/inputs.hpp"
#include "crypto/crl.hpp"
#include "importers/list.hpp"

namespace certledger::edit {

struct ImportRequest {
  Strings files;
  std::optional<std::string> revision;  // The files are ledgers, as this commit has them.
  importers::ListOptions list;
};

// How one input was understood, for the user to check before anything is signed.
struct Reading {
  std::string source;
  std::string kind;
  std::size_t active = 0;
  std::size_t revoked = 0;
  Strings columns;
};

struct Import {
  importers::Rows rows;
  importers::Serials serials;  // New ones, for which no certificate is known.
  std::vector<Reading> readings;
  Findings warnings;
  bool heeded_revoked = false;  // Whether ListOptions::all_revoked had anything to decide.
};

// What the inputs say by themselves. They are read before the ledger is locked.
struct OlderRecords {
  template <typename T>
  struct From {
    std::string source;
    T value;
  };
  Import joined;
  std::vector<From<crypto::Crl>> crls;
  importers::Serials serials;
  importers::Rows filed_as_revoked;  // These have no date and no reason, so they count last.
  std::vector<From<access::Certificates>> passed_over;
};

OlderRecords read_records(const ImportRequest& request, checkout::InputReader& inputs);
// Adds what the CRLs revoke, and warns of what stays unrecorded.
Import join_records(OlderRecords records, const ledger::Inventory& inventory);
// For one who will not record revocations by serial. Refuses to import nothing at all.
void leave_out_serials(Import& joined);

}  // namespace certledger::edit
