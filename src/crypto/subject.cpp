#include "crypto/subject.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace certledger::crypto {
namespace {

// A plus joins two attributes of one level. People also type one into a name, without its
// backslash.
bool joins_attributes(std::string_view rest) {
  const auto equals = rest.find('=');
  return rest.starts_with('+') && equals != std::string_view::npos && equals > 1 &&
         std::ranges::all_of(rest.substr(1, equals - 1), is_alphanumeric);
}

}  // namespace

std::optional<std::string> common_name_in(std::string_view subject) {
  const char separator = subject.starts_with('/') ? '/' : ',';
  std::string part;
  bool quoted = false;
  for (std::size_t at = 0; at <= subject.size(); ++at) {
    const auto rest = subject.substr(at, 32);
    if (rest.empty() || (!quoted && (rest.front() == separator || joins_attributes(rest)))) {
      const auto equals = part.find('=');
      if (equals != std::string::npos && upper(trim(part.substr(0, equals))) == "CN")
        return std::string(trim(std::string_view(part).substr(equals + 1)));
      part.clear();
    } else if (rest.front() == '"' && !(quoted && rest.starts_with("\"\""))) {
      quoted = !quoted;
    } else {
      // Windows doubles a quote, and RFC 4514 puts a backslash before a mark.
      if (rest.front() == '"' ||
          (rest.front() == '\\' && rest.size() > 1 && !is_alphanumeric(rest[1])))
        ++at;
      part += subject[at];
    }
  }
  return std::nullopt;
}

}  // namespace certledger::crypto
