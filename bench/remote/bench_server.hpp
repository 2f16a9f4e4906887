#pragma once

#include <thread>

#include "bench/multicrate/messages.hpp"
#include "bench/multicrate/permissions.hpp"
#include "bench/net/socket.hpp"

namespace beambench::bench {

/// Lets windows in other processes watch a bench. Those with the control key, or without keys those of our own
/// user, also control it. They may come and go.
class BenchServer {
public:
    /// Their runs and inquiries use the files, database and backend of `setup`, with those of their
    /// own settings that are allowed. The bench must outlive the server. Throws InputError and DeviceError.
    BenchServer(Bench& bench, Setup setup, const Settings::Network& network);

private:
    void serve(const std::stop_token& stop);
    void obey(const Command& command, bool mayControl, net::Response& response);
    void describe(const net::Request& request, bool mayControl, net::Response& response);

    Bench& bench_;
    net::Permissions permissions_;
    std::string whyWatchOnly_;
    net::Listener listener_;
    net::Stamps stamps_{.server = net::freshToken()};
    std::shared_ptr<const LiveFill> live_;
    std::shared_ptr<const LiveWiggle> wiggle_;
    std::map<std::string, std::uint64_t> asked_;
    std::set<std::string> watchersTopics_;
    std::jthread thread_;
};

/// The bench that a BenchServer serves. It keeps trying to reach it, and has an alarm while it cannot. With keys,
/// it uses the folder's control key, or else its watch key. Throws InputError.
[[nodiscard]] std::unique_ptr<Bench> attachToBench(const Settings::Network& network);

}  // namespace beambench::bench
