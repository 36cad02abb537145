#include "terraform/crl_resources.hpp"

#include <algorithm>
#include <set>

#include "base/encoding.hpp"
#include "base/error.hpp"
#include "crypto/digest.hpp"
#include "crypto/reader.hpp"
#include "terraform/carried_crls.hpp"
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

// What the tls provider holds is never on its way to a server.
bool may_carry(std::string_view type) { return !type.starts_with("tls_"); }

std::optional<std::string> crls_carried_by(std::string_view type, Node values) {
  std::string found;
  if (may_carry(type)) visit_leaves(values, [&](Node leaf) { found += crls_within(leaf.text()); });
  return found.empty() ? std::nullopt : std::optional(found);
}

std::optional<Strings> digests_in(std::string_view type, Node values) {
  Strings found;
  if (!may_carry(type)) return std::nullopt;
  visit_leaves(values, [&](Node leaf) {
    if (may_be_digest(leaf.text())) found.emplace_back(leaf.text());
  });
  return found.empty() ? std::nullopt : std::optional(found);
}

// The parts of a document that hold values, with its data sources, outputs and variables.
std::vector<Node> value_parts(Node root) {
  return {root["variables"],   root["outputs"],        root["resources"],       root["values"],
          root["prior_state"], root["output_changes"], root["resource_changes"]};
}

void note_public_halves(Node value, std::map<std::string_view, std::string>& keys) {
  const auto found = keys.find(value["private_key_pem"].text());
  if (found == keys.end()) return;
  std::string body;
  for (const auto line : split(value["public_key_pem"].text(), '\n')) {
    if (!line.starts_with("-----")) body += trim(line);
  }
  if (const auto der = from_base64(body); der && !der->empty())
    found->second = to_hex(crypto::sha256(*der));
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
    if (const auto all = digests_in(type, values))
      found.digests[address] = {all, all, false, is_tainted};
  }
  for (const auto& change : changes) {
    const auto type = change.resource.type;
    note_change(found.endpoints, change, endpoint_in(type, change.after, after));
    note_change(found.carriers, change, crls_carried_by(type, change.after));
    note_change(found.digests, change, digests_in(type, change.after));
  }
  for (const auto& [address, endpoint] : found.endpoints) {
    for (const auto& each : {endpoint.before, endpoint.after}) {
      if (each) found.issuers.insert(found.issuers.end(), each->roots.begin(), each->roots.end());
    }
  }
  if (!found.digests.empty()) {
    Texts texts;
    for (const auto& part : value_parts(root)) {
      visit_leaves(part, [&](Node leaf) {
        if (!crls_within(leaf.text()).empty()) texts.insert(leaf.text());
      });
    }
    for (const auto text : texts) found.recognise(text);
  }
  for (const auto& [name, variable] : root["configuration"]["root_module"]["variables"].fields())
    found.variables.emplace(name, variable["default"].exists());
  return found;
}

void CrlResources::recognise(std::string_view text) {
  const auto spellings = digests_of(text);
  const auto has_one = [&](const std::optional<Strings>& values) {
    return values && std::ranges::find_first_of(*values, spellings) != values->end();
  };
  for (const auto& [address, each] : digests) {
    if (!has_one(each.before) && !has_one(each.after)) continue;
    auto& carrier = carriers[address];
    if (!carrier.before && has_one(each.before)) carrier.before = crls_within(text);
    if (!carrier.after && has_one(each.after)) carrier.after = crls_within(text);
    carrier.forgotten = each.forgotten;
    carrier.is_tainted = each.is_tainted;
    carrier.unknown = each.unknown;
  }
}

// A state may have thousands of keys, and the public halves save reading them.
std::vector<StoredKey> read_private_keys(Node root) {
  std::map<std::string_view, std::string> keys;
  for (const auto& part : value_parts(root)) {
    visit_leaves(part, [&](Node leaf) {
      const auto text = trim(leaf.text());
      if (text.starts_with("-----BEGIN ") && contains(text, "PRIVATE KEY-----") &&
          !text.starts_with("-----BEGIN OPENSSH"))
        keys.try_emplace(leaf.text());
    });
  }
  const auto note = [&](Node values) {
    note_public_halves(values, keys);
    const auto other_form = values["private_key_pem_pkcs8"].text();
    if (other_form != values["private_key_pem"].text()) keys.erase(other_form);
  };
  for (const auto& resource : present_resources(root)) note(resource.values);
  for (const auto& change : effective_changes(root)) note(change.after);
  std::vector<StoredKey> found;
  found.reserve(keys.size());
  for (auto& [pem, spki] : keys) found.push_back({std::string(pem), std::move(spki)});
  return found;
}

}  // namespace certledger::terraform
