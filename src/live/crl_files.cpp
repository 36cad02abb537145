#include "live/crl_files.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/encoding.hpp"
#include "base/limits.hpp"
#include "crypto/digest.hpp"
#include "gateway/serials.hpp"
#include "git/repository.hpp"
#include "live/crl_store.hpp"

namespace certledger::live {
namespace {

std::string ca_in_file_name(const crypto::Crl& crl) {
  std::string_view subject = crl.issuer;
  if (const auto at = subject.find("CN="); at != std::string_view::npos)
    subject = split(subject.substr(at + 3), ',').front();
  auto name = lower(subject.substr(0, 40));
  std::ranges::replace_if(name, [](char c) { return !is_alphanumeric(c); }, '-');
  const auto id =
      crl.authority_key_id.empty() ? to_hex(crypto::sha256(crl.issuer)) : crl.authority_key_id;
  return name + "-" + id.substr(0, 8);
}

// It has one path on each line.
std::optional<Path> list_of_crl_files(const Path& ledger) {
  const auto path = sys::real_path(ledger);
  const auto repository = git::Repository::around(path.parent_path());
  if (!repository) return std::nullopt;
  const auto within = path.lexically_relative(repository->work_tree()).string();
  return repository->common_dir() / "certledger" /
         ("crl-files-" + to_hex(crypto::sha256(within)).substr(0, 16));
}

Strings remembered_crl_files(const std::optional<Path>& list) {
  const auto text = list ? sys::read_file_if_exists(*list, limits::settings_bytes) : std::nullopt;
  Strings files;
  for (const auto line : split(text ? std::string_view(*text) : "", '\n')) {
    if (sys::is_file(line)) files.emplace_back(line);
  }
  return files;
}

}  // namespace

std::map<Path, std::string> files_for_each_ca(const Path& file, const crypto::Crls& crls) {
  std::map<Path, std::string> files;
  for (const auto& crl : crls) {
    const auto path = Path(file).replace_filename(fmt::format(
        "{}.{}{}", file.stem().string(), ca_in_file_name(crl), file.extension().string()));
    if (crls.size() > 1 || sys::exists(path)) files[path] = crypto::pem_of({crl});
  }
  return files;
}

void write_files_for_each_ca(const Path& file, const crypto::Crls& crls) {
  for (const auto& [path, pem] : files_for_each_ca(file, crls)) {
    if (std::error_code unknown; std::filesystem::is_symlink(path, unknown)) {
      throw bad_input(sys::display_path(path) + " is a symbolic link, which could lead anywhere",
                      "remove it, and link to this name instead");
    }
    if (crypto::pem_of(read_crl_file(path).crls) != pem) sys::replace_file(path, pem, 0644);
  }
}

void remember_crl_file(const Path& ledger, const Path& file) {
  const auto list = list_of_crl_files(ledger);
  auto files = remembered_crl_files(list);
  const auto path = sys::absolute_path(file).string();
  if (!list || std::ranges::count(files, path) > 0) return;
  files.push_back(path);
  sys::write_scratch_file(*list, join(files, "\n") + "\n");
}

Findings check_remembered_crls(const Path& ledger, const ledger::Inventory& inventory,
                               const std::optional<Path>& kept) {
  Findings findings;
  for (const auto& file : remembered_crl_files(list_of_crl_files(ledger))) {
    if (kept && sys::real_path(*kept) == sys::real_path(file)) continue;
    crypto::Crls crls;
    try {
      crls = read_crl_file(file).crls;
    } catch (const Error&) {
      continue;  // It has been put to another use.
    }
    if (crls.empty()) continue;
    gateway::CrlTerms terms{.now = sys::now()};
    for (const auto& crl : crls) terms.only.push_back(gateway::issuer_of(crl));
    const auto shown = sys::display_path(file);
    for (auto& fault : gateway::review_crls(crls, inventory, terms).faults(shown)) {
      if (fault.severity != Severity::error) continue;
      fault.hint = fmt::format(
          "write it again with `certledger crl -o {}` and the CA's options, and get it to the "
          "server. The setting crl has `certledger enforce` do that",
          shell_word(shown));
      findings.push_back(std::move(fault));
    }
  }
  return as_warnings(std::move(findings));
}

}  // namespace certledger::live
