#include "bench/remote/messages.hpp"

#include <fmt/core.h>

#include "bench/multicrate/status_fields.hpp"
#include "bench/net/protocol.hpp"
#include "bench/remote/client_fields.hpp"

namespace beambench::bench::net {

static void linkFields(Fields& field, Stamps& stamps) {
    field("server", stamps.server);
    field("run_header", stamps.runHeader);
    field("live", stamps.live);
    field("wiggle", stamps.wiggle);
    field("history", stamps.history);
    field("procedure", stamps.procedure);
    field("histograms", stamps.histograms);
}

static void linkFields(Fields& field, Request& request) {
    field("number", request.number);
    field("command", request.command);
    field("has", request.has);
    field("awaited", request.awaited);
    field("sender", request.sender);
}

static void linkFields(Fields& field, Response& response) {
    field("number", response.number);
    field("accepted", response.accepted);
    field("refusal", response.refusal);
    field("unix_ns", response.unixNs);
    field("place", response.place);
    field("stamps", response.stamps);
    field("snapshot", response.snapshot);
    std::optional<RunStatus>& run = response.snapshot.run;
    std::optional<db::RunHeader> header;
    if (run && response.hasRunHeader && !field.isReading()) {
        header = run->header;
    }
    field("run_header", header);
    if (field.isReading()) {
        response.hasRunHeader = run && header;
        if (run && header) {
            run->header = std::move(*header);
            requireChannelsFitHeader(*run);
        }
    }
}

Packet encode(const Request& request) {
    Packet packet = encodeAs("Request", request);
    if (packet.head.size() > kMostRequestBytes) {
        throw InputError(
            fmt::format("a message is too long: the command has {} bytes, and a server takes at most {}",
                        packet.head.size(), kMostRequestBytes));
    }
    return packet;
}

Packet encode(const Response& response) {
    return encodeAs("Response", response);
}

Request decodeRequest(const Packet& packet) {
    return decodeAs<Request>("Request", packet);
}

Response decodeResponse(const Packet& packet) {
    return decodeAs<Response>("Response", packet);
}

void sendSnapshot(Cluster& cluster, int to, const Snapshot& snapshot) {
    sendPacket(cluster, to, encode(Response{.snapshot = snapshot}));
}

Snapshot receiveSnapshot(Cluster& cluster, int from) {
    return decodeResponse(receivePacket(cluster, from)).snapshot;
}

}  // namespace beambench::bench::net
