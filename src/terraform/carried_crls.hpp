// The forms in which a value of Terraform carries a CRL to a server.
#pragma once

#include <string>
#include <string_view>

#include "base/text.hpp"

namespace certledger::terraform {

// The text, if it has a CRL in PEM, and each such text that stands in it as base64, gzipped or
// not. cloud-init puts one of these inside another.
std::string crls_within(std::string_view text);

bool may_be_digest(std::string_view text);
// As Terraform's functions and providers spell them.
Strings digests_of(std::string_view text);

}  // namespace certledger::terraform
