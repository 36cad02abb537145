// What Terraform prints, read from among the lines that a version manager, a wrapper or a
// Terragrunt hook prints around it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "base/text.hpp"
#include "terraform/json_node.hpp"

namespace certledger::terraform {

// The JSON object that starts a line and has `key`, or nothing if the key is nowhere. Output that
// has the key but not exactly one such object is returned whole, for read_json to name the mistake.
std::optional<std::string> document_in(std::string output, std::string_view key);

// The resources that the errors of an apply name.
Strings failed_addresses(std::string_view errors);

// The resources that a plan, as people read it, seems to replace. It is only good for a guess.
std::set<std::string> replaced_addresses(std::string_view plan);

// The resource that a plan's errors say has prevent_destroy.
std::optional<std::string> protected_address(std::string_view errors);

// The name under which a plan's root module calls the revocations module. Empty if it does not.
std::string module_call_in(Node plan);

// Picks out what Terraform prints about the revocations module's resources and the wiring's reads,
// which is several lines for each user. It takes the lines of a plan or an apply in their order.
// What it does not recognise is shown, and so is whatever a provisioner says.
class OwnLines {
 public:
  explicit OwnLines(const std::string& module_call);

  bool hides(std::string_view line);
  [[nodiscard]] std::size_t hidden_changes() const { return hidden_changes_; }

 private:
  // What follows the address that starts `line`, if it is one of ours.
  [[nodiscard]] std::optional<std::string_view> after_own_address(std::string_view line) const;

  enum class Place : std::uint8_t { outside, in_block, after_block };
  Strings resources_;
  Place place_ = Place::outside;
  std::size_t hidden_changes_ = 0;
};

// A plan's text without those lines. It says so if Terraform's totals count more than is shown.
std::string without_own_lines(std::string_view plan, const std::string& module_call);

struct Version {
  bool is_tofu = false;
  std::int64_t major = 0;
  std::int64_t minor = 0;

  [[nodiscard]] bool is_from(std::int64_t first_minor) const {
    return major > 1 || (major == 1 && minor >= first_minor);
  }
};
Version parse_version(std::string_view number, bool is_tofu);
// From the output of `terraform version`.
std::optional<Version> version_in(std::string_view output);

}  // namespace certledger::terraform
