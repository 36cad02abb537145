#include "system/location.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/unicode.hpp"

namespace certledger::sys {
namespace {

bool is_ssh_name(std::string_view name) {
  return !name.empty() && name.front() != '-' && std::ranges::all_of(name, [](char c) {
    return is_alphanumeric(c) || c == '.' || c == '_' || c == '-';
  });
}

}  // namespace

Location Location::parse(std::string_view text) {
  const auto colon = text.find(':');
  if (colon == std::string_view::npos || text.find('/') < colon)
    return {"", Path(text).lexically_normal()};
  const auto host = text.substr(0, colon);
  const auto path = text.substr(colon + 1);
  if (!std::ranges::all_of(split(host, '@'), is_ssh_name) || !path.starts_with('/') ||
      path.starts_with("//") || !is_plain_text(path)) {
    throw bad_input(
        fmt::format("'{}' is not HOST:/PATH or USER@HOST:/PATH", text),
        "give the whole path. For a port, a jump host or an IPv6 address, give the host "
        "a name in ~/.ssh/config, and use that");
  }
  return {std::string(host), Path(path).lexically_normal()};
}

std::string Location::text() const {
  return is_remote() ? host + ":" + path.string() : display_path(path);
}

}  // namespace certledger::sys
