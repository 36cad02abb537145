// The auditor's report, as text, Markdown, CSV or JSON.
#pragma once

#include <string>
#include <string_view>

#include "checkout/report.hpp"
#include "cli/console.hpp"

namespace certledger::cli {

constexpr const char* date_legend =
    "A starred date is only its signer's claim. One with \"by\" is when an earlier event was "
    "found. The others are in the certificate.";
std::string date_in_words(const access::Event& event);

void show_audit(const checkout::Audit& audit, std::string_view format, Console& console);

}  // namespace certledger::cli
