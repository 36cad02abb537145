// The variable that the revocations module (terraform/revocations/main.tf) takes:
//
//   { format, ledger_id, limit, retirements,
//     certificates = { THUMBPRINT = { status, key, entries, expires, name } } }
//
// The module compares `entries` and `retirements` with the ledger's text, and so notices a stale
// file.
//
// The text is laid out for a merge by lines, as a forge makes it:
// - No line sums up all certificates, so branches that change different ones merge.
// - A certificate stands after as many blank lines as its thumbprint's first byte says, so two new
//   ones rarely want the same place, however few the others are.
// - The ledger's first certificate stands last, so that every new one ends in a comma.
// - Two branches that each count up one number would merge into a wrong count. So each count has a
//   `mark`, which differs with the entries counted, and makes that a conflict. The module ignores
//   it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "terraform/tfvars.hpp"

namespace certledger::terraform {

constexpr const char* module_variable = "certledger";

struct ModuleOptions {
  std::size_t limit = 0;           // 0 is none.
  bool allow_mass_revoke = false;  // Turns the module's own guard off.
  // The caller signs the inventory's revocations before the apply, and records new certificates
  // after it.
  bool records_new = false;
  // To come off the gateway, with what is spared. The module honours this only while `permit`
  // names a file outside every repository that says the same: see deploy::Permit.
  std::set<Thumbprint> unlist;
  std::string permit;
};

enum class ModuleStatus : std::uint8_t {
  active,     // On the list as soon as the configuration no longer holds it.
  revoked,    // On the list, and revoked in the ledger by the time of the apply.
  listed,     // On the list, though the ledger does not revoke it.
  elsewhere,  // Active, and not the module's to list: issued elsewhere, or a CA.
  off,        // Pruned or retired.
  spared,     // Revoked, but for another gateway to list.
  runs_out,   // Renewed, and off the list for as long as its holder has a certificate.
};

struct EntryCount {
  std::size_t count = 0;
  std::uint32_t mark = 0;  // The same for the same entries, in any order.

  void add(const EntryId& id);
};

struct ModuleRecord {
  std::string name;  // On the gateway's list.
  ModuleStatus status = ModuleStatus::active;
  std::string key;  // Its instance_key(). Empty if it was never seen in Terraform.
  std::string path;
  // Its other thumbprints, which the module lists with it unless they have records of their own.
  // Each must stand in an entry of the ledger that also names this certificate.
  std::set<Thumbprint> twins;
  EntryCount entries;           // Those in the ledger file that add, revoke or prune it.
  std::optional<Time> expires;  // Only a date that the mass guard may rely on.
};

struct ModuleInput {
  EntryId ledger_id;
  ModuleOptions options;
  EntryCount retirements;
  std::map<Thumbprint, ModuleRecord> certificates;
  std::optional<Thumbprint> first;  // The one that the ledger recorded first.
};

// `on_disk` has the entries of the ledger file that Terraform will read. `inventory` and `list`
// may go further, as a preview does, and `list` may have thumbprints that the ledger lacks.
ModuleInput module_input(const ledger::Entries& on_disk, const ledger::Inventory& inventory,
                         const RevokedList& list, const ModuleOptions& options);

std::string json_tfvars(const ModuleInput& input, const std::string& variable);
std::string hcl_tfvars(const ModuleInput& input, const std::string& variable);

bool is_listed_status(std::string_view name);

// A resource's name, and after a dot the innermost for_each key or count index of its address.
std::string instance_key(std::string_view address);
// The names and keys of its modules, and then its own, with dots between.
std::string instance_path(std::string_view address);

}  // namespace certledger::terraform
