#include "wiring/wiring.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

#include "terraform/module_input.hpp"
#include "wiring/json_syntax.hpp"

namespace certledger::wiring {
namespace {

const char* const root_folder = ".";
const char* const wiring_file = "revocations.tf";

// What a module has to tell its caller. Each is an expression within that module.
struct Exports {
  Strings certificates;  // Maps of PEM, by instance_path().
  Strings gateways;      // Lists of names and resource groups.
  bool takes_list = false;
};

std::string pem_of(const std::string& type, const std::string& instance, const Strings& more) {
  for (const auto& each : more) {
    if (each.starts_with(type + ".")) return instance + each.substr(type.size());
  }
  if (type == "azurerm_key_vault_certificate") {
    return fmt::format(
        R"("-----BEGIN CERTIFICATE-----\n${{{}.certificate_data_base64}}\n-----END CERTIFICATE-----\n")",
        instance);
  }
  if (type.starts_with("tls_")) return instance + ".cert_pem";
  if (type == "acme_certificate") return instance + ".certificate_pem";
  return instance + (type == "google_privateca_certificate" ? ".pem_certificate" : ".certificate");
}

Path folder_with(const Source& block) {
  return block.file->path.has_parent_path() ? block.file->path.parent_path() : root_folder;
}

bool reaches_resource(const std::vector<Source>& way) {
  return !way.empty() && way.back()->name == "resource";
}

// An override file replaces nested blocks whole, so the last layer that has them is the one in
// force.
bool has_list(const Source& layer, const GatewayKind& kind) {
  return !layer.nested(*kind.holder == '\0' ? kind.entries : kind.holder).empty();
}

Source layer_in_force(Sources& sources, const Source& gateway, const GatewayKind& kind) {
  auto found = gateway;
  for (const auto& layer : sources.layers(gateway)) {
    if (has_list(layer, kind)) found = layer;
  }
  return found;
}

class Wirer {
 public:
  Wirer(Sources& sources, const WiringRequest& request)
      : sources_(sources), request_(request), call_(find_module_call(sources)) {}

  Wiring run() && {
    const bool with_module = locate_certificates();
    const auto name = call_ ? call_->labels.front() : "revocations";
    root_list_ = with_module ? fmt::format("module.{}.{}", name, terraform::default_variable)
                             : "var." + request_.variable;
    with_module_ = with_module;
    for (const auto& [address, id] : request_.gateways)
      locate_gateway(terraform::parse_address(address), id);
    const auto exports = visit(root_folder);
    if (with_module) {
      call_module(exports);
    } else if (!request_.has_other_shape) {
      const auto old = sources_.find(root_folder, "variable", {request_.variable});
      // A default would stand in for a missing list.
      if (!old || old.find("default") || !contains(old->attribute("type"), "thumbprint"))
        define(root_folder, list_variable_block(request_.variable));
    }
    return std::move(wiring_);
  }

 private:
  [[nodiscard]] std::string list_in(const Path& folder) const {
    return folder == root_folder ? root_list_ : std::string("var.") + passed_list_name;
  }

  // Returns whether the module can be given all of them.
  bool locate_certificates() {
    for (const auto& address : request_.other_certificates) {
      const auto way = sources_.way_to(terraform::parse_address(address));
      if (reaches_resource(way)) is_client_.emplace(way.back().item, false);
    }
    std::set<std::string> unreachable;
    std::set<std::string> seen;
    for (const auto& text : request_.clients) {
      const auto address = terraform::parse_address(text);
      if (!seen.insert(address.block()).second) continue;
      const auto way = sources_.way_to(address);
      // One that has no block any more is on its way out.
      const auto last = way.empty() ? Path(root_folder) : sources_.folder_of(way.back());
      if (reaches_resource(way)) {
        is_client_[way.back().item] = true;
      } else if (!last) {
        unreachable.insert(address.block());
      }
    }
    if (call_) return true;
    if (request_.clients.empty() || request_.has_other_shape) return false;
    if (request_.can_run_module && unreachable.empty()) return true;
    wiring_.warnings.push_back(warning(
        "plain-list",
        fmt::format("the gateway gets the plain list, because {}",
                    unreachable.empty() ? "the module needs Terraform 1.10 or OpenTofu 1.11"
                                        : "these certificates are in files that cannot be edited"),
        "always deploy with `certledger apply`: a plain apply revokes nobody, and can undo a "
        "revocation",
        {unreachable.begin(), unreachable.end()}));
    return false;
  }

  // The root module's name for the provider that the gateway uses. Nothing if a child has its own.
  std::optional<std::string> provider_of(const std::vector<Source>& way) {
    std::string provider = "azurerm";
    for (const auto& step : std::views::reverse(way)) {
      if (const auto own = sources_.attribute(step, "provider"); !own.empty()) provider = own;
      const auto passed = sources_.attribute(step, "providers");
      for (hcl::Tokenizer tokens(passed); !tokens.peek().text.empty();) {
        if (tokens.take().text != provider || !tokens.take('=')) continue;
        provider = tokens.take().text;
        break;
      }
      const auto folder = folder_with(step);
      const auto configured = sources_.find(folder, "provider", {"azurerm"});
      if (folder != root_folder && configured && configured.find("features")) return std::nullopt;
    }
    return provider;
  }

  void locate_gateway(const terraform::Address& address, const std::string& id) {
    const auto way = sources_.way_to(address);
    const auto* kind = gateway_kind(address.type);
    const auto provider = provider_of(way);
    if (kind != nullptr && provider) readers_.emplace(kind, *provider);
    for (std::size_t i = 0; i < way.size() && i < address.modules.size(); ++i) {
      if (const auto& key = address.modules[i].key) instances_[way[i].item].insert(*key);
    }
    auto last = way.empty() ? Source() : way.back();
    const bool is_reached = reaches_resource(way) && kind != nullptr;
    if (is_reached) last = layer_in_force(sources_, last, *kind);
    if (is_reached && !last.file->is_json() && !way.back().file->is_json()) {
      gateways_.insert(way.back().item);
      return;
    }
    // Only the state says what it is called.
    if (const auto parts = split(id, '/'); kind != nullptr && parts.size() > 4) {
      named_in_state_.push_back(fmt::format("[{{ name = {}, resource_group_name = {} }}]",
                                            hcl_string(parts.back()), hcl_string(parts[4])));
    }
    leave_to_hand(address, way.size(), last);
  }

  // `last` is the last block on the way to the gateway, which has `steps` blocks.
  void leave_to_hand(const terraform::Address& address, std::size_t steps, const Source& last) {
    auto folder = last ? folder_with(last) : Path(root_folder);
    if (last && last->name == "module") folder = sources_.folder_of(last).value_or(folder);
    const auto list = list_in(folder);
    if (!by_hand_.emplace(folder, address.block()).second || request_.has_other_shape) return;
    const bool is_done = std::ranges::any_of(sources_.files(folder), [&](const auto& each) {
      const auto text = hcl::compact(
          last && folder == folder_with(last) ? last->value : std::string_view(each.second.text));
      return contains(text, list) ||
             (plain_variable() && contains(text, "var." + request_.variable));
    });
    if (is_done) return;
    wiring_.left_to_hand.insert(address.block());
    const auto* kind = gateway_kind(address.type);
    if (kind != nullptr && last && last->name == "resource" && last.file->is_json()) {
      wiring_.manual.push_back(
          {fmt::format("In {}, put this in {}{}, in place of any list that it has:", last.where(),
                       *kind->holder == '\0' ? "" : fmt::format("the {} of ", kind->holder),
                       address.block()),
           json_entries(*kind, list)});
      return;
    }
    Strings names;
    for (const auto& step : address.modules) names.push_back(step.name);
    const auto found = request_.installed.find(join(names, "."));
    const bool is_direct = found != request_.installed.end() && steps == names.size();
    wiring_.manual.push_back(wire_by_hand(
        sources_, address, last, is_direct ? std::optional(found->second) : std::nullopt, list));
  }

  // A block that the state lacks is a joiner's, or is empty in this workspace.
  bool holds_clients(const Source& block) {
    if (const auto known = is_client_.find(block.item); known != is_client_.end())
      return known->second;
    return block->labels.front() == "tls_locally_signed_cert" &&
           contains(sources_.attribute(block, "allowed_uses"), "client_auth") &&
           sources_.attribute(block, "is_ca_certificate") != "true";
  }

  void visit_resource(const Source& block, const Path& folder, Exports& exports) {
    const auto& type = block->labels[0];
    const auto& name = block->labels[1];
    if (gateways_.contains(block.item)) {
      const auto& kind = *gateway_kind(type);
      const auto list = request_.has_other_shape ? "" : list_in(folder);
      // git often ignores an override file, so the block beneath it must take the list too.
      for (const auto& layer : sources_.layers(block)) {
        if (!list.empty() && !layer.file->is_json() &&
            (layer.item == block.item || has_list(layer, kind)))
          append(wiring_.warnings, give_list(sources_, layer, kind, list, request_.revoked));
      }
      protect_gateway(sources_, block, kind, list);
      exports.gateways.push_back(gateway_names(sources_, block));
      exports.takes_list = true;
    } else if (holds_clients(block)) {
      const auto resource = type + "." + name;
      exports.certificates.push_back(
          !sources_.attribute(block, "count").empty() ||
                  !sources_.attribute(block, "for_each").empty()
              ? fmt::format("{{ for key, c in {} : \"{}.${{key}}\" => {} }}", resource, name,
                            pem_of(type, "c", request_.attributes))
              : fmt::format("{{ \"{}\" = {} }}", name,
                            pem_of(type, resource, request_.attributes)));
      const auto early = sources_.attribute(block, "early_renewal_hours");
      if (!early.empty() && early != "0") wiring_.early_renewal_hours = early;
    }
  }

  void visit_call(const Source& call, const Path& folder, const Path& child, Exports& exports) {
    const auto inner = visit(child);
    const auto& name = call->labels.front();
    if (inner.takes_list && !request_.has_other_shape)
      sources_.set(call, passed_list_name, list_in(folder));
    exports.takes_list = exports.takes_list || inner.takes_list;

    const auto certificates = [&](const std::string& instance, const std::string& path) {
      return fmt::format("{{ for key, pem in {}.{} : \"{}.${{key}}\" => pem }}", instance,
                         certificates_name, path);
    };
    const auto take = [&](const std::string& instance, const std::string& path,
                          const std::string& condition) {
      const auto guarded = [&](const std::string& value, const char* none) {
        return condition.empty() ? value : fmt::format("{} ? {} : {}", condition, value, none);
      };
      if (!inner.certificates.empty())
        exports.certificates.push_back(guarded(certificates(instance, path), "{}"));
      if (!inner.gateways.empty())
        exports.gateways.push_back(guarded(instance + "." + gateways_name, "[]"));
    };
    const auto count = sources_.attribute(call, "count");
    const auto each = sources_.attribute(call, "for_each");
    if (count.empty() && each.empty()) {
      take("module." + name, name, "");
    } else if (inner.takes_list) {
      // To name all instances at once is to wait for the whole module, and so for the gateway.
      auto keys = instances_[call.item];
      if (!count.empty()) keys.insert("0");
      for (const auto& key : keys) {
        const auto index = count.empty() ? hcl_string(key) : key;
        take(fmt::format("module.{}[{}]", name, index),
             std::string(hcl::unquoted(hcl_string(fmt::format("{}.{}", name, key)))),
             count.empty() ? fmt::format("contains([for key, _ in {} : key], {})", each, index)
                           : fmt::format("({}) > {}", count, index));
      }
    } else if (!inner.certificates.empty()) {
      exports.certificates.push_back(fmt::format("merge([for name, m in module.{} : {}]...)", name,
                                                 certificates("m", name + ".${name}")));
    }
  }

  Exports visit(const Path& folder) {
    // The empty entry also ends a circle of calls.
    if (const auto [known, is_new] = visited_.try_emplace(folder); !is_new) return known->second;
    Exports exports;
    exports.takes_list =
        std::ranges::any_of(by_hand_, [&](const auto& each) { return each.first == folder; });
    for (const auto& block : sources_.all(folder, "resource")) {
      if (block->labels.size() == 2) visit_resource(block, folder, exports);
    }
    for (const auto& call : sources_.all(folder, "module")) {
      const auto child = call->labels.empty() ? std::nullopt : sources_.folder_of(call);
      if (child) visit_call(call, folder, *child, exports);
    }
    if (folder != root_folder) connect_child(folder, exports);
    return visited_[folder] = exports;
  }

  void connect_child(const Path& folder, const Exports& exports) {
    if (exports.takes_list && !request_.has_other_shape &&
        !sources_.find(folder, "variable", {passed_list_name})) {
      define(folder, list_variable_block(passed_list_name));
      wiring_.changed_inputs.insert(folder);
    }
    if (!with_module_) return;
    if (!exports.certificates.empty() && gives_certificates()) {
      define(folder, output_block(certificates_name, "The clients' certificates, for certledger.",
                                  combined("merge", exports.certificates, "{}")));
    }
    if (!exports.gateways.empty()) {
      define(folder, output_block(gateways_name, "Where certledger's module reads the live list.",
                                  combined("concat", exports.gateways, "[]")));
    }
  }

  // Certificates that were named by hand stay so, since they may include some that no block issues.
  bool gives_certificates() {
    if (!call_) return true;
    const auto given = sources_.attribute(call_, "certificates");
    return given.empty() || contains(given, certificates_name) || contains(given, "FILL_IN");
  }

  // Adds a block of ours, or brings it up to date.
  void define(const Path& folder, const std::string& text) {
    const auto parsed = hcl::parse(text);
    const auto& block = parsed.items.front();
    for (const auto& old : sources_.all(folder, block.name)) {
      if (old->labels != block.labels) continue;
      if (block.name != "locals") {
        sources_.replace(old, text.substr(block.begin));
        return;
      }
      const auto& local = block.items.front();
      if (!old.find(local.name)) continue;
      sources_.set(old, std::string(local.name), replace_all(local.value, "\n  ", "\n"));
      return;
    }
    sources_.append(folder / wiring_file, text);
  }

  // That of older wiring, which the module takes over from.
  Source plain_variable() {
    const auto old = sources_.find(root_folder, "variable", {request_.variable});
    const bool is_list = old && hcl::compact(old->attribute("type")).starts_with("list(object(");
    return !call_ && is_list && !old.find("default") ? old : Source();
  }

  // It would now go without a value.
  void replace_plain_variable() {
    const auto old = plain_variable();
    if (!old) return;
    sources_.remove(old);
    sources_.replace_reference(root_folder, "var." + request_.variable, root_list_);
  }

  void call_module(Exports exports) {
    if (!sources_.find(root_folder, "variable", {terraform::module_variable}))
      define(root_folder, module_variable_block());
    wiring_.module_folder = call_ ? sources_.folder_of(call_) : std::nullopt;
    const bool reads_live = !readers_.empty();
    if (!call_) {
      replace_plain_variable();
      sources_.append(wiring_file, module_call_block(request_.ledger_file, reads_live));
    } else {
      if (!wiring_.module_folder) sources_.set(call_, "source", "\"./revocations\"");
      if (gives_certificates() && !contains(call_->attribute("certificates"), certificates_name))
        sources_.set(call_, "certificates", std::string("local.") + certificates_name);
      for (const auto& input : reads_live ? live_inputs() : Strings()) {
        if (!call_.find(input)) sources_.set(call_, input, "local.certledger_" + input);
      }
      // It puts the module's reads off until the apply, so that no plan shows the list.
      if (const auto waits = call_.find("depends_on")) sources_.remove(waits);
    }
    if (!wiring_.module_folder) wiring_.module_folder = "revocations";
    if (gives_certificates()) {
      define(root_folder,
             locals_block(
                 certificates_name,
                 "After you add a block of certificates, run `certledger adopt --write` again.",
                 combined("merge", exports.certificates, "{}")));
    }
    if (!reads_live) return;
    exports.gateways.insert(exports.gateways.end(), named_in_state_.begin(), named_in_state_.end());
    define(root_folder,
           locals_block(gateways_name, "The gateways, whose live lists the module keeps.",
                        combined("concat", exports.gateways, "[]")));
    for (const auto& block : live_blocks(readers_, call_ ? call_->labels.front() : "revocations"))
      define(root_folder, block);
  }

  Sources& sources_;
  const WiringRequest& request_;
  Source call_;
  bool with_module_ = false;
  std::string root_list_;
  std::map<const hcl::Item*, bool> is_client_;
  std::set<const hcl::Item*> gateways_;
  std::set<std::pair<Path, std::string>> by_hand_;  // Gateways, with the last folder on the way.
  std::map<const hcl::Item*, std::set<std::string>> instances_;  // Of calls that hold a gateway.
  std::set<std::pair<const GatewayKind*, std::string>> readers_;
  Strings named_in_state_;
  std::map<Path, Exports> visited_;
  Wiring wiring_;
};

}  // namespace

Wiring wire(Sources& sources, const WiringRequest& request) {
  return Wirer(sources, request).run();
}

Source find_module_call(Sources& sources) {
  for (const auto& call : sources.all(root_folder, "module")) {
    if (!call->labels.empty() && call.find(terraform::module_variable) && call.find("ledger_file"))
      return call;
  }
  return {};
}

}  // namespace certledger::wiring
