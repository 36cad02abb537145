#include "checkout/settings_edit.hpp"

#include <doctest/doctest.h>

#include "base/error.hpp"

namespace certledger::checkout {

TEST_CASE("a setting is changed in its own table") {
  const std::string text =
      "# Ours\r\ngateway-id = [\r\n  'a', # one\r\n] # all\r\n\r\n[workspace.'b']\r\nshape = "
      "\"map\"";
  CHECK(with_setting(text, {}, Setting::gateway_id, "[]") ==
        "# Ours\r\n# one\r\ngateway-id = [] # all\r\n\r\n[workspace.'b']\r\nshape = \"map\"");
  CHECK(contains(with_setting(text, {}, Setting::shape, "'list'"),
                 "# all\r\nshape = 'list'\r\n\r\n["));
  CHECK(with_setting(text, "b", Setting::shape, "'list'").ends_with("]\r\nshape = 'list'"));
  CHECK(with_setting(text, "b", Setting::limit, "1").ends_with("\"map\"\r\nlimit = 1\r\n"));
  CHECK(with_setting(text, "c", Setting::limit, "1")
            .ends_with("\"map\"\r\n\r\n[workspace.\"c\"]\r\nlimit = 1\r\n"));
}

TEST_CASE("a setting joins its table however that is written") {
  const auto limited = [](const char* text) {
    return with_setting(text, "a", Setting::limit, "1");
  };
  CHECK(limited("workspace.a.'limit' = 5 # five\n") == "workspace.a.'limit' = 1 # five\n");
  CHECK(limited("workspace.a.overlap = 5\norder = 'id'\n") ==
        "workspace.a.overlap = 5\nworkspace.\"a\".limit = 1\norder = 'id'\n");
  CHECK(limited("[workspace]\na.overlap = 5\n") == "[workspace]\na.overlap = 5\n\"a\".limit = 1\n");
  CHECK(limited("workspace = { b = { limit = 5 } }") ==
        "workspace = { b = { limit = 5 }, \"a\".limit = 1 }");
  CHECK(limited("workspace = { a = {}, b = {} }") == "workspace = { a = { limit = 1 }, b = {} }");
  CHECK(limited("[workspace.\"\\u0061\"]\n") == "[workspace.\"\\u0061\"]\nlimit = 1\n");
  CHECK(with_setting("match = ['*', 'a#b']\n[workspace.b]\n", {}, Setting::limit, "1") ==
        "match = ['*', 'a#b']\nlimit = 1\n[workspace.b]\n");
}

TEST_CASE("a list of settings grows below the comments on its values") {
  const auto grown = [](const char* text) {
    return with_setting(text, {}, Setting::gateway_id, "[\n  \"a\",\n  \"b\",\n]");
  };
  CHECK(grown("gateway-id = [\n  'a' # east\n]") == "gateway-id = [\n  'a', # east\n  \"b\",\n]");
  CHECK(grown("gateway-id = [\"a\"] # east") == "gateway-id = [\"a\", \"b\"] # east");
}

TEST_CASE("a settings file keeps its encoding") {
  using namespace std::string_literals;
  const auto limited = [](const std::string& bytes) {
    return with_setting(bytes, {}, Setting::limit, "1");
  };
  CHECK(limited("\xEF\xBB\xBF") == "\xEF\xBB\xBFlimit = 1\n");
  CHECK(limited("limit=2 # \x80 \xE9") == "limit=1 # \x80 \xE9");
  CHECK(limited("\xFF\xFEl\0i\0m\0i\0t\0=\0002\0#\0\x3D\xD8\x00\xDE"s) ==
        "\xFF\xFEl\0i\0m\0i\0t\0=\0001\0#\0\x3D\xD8\x00\xDE"s);
  CHECK(limited("\0l\0i\0m\0i\0t\0=\0002"s) == "\0l\0i\0m\0i\0t\0=\0001"s);
  CHECK_THROWS_AS(with_setting("", {}, Setting::shape, "1"), Error);
}

}  // namespace certledger::checkout
