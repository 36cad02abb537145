#include "live/ca_index_edit.hpp"

#include <doctest/doctest.h>

namespace certledger::live {
namespace {

IndexRevocation revocation_of_serial(const std::string& serial,
                                     crypto::Reason reason = crypto::Reason::unspecified) {
  return {{serial, Time::parse("2026-03-01T09:00:12Z").value_or(Time()), reason},
          "z\xC3\xAB/\t",
          std::nullopt};
}

TEST_CASE("only the revoked row of an index changes") {
  const std::string others =
      "# kept\r\nV\t300101000000Z\t\t01\tunknown\t/CN=ana\r\n"
      "R\t300101000000Z\t250101000000Z,superseded\t02\tunknown\t/CN=ben\r\n";
  const auto index = mark_revoked(
      others + "V\t20600101000000Z\t\t0A\tunknown\t/CN=cy\r\n",
      {revocation_of_serial("a", crypto::Reason::key_compromise), revocation_of_serial("2")});
  CHECK(index.text ==
        others + "R\t20600101000000Z\t260301090012Z,keyCompromise\t0A\tunknown\t/CN=cy\r\n");
  CHECK(index.marked.size() == 1);
  CHECK(mark_revoked(index.text, {revocation_of_serial("0A")}).marked.empty());
}

TEST_CASE("a serial that the index lacks gets a row that OpenSSL can read") {
  CHECK(mark_revoked("V\t300101000000Z\t\t01\tunknown\t/CN=ana",
                     {revocation_of_serial("abc", crypto::Reason::privilege_withdrawn)})
            .text ==
        "V\t300101000000Z\t\t01\tunknown\t/CN=ana\n"
        "R\t99991231235959Z\t260301090012Z\t0ABC\tunknown\t/CN=z\\xC3\\xAB\\x2F\\x09\n");
}

}  // namespace
}  // namespace certledger::live
