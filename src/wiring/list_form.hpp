// How a team takes its list, as its list file or its configuration shows.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "terraform/json_node.hpp"
#include "terraform/tfvars.hpp"

namespace certledger::wiring {

struct ListForm {
  std::string variable;
  std::optional<terraform::Shape> shape;  // An empty array can be of two shapes.
  bool hcl = false;
};

// What a variables file says, in JSON or HCL, on both sides of any merge conflict.
struct Variables {
  bool readable = true;
  bool conflicted = false;
  std::set<std::string> names;
  std::set<Thumbprint> listed;
  std::optional<ListForm> form;  // If it sets one variable, to a list in one of our shapes.
  // Of the module's variable: whose it is, and all that it takes from that ledger, to be compared.
  std::string ledger_id;
  std::string records;
  std::optional<std::size_t> limit;
};
Variables read_variables(std::string bytes);

// The shape that suits a variable's declaration in one of these .tf or .tf.json texts, or nothing
// if there is none. It is only a guess from the type: Terraform refuses a wrong one.
std::optional<terraform::Shape> declared_shape(const Strings& configuration,
                                               const std::string& variable);

// A JSON variables file that gives the list's variable the value that it has in a plan. Nothing if
// the configuration has no such variable.
std::optional<std::string> planned_list(terraform::Node plan, const std::string& variable);

}  // namespace certledger::wiring
