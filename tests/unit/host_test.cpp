#include "live/host.hpp"

#include <doctest/doctest.h>

#include <filesystem>

namespace certledger::live {
namespace {

TEST_CASE("a host is a name, and never an option or a command") {
  CHECK(sys::Location::parse("me@vpn-1.example:/etc/a b.conf") ==
        sys::Location{"me@vpn-1.example", "/etc/a b.conf"});
  CHECK(!sys::Location::parse("./a:b").is_remote());
  for (const char* text : {"-oProxyCommand=x:/a", "me@-x:/a", "a b:/a", "$(x):/a", "a;b:/a", ":/a",
                           "vpn:a", "vpn:22:/a", "ssh://vpn/a", "vpn:/a\nb"}) {
    CAPTURE(text);
    CHECK_THROWS_AS(sys::Location::parse(text), Error);
  }
}

TEST_CASE("a host's file is replaced whole, behind its link, and only as it was read") {
  const sys::TemporaryDirectory directory;
  const std::string name = "it's $(a) `file`;\n*";
  const auto file = directory.path() / name;
  const auto link = directory.path() / "link";
  const auto backup = directory.path() / "old";
  Host host("");
  CHECK(!host.read(file, 100));
  directory.write(name, std::string("a\0b", 3));
  std::filesystem::create_symlink(name, link);
  const auto first = host.read(link, 100).value_or(HostFile());
  CHECK(first.bytes == std::string("a\0b", 3));
  CHECK_THROWS_AS(host.read(link, 2), Error);

  const auto text = std::string(300'000, 'x') + "'\\n %s $HOME\n\n";
  CHECK(!host.replace(link, text, ""));
  CHECK(host.replace(link, text, first.version, backup));
  CHECK(!host.replace(link, "late", first.version));
  CHECK(sys::read_file(file, text.size()) == text);
  CHECK(sys::read_file(backup, 100) == first.bytes);
  CHECK(std::filesystem::is_symlink(link));
  CHECK(std::filesystem::status(file).permissions() == std::filesystem::perms(0600));
  CHECK(sys::list_directory(directory.path()).size() == 3);
}

}  // namespace
}  // namespace certledger::live
