#include "terraform/crl_resources.hpp"

#include <algorithm>
#include <set>

#include "base/encoding.hpp"
#include "base/error.hpp"
#include "crypto/reader.hpp"
#include "terraform/resources.hpp"

namespace certledger::terraform {
namespace {

using Texts = std::set<std::string_view>;

std::vector<Resource> present_resources(Node root) {
  if (root["resources"].exists()) return raw_resources(root["resources"]);
  return shown_resources(root["values"].exists() ? root["values"] : root["prior_state"]["values"]);
}

std::vector<ResourceChange> effective_changes(Node root) {
  auto changes = resource_changes(root["resource_changes"]);
  std::erase_if(changes, [](const ResourceChange& change) {
    return !change.has_effect || !change.resource.deposed.empty();
  });
  return changes;
}

// These texts only help to find a signer or a root, so one that cannot be read is one fewer.
std::vector<crypto::Certificate> authorities_in(const Texts& texts) {
  std::vector<crypto::Certificate> found;
  for (const auto text : texts) {
    if (!contains(text, "-----BEGIN CERTIFICATE")) continue;
    try {
      for (auto& certificate : crypto::read_material(text).certificates) {
        if (certificate.can_sign) found.push_back(std::move(certificate));
      }
    } catch (const Error&) {
      continue;
    }
  }
  return found;
}

template <typename Visitor>
void visit_leaves(Node value, const Visitor& visit) {
  if (value.kind() == Node::Kind::array) {
    for (const auto& item : value.items("")) visit_leaves(item, visit);
  } else if (value.kind() == Node::Kind::object) {
    for (const auto& [name, field] : value.fields()) visit_leaves(field, visit);
  } else {
    visit(value);
  }
}

std::optional<std::string> crls_carried_by(std::string_view type, Node values) {
  if (type.starts_with("tls_")) return std::nullopt;
  constexpr std::string_view begin = "-----BEGIN X509 CRL-----";
  static const auto encoded_begin = to_base64(begin);
  std::string found;
  visit_leaves(values, [&](Node leaf) {
    if (contains(leaf.text(), begin)) found += leaf.text();
    if (leaf.text().starts_with(encoded_begin)) found += from_base64(leaf.text()).value_or("");
  });
  return found.empty() ? std::nullopt : std::optional(found);
}

// The certificates that were imported into ACM, by ARN.
using Imports = std::map<std::string_view, Texts>;

void note_import(std::string_view type, Node values, Imports& imports) {
  if (type != "aws_acm_certificate" || values["arn"].text().empty()) return;
  imports[values["arn"].text()] = {values["certificate_body"].text(),
                                   values["certificate_chain"].text()};
}

std::optional<Endpoint> endpoint_in(std::string_view type, Node values, const Imports& imports) {
  if (type != "aws_ec2_client_vpn_endpoint") return std::nullopt;
  for (const auto& option : values["authentication_options"].items("authentication_options")) {
    if (option["type"].text() != "certificate-authentication") continue;
    Endpoint endpoint{std::string(values[values["arn"].text().empty() ? "id" : "arn"].text()), {}};
    if (const auto found = imports.find(option["root_certificate_chain_arn"].text());
        found != imports.end())
      endpoint.roots = authorities_in(found->second);
    return endpoint;
  }
  return std::nullopt;
}

template <typename T>
void note_change(std::map<std::string, BeforeAndAfter<T>>& all, const ResourceChange& change,
                 std::optional<T> after) {
  if (!after && !all.contains(change.resource.address)) return;
  auto& planned = all[change.resource.address];
  planned.forgotten = change.forgets && !change.creates;
  if (!planned.forgotten) planned.after = std::move(after);
  visit_leaves(change.after_unknown,
               [&](Node leaf) { planned.unknown = planned.unknown || leaf.is_true(); });
}

}  // namespace

CrlResources read_crl_resources(Node root) {
  const auto resources = present_resources(root);
  const auto changes = effective_changes(root);
  CrlResources found;
  Texts issuers;
  Imports before;
  for (const auto& [address, type, deposed, values, is_tainted] : resources) {
    issuers.insert(values["ca_cert_pem"].text());
    note_import(type, values, before);
  }
  auto after = before;
  for (const auto& change : changes) {
    issuers.insert(change.after["ca_cert_pem"].text());
    note_import(change.resource.type, change.after, after);
  }
  found.issuers = authorities_in(issuers);
  for (const auto& [address, type, deposed, values, is_tainted] : resources) {
    if (!deposed.empty()) continue;
    if (auto endpoint = endpoint_in(type, values, before))
      found.endpoints[address] = {std::move(endpoint), endpoint_in(type, values, after)};
    if (const auto text = crls_carried_by(type, values))
      found.carriers[address] = {text, text, false, is_tainted};
  }
  for (const auto& change : changes) {
    const auto type = change.resource.type;
    note_change(found.endpoints, change, endpoint_in(type, change.after, after));
    note_change(found.carriers, change, crls_carried_by(type, change.after));
  }
  for (const auto& [name, variable] : root["configuration"]["root_module"]["variables"].fields())
    found.variables.emplace(name, variable["default"].exists());
  return found;
}

// A state may have thousands of keys, so only those that a CA is seen to use are taken.
Strings read_ca_keys(Node root) {
  Texts keys;
  Texts requests;  // Of intermediate CAs.
  std::map<std::string_view, std::string_view> requested_with;
  const auto note = [&](Node values) {
    keys.insert(values["ca_private_key_pem"].text());
    const auto key = values["private_key_pem"].text();
    const auto request = values["cert_request_pem"].text();
    if (!key.empty()) requested_with[request] = key;
    if (!values["is_ca_certificate"].is_true()) return;
    keys.insert(key);
    if (!request.empty()) requests.insert(request);
  };
  for (const auto& resource : present_resources(root)) note(resource.values);
  for (const auto& change : effective_changes(root)) note(change.after);
  for (const auto request : requests) keys.insert(requested_with[request]);
  std::erase_if(keys, [](std::string_view key) { return !contains(key, "PRIVATE KEY-----"); });
  return {keys.begin(), keys.end()};
}

}  // namespace certledger::terraform
