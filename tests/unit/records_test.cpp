#include "importers/records.hpp"

#include <doctest/doctest.h>

#include <array>
#include <vector>

#include "base/error.hpp"
#include "crypto/subject.hpp"
#include "importers/gateways.hpp"

namespace certledger::test {
namespace {

// @A and @B stand for thumbprints, so that the columns of a sample are easy to see.
std::string spelt_out(std::string_view text) {
  return replace_all(replace_all(text, "@A", "39ABAEFD89F6ACE727FD5D17EB11B6CBCC1E2A5F"), "@B",
                     "654560220CD32D01E1D715239980D435ECB7315C");
}

importers::Records records_in(std::string_view text, const Strings& columns = {},
                              bool revoked = false) {
  importers::ListOptions options{.all_revoked = revoked};
  for (const auto& typed : columns)
    options.columns.push_back(importers::ColumnChoice::parse(typed));
  const auto bytes = importers::unwrapped(spelt_out(text));
  const auto format = importers::format_of(bytes, options.columns);
  REQUIRE(format >= importers::Format::json);
  return importers::read_records(bytes, format, options);
}

// "ana +39 ben -65": each name, whether it is active, and the start of its thumbprint.
std::string outcome(std::string_view text, const Strings& columns = {}, bool revoked = false) {
  Strings parts;
  try {
    for (const auto& row : records_in(text, columns, revoked).rows)
      parts.push_back(row.addition.name + (row.revocation ? " -" : " +") +
                      row.addition.sha1.hex().substr(0, 2));
  } catch (const Error& error) {
    const auto& finding = error.findings().front();
    return "refused: " + finding.message + " " + join(finding.details, " ") + " " + finding.hint;
  }
  return join(parts, " ");
}

void check_refused(const std::string& result, const Strings& parts) {
  CAPTURE(result);
  CHECK(result.starts_with("refused: "));
  for (const auto& part : parts) CHECK(contains(result, part));
}

std::string with_column(const std::string& heading, const std::string& ana,
                        const std::string& ben) {
  return "name,thumbprint," + heading + "\nana,@A," + ana + "\nben,@B," + ben + "\n";
}

std::string listed_by_gateway(std::string_view text) {
  Strings parts;
  for (const auto& gateway : importers::read_gateways(spelt_out(text))) {
    for (const auto& entry : gateway.entries)
      parts.push_back(entry.name + " -" +
                      entry.thumbprint.value_or(Thumbprint()).hex().substr(0, 2));
  }
  return join(parts, " ");
}

constexpr std::string_view one_of_each = "ana +39 ben -65";

}  // namespace

TEST_CASE("the usual headings of a status are read") {
  for (const auto& [heading, ana, ben] : std::vector<std::array<std::string, 3>>{
           {"Request Disposition", "20 -- Issued", "21 -- Revoked"},
           {"Disposition", "0x14 (20) -- Ausgestellt", "0x15 (21) -- Gesperrt"},
           {"Enabled", "True", "False"},
           {"Active?", "yes", "no"},
           {"Is valid", "WAHR", "FALSCH"},
           {"Disabled", "", "x"},
           {"VPN status", "active", "revoked"},
           {"Revocation Date", "EMPTY", "6/20/2025 9:00 AM"},
           {"Revoked", "-", "2025-06-20"},
           {"Status,Revocation status", "valid,", ",revoked"},
           {"Status,Revoked on", "expired,", "expired,2025-06-20"}}) {
    CAPTURE(heading);
    CHECK(outcome(with_column(heading, ana, ben)) == one_of_each);
  }
}

TEST_CASE("a column that may be a status is refused by name, and --column settles it") {
  for (const auto& [heading, ana, ben, field] :
       std::vector<std::array<std::string, 4>>{{"Gesperrt", "nein", "ja", "revoked"},
                                               {"Left", "", "2025-06-20", "revoked"},
                                               {"VPN access", "yes", "no", "active"},
                                               {"Lifecycle", "valid", "revoked", "status"},
                                               {"Account status", "1", "0", "active"},
                                               {"since", "", "2025-06-20", "revoked-at"}}) {
    CAPTURE(heading);
    const auto table = with_column(heading, ana, ben);
    check_refused(outcome(table), {"'" + heading + "'", "--column ignore="});
    CHECK(outcome(table, {join({field, heading}, "=")}) == one_of_each);
    CHECK(outcome(table, {"ignore=" + lower(heading)}) == "ana +39 ben +65");
  }
  check_refused(outcome(with_column("Status,Revoked by", "active,", "gone,me")),
                {"'gone'", "'Status'"});
  check_refused(outcome(with_column("Notes", "", "Revoked in May")), {"line 3", "does not say"});
  check_refused(outcome(with_column("Enabled", "yes", "")), {"line 3", "does not say"});
  check_refused(outcome("@A,active\n@B,revoked\n"), {"line 2", "no heading"});
}

TEST_CASE("a title or a comment that says revoked is not passed over") {
  const char* titled = "Revoked certificates\nname,thumbprint\nben,@B\n";
  check_refused(outcome(titled), {"line 1", "--revoked"});
  CHECK(outcome(titled, {}, true) == "ben -65");
  check_refused(outcome("# staff\nana @A\n# revoked\nben @B\n"), {"line 3", "status"});
  CHECK(outcome("Issued and revoked\n" + with_column("status", "active", "revoked")) ==
        one_of_each);
  CHECK(outcome(with_column("Revoked by", "", "")) == "ana +39 ben +65");
}

TEST_CASE("columns that only sound like a status are left alone") {
  for (const char* heading : {"since", "Valid from", "Active since", "Last active", "Days left"}) {
    CAPTURE(heading);
    CHECK(outcome(with_column(heading, "2024-01-05", "2024-02-06")) == "ana +39 ben +65");
  }
  const auto dated = [](const std::string& ana) {
    return records_in(with_column("status,since", "active," + ana, "revoked,2025-06-20"))
        .rows.at(1)
        .revocation.value()
        .since;
  };
  CHECK(dated("") == Time::parse("2025-06-20"));
  CHECK(!dated("2024-01-05"));
}

TEST_CASE("two status columns must agree, unless one is chosen") {
  const auto table = with_column("Status,Status", "active,active", "active,revoked");
  check_refused(outcome(table), {"line 3", "both", "--column ignore=3"});
  CHECK(outcome(table, {"ignore=3"}) == one_of_each);
  CHECK(outcome(table, {"status=4"}) == one_of_each);
  check_refused(outcome(table, {"status=Stauts"}), {"no column 'Stauts'", "Status"});
  check_refused(outcome(table, {"status=3", "name=3"}), {"two meanings"});
}

TEST_CASE("--column reads a table with other headings, or with none") {
  const char* foreign = "Wer;Abdruck;Weg\nana;@A;nein\nben;@B;ja\n";
  check_refused(outcome(foreign), {"--column"});
  CHECK(outcome(foreign, {"name=Wer", "thumbprint=Abdruck", "revoked=Weg"}) == one_of_each);
  CHECK(outcome("ana,@A,V\nben,@B,R\n", {"name=1", "thumbprint=2", "status=3"}) == one_of_each);
  check_refused(outcome("name,serial,status\nana,@A,V\n"), {"serial number is no thumbprint"});
}

TEST_CASE("tables with a row of dashes") {
  for (const char* table : {
           "Name    Thumbprint                                Status\n"
           "------  ----------------------------------------  -------\n"
           "ana     @A  active\n"
           "ben     @B  revoked\n",
           // Full columns have one space between them, and a flag is aligned to the right.
           "PS> Get-Thing\r\n\r\n"
           "Name Thumbprint                               Note Valid\r\n"
           "---- ----------                               ---- -----\r\n"
           "ana  @A a b   True\r\n"
           "ben  @B      False\r\n\r\n",
           "   PSParentPath: Certificate::CurrentUser\\My\n\n"
           "Thumbprint                                Revoked  Subject\n"
           "----------                                -------  -------\n"
           "@A           E=a@example.test, CN=ana, O=\"A, B\"\n\n"
           "   PSParentPath: Certificate::CurrentUser\\Disallowed\n\n"
           "Thumbprint                               Revoked Subject\n"
           "----------                               ------- -------\n"
           "@B yes     CN=ben, OU=Operati...\n",
           "# VPN\n\nWho may connect, and who may not:\n\n"
           "| Name | Thumbprint | Status |\n|:--|---|:-:|\n"
           "| **ana** | `@A` | active |\n| ben | `@B` | revoked |\n\nAsk us first.\n",
           "Name | Thumbprint | Revoked\n--- | --- | ---\nana | @A |\nben | @B | yes\n",
       }) {
    CAPTURE(table);
    CHECK(outcome(table) == one_of_each);
  }
  check_refused(outcome("Name Thumbprint\n---- ----------\nana  39ABAEFD89F6ACE727F...\n"),
                {"line 3", "cut short", "Export-Csv"});
  check_refused(outcome("|Name|Thumbprint|\n|-|-|\n|~~ana~~|@A|\n"), {"does not say"});
}

TEST_CASE("the common name in a subject") {
  CHECK(crypto::common_name_in("O=Example, CN=\"Lee, \"\"Ann\"\"\", C=NZ") == "Lee, \"Ann\"");
  CHECK(crypto::common_name_in("CN=Lee\\, Ann,O=Example") == "Lee, Ann");
  CHECK(crypto::common_name_in("/O=Example/CN=ana/emailAddress=a@example.test") == "ana");
  CHECK(crypto::common_name_in("C = NZ, CN = ana") == "ana");
  CHECK(crypto::common_name_in("UID=7+CN=ana+OU=Ops,O=Example") == "ana");
  CHECK(crypto::common_name_in("CN=ana+vpn@example.test") == "ana+vpn@example.test");
  CHECK(crypto::common_name_in("CN=bob\\0A") == "bob\\0A");
  CHECK_FALSE(crypto::common_name_in("O=\"CN=not\"").has_value());
}

TEST_CASE("the whole of Export-Csv, and Format-List") {
  CHECK(
      outcome(
          "#TYPE System.Security.Cryptography.X509Certificates.X509Certificate2\r\n"
          "\"PSPath\";\"PSChildName\";\"Archived\";\"FriendlyName\";\"NotAfter\";\"HasPrivateKey\";"
          "\"RawData\";\"SerialNumber\";\"SubjectName\";\"Thumbprint\";\"Issuer\";\"Subject\"\r\n"
          "\"Certificate::CurrentUser\\My\\@A\";\"@A\";\"False\";\"VPN\";\"20.06.2036 "
          "10:30:00\";\"True\";"
          "\"System.Byte[]\";\"@B\";\"System.X500DistinguishedName\";\"@A\";\"CN=Root\";\"CN=ana, "
          "O=Example\"\r\n") == "ana +39");
  CHECK(outcome("\r\nSubject      : CN=ana\r\nThumbprint   : @A\r\nFriendlyName :\r\n"
                "NotAfter     : 6/20/2036 10:30:00 AM\r\nExtensions   : "
                "{System.Security.Cryptography.Oid,\r\n"
                "               System.Security.Cryptography.Oid...}\r\n\r\n"
                "Subject      : CN=ben\r\nThumbprint   : @B\r\n") == "ana +39 ben +65");
}

TEST_CASE("certutil's view") {
  const auto records = records_in(
      "\"Request ID\",\"Request Disposition\",\"Request Disposition Message\",\"Revocation Date\","
      "\"Revocation Reason\",\"Issued State\",\"Certificate Hash\",\"Issued Common Name\"\r\n"
      "\"1\",\"15 -- CA Cert\",\"EMPTY\",\"EMPTY\",\"EMPTY\",\"EMPTY\",\"@A\",\"Root\"\r\n"
      "\"2\",\"20 -- Issued\",\"Unrevoked\",\"5/28/2025 3:34 PM\",\"0xffffffff -- "
      "Unrevoke\",\"Otago\",\"@A\",\"ana\"\r\n"
      "\"3\",\"21 -- Revoked\",\"Revoked by me\",\"5/6/2025 3:34 PM\",\"0x3 -- Reason: Change of "
      "Affiliation\",\"EMPTY\",\"@B\",\"ben\"\r\n"
      "\"4\",\"31 -- Denied\",\"Error: no\",\"EMPTY\",\"EMPTY\",\"EMPTY\",\"EMPTY\",\"EMPTY\"\r\n"
      "CertUtil: -view command completed successfully.\r\n");
  REQUIRE(records.rows.size() == 2);
  CHECK(!records.rows[0].revocation);
  const auto why = records.rows[1].revocation.value_or(importers::Revocation());
  CHECK(why.reason == crypto::Reason::affiliation_changed);
  CHECK(why.since == Time::parse("2025-05-06T15:34:00Z"));
  CHECK(records.remarks == Strings{"passed over 2 rows for a request, or for the CA itself"});
}

TEST_CASE("a gateway's list, however Azure's tools print it") {
  for (
      const char* text : {
          R"([{"etag": "W/1", "id": "/x/vpnClientRevokedCertificates/ben", "name": "ben", "provisioningState": "Succeeded", "thumbprint": "@B"}])",
          R"([{"name": "ben", "properties": {"provisioningState": "Succeeded", "thumbprint": "@B"}}])",
          R"([{"name": "ben", "thumbprint": "@B"}])",
          "```json\n// Saved in May\n[{\"name\": \"ben\", \"thumbprint\": \"@B\"}]\n```\n",
          "Thumbprint : @B\rName       : ben\rEtag       : 1\r",
          R"({"Thumbprint": "@B", "ProvisioningState": "Succeeded", "Name": "ben", "Etag": null})",
          "Name    ProvisioningState    ResourceGroup    Thumbprint\n"
          "------  -------------------  ---------------  ----------------------------------------\n"
          "ben     Succeeded            net              @B\n",
          "\r\nThumbprint        : @B\r\nProvisioningState : Succeeded\r\nName              : "
          "ben\r\n"
          "Id                : /subscriptions/0/vpnClientRevokedCert\r\n                    "
          "ificates/ben\r\n",
          "Name                   : vpn\nGatewayType            : Vpn\nVpnClientConfiguration : {\n"
          "                           \"VpnClientRevokedCertificates\": [\n\n"
          "                             { \"Name\": \"ben\", \"Thumbprint\": \"654560220CD32D01\n"
          "                         E1D715239980D435ECB7315C\" }\n"
          "                           ]\n                         }\nEnableBgp              : "
          "False\n",
          "VpnAuthenticationTypes           : {Certificate, Radius}\n"
          "VpnClientRootCertificates        :\n"
          "VpnClientRevokedCertificates     : {ben}\n"
          "VpnClientRevokedCertificatesText : [{\"Name\": \"ben\", \"Thumbprint\": \"@B\"}]\n",
      }) {
    CAPTURE(text);
    CHECK(outcome(text) == "ben -65");
    CHECK(listed_by_gateway(text) == "ben -65");
  }
  CHECK(listed_by_gateway("@B\n") == " -65");
  CHECK(listed_by_gateway("[]").empty());
}

TEST_CASE("a gateway whose list cannot be seen is never an empty one") {
  for (
      const char* text : {
          R"({"VpnClientConfiguration": {"VpnClientRevokedCertificates": ["Microsoft.Azure.PSVpnClientRevokedCertificate"]}})",
          R"({"VpnClientConfiguration": {"VpnClientRevokedCertificates": "Microsoft.Azure.PSVpnClientRevokedCertificate"}})",
          "Name        : vpn\nGatewayType : Vpn\n",
          "VpnClientRootCertificates    : {root}\nVpnClientRevokedCertificates : {ben}\n",
          "Name : vpn\nVpnClientConfiguration : {\n \"VpnClientRevokedCertificates\": [\n",
      }) {
    CAPTURE(text);
    check_refused(outcome(text), {"ConvertTo-Json -Depth 10"});
    CHECK_THROWS_AS(listed_by_gateway(text), Error);
  }
  CHECK_THROWS_AS(listed_by_gateway(with_column("status", "active", "revoked")), Error);
}

TEST_CASE("other JSON is not taken for a gateway's list") {
  CHECK(
      outcome(
          R"json([{"Subject": "CN=ana", "Thumbprint": "@A", "NotAfter": "/Date(2097570600000)/"}])json") ==
      "ana +39");
  CHECK(
      outcome(
          R"([{"name": "ana", "thumbprint": "@A", "status": "active"}, {"name": "ben", "thumbprint": "@B", "status": "revoked"}])") ==
      one_of_each);
  check_refused(outcome(R"([{"name": "ben", "thumbprint": "@B", "revocation": {"at": 1}}])"),
                {"'revocation'"});
  check_refused(outcome(R"(["@B"])"), {"--revoked"});
  CHECK(outcome(R"(["@B"])", {}, true) == "65456022 -65");
  check_refused(outcome(R"({"format_version": "1.2"}{"format_version": "1.2"})"),
                {"several JSON documents"});
}

TEST_CASE("Key Vault") {
  CHECK(
      outcome(
          R"({"value": [{"id": "https://kv.example.test/certificates/ana/1", "x5t": "Oauu_Yn2rOcn_V0X6xG2y8weKl8", "attributes": {"enabled": true, "exp": 2097570600}}]})") ==
      "ana +39");
  const char* disabled =
      R"([{"name": "ana", "x509ThumbprintHex": "@A", "attributes": {"enabled": true}},
                             {"name": "ben", "x509ThumbprintHex": "@B", "attributes": {"enabled": false}}])";
  check_refused(outcome(disabled),
                {"disabled", "ben", "--column ignore=enabled", "--column active=enabled"});
  CHECK(outcome(disabled, {"active=enabled"}) == one_of_each);
  CHECK(outcome(disabled, {"ignore=enabled"}) == "ana +39 ben +65");
}

TEST_CASE("a list among a tfvars file's variables") {
  for (
      const char* text : {
          R"(revoked = { ben = "@B" })",
          R"(revoked = { "@B" = "ben" })",
          R"(vpn = { size = 2, revoked_certs = [{ name = "ben-654560220CD3", thumbprint = "@B" }] })",
          "// VPN\nregion = \"west\" # here\nthumbprint = \"@A\"\nroot = <<-EOT\n  -----BEGIN "
          "CERTIFICATE-----\n  EOT\n"
          "text = \"$${no} \\\"x\\\"\"\nclients = [\"@A\"]\n/* revoked_old = [\"@A\"] */\n"
          "revoked_certificates = [\n  # { name = \"ana\", thumbprint = \"@A\" },\n  { \"name\" : "
          "\"ben\"\n thumbprint = \"@B\" },\n]\n",
          R"("{\"revoked\":[{\"name\":\"ben\",\"thumbprint\":\"@B\"}]}")",
      }) {
    CAPTURE(text);
    CHECK(outcome(text) == "ben -65");
  }
  CHECK(
      outcome(
          R"(users = { ana = { thumbprint = "@A", revoked = false }, ben = { thumbprint = "@B", revoked = true } })") ==
      one_of_each);
  check_refused(outcome(R"(clients = { ben = "@B" })"), {"clients", "--revoked"});
  CHECK(outcome(R"(blocked = { ben = "@B" })", {}, true) == "ben -65");
  check_refused(outcome(R"(revoked = ["@B", "654"])"), {"entry 2", "3 hex digits"});
  CHECK(outcome(R"(revoked = [{ name = "ana", thumbprint = "@A" }, { thumbprint = "@B" }])") ==
        "ana -39 65456022 -65");
  check_refused(outcome(R"(revoked = ["654"])"), {"no thumbprint"});
}

TEST_CASE("any other HCL is named as that") {
  for (const char* text :
       {"locals {\n  revoked = [\"@B\"]\n}\n", "variable \"revoked\" {\n  default = [\"@B\"]\n}\n",
        "revoked = concat(var.old, [\"@B\"])\n", "revoked = [for c in local.all : c]\n",
        "revoked = [\"${var.one}\"]\n", "revoked = [\"@A\"] == [] ? [] : [\"@B\"]\n"}) {
    CAPTURE(text);
    check_refused(outcome(text), {"it is HCL", "line 1", "terraform console"});
  }
  check_refused(outcome("revoked = [\"@B\","), {"HCL that is cut short"});
}

}  // namespace certledger::test
