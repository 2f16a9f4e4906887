#pragma once

#include "bench/bench.hpp"

struct mg_context;

namespace beambench::bench {

/// A bench's status at /, and its counters at /metrics. It changes nothing, and serves no file.
class WebServer {
public:
    /// The bench must outlive it. Throws InputError and DeviceError.
    WebServer(const Bench& bench, const std::string& address);
    WebServer(const WebServer&) = delete;
    WebServer& operator=(const WebServer&) = delete;
    ~WebServer();

private:
    const Bench& bench_;
    mg_context* context_ = nullptr;
};

}  // namespace beambench::bench
