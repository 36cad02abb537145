#include "live/openvpn_config.hpp"

#include <fmt/format.h>

#include <map>

#include "base/error.hpp"
#include "base/text.hpp"

namespace certledger::live {
namespace {

constexpr std::size_t most_config_files = 20;

// OpenVPN's own rules: both kinds of quotes, a backslash outside single ones, and a comment
// wherever a word could begin.
Strings directive_words(std::string_view line) {
  Strings found;
  while (!(line = trim(line)).empty() && line.front() != '#' && line.front() != ';') {
    const char quote = line.front() == '"' || line.front() == '\'' ? line.front() : '\0';
    auto& word = found.emplace_back();
    std::size_t at = quote == '\0' ? 0 : 1;
    for (; at < line.size() && (quote == '\0' ? !is_space(line[at]) : line[at] != quote); ++at) {
      if (line[at] == '\\' && quote != '\'' && at + 1 < line.size()) ++at;
      word += line[at];
    }
    line.remove_prefix(std::min(at + 1, line.size()));
  }
  if (found.size() > 2 && found[0] == "setenv" && found[1] == "opt")
    found.erase(found.begin(), found.begin() + 2);
  if (!found.empty() && found[0].starts_with("--")) found[0].erase(0, 2);
  return found;
}

// The last directive of a name is the one that counts.
class Directives {
 public:
  Directives(const Path& file, const std::function<std::string(const Path&)>& read)
      : directory(file.parent_path()), read_(read) {
    include(file);
  }

  [[nodiscard]] bool has(const std::string& name) const { return all_.contains(name); }
  [[nodiscard]] std::string word(const std::string& name, std::size_t place = 1) const {
    const auto found = all_.find(name);
    return found != all_.end() && place < found->second.words.size() ? found->second.words[place]
                                                                     : "";
  }
  [[nodiscard]] std::optional<Path> path(const std::string& name, std::size_t place = 1) const {
    const auto text = word(name, place);
    return text.empty() ? std::nullopt : std::optional((directory / text).lexically_normal());
  }
  [[nodiscard]] FileOrInline file(const std::string& name) const {
    return {path(name), has(name) ? all_.at(name).block : ""};
  }
  [[nodiscard]] std::string first_of(std::initializer_list<const char*> names) const {
    for (const auto* name : names) {
      if (has(name)) return name;
    }
    return "";
  }

  Path directory;
  Strings files;

 private:
  struct Directive {
    Strings words;
    std::string block;
  };

  static std::string take_block(std::string_view& text, const std::string& name) {
    std::string block;
    while (!text.empty()) {
      const auto line = take_line(text);
      if (trim(line).starts_with("</" + name + ">")) return block;
      block += line;
    }
    throw bad_input("a <block> in it never ends", "restore the server's configuration");
  }

  void include(const Path& file) {
    files.push_back(file);
    if (files.size() > most_config_files) {
      throw bad_input(fmt::format("it includes over {} files", most_config_files),
                      "check that no `config` line includes its own file");
    }
    const auto bytes = read_(file);
    std::string_view text = bytes;
    if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    while (!text.empty()) {
      const auto words = directive_words(take_line(text));
      if (words.empty()) continue;
      const auto& name = words.front();
      if (words.size() == 1 && name.starts_with('<') && name.ends_with('>')) {
        const auto tag = name.substr(1, name.size() - 2);
        all_[tag] = {{tag}, take_block(text, tag)};
      } else if (name == "config" && words.size() > 1) {
        include((directory / words[1]).lexically_normal());
      } else if (name == "cd" && words.size() > 1) {
        directory = (directory / words[1]).lexically_normal();
      } else {
        all_[name] = {words, ""};
      }
    }
  }

  const std::function<std::string(const Path&)>& read_;
  std::map<std::string, Directive> all_;
};

ManagementAddress management_in(const Directives& all) {
  ManagementAddress found{.password_file = all.path("management", 3)};
  if (all.word("management", 2) == "unix") {
    found.socket = all.path("management").value_or("");
    return found;
  }
  const auto address = all.word("management");
  found.address = address == "localhost" || address == "0.0.0.0" ? "127.0.0.1" : address;
  if (address == "::") found.address = "::1";
  found.port = all.word("management", 2);
  return found;
}

}  // namespace

OpenVpnConfig read_openvpn_config(const Path& file,
                                  const std::function<std::string(const Path&)>& read) {
  const Directives all(file, read);
  OpenVpnConfig config{.files = all.files,
                       .directory = all.path("chroot").value_or(all.directory),
                       .ca = all.file("ca"),
                       .certificate = all.file("cert"),
                       .user = all.word("user"),
                       .group = all.word("group")};
  if (const Path crl = all.word("crl-verify"); all.word("crl-verify", 2) == "dir") {
    config.other_crl_form = "a directory of serials";
  } else if (!crl.empty()) {
    config.crl =
        (config.directory / (all.has("chroot") ? crl.relative_path() : crl)).lexically_normal();
    if (crl.is_absolute() && !all.has("chroot")) config.directory = "/";
  } else if (all.has("crl-verify")) {
    config.other_crl_form = "a CRL inside the configuration";
  }
  if (all.has("management")) config.management = management_in(all);
  config.management_obstacle = all.first_of({"management-signal", "management-client"});
  if (all.word("management", 3) == "stdin") config.management_obstacle = "stdin";
  config.renames_sessions = all.first_of({"username-as-common-name"});
  if (all.has("x509-username-field") && (upper(all.word("x509-username-field")) != "CN" ||
                                         !all.word("x509-username-field", 2).empty()))
    config.renames_sessions = "x509-username-field";
  config.is_server =
      !all.first_of({"server", "server-ipv6", "server-bridge", "tls-server"}).empty();
  return config;
}

}  // namespace certledger::live
