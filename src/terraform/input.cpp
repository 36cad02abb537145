#include "terraform/input.hpp"

#include <fmt/format.h>
#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/encoding.hpp"
#include "base/error.hpp"
#include "base/handle.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"

namespace certledger::terraform {
namespace {

constexpr std::string_view gzip_magic = "\x1F\x8B";
constexpr std::string_view zip_magic = "PK\x03\x04";
constexpr int most_wrappings = 4;

template <typename Sink>
void inflate_all(std::string_view packed, const Sink& sink) {
  z_stream stream{};
  if (inflateInit2(&stream, 16 + MAX_WBITS) != Z_OK) throw std::bad_alloc();
  const Handle<z_stream, inflateEnd> owner(&stream);
  stream.next_in = as_bytes(packed);
  stream.avail_in = static_cast<uInt>(packed.size());
  std::array<unsigned char, 65536> block{};
  while (true) {
    stream.next_out = block.data();
    stream.avail_out = block.size();
    const int result = inflate(&stream, Z_NO_FLUSH);
    if (result != Z_OK && result != Z_STREAM_END) {
      throw bad_input(
          result == Z_BUF_ERROR ? "its gzip data is cut short" : "its gzip data is damaged",
          "fetch it again, whole; a large Kubernetes state is all of its -part-N Secrets together");
    }
    sink(as_text(block.data(), block.size() - stream.avail_out));
    if (result == Z_STREAM_END && stream.avail_in == 0) return;
    if (result == Z_STREAM_END) inflateReset(&stream);
  }
}

bool has_any(std::string_view text, std::initializer_list<std::string_view> signs) {
  return std::ranges::any_of(signs, [&](std::string_view sign) { return contains(text, sign); });
}

std::optional<std::string> plan_log_outcome(std::string_view text) {
  if (has_any(text, {"Error: ", "Planning failed"})) return "an error from Terraform or a provider";
  if (has_any(text, {"No changes."})) return "no changes";
  if (has_any(text, {" to add, ", "will perform the following actions", "Changes to Outputs"}))
    return "changes";
  return std::nullopt;
}

Error name_the_mistake(std::string_view text) {
  text = trim(text);
  const auto start = text.substr(0, 4096);
  const bool has_json = has_any(text, {"\"format_version\"", "\"terraform_version\""});
  if (text.empty()) {
    return bad_input("it is empty, as `terraform state pull` leaves it when there is no state",
                     "check the directory, the backend and the workspace, and that the command "
                     "before this one succeeded");
  }
  if (text.starts_with(zip_magic))
    return bad_input("it is a binary plan file", "convert it with `terraform show -json PLANFILE`");
  if (contains(start, "\"@level\""))
    return bad_input("it is the event stream of `terraform plan -json`, not a plan", how_to_export);
  if (start.starts_with("[command]") || contains(text, "\n::debug::")) {
    return bad_input("it has the lines of setup-terraform's wrapper around the JSON",
                     "set `terraform_wrapper: false` on hashicorp/setup-terraform (`tofu_wrapper: "
                     "false` on setup-opentofu)");
  }
  if (has_json && !text.starts_with('{') &&
      has_any(lower(start), {"terragrunt", " stdout ", "level=", "terraform: ", "tofu: "})) {
    return bad_input(
        "it has Terragrunt's log lines around the JSON",
        "pass --tf-forward-stdout to Terragrunt, and keep its standard error out of the file");
  }
  if (text.starts_with('{') || text.starts_with('[')) {
    const auto [open, end] = first_value_end(text);
    if (open > 0)
      return bad_input("its JSON is cut short",
                       "export it again, whole; nothing is concluded from part of a state");
    if (end == text.size())
      return bad_input("its JSON is damaged", "export it again, and do not edit it");
    if (const auto next = trim(text.substr(end)); next.starts_with('{') || next.starts_with('[')) {
      return bad_input(
          "it holds several JSON documents, such as plans or states, one after another",
          "give each in a file of its own; `>>` and Terragrunt's `run --all` join them");
    }
  }
  if (has_json) {
    return bad_input("it has other text around the JSON",
                     "keep standard error and wrappers out of the file: `terraform_wrapper: false` "
                     "on GitHub, --tf-forward-stdout for Terragrunt");
  }
  if (const auto outcome = plan_log_outcome(text))
    return bad_input("it is a plan's log for people, and shows " + *outcome, how_to_export);
  if (start.starts_with("apiVersion:"))
    return bad_input("it is Kubernetes YAML", "use `kubectl get secret -o json`");
  return bad_input("it is not JSON", how_to_export);
}

// The Kubernetes backend splits a large state over NAME, NAME-part-1, NAME-part-2 and so on.
std::string join_secrets(const std::vector<Node>& secrets) {
  constexpr std::string_view mark = "-part-";
  std::set<std::string> states;
  std::map<std::int64_t, std::string> parts;
  bool repeated = false;
  for (const auto& secret : secrets) {
    const auto data = secret["data"]["tfstate"].exists() ? secret["data"]["tfstate"]
                                                         : secret["data"]["plan.json"];
    if (!data.exists()) continue;
    const auto name = secret["metadata"]["name"].text();
    const auto at = name.rfind(mark);
    const auto part =
        at == std::string_view::npos ? std::nullopt : parse_integer(name.substr(at + mark.size()));
    const auto bytes = from_base64(data.text());
    if (!bytes)
      throw bad_input("a Secret's data is not base64",
                      "use `kubectl get secret -o json`, unedited");
    states.emplace(part ? name.substr(0, at) : name);
    repeated = !parts.emplace(part.value_or(0), *bytes).second || repeated;
  }
  if (parts.empty())
    throw bad_input("no Secret in it has a tfstate or plan.json key",
                    "select the Secrets with `-l tfstate=true`");
  if (states.size() > 1 || repeated) {
    throw bad_input("it has the Secrets of several states",
                    "select one, by the labels tfstateWorkspace and tfstateSecretSuffix",
                    abridged({states.begin(), states.end()}));
  }
  std::string joined;
  std::int64_t expected = 0;
  for (const auto& [number, bytes] : parts) {
    if (number != expected)
      throw bad_input(
          fmt::format("the state is cut short: part {} of its Secrets is missing", expected),
          "list all of the state's Secrets");
    joined += bytes;
    ++expected;
  }
  return joined;
}

}  // namespace

// Measured first, so that a bomb costs no memory.
std::string gunzip(std::string_view packed, std::size_t limit) {
  std::size_t size = 0;
  inflate_all(packed, [&](std::string_view block) {
    size += block.size();
    if (size <= limit) return;
    throw bad_input(
        fmt::format("it decompresses to over the limit of {} MiB", limit / limits::mebibyte),
        "check that it is the right input");
  });
  std::string text;
  text.reserve(size + 128);
  inflate_all(packed, [&](std::string_view block) { text += block; });
  return text;
}

std::pair<std::size_t, std::size_t> first_value_end(std::string_view text) {
  std::size_t depth = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') in_string = !in_string;
    if (in_string && c == '\\') ++at;
    if (!in_string && (c == '{' || c == '[')) ++depth;
    if (in_string || (c != '}' && c != ']')) continue;
    if (depth <= 1) return {0, at + 1};
    --depth;
  }
  return {depth, text.size()};
}

JsonDocument read_json(std::string bytes) {
  for (int wrappings = 0; wrappings <= most_wrappings; ++wrappings) {
    if (bytes.starts_with(gzip_magic)) {
      bytes = gunzip(bytes, limits::terraform_bytes);
      continue;
    }
    bytes = decode_text(std::move(bytes));
    const auto document = JsonDocument::parse(bytes);
    if (!document) throw name_the_mistake(bytes);
    const auto root = document->root();
    const auto kind = root["apiVersion"].exists() ? root["kind"].text() : "";
    if (kind != "Secret" && kind != "List" && kind != "SecretList") return *document;
    bytes = join_secrets(kind == "Secret" ? std::vector{root} : root["items"].items("items"));
  }
  throw bad_input("it is wrapped in too many layers of gzip or Secrets", how_to_export);
}

bool looks_like_terraform(std::string_view bytes) {
  if (bytes.starts_with(gzip_magic) || bytes.starts_with(zip_magic)) return true;
  // Dropping all but ASCII reads UTF-16 and byte order marks well enough for this.
  std::string start(bytes.substr(0, 65536));
  std::erase_if(start, [](char c) { return c == 0 || static_cast<unsigned char>(c) > 0x7F; });
  return trim(start).starts_with('{') ||
         has_any(start, {"\"format_version\"", "\"terraform_version\"", "[command]",
                         "Refreshing state"}) ||
         plan_log_outcome(start).has_value();
}

}  // namespace certledger::terraform
