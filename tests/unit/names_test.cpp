// When two names are one person's.
#include <doctest/doctest.h>

#include "ledger/lookup.hpp"

namespace certledger::test {
namespace {

using ledger::person_key;

TEST_CASE("a name has one key, however it is spelt") {
  CHECK(person_key(" Alice ") == person_key("alice"));
  CHECK(person_key("ZO\u00CB") == person_key("zoe\u0308"));
  CHECK(person_key("\u0418\u0412\u0410\u041D") == person_key("\u0438\u0432\u0430\u043D"));
  CHECK(person_key("Bob\n") == person_key("bob\\0A"));
  CHECK(person_key("b\xFF") == person_key("B\\FF"));
  CHECK(person_key("\u00A0").empty());
  CHECK(person_key("bob\n") != person_key("bob"));
  CHECK(person_key("zo\u00EB") != person_key("zoe"));
}

}  // namespace
}  // namespace certledger::test
