// The list's file: where it is, what it should hold, and how that compares with what it holds.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "checkout/open.hpp"
#include "checkout/settings.hpp"
#include "deploy/list_options.hpp"
#include "gateway/capacity.hpp"
#include "system/private_directory.hpp"
#include "terraform/module_input.hpp"
#include "terraform/tfvars.hpp"
#include "wiring/list_form.hpp"

namespace certledger::deploy {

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
  Findings unrecorded;  // An error if the text keeps entries that the ledger does not revoke.

  [[nodiscard]] bool is_current() const;
  void require_current() const;
};

// What a file lists and the ledger does not revoke, as after an --active or on another branch.
terraform::RevokedList unrecorded_entries(const wiring::Variables& file,
                                          const ledger::Inventory& inventory);
// The new text keeps those, unless they are `unlisted`.
ListFile prepare_list(const checkout::VerifiedLedger& ledger, const ledger::Inventory& inventory,
                      const ListOptions& options, const std::set<Thumbprint>& unlisted = {});
// Refuses to overwrite what is no list.
void write_list(const ListFile& list, bool dry_run = false);

// The file beside the ledger, in whichever format is there.
Path default_list_path(const checkout::ExaminedLedger& ledger);

struct DiscoveredList {
  ListOptions options;  // With all that was left open filled in.
  Path path;
  std::string variable;
  std::string depends_on;  // FILE:LINE, if the module's call has one.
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

// For tracked_lists.
bool is_variables_file(std::string_view name);
bool has_our_name(const Path& path);
std::string text_of(const Path& path);
std::set<Path> variables_files_in(const std::set<Path>& folders);
bool lists_a_revoked_one(const wiring::Variables& file, const checkout::ExaminedLedger& ledger);

}  // namespace certledger::deploy
