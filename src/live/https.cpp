#include "live/https.hpp"

#include <curl/curl.h>
#include <dlfcn.h>
#include <fmt/format.h>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "system/paths.hpp"
#include "system/process.hpp"

namespace certledger::live {
namespace {

#ifdef __APPLE__
constexpr const char* curl_file = "libcurl.4.dylib";
#else
constexpr const char* curl_file = "libcurl.so.4";
#endif
constexpr long connect_seconds = 15;

// libcurl brings twenty more libraries, which would double the time that every command takes to
// start. So it is loaded by the first request.
class Curl {
  void* library_ = dlopen(curl_file, RTLD_NOW | RTLD_LOCAL);

  template <typename Function>
  Function* find(const char* name) const {
    void* found = library_ == nullptr ? nullptr : dlsym(library_, name);
    if (found != nullptr) return reinterpret_cast<Function*>(found);
    throw Error(Status::cannot_check,
                {failure("no-libcurl", fmt::format("cannot load {}, which Azure needs", curl_file),
                         "install libcurl, as with `apt-get install libcurl4`")});
  }

 public:
  Curl() { find<decltype(curl_global_init)>("curl_global_init")(CURL_GLOBAL_DEFAULT); }

  decltype(&curl_easy_init) open = find<decltype(curl_easy_init)>("curl_easy_init");
  decltype(&curl_easy_cleanup) close = find<decltype(curl_easy_cleanup)>("curl_easy_cleanup");
  decltype(&curl_easy_reset) reset = find<decltype(curl_easy_reset)>("curl_easy_reset");
  decltype(&curl_easy_setopt) set = find<decltype(curl_easy_setopt)>("curl_easy_setopt");
  decltype(&curl_easy_getinfo) get = find<decltype(curl_easy_getinfo)>("curl_easy_getinfo");
  decltype(&curl_easy_perform) perform = find<decltype(curl_easy_perform)>("curl_easy_perform");
  decltype(&curl_easy_strerror) explain = find<decltype(curl_easy_strerror)>("curl_easy_strerror");
  decltype(&curl_slist_append) append = find<decltype(curl_slist_append)>("curl_slist_append");
  decltype(&curl_slist_free_all) free = find<decltype(curl_slist_free_all)>("curl_slist_free_all");
};

const Curl& curl() {
  static const Curl loaded;
  return loaded;
}

// The portable archive's libcurl knows only where Debian keeps its roots.
std::string trusted_roots() {
  for (const char* name : {"REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE"}) {
    if (auto path = sys::environment(name)) return *path;
  }
  for (const char* path : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                           "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (sys::is_file(path)) return path;
  }
  return "";
}

void trust(CURL* session, const std::string& roots) {
  if (roots.empty()) return;
  const char* file = sys::is_directory(roots) ? nullptr : roots.c_str();
  const char* directory = file == nullptr ? roots.c_str() : nullptr;
  for (const auto option : {CURLOPT_CAINFO, CURLOPT_PROXY_CAINFO})
    curl().set(session, option, file);
  for (const auto option : {CURLOPT_CAPATH, CURLOPT_PROXY_CAPATH})
    curl().set(session, option, directory);
}

std::size_t take_body(char* bytes, std::size_t, std::size_t count, void* reply) {
  auto& body = static_cast<HttpReply*>(reply)->body;
  if (body.size() + count > limits::input_bytes) return 0;
  body.append(bytes, count);
  return count;
}

std::size_t take_header(char* bytes, std::size_t, std::size_t count, void* reply) {
  auto& headers = static_cast<HttpReply*>(reply)->headers;
  const std::string_view line(bytes, count);
  if (line.starts_with("HTTP/")) {
    headers.clear();  // Those were a proxy's.
  } else if (const auto colon = line.find(':'); colon != std::string_view::npos) {
    headers[lower(line.substr(0, colon))] = trim(line.substr(colon + 1));
  }
  return count;
}

int abort_if_interrupted(void*, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
  return sys::HeldInterrupts::pending() ? 1 : 0;
}

// A resource group's name may have letters of any script.
std::string percent_encoded(std::string_view url) {
  std::string encoded;
  for (const char c : url) {
    const auto byte = static_cast<unsigned char>(c);
    encoded += byte > ' ' && byte < 0x7F ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return encoded;
}

// libcurl's longer message may quote a proxy's address, with its password.
void note_failure(HttpReply& reply, CURL* session, CURLcode code, const std::string& roots) {
  long sent = 0;
  curl_off_t ready_at = 0;
  curl().get(session, CURLINFO_REQUEST_SIZE, &sent);
  curl().get(session, CURLINFO_PRETRANSFER_TIME_T, &ready_at);
  using enum HttpReply::Failure;
  reply = {.failure = sent != 0 && ready_at != 0 ? unanswered : unsent,
           .reason = curl().explain(code)};
  if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE) {
    reply.failure = untrusted;
    reply.reason += roots.empty() ? ", and no trusted CAs were found" : ", by the CAs in " + roots;
  }
}

}  // namespace

std::string HttpReply::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

HttpReply Https::send(const HttpRequest& request, std::int64_t time_limit_seconds) {
  sys::stop_if_interrupted();
  if (!lower(request.url).starts_with("https://"))
    return {.failure = HttpReply::Failure::untrusted, .reason = "its address is not https"};
  const auto& library = curl();
  if (!session_) session_ = {library.open(), library.close};
  CURL* session = session_.get();

  // Without the first, libcurl waits a second for leave to send a long body.
  const std::shared_ptr<curl_slist> headers(library.append(nullptr, "Expect:"), library.free);
  for (const auto& header : request.headers) library.append(headers.get(), header.c_str());
  HttpReply reply;
  const auto roots = trusted_roots();
  trust(session, roots);
  library.set(session, CURLOPT_URL, percent_encoded(request.url).c_str());
  library.set(session, CURLOPT_CUSTOMREQUEST, request.method.c_str());
  if (request.method == "PUT" || request.method == "POST") {
    library.set(session, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
    library.set(session, CURLOPT_POSTFIELDS, request.body.c_str());
    // libcurl would send it again by itself if a kept connection broke.
    library.set(session, CURLOPT_FRESH_CONNECT, 1L);
  }
  library.set(session, CURLOPT_HTTPHEADER, headers.get());
  library.set(session, CURLOPT_USERAGENT, "certledger/" CERTLEDGER_VERSION);
  library.set(session, CURLOPT_NOSIGNAL, 1L);
  library.set(session, CURLOPT_CONNECTTIMEOUT, connect_seconds);
  library.set(session, CURLOPT_TIMEOUT, static_cast<long>(time_limit_seconds));
  library.set(session, CURLOPT_WRITEFUNCTION, take_body);
  library.set(session, CURLOPT_WRITEDATA, &reply);
  library.set(session, CURLOPT_HEADERFUNCTION, take_header);
  library.set(session, CURLOPT_HEADERDATA, &reply);
  library.set(session, CURLOPT_XFERINFOFUNCTION, abort_if_interrupted);
  library.set(session, CURLOPT_NOPROGRESS, 0L);

  if (const auto code = library.perform(session); code == CURLE_OK) {
    library.get(session, CURLINFO_RESPONSE_CODE, &reply.status);
  } else {
    note_failure(reply, session, code, roots);
  }
  // The connection outlives what the options point to.
  library.reset(session);
  if (reply.failure != HttpReply::Failure::none) sys::stop_if_interrupted();
  return reply;
}

}  // namespace certledger::live
