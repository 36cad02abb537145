// The CRL files beside the one that is named: one for each CA, and those that `certledger crl` has
// written from this clone.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/error.hpp"
#include "crypto/crl.hpp"
#include "ledger/inventory.hpp"
#include "system/paths.hpp"

namespace certledger::live {

// strongSwan reads only the first CRL of a file. So where crl.pem has several, each also stands in
// crl.NAME-KEYID.pem, which is kept current for as long as it exists.
std::map<Path, std::string> files_for_each_ca(const Path& file, const crypto::Crls& crls);
void write_files_for_each_ca(const Path& file, const crypto::Crls& crls);

// No setting names such a file, so the git directory keeps its path.
void remember_crl_file(const Path& ledger, const Path& file);
// A warning for each of them that lacks a revocation, or will expire. `kept` is kept current
// anyway.
Findings check_remembered_crls(const Path& ledger, const ledger::Inventory& inventory,
                               const std::optional<Path>& kept);

}  // namespace certledger::live
