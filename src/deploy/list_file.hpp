// The list's file: where it is, what it should hold, and how that compares with what it holds.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "checkout/open.hpp"
#include "checkout/settings.hpp"
#include "gateway/capacity.hpp"
#include "system/private_directory.hpp"
#include "wiring/list_form.hpp"
#include "terraform/module_input.hpp"
#include "terraform/tfvars.hpp"

namespace certledger::deploy {

struct ListOptions {
  std::optional<std::string> output;  // By default beside the ledger.
  std::optional<std::string> variable;
  std::optional<terraform::Shape> shape;  // By default list, but a module's file stays one.
  terraform::ModuleOptions module{.limit = gateway::azure_limit};
  std::optional<bool> hcl;                       // By default as the output's name says.
  std::vector<crypto::Certificate> other_roots;  // CAs whose certificates are left out.

  [[nodiscard]] bool is_hcl() const {
    return hcl.value_or(output.value_or("").ends_with(".tfvars"));
  }
};

// `inventory` is the ledger's own, or a preview of it.
std::string list_text(const checkout::ExaminedLedger& ledger, const ledger::Inventory& inventory,
                      const ListOptions& options);
// The same for a list that is not just what `inventory` revokes.
std::string list_text(const checkout::ExaminedLedger& ledger, const ledger::Inventory& inventory,
                      const terraform::RevokedList& list, const ListOptions& options);
// Whether a file of any shape and format says what the ledger says now.
bool is_current_list(const checkout::ExaminedLedger& ledger, std::string_view text);

// A list that is not written yet.
struct ListFile {
  Path path;
  std::string text;
  std::optional<std::string> old_text;
  Findings warnings;
  std::string variable;

  [[nodiscard]] bool is_current() const;
  void require_current() const;
};

ListFile prepare_list(const checkout::VerifiedLedger& ledger, const ledger::Inventory& inventory,
                      const ListOptions& options);
// Refuses to overwrite what is no list.
void write_list(const ListFile& list, bool dry_run = false);

// The file beside the ledger, in whichever format is there.
Path default_list_path(const checkout::ExaminedLedger& ledger);

struct DiscoveredList {
  ListOptions options;  // With all that was left open filled in.
  Path path;
  std::string variable;
  bool exists = false;
  bool declared = false;  // The configuration here was seen to declare the variable.
  bool unused = false;    // There is a configuration here, and it does not even name the variable.
};

// What `given` leaves open comes from the list's file, or else from the configuration in the
// current directory. `variable_files` are those that Terraform is told to read.
DiscoveredList discover_list(const checkout::ExaminedLedger& ledger, const ListOptions& given,
                             const Strings& variable_files);

// As the settings, or else the usual file in the current directory, have it. Empty if neither says.
wiring::ListForm form_of_list_here(const checkout::Settings& settings);

// Lets the module take thumbprints off the gateway, for as long as this lives.
class Permit {
 public:
  void grant(terraform::ModuleOptions& options, const std::set<Thumbprint>& unlist) const;

 private:
  sys::PrivateDirectory directory_;
};

struct RewrittenLists {
  std::vector<Path> paths;
  Findings warnings;
};

// A list that git tracks conflicts whenever two branches revoke. It is only derived from the
// ledger, so it is written again, with its own variable, shape and format. `examined` is the ledger
// as it was before its own repair, and holds the lock.
RewrittenLists repair_lists(const checkout::ExaminedLedger& examined, bool dry_run,
                            checkout::Prompter& prompter);

// Those that git tracks in this ledger's repository.
std::vector<Path> tracked_variable_files(const Path& ledger);
// Brings the ledger's lists among `paths` up to date, after a command has changed the ledger from
// the text `before`. An entry that the ledger never revoked stays.
RewrittenLists rewrite_lists(const std::vector<Path>& paths, const checkout::VerifiedLedger& ledger,
                             std::string before);

}  // namespace certledger::deploy
