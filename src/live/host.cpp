#include "live/host.hpp"

#include <fmt/format.h>

#include <utility>

#include "base/encoding.hpp"
#include "base/limits.hpp"
#include "crypto/digest.hpp"

namespace certledger::live {
namespace {

constexpr std::int64_t login_seconds = 120;  // Someone may be typing a passphrase.
constexpr std::int64_t script_seconds = 60;
constexpr std::string_view denied_status = "77";

// A file behind a directory that we may not enter only looks as if it were missing.
constexpr std::string_view read_script = R"sh(
if [ -e "$1" ]; then
  [ -f "$1" ] || { echo 'it is not a file' >&2; exit 1; }
  [ -r "$1" ] || exit 77
  [ $(($(wc -c <"$1"))) -le "$2" ] || { echo "it is over the limit of $2 bytes" >&2; exit 1; }
  cksum <"$1" && cat "$1"
else
  above=$1
  until [ -e "$above" ]; do above=$(dirname "$above"); done
  [ -x "$above" ] || [ ! -d "$above" ] || exit 77
fi
)sh";

// Makes $draft beside $file, as that is. `cp -p` says nothing when it cannot keep the owner.
constexpr std::string_view draft_script = R"sh(
set -e
file=$1
[ ! -L "$file" ] || file=$(readlink -f "$file")
folder=$(dirname "$file")
[ -d "$folder" ] || [ ! -x "$(dirname "$folder")" ] || { echo "$folder does not exist" >&2; exit 1; }
[ -w "$folder" ] || exit 77
draft=$(mktemp "$folder/.certledger-XXXXXX")
trap 'rm -f "$draft"' EXIT
access() { ls -ln "$1" | { read -r mode links owner group rest; echo "$owner:$group"; }; }
if [ -e "$file" ]; then
  [ -r "$file" ] && [ -w "$file" ] || exit 77
  cp -p "$file" "$draft"
  [ "$(access "$file")" = "$(access "$draft")" ] || exit 77
else
  chmod 644 "$draft"
fi
)sh";

// OpenVPN reads a CRL again only if its size, or the whole second of its last change, is another.
constexpr std::string_view publish_script = R"sh(
cat >"$draft"
version=
if [ -e "$file" ]; then
  stamp() { wc -c <"$1"; date -r "$1" +%s; }
  [ "$(stamp "$file")" != "$(stamp "$draft")" ] || { sleep 1; touch "$draft"; }
fi
sync "$draft" 2>/dev/null || true
[ ! -e "$file" ] || version=$(cksum <"$file")
[ "$version" = "$2" ] || exit 0
[ -z "$3" ] || { rm -f "$3"; cp -p "$file" "$3"; }
mv -f "$draft" "$file"
echo replaced
)sh";

// Nothing that is asked of a host may run the user's RemoteCommand, or lend it the user's agent.
sys::Program ssh_to(const std::string& host, const Strings& options) {
  sys::Program program{.arguments = {"ssh", "-T", "-a", "-x", "-o", "RemoteCommand=none", "-o",
                                     "ConnectTimeout=20", "-o", "ServerAliveInterval=30"}};
  program.arguments.insert(program.arguments.end(), options.begin(), options.end());
  program.arguments.insert(program.arguments.end(), {"--", host});
  program.environment = {{"CERTLEDGER_KEY_PASSWORD", std::nullopt},
                         {"CERTLEDGER_PASSWORD", std::nullopt}};
  return program;
}

// No file can hold it, so it can end an answer.
std::string new_boundary() { return to_hex(crypto::random_bytes(16)); }

}  // namespace

Error Host::unreachable(const sys::Channel& channel) const {
  if (!is_remote()) return cannot_check("cannot use sh: " + channel.failure(), "check the PATH");
  return {Status::cannot_check,
          {failure("ssh-failed", fmt::format("cannot reach {}: {}", name_, channel.failure()),
                   fmt::format("once `ssh {} true` works, run `certledger enforce`", name_))}};
}

std::unique_ptr<sys::Channel> Host::start_shell(const Strings& ssh_options,
                                                const Path& directory) const {
  auto program = is_remote() ? ssh_to(name_, ssh_options) : sys::Program();
  program.arguments.emplace_back("sh");
  program.directory = directory;
  auto shell = sys::Channel::to_program(program);
  // A login script may print something first.
  const auto boundary = new_boundary();
  shell->send("echo " + boundary + "\n");
  if (!shell->receive(boundary + "\n", login_seconds, limits::mebibyte)) throw unreachable(*shell);
  return shell;
}

// The shell runs nothing of a line that a broken connection has cut short.
Host::Reply Host::ask(const std::string& command) {
  if (failed_login_) throw Error(*failed_login_);
  try {
    if (!shell_) shell_ = start_shell({"-o", "ClearAllForwardings=yes"}, {});
  } catch (const Error& error) {
    failed_login_ = error;
    throw;
  }
  const auto boundary = new_boundary();
  shell_->send(
      fmt::format(R"({{ said=$({{ {0}; }} 2>&1 >&3); printf '%s{1}' '' $? "$said"; }} 3>&1)"
                  "\n",
                  command, boundary));
  Reply reply;
  for (auto* part : {&reply.output, &reply.status, &reply.errors}) {
    auto text = shell_->receive(boundary, script_seconds, limits::input_bytes);
    if (!text) throw unreachable(*std::exchange(shell_, nullptr));
    *part = std::move(*text);
  }
  return reply;
}

std::string Host::run(const std::string& doing, std::string_view script, const Strings& arguments,
                      std::string_view input) {
  auto command = "sh -c " + shell_word(script) + " sh";
  for (const auto& argument : arguments) command += " " + shell_word(argument);
  const auto fed = "printf %s " + shell_word(input) + " | ";
  auto reply = ask(fed + command);
  if (reply.status == denied_status && is_remote() && ask("sudo -n true </dev/null").status == "0")
    reply = ask(fed + "sudo -n " + command);
  if (reply.status == "0") return std::move(reply.output);
  if (reply.status == denied_status) {
    throw Error(Status::cannot_check,
                {failure("host-denied", fmt::format("cannot {}: permission denied", doing),
                         is_remote() ? "log in as the file's owner, or as someone who may use sudo "
                                       "with no password"
                                     : "run this as the file's owner")});
  }
  throw Error(Status::cannot_check,
              {failure("host-failed",
                       fmt::format("cannot {}: {}", doing, trim(split(reply.errors, '\n').back())),
                       "put that right, and run `certledger enforce`")});
}

std::optional<HostFile> Host::read(const Path& path, std::size_t limit) {
  const auto output = run("read " + shown(path), read_script, {path, std::to_string(limit)});
  if (output.empty()) return std::nullopt;
  std::string_view bytes = output;
  const auto version = trim(take_line(bytes));
  return HostFile{std::string(bytes), std::string(version)};
}

bool Host::replace(const Path& path, std::string_view text, const std::string& version,
                   const std::optional<Path>& backup) {
  return !run("write " + shown(path), std::string(draft_script) + std::string(publish_script),
              {path, version, backup.value_or("")}, text)
              .empty();
}

void Host::require_replaceable(const Path& path) {
  run("write " + shown(path), draft_script, {path});
}

// Before OpenSSH 9.4, -W takes no socket's path.
HostSocket Host::connect(const Path& socket) const {
  if (!is_remote()) return {.channel = sys::Channel::to_socket(socket)};
  if (contains(socket.string(), ":")) {
    throw cannot_check("ssh cannot forward " + shown(socket) + ", which has a colon in its name",
                       "give the socket another name");
  }
  HostSocket made{std::make_unique<sys::TemporaryDirectory>()};
  made.tunnel = start_shell({"-o", "ControlPath=none", "-L", "./socket:" + socket.string()},
                            made.directory->path());
  made.channel = sys::Channel::to_socket(made.directory->path() / "socket");
  return made;
}

HostSocket Host::connect(const std::string& address, const std::string& port) const {
  if (!is_remote()) return {.channel = sys::Channel::to_port(address, port)};
  return {.channel = sys::Channel::to_program(
              ssh_to(name_, {"-W", fmt::format("[{}]:{}", address, port)}))};
}

}  // namespace certledger::live
