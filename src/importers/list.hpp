// From a table, however it was written, to certificates that are active or revoked.
#pragma once

#include <string>

#include "importers/row.hpp"
#include "importers/table.hpp"

namespace certledger::importers {

struct ListOptions {
  ColumnChoices columns;
  bool all_revoked = false;  // Decides for rows that say nothing of their status.
};

Records read_list(const Table& table, const ListOptions& options);

}  // namespace certledger::importers
