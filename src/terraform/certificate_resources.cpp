#include "terraform/certificate_resources.hpp"

#include <algorithm>
#include <array>

#include "base/encoding.hpp"
#include "base/parallel.hpp"
#include "crypto/digest.hpp"
#include "crypto/reader.hpp"
#include "crypto/subject.hpp"

namespace certledger::terraform {
namespace {

constexpr std::string_view key_vault_type = "azurerm_key_vault_certificate";
constexpr std::array known_attributes{
    "tls_locally_signed_cert.cert_pem",
    "tls_self_signed_cert.cert_pem",
    "azurerm_key_vault_certificate.certificate_data",
    "azurerm_key_vault_certificate.certificate_data_base64",
    "vault_pki_secret_backend_cert.certificate",
    "vault_pki_secret_backend_sign.certificate",
    "acme_certificate.certificate_pem",
    "aws_acmpca_certificate.certificate",
    "venafi_certificate.certificate",
    "cloudflare_client_certificate.certificate",
    "google_privateca_certificate.pem_certificate",
};

// Two texts of one request, certificate or key.
bool is_respelt(std::string_view before, std::string_view after) {
  const auto content = [](std::string_view pem) {
    std::string text = replace_all(pem, "NEW CERTIFICATE REQUEST", "CERTIFICATE REQUEST");
    std::erase_if(text, is_space);
    return text;
  };
  return before != after && contains(before, "-----BEGIN") && content(before) == content(after);
}

// Nothing unless they alone cause the replacement.
Strings respelt_inputs(const ResourceChange& change) {
  Strings respelt;
  for (const auto& [name, value] : change.resource.values.fields()) {
    if (is_respelt(value.text(), change.after[name].text())) respelt.emplace_back(name);
  }
  const auto is_respelt_path = [&](Node path) {
    return std::ranges::find(respelt, path.first().text()) != respelt.end();
  };
  if (!std::ranges::all_of(change.replace_paths.items("replace_paths"), is_respelt_path)) return {};
  return respelt;
}

// Only hashes, since a state may have thousands of files that each hold a certificate.
std::set<Thumbprint> thumbprints_embedded_in(Node values) {
  constexpr std::string_view begin = "-----BEGIN CERTIFICATE-----";
  std::set<Thumbprint> found;
  for (const auto& [name, value] : values.fields()) {
    if (!value.text().starts_with(begin)) continue;
    const auto rest = value.text().substr(begin.size());
    std::string body(rest.substr(0, rest.find('-')));
    std::erase_if(body, is_space);
    if (const auto der = from_base64(body))
      found.insert(Thumbprint::from_bytes(crypto::sha1(*der)));
  }
  return found;
}

// Whether a planned value is known to be what it was, apart from the fields named `ignored`.
bool is_unchanged(Node before, Node after, Node unknown, std::string_view ignored) {
  if (unknown.is_true()) return false;
  if (before.kind() == Node::Kind::array && after.kind() == Node::Kind::array) {
    const auto olds = before.items("");
    const auto news = after.items("");
    auto unknowns = unknown.kind() == Node::Kind::array ? unknown.items("") : std::vector<Node>();
    unknowns.resize(news.size());
    for (std::size_t i = 0; i < olds.size() && olds.size() == news.size(); ++i) {
      if (!is_unchanged(olds[i], news[i], unknowns[i], ignored)) return false;
    }
    return olds.size() == news.size();
  }
  if (before.kind() == Node::Kind::object && after.kind() == Node::Kind::object) {
    return std::ranges::all_of(std::array{before, after, unknown}, [&](Node side) {
      return std::ranges::all_of(side.fields(), [&](const auto& field) {
        const auto key = field.first;
        return key == ignored || is_unchanged(before[key], after[key], unknown[key], ignored);
      });
    });
  }
  // The provider spells "not set" as null, as "" and as [], and may change from one to another.
  return before.text() == after.text() && before.is_true() == after.is_true() &&
         before.integer().value_or(0) == after.integer().value_or(0) &&
         before.first().exists() == after.first().exists() &&
         before.fields().size() == after.fields().size();
}

// Key Vault then makes a new version, although the provider plans the old certificate.
bool makes_new_version(const ResourceChange& change) {
  return change.resource.type == key_vault_type &&
         std::ranges::any_of(std::array{"certificate", "certificate_policy"}, [&](const char* key) {
           return !is_unchanged(change.resource.values[key], change.after[key],
                                change.after_unknown[key], "lifetime_action");
         });
}

bool reuses_key(const ResourceChange& change) {
  return change.resource.type == key_vault_type && !change.after["certificate"].first().exists() &&
         change.after["certificate_policy"]
             .first()["key_properties"]
             .first()["reuse_key"]
             .is_true();
}

Issuance::Kind kind_of(Node after) {
  const auto uses = after["allowed_uses"].items("allowed_uses");
  const auto allows = [&](std::string_view use) {
    return std::ranges::find(uses, use, &Node::text) != uses.end();
  };
  const bool for_clients = allows("client_auth") || allows("any_extended");
  if (after["is_ca_certificate"].is_true() && (allows("cert_signing") || !for_clients))
    return Issuance::Kind::authority;
  return allows("server_auth") && !for_clients ? Issuance::Kind::other : Issuance::Kind::client;
}

std::string key_given_to(Node after) {
  const auto key = after["private_key_pem"].text();
  return key.empty() ? "" : crypto::spki_of_private_key(key).value_or("");
}

// module.a["x"].b.c[0] gives ["x"][0].
std::string keys_in(std::string_view address) {
  std::string keys;
  for (auto at = address.find('['); at != std::string_view::npos; at = address.find('[', at + 1))
    keys += address.substr(at, address.find(']', at) + 1 - at);
  return keys;
}

Issuance issuance_of(const ResourceChange& change) {
  Issuance issuance{change.resource.address, kind_of(change.after)};
  issuance.self_signed = change.resource.type == "tls_self_signed_cert";
  issuance.spki = key_given_to(change.after);
  const auto is_due = [&](std::string_view flag) {
    return change.resource.values[flag].is_true() ||
           std::ranges::any_of(change.replace_paths.items("replace_paths"),
                               [&](Node path) { return path.first().text() == flag; });
  };
  issuance.scheduled =
      !change.requested && (is_due("ready_for_renewal") || is_due("renew_pending"));
  const auto in_key_vault =
      change.after["certificate_policy"].first()["x509_certificate_properties"].first();
  for (const auto name : {change.after["common_name"].text(),
                          change.after["subject"].first()["common_name"].text()}) {
    if (!name.empty()) issuance.common_name = name;
  }
  issuance.common_name =
      crypto::common_name_in(in_key_vault["subject"].text()).value_or(issuance.common_name);
  for (const auto& [name, value] : change.after.fields()) {
    if (!contains(value.text(), "CERTIFICATE REQUEST-----")) continue;
    try {
      for (const auto& request : crypto::read_material(value.text()).requests) {
        issuance.common_name = request.common_name;
        issuance.spki = request.spki;
      }
    } catch (const Error&) {
      continue;  // The provider will refuse it too, so nothing is issued.
    }
  }
  return issuance;
}

}  // namespace

CertificateReader::CertificateReader(const Selection& selection, Snapshot& snapshot)
    : match_(selection.match), snapshot_(snapshot) {
  const auto take = [&](const std::string& each, bool known) {
    const auto parts = split(each, '.');
    if (parts.size() != 2 || parts[0].empty() || parts[1].empty()) {
      throw bad_input("--attribute " + each + " is not TYPE.ATTR",
                      "for example: --attribute acme_certificate.certificate_pem");
    }
    attributes_[std::string(parts[0])].push_back({std::string(parts[1]), known});
  };
  for (const auto* each : known_attributes) take(each, true);
  for (const auto& each : selection.attributes) take(each, false);
}

void CertificateReader::read_state(const std::vector<Resource>& resources) {
  std::vector<Copies> found(resources.size());
  in_parallel(resources.size(), 64, [&](std::size_t begin, std::size_t end) {
    for (auto i = begin; i < end; ++i) found[i] = copies_in(resources[i]);
  });
  for (std::size_t i = 0; i < resources.size(); ++i) hold(resources[i], std::move(found[i]));
}

// None if the resource is of another type, or has no certificate yet.
CertificateReader::Copies CertificateReader::copies_in(const Resource& resource) const {
  const auto attributes = attributes_.find(resource.type);
  if (attributes == attributes_.end()) return {};
  try {
    return reading(resource.address, [&] { return copies_in(resource, attributes->second); });
  } catch (const Error&) {
    if (selected_by(match_, resource.address)) throw;
    return {};
  }
}

CertificateReader::Copies CertificateReader::copies_in(const Resource& resource,
                                                       const Attributes& attributes) {
  constexpr const char* hint =
      "export it again, unredacted, or leave the resource out with --match";
  if (std::ranges::none_of(attributes, [&](const Attribute& attribute) {
        return resource.values[attribute.name].exists();
      })) {
    throw bad_input("it has no attribute " + attributes.front().name, hint);
  }
  Copies found;
  for (const auto& [name, known] : attributes) {
    const auto value = resource.values[name];
    if (value.is_null() || (value.kind() == Node::Kind::text && value.text().empty())) continue;
    auto material = crypto::read_material(value.text());
    if (material.certificates.empty())
      throw bad_input(name + " holds no certificate that can be read", hint);
    for (auto& certificate : material.certificates) {
      const bool again = std::ranges::any_of(found, [&](const ManagedCertificate& copy) {
        return copy.certificate.thumbprint == certificate.thumbprint;
      });
      if (!again) found.push_back({resource.address, std::move(certificate), Fate::stays, !known});
    }
  }
  return found;
}

void CertificateReader::hold(const Resource& resource, Copies copies) {
  if (copies.empty())
    snapshot_.unread[resource.address].embedded_thumbprints.merge(
        thumbprints_embedded_in(resource.values));
  if (!attributes_.contains(resource.type)) return;
  auto& places = places_[{resource.address, resource.deposed}];
  for (auto& copy : copies) {
    places.push_back(snapshot_.holdings.size());
    snapshot_.holdings.push_back(std::move(copy));
  }
}

void CertificateReader::read_change(const ResourceChange& change) {
  if (!change.has_effect) return;
  const auto& resource = change.resource;
  const std::pair key{resource.address, resource.deposed};
  follow_move(change);
  if (!places_.contains(key) && !snapshot_.unread.contains(resource.address) &&
      !resource.values.is_null())
    hold(resource, copies_in(resource));
  read_other_change(change);
  const auto attributes = attributes_.find(resource.type);
  if (attributes == attributes_.end()) return;

  std::optional<Issuance> issuance;
  if (change.creates) issuance = issuance_of(change);
  for (const auto place : places_[key]) {
    auto& copy = snapshot_.holdings[place];
    if (change.removes) {
      copy.fate = change.creates || !resource.deposed.empty() ? Fate::replaced : Fate::removed;
    } else if (change.updates) {
      copy.fate = fate_in_update(change, attributes->second, copy.certificate.thumbprint);
      if (copy.fate != Fate::replaced) continue;
      issuance = issuance_of(change);
      if (reuses_key(change)) issuance->spki = copy.certificate.spki;
    }
  }
  if (issuance) snapshot_.issuing.push_back(std::move(*issuance));
  if (!change.creates || !change.removes) return;
  if (auto respelt = respelt_inputs(change); !respelt.empty())
    snapshot_.respelt[resource.address] = std::move(respelt);
}

// A plan's references have no computed instance keys, so a request is the certificate's if it has
// the same keys and is referred to, or is the only one with those keys.
void CertificateReader::follow_requests(const Configuration& configuration) {
  std::multimap<std::string, const Issuance*> by_keys;
  for (const auto& [address, request] : snapshot_.requests)
    by_keys.emplace(keys_in(address), &request);
  for (auto& issuance : snapshot_.issuing) {
    if (!issuance.common_name.empty() || !issuance.spki.empty()) continue;
    const auto bare = without_keys(issuance.address);
    const auto module = bare.substr(0, bare.rfind(type_in(bare) + "."));
    std::set<std::string> referred;
    if (const auto found = configuration.find(bare); found != configuration.end()) {
      for (const auto& [name, expression] : found->second.fields()) {
        for (const auto each : expression["references"].items("references")) {
          if (each.text().starts_with("tls_cert_request."))
            referred.insert(module + without_keys(each.text()));
        }
      }
    }
    std::vector<const Issuance*> candidates;
    for (auto [each, end] = by_keys.equal_range(keys_in(issuance.address)); each != end; ++each) {
      if (referred.empty() || referred.contains(without_keys(each->second->address)))
        candidates.push_back(each->second);
    }
    if (candidates.size() != 1) continue;
    issuance.common_name = candidates.front()->common_name;
    issuance.spki = candidates.front()->spki;
  }
}

// Were the prior state to show the old address, the copy there would seem to stay.
void CertificateReader::follow_move(const ResourceChange& change) {
  const auto& resource = change.resource;
  if (change.previous_address.empty() || places_.contains({resource.address, resource.deposed}))
    return;
  auto moved = places_.extract({std::string(change.previous_address), resource.deposed});
  if (!moved) return;
  for (const auto place : moved.mapped()) snapshot_.holdings[place].address = resource.address;
  moved.key().first = resource.address;
  places_.insert(std::move(moved));
}

// Some providers renew a certificate by an update.
Fate CertificateReader::fate_in_update(const ResourceChange& change, const Attributes& attributes,
                                       const Thumbprint& thumbprint) const {
  if (makes_new_version(change)) return Fate::replaced;
  if (std::ranges::any_of(attributes, [&](const Attribute& attribute) {
        return change.after_unknown[attribute.name].is_true();
      }))
    return Fate::uncertain;
  const auto after = copies_in({change.resource.address, change.resource.type, "", change.after});
  if (after.empty()) return Fate::uncertain;
  const bool kept = std::ranges::any_of(after, [&](const ManagedCertificate& copy) {
    return copy.certificate.thumbprint == thumbprint;
  });
  return kept ? Fate::stays : Fate::replaced;
}

// What matters of the resources that hold no certificate.
void CertificateReader::read_other_change(const ResourceChange& change) {
  const auto& resource = change.resource;
  if (change.creates && resource.type == "tls_private_key") ++snapshot_.new_keys;
  if (change.creates && resource.type == "tls_cert_request")
    snapshot_.requests[resource.address] = issuance_of(change);
  const auto unread = snapshot_.unread.find(resource.address);
  if (unread == snapshot_.unread.end()) return;
  unread->second.changes = unread->second.changes || change.removes || change.updates;
  if (!change.previous_address.empty())
    snapshot_.unread.try_emplace(std::string(change.previous_address), unread->second);
}

}  // namespace certledger::terraform
