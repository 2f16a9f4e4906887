#pragma once

#include <thread>

#include "bench/net/socket.hpp"
#include "bench/remote/messages.hpp"
#include "bench/remote/permissions.hpp"
#include "bench/support/log.hpp"

namespace beambench::bench {

/// Lets clients in other processes, such as windows, watch a bench. Those with the control key, or without keys
/// those of our own user, also control it. Clients may come and go at any time.
class BenchServer {
public:
    /// Clients' runs and questions use the files, database and backend of `setup`, and on top those of their own
    /// settings that are allowed. The bench must outlive the server. Throws InputError and DeviceError.
    BenchServer(Bench& bench, Setup setup, const Settings::Network& network);

private:
    void serve(const std::stop_token& stop);
    [[nodiscard]] net::Packet answer(const net::Listener::Message& message);
    void obey(const Command& command, bool mayControl, net::Response& response);
    void describe(const net::Request& request, bool mayControl, net::Response& response);
    void leaveOutKnownParts(const net::Stamps& clients, net::Response& response);

    Bench& bench_;
    net::Permissions permissions_;
    std::string whyWatchOnly_;
    net::Listener listener_;
    RepeatedWarning warning_;
    net::Stamps stamps_;
    Snapshot stamped_;                            ///< holds the large parts that the stamps stand for
    std::string stampedHeader_;                   ///< names the run and the shown crate
    std::map<std::string, std::uint64_t> asked_;  ///< how many questions were accepted, by topic
    std::set<std::string> watchersTopics_;
    std::string controller_;  ///< as Snapshot::controller
    std::jthread thread_;
};

/// The bench that a BenchServer serves. The client keeps trying to reach it, and shows an alarm while it cannot.
/// With keys, it uses the folder's control key, or else its watch key. Throws InputError.
[[nodiscard]] std::unique_ptr<Bench> attachToBench(const Settings::Network& network);

}  // namespace beambench::bench
