#pragma once

#include <memory>

#include "bench/api/bench.hpp"

namespace beambench::bench {

/// Serves a bench's status at /, and its counters at /metrics. It changes nothing, and serves no file.
///
/// One thread serves all clients and waits for none, so an idle or slow client delays nobody.
class WebServer {
public:
    /// With more clients than this the oldest is dropped, so that they cannot use up the file descriptors that a
    /// run needs.
    static constexpr unsigned kMostClients = 128;

    /// The bench must outlive it. Throws InputError and DeviceError.
    WebServer(const Bench& bench, const std::string& address);
    WebServer(const WebServer&) = delete;
    WebServer& operator=(const WebServer&) = delete;
    ~WebServer();

private:
    class Daemon;
    std::unique_ptr<Daemon> daemon_;
};

}  // namespace beambench::bench
