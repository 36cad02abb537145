#include <fmt/format.h>

#include <map>

#include "base/limits.hpp"
#include "cli/command.hpp"
#include "deploy/emit.hpp"

namespace certledger::cli {
namespace {

struct ExternalRequest {
  bool allow_behind = false;
};

struct Query {
  std::optional<std::string> pem;
  std::optional<std::string> ledger;
  std::optional<std::string> ledger_id;
  std::optional<std::string> limit;
};

Query read_query() {
  auto text = sys::read_input("-", limits::input_bytes);
  const auto document = terraform::JsonDocument::parse(text);
  using Kind = terraform::Node::Kind;
  if (!document || (document->root().kind() != Kind::object && !document->root().is_null())) {
    throw bad_input("standard input is not a JSON object",
                    "Terraform's external provider runs this command; to try it, pipe in {}");
  }
  Query query;
  const std::map<std::string_view, std::optional<std::string>*> members{
      {"pem", &query.pem},
      {"ledger", &query.ledger},
      {"ledger_id", &query.ledger_id},
      {"limit", &query.limit}};
  for (const auto& [key, value] : document->root().fields()) {
    if (value.kind() != Kind::text || !members.contains(key)) {
      throw bad_input(
          fmt::format("the query's '{}' is not known, or is not a string", key.substr(0, 40)),
          "the keys are ledger, ledger_id and limit, or else pem");
    }
    *members.at(key) = value.text();
  }
  return query;
}

Json describe_pem(Context& context, const std::string& pem) {
  auto material = context.inputs.read_source("the query's pem", pem).material;
  auto& certificates = material.certificates;
  if (certificates.size() > 1)
    std::erase_if(certificates, [](const auto& certificate) { return certificate.is_ca; });
  if (certificates.size() + material.requests.size() != 1)
    throw bad_input("the query's pem holds several certificates or requests", "give one");
  auto result = Json::object();
  const auto common = [&](const char* kind, const auto& document) {
    result.set("kind", kind)
        .set("pem", document.pem())
        .set("sha256", document.sha256)
        .set("spki", document.spki)
        .set("subject", document.subject);
  };
  if (certificates.empty()) {
    common("request", material.requests.front());
  } else {
    common("certificate", certificates.front());
    result.set("thumbprint", certificates.front().thumbprint.hex());
  }
  return result;
}

// The protocol has only strings, so the list is JSON within JSON.
Json serve_list(const ExternalRequest& request, const Query& query, Context& context) {
  auto how = context.open_options(Access::read);
  if (query.ledger) how.path = *query.ledger;
  if (query.ledger_id) {
    const auto wanted = parse_ledger_id(*query.ledger_id);
    if (how.pinned_id && how.pinned_id != wanted) {
      throw refused("swapped-ledger", "the query's ledger_id is not the pinned ledger id",
                    "correct the query; to serve several ledgers, leave CERTLEDGER_ID unset",
                    {"pinned " + how.pinned_id->hex(), "query  " + wanted.hex()});
    }
    how.pinned_id = wanted;
  }
  auto& deployment = context.deployment;
  if (query.limit)
    deployment.rules.limit = parse_number("the query's limit", *query.limit, 1'000'000);
  deploy::ListSource source(deployment, how, {.allow_behind = request.allow_behind},
                            context.inputs);
  const auto list = source.gateway_list(deployment);
  context.console.show(source.warnings);
  auto result = Json::object();
  result.set(terraform::default_variable, as_json(list, terraform::Shape::list).text());
  result.set("count", std::to_string(list.size())).set("ledger_id", source.ledger().id().hex());
  return result;
}

Status run_external(const ExternalRequest& request, Context& context) {
  const auto query = read_query();
  if (query.pem) {
    constexpr std::string_view when = "on a query for a pem";

    context.no_ledger_is_read(when);
  }
  if (query.limit || query.pem)
    context.no_effect("when the query has a limit or a pem", context.deployment.rules.limit);
  if (query.ledger)
    context.no_effect("when the query names a ledger", context.deployment.ledger.path);
  context.console.data(
      (query.pem ? describe_pem(context, *query.pem) : serve_list(request, query, context)).text());
  return Status::fine;
}

}  // namespace

Command external_command() {
  const auto request = std::make_shared<ExternalRequest>();
  return {.name = "external",
          .summary = "Serve the list to Terraform's external data source",
          .description =
              "Reads the query from standard input. With a pem in it, answers with that "
              "certificate's or request's canonical PEM and fingerprints instead.",
          .options = {behind_option(request->allow_behind)},
          .groups = {Group::room},
          .formats = {"json"},
          .examples = {"echo '{}' | certledger external"},
          .run = running(run_external, request)};
}

}  // namespace certledger::cli
