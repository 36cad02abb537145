#include "cli/crl_options.hpp"

namespace certledger::cli {

Options crl_place_options(live::CrlOptions& target) {
  return {value("--crl", "FILE", "The CRL that a server such as OpenVPN reads", target.file)
              .with_setting(Setting::crl),
          value("--crl-variable", "NAME", "The variable through which Terraform delivers the CRL",
                target.variable)
              .with_setting(Setting::crl_variable)};
}

Options crl_options(live::CrlOptions& target) {
  return joined(
      crl_place_options(target),
      {values("--ca", "FILE", "A CA's certificate, if the state lacks it", target.ca_files),
       values("--ca-key", "FILE", "A CA's private key for the CRL, if the state lacks it",
              target.key_files)});
}

live::CrlOptions with_passwords(live::CrlOptions options, Context& context) {
  options.password_for = [&inputs = context.inputs](const std::string& file) {
    return inputs.password_for(file);
  };
  return options;
}

}  // namespace certledger::cli
