#include "cli/groups.hpp"

#include <fmt/format.h>

#include "cli/command.hpp"
#include "deploy/gateways.hpp"

namespace certledger::cli {
namespace {

constexpr std::size_t longest_timeout_seconds = 86400;

// A name or an abbreviation could be taken over by a branch or a tag.
ObjectId parse_commit_id(const std::string& typed) {
  if (const auto id = ObjectId::parse(trim(typed))) return *id;
  throw bad_input(fmt::format("the trusted commit '{}' is not a full id of 40 hex digits", typed),
                  "`git rev-parse HEAD` prints it, in a checkout where `certledger verify` passes "
                  "without --trust");
}

Options gateway_options(deploy::Deployment& target) {
  auto id = values("--gateway-id", "ID", "A live gateway, by its id; by default the state's",
                   target.typed_gateway_ids)
                .with_setting(Setting::gateway_id);
  id.store = [store = id.store](const std::string& typed) {
    deploy::require_gateway_id(typed);
    store(typed);
  };
  return {id,
          values("--gateway", "GLOB", "Only gateways whose address matches", target.rules.gateways)
              .with_setting(Setting::gateway),
          number("--timeout", "SECONDS", "How long to wait for each gateway; by default 3600",
                 target.timeout_seconds, longest_timeout_seconds)};
}

Options room_options(deploy::Deployment& target) {
  return {number("--limit", "N",
                 "How many revoked certificates a list of thumbprints can hold; by default the "
                 "gateway's own limit, and 0 means none",
                 target.rules.limit)
              .with_setting(Setting::limit),
          values("--without-root", "CERT",
                 "A CA that this gateway does not trust, so that its list need not have that CA's "
                 "certificates",
                 target.other_root_files)};
}

Options list_options(deploy::ListOptions& target) {
  std::vector<std::pair<std::string, terraform::Shape>> shapes;
  for (const auto& name : terraform::shape_names())
    shapes.emplace_back(name, static_cast<terraform::Shape>(shapes.size()));
  return {
      value("--output", "FILE", "Where to write the list", target.output)
          .with_letter("-o")
          .with_setting(Setting::output),
      value("--variable", "NAME",
            "The variable's name; by default revoked_certificates, or certledger for the module",
            target.variable)
          .with_setting(Setting::variable),
      choice("--shape", "SHAPE", "The variable's shape", target.shape, shapes)
          .with_setting(Setting::shape)};
}

Options crl_options(live::CrlOptions& target) {
  auto server = values("--openvpn-server", "[HOST:]CONFIG",
                       "A running OpenVPN server, by its configuration's file", target.servers)
                    .with_setting(Setting::openvpn_server);
  server.store = [store = server.store](const std::string& typed) {
    store(sys::Location::parse(typed).is_remote() ? typed : sys::absolute_path(typed).string());
  };
  return {value("--crl", "FILE", "The CRL that a server such as OpenVPN reads", target.file)
              .with_setting(Setting::crl),
          value("--crl-variable", "NAME", "The variable through which Terraform delivers the CRL",
                target.variable)
              .with_setting(Setting::crl_variable),
          server,
          value("--ca-directory", "[HOST:]DIR", "The directory of easy-rsa or `openssl ca`",
                target.ca_directory)
              .with_setting(Setting::ca_directory),
          values("--ca", "FILE", "A CA's certificate, if the state lacks it", target.ca_files)
              .with_setting(Setting::ca),
          values("--ca-key", "FILE", "A CA's private key for the CRL, if the state lacks it",
                 target.key_files)
              .with_setting(Setting::ca_key),
          value("--ca-key-command", "COMMAND",
                "A command that prints that key, such as `sops -d ca.key`", target.key_command)
              .with_variable("CERTLEDGER_CA_KEY_COMMAND")};
}

Options certificate_options(deploy::Deployment& target) {
  auto& selection = target.rules.selection;
  return {values("--attribute", "TYPE.ATTR",
                 "Another resource attribute that holds client certificates", selection.attributes)
              .with_setting(Setting::attribute),
          values("--match", "GLOB", "Only resources whose address matches", selection.match)
              .with_setting(Setting::match),
          number("--overlap", "DAYS",
                 "Let a renewed certificate run out if it expires within so many days",
                 target.overlap_days, access::longest_overlap_days)
              .with_setting(Setting::overlap)};
}

Options recording_options(SharedOptions& target) {
  return {note_text(target.note).filling(target.note),
          flag("--commit", "Commit the ledger, and the files that are derived from it",
               target.share.commit),
          flag("--push", "Commit, and send the new entries alone to the remote's default branch",
               target.share.push)};
}

std::pair<const char*, Options> group_of(Group group, SharedOptions& target) {
  auto& deployment = target.deployment;
  switch (group) {
    case Group::gateways:
      return {"Gateways", gateway_options(deployment)};
    case Group::room:
      return {"Room on the list", room_options(deployment)};
    case Group::list:
      return {"The list's file", list_options(deployment.list)};
    case Group::crl:
      return {"The CRL", crl_options(deployment.crl)};
    case Group::terraform:
      return {
          "Terraform",
          {value(
               "--terraform", "PROGRAM",
               "terraform, tofu or terragrunt; by default the one that this directory is made for",
               deployment.terraform.program)
               .with_setting(Setting::terraform)}};
    case Group::certificates:
      return {"Terraform's certificates", certificate_options(deployment)};
    case Group::remote:
      return {"The remote",
              {flag("--offline", "Do not fetch, and so miss what colleagues have pushed",
                    deployment.offline)}};
    case Group::recording:
      break;
  }
  return {"Recording", recording_options(target)};
}

}  // namespace

Options options_in(const std::vector<Group>& groups, SharedOptions& target) {
  Options all;
  for (const auto group : groups) {
    auto [heading, options] = group_of(group, target);
    for (auto& option : options) all.emplace_back(std::move(option)).group = heading;
  }
  return all;
}

Options ledger_options(checkout::OpenOptions& target) {
  return {
      value("--ledger", "FILE", "The ledger; by default the nearest ledger.toml", target.path)
          .with_variable("CERTLEDGER_FILE")
          .with_setting(Setting::ledger),
      Option{"--ledger-id", "ID", "Refuse any other ledger than this one",
             [&target](const std::string& typed) { target.pinned_id = parse_ledger_id(typed); }}
          .filling(target.pinned_id)
          .with_variable("CERTLEDGER_ID"),
      Option{"--trust", "COMMIT",
             "Do not read history before this commit, which was verified in full",
             [&target](const std::string& typed) { target.trusted = parse_commit_id(typed); }}
          .filling(target.trusted)
          .with_variable("CERTLEDGER_TRUST"),
      flag("--no-history", "Check the file alone, and not against git history", target.no_history),
      flag("--no-cache", "Read all of the history again, without the cache of earlier runs",
           target.no_cache)};
}

Options shared_options(SharedOptions& target) {
  return joined(
      ledger_options(target.deployment.ledger),
      {value("--key", "FILE", "The key to sign with; by default git's, or one in ~/.ssh",
             target.key)
           .with_variable("CERTLEDGER_KEY"),
       choice<ledger::Order>("--order", "ORDER", "Where new entries go in the ledger",
                             target.deployment.order,
                             {{"append", ledger::Order::append}, {"id", ledger::Order::id}})
           .with_variable("CERTLEDGER_ORDER")
           .with_setting(Setting::order),
       flag("--dry-run", "Show what would be done, and write nothing", target.dry_run),
       flag("--yes", "Do not ask for confirmation", target.yes).with_letter("-y"),
       value("--format", "FORMAT", "The form of the output", target.format)});
}

}  // namespace certledger::cli
