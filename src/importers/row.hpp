// One certificate from records that were kept before the ledger. A row that cannot be used stops
// the import with its line: it is never dropped.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"
#include "crypto/certificate.hpp"
#include "ledger/entry.hpp"

namespace certledger::importers {

struct Revocation {
  ledger::Reason reason = ledger::Reason::unspecified;
  std::string note;
  std::optional<Time> since;
  std::optional<Time> issued_until;  // Only another ledger has it.
};

struct Row {
  ledger::Add addition;
  std::optional<Revocation> revocation;
  std::optional<crypto::Certificate> certificate;  // Where the records had it.
};
using Rows = std::vector<Row>;
// Revocations that came without their certificates.
using Serials = std::vector<ledger::RevokeSerial>;
constexpr const char* unknown_name = "unknown";

// One input's rows, and how it was understood.
struct Records {
  std::string kind;  // "a gateway's list"
  Rows rows;
  Strings columns;  // What each was taken for.
  Strings remarks;
  std::vector<crypto::Certificate> passed_over;  // The clients in a Terraform state.
  Serials serials;
  bool heeds_revoked = false;  // It leaves something for --revoked to decide.
};

// Gathers what is wrong with rows, so that one run reports them all.
class Problems {
 public:
  template <typename Reader>
  void attempt(const std::string& place, const Reader& reader) {
    try {
      reader();
    } catch (const Error& error) {
      lines_.push_back(place + ": " + error.what());
      if (hint_.empty()) hint_ = error.findings().front().hint;
    }
  }
  void raise() const {
    if (lines_.empty()) return;
    throw bad_input(counted(lines_.size(), "row") + " cannot be used, so nothing was imported",
                    hint_, abridged(lines_, 50));
  }

 private:
  Strings lines_;
  std::string hint_;
};

}  // namespace certledger::importers
