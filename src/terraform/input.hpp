// From the bytes that someone passed to JSON: through gzip, UTF-16 and Kubernetes Secrets. What
// people pass by mistake is named for what it is. Plans hold private keys, so nothing is quoted.
#pragma once

#include <string>
#include <string_view>

#include "terraform/json_node.hpp"

namespace certledger::terraform {

JsonDocument read_json(std::string bytes);

std::string gunzip(std::string_view packed, std::size_t limit);

// How many brackets are open where the first JSON value stops, and where that is.
std::pair<std::size_t, std::size_t> first_value_end(std::string_view text);

// Whether these bytes are JSON, or something that Terraform printed, rather than certificates.
bool looks_like_terraform(std::string_view bytes);

constexpr const char* how_to_export =
    "give the output of `terraform show -json PLANFILE`, or of `terraform state pull`";

}  // namespace certledger::terraform
