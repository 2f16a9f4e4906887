#pragma once

// What clients and the server say to each other; client.proto explains each member. A client asks again and again,
// and is told the whole state, so either end can be restarted at any time.

#include "bench/api/bench.hpp"
#include "bench/net/packet.hpp"
#include "bench/support/cluster.hpp"

namespace beambench::bench::net {

/// Version numbers for the large parts of a snapshot, which are sent only when they are new.
struct Stamps {
    std::uint64_t server = 0;
    std::uint64_t runHeader = 0;
    std::uint64_t live = 0;
    std::uint64_t wiggle = 0;
    std::uint64_t history = 0;
    std::uint64_t procedure = 0;
    std::uint64_t histograms = 0;
};

struct Request {
    std::uint64_t number = 0;
    std::optional<Command> command;
    Stamps has;
    std::map<std::string, std::uint64_t> awaited;  ///< the places of the unanswered questions, by topic
    std::string sender;
};

struct Response {
    std::uint64_t number = 0;
    bool accepted = false;
    std::string refusal;
    std::int64_t unixNs = 0;
    std::uint64_t place = 0;
    Stamps stamps;
    Snapshot snapshot;
    bool hasRunHeader = true;  ///< whether the header of the snapshot's run travels too
};

// All of these throw InputError.
[[nodiscard]] Packet encode(const Request& request);
[[nodiscard]] Packet encode(const Response& response);
[[nodiscard]] Request decodeRequest(const Packet& packet);
[[nodiscard]] Response decodeResponse(const Packet& packet);

/// Between the ranks of an MPI job.
void sendSnapshot(Cluster& cluster, int to, const Snapshot& snapshot);
[[nodiscard]] Snapshot receiveSnapshot(Cluster& cluster, int from);

}  // namespace beambench::bench::net
