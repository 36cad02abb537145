// Certificates, plans and states from the files and directories that a command is given.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "access/target.hpp"
#include "checkout/prompter.hpp"
#include "crypto/reader.hpp"
#include "ledger/lookup.hpp"
#include "terraform/snapshot.hpp"

namespace certledger::checkout {

using access::Certificates;

struct Source {
  std::string name;
  crypto::Material material;  // Never empty.
  bool in_directory = false;
};
using Sources = std::vector<Source>;

class InputReader {
 public:
  explicit InputReader(Prompter& asker) : prompter(asker) {}

  // Files, "-", or the files under directories. Refuses a path that yields nothing. In a
  // directory, files that are plainly something else are passed over.
  Sources read_sources(const Strings& paths);
  Source read_source(const std::string& name, std::string_view bytes);
  // Leaves out the CAs that come along in a chain or a directory. One that stands alone is refused
  // without `allow_ca`.
  access::Certificates client_certificates(const Sources& sources, bool allow_ca = false);
  // Each is a name, a fingerprint or a file.
  std::vector<access::Target> find_targets(const ledger::Inventory& inventory,
                                           const Strings& typed);
  // The same for a revocation, which is for good: it asks where a name could mean two people.
  std::vector<access::Target> find_people(const ledger::Inventory& inventory, const Strings& typed);
  // A plan or a state, or certificate files as if a state held them.
  terraform::Snapshot read_active(const std::string& path, const terraform::Selection& selection);
  // From the password file, CERTLEDGER_PASSWORD or the terminal.
  crypto::PasswordSource password_for(const std::string& file);
  [[nodiscard]] bool has_read_password_file() const { return password_.has_value(); }

  Prompter& prompter;
  std::optional<std::string> password_file;
  Strings notes;  // What was passed over, for the caller to show.

 private:
  crypto::Material material_of(const std::string& name, std::string_view bytes);
  Sources read_directory(const std::string& directory);
  access::Target find_target(const ledger::Lookup& lookup, const std::string& what);

  std::optional<std::string> password_;
};

terraform::Snapshot read_terraform(const std::string& path, const terraform::Selection& selection);
terraform::Snapshot read_plan(const std::string& path, const terraform::Selection& selection);

// Refuses what the ledger cannot hold. `what` names it in the message.
std::string ledger_text(std::string_view what, const std::string& text);

}  // namespace certledger::checkout
