// Requests over verified TLS: the only libcurl. A redirect is an answer, and is never followed.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "base/text.hpp"

namespace certledger::live {

struct HttpRequest {
  std::string method;
  std::string url;
  Strings headers;  // Each as "Name: value".
  std::string body;
};

struct HttpReply {
  enum class Failure : std::uint8_t {
    none,
    unsent,
    unanswered,  // The server may have acted on it.
    untrusted,   // The server's certificate could not be verified.
  };
  Failure failure = Failure::none;
  std::string reason;  // For a failure. It holds no part of the request.
  long status = 0;
  std::map<std::string, std::string> headers;  // By name, in lower case.
  std::string body;

  [[nodiscard]] bool succeeded() const { return status >= 200 && status < 300; }
  [[nodiscard]] std::string header(const std::string& name) const;
};

// Keeps its connections open, for one thread. It takes its proxy and its CAs from the variables
// that az reads.
class Https {
 public:
  HttpReply send(const HttpRequest& request, std::int64_t time_limit_seconds);

 private:
  std::shared_ptr<void> session_;
};

}  // namespace certledger::live
