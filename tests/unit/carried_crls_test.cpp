#include "terraform/carried_crls.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include "base/encoding.hpp"
#include "crypto/crl.hpp"
#include "crypto/digest.hpp"
#include "support.hpp"
#include "system/process.hpp"
#include "terraform/crl_resources.hpp"
#include "terraform/input.hpp"

namespace certledger::terraform {
namespace {

std::string sample_crl() { return test::data_file("records/pki-rows-deleted/crl.pem"); }

std::string base64gzip(const std::string& text) {
  const sys::TemporaryDirectory directory;
  directory.write("text", text);
  return to_base64(sys::run({.arguments = {"gzip", "-c", directory.path() / "text"}}).output);
}

TEST_CASE("a CRL is found in user data, however that is packed") {
  const auto crl = sample_crl();
  const auto cloud_init = [](const std::string& content) {
    return "#cloud-config\nwrite_files:\n  - path: /etc/openvpn/crl.pem\n    content: " + content +
           "\n";
  };
  for (const auto& text :
       {cloud_init(replace_all(crl, "\n", "\n      ")), to_base64("#!/bin/sh\necho '" + crl + "'"),
        "CRL=" + to_base64(crl), base64gzip(cloud_init(to_base64(crl))),
        base64gzip(cloud_init(base64gzip(crl)))}) {
    CHECK(crypto::pem_of(crypto::read_crls(crls_within(text))) == crl);
  }
  CHECK(crls_within(base64gzip(crl).substr(0, 200)).empty());
}

TEST_CASE("a resource with only a digest carries the CRL that has it") {
  const auto crl = sample_crl();
  const auto document = read_json(fmt::format(
      R"({{"resources": [{{"mode": "managed", "type": "null_resource", "name": "copy",
           "instances": [{{"attributes": {{"triggers": {{"crl": "{}"}}}}}}]}}]}})",
      to_hex(crypto::sha256(crl))));
  auto found = read_crl_resources(document.root());
  found.recognise(crl + "\n");
  CHECK(found.carriers.empty());
  found.recognise(crl);
  CHECK(found.carriers.at("null_resource.copy").before == crl);
}

}  // namespace
}  // namespace certledger::terraform
