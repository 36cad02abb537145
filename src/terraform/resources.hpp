// The managed resources in each of Terraform's three JSON layouts. Data sources are left out.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "terraform/json_node.hpp"

namespace certledger::terraform {

struct Resource {
  std::string address;
  std::string_view type;
  std::string deposed;  // A deposed object repeats its address, and has this key.
  Node values;
  bool is_tainted = false;
};

struct ResourceChange {
  Resource resource;  // With the values before.
  Node after;
  Node after_unknown;
  Node replace_paths;
  std::string_view previous_address;  // Before a `moved` block.
  bool creates = false;
  bool updates = false;
  bool removes = false;  // Deletes or forgets.
  bool forgets = false;
  bool has_effect = false;
  bool requested = false;                  // By -replace.
  bool runs_destroy_provisioners = false;  // In a replacement. Some kinds skip them.
};

std::vector<Resource> shown_resources(Node values);   // `show -json`
std::vector<Resource> raw_resources(Node resources);  // `state pull`
std::vector<ResourceChange> resource_changes(Node changes);

// Each resource's expressions, by its address without instance keys.
using Configuration = std::map<std::string, Node>;
Configuration configured_resources(Node configuration);

// module.a["x"].tls_private_key.b[0] gives module.a.tls_private_key.b, and tls_private_key.
std::string without_keys(std::string_view address);
std::string type_in(std::string_view address);

}  // namespace certledger::terraform
