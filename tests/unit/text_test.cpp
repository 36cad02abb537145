#include "base/text.hpp"

#include <doctest/doctest.h>

#include "base/encoding.hpp"
#include "base/unicode.hpp"

namespace certledger::test {

TEST_CASE("globs take brackets and dots as they are") {
  CHECK(glob_matches("module.*.user[\"a?\"]", "module.vpn[0].cert.user[\"ab\"]"));
  CHECK(glob_matches("*a*b", "aaxbab"));
  CHECK_FALSE(glob_matches("user[ab]", "usera"));
  CHECK(glob_matches("user[\"a\\b/*\"]", "user[\"a\\b/.c/d\"]"));
  CHECK_FALSE(glob_matches("user", "user2"));
}

TEST_CASE("base64 has RFC 4648's values") {
  for (const auto& [bytes, text] :
       {std::pair{"", ""}, {"f", "Zg=="}, {"fo", "Zm8="}, {"foobar", "Zm9vYmFy"}}) {
    CHECK(to_base64(bytes) == text);
    CHECK(from_base64(text) == bytes);
  }
  CHECK(from_base64("Zm8") == "fo");
  for (const char* text : {"Zg=a", "Zm9vY", " Zm8", "Zm8\n", "Zm8-"})
    CHECK_FALSE(from_base64(text));
}

TEST_CASE("hex is read in either case, and written in the one that is asked for") {
  CHECK(to_hex("\x01\xAB") == "01ab");
  CHECK(to_hex("\x01\xAB", Case::upper) == "01AB");
  CHECK(to_hex("").empty());
  CHECK(from_hex("01aB") == "\x01\xAB");
  CHECK_FALSE(is_hex("01aB", Case::lower));
  for (const char* text : {"", "0", "0g", "01:a", "\xC3\xA9"}) CHECK_FALSE(from_hex(text));
}

TEST_CASE("plain text has no controls, separators, direction marks or bad UTF-8") {
  CHECK(is_plain_text("Zo\u00EB \u6771\u4EAC \U0001F600"));
  for (const char* text : {"\t", "\x7F", "\xC2\x85", "\xE2\x80\xA8", "\xE2\x80\x8E", "\xD8\x9C",
                           "\xC0\xAF", "\xED\xA0\x80", "\xE2\x80"}) {
    CHECK_FALSE(is_plain_text(text));
    CHECK(is_plain_text(escape_unplain(text, "\\")));
  }
}

}  // namespace certledger::test
