// What a plan or a state says about CRLs: who can sign one, and where it goes.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "crypto/certificate.hpp"
#include "terraform/json_node.hpp"

namespace certledger::terraform {

// An AWS Client VPN endpoint that takes certificates.
struct Endpoint {
  std::string id;                          // Its ARN where that is known. Empty until it is made.
  std::vector<crypto::Certificate> roots;  // Empty unless the state has them too.
};

// One resource, before a plan and after it. In a state, the two are the same.
template <typename T>
struct BeforeAndAfter {
  std::optional<T> before;
  std::optional<T> after;
  bool forgotten = false;
  bool is_tainted = false;  // Its creation failed part of the way.
  bool unknown = false;     // It lives on, and some of its values are not known until apply.
};

// Each map of resources is by address. There is no private key here.
struct CrlResources {
  // The CAs that signed certificates name, and those that the endpoints trust.
  std::vector<crypto::Certificate> issuers;
  std::map<std::string, BeforeAndAfter<Endpoint>> endpoints;
  std::map<std::string, BeforeAndAfter<std::string>>
      carriers;                           // The attributes that have a CRL in them.
  std::map<std::string, bool> variables;  // Whether each has a default.
  std::map<std::string, BeforeAndAfter<Strings>> digests;  // The values that may be one.

  // Makes a carrier of each resource that has only a digest of this text, as a trigger does.
  void recognise(std::string_view text);
};

// `root` is a plan or a state, in any layout.
CrlResources read_crl_resources(Node root);

struct StoredKey {
  std::string pem;
  std::string spki;  // Empty unless its resource states the public half.
};

// Each private key in a resource, a data source, an output or a variable, once.
std::vector<StoredKey> read_private_keys(Node root);

}  // namespace certledger::terraform
