#include "bench/remote/bench_server.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <utility>

#include "beambench/errors.hpp"
#include "bench/net/protocol.hpp"
#include "bench/support/host_clock.hpp"
#include "bench/support/log.hpp"

namespace beambench::bench {
namespace {

/// Watchers have topics of their own. On a controlling client's topic, a watcher's question could replace a
/// waiting one, or end a ramp of the bias.
std::string topicOnServer(const std::string& topic, bool mayControl) {
    return mayControl ? topic : "watch/" + topic;
}

}  // namespace

BenchServer::BenchServer(Bench& bench, Setup setup, const Settings::Network& network)
    : bench_(bench),
      permissions_(std::move(setup)),
      whyWatchOnly_(network.keys.empty() ? fmt::format("you may only watch: without keys, only {} controls this "
                                                       "bench. To share it, make keys with `beambench keys`",
                                                       userName(geteuid()))
                                         : "this key may only watch"),
      listener_(network, net::Port::Clients, {net::kControl, net::kWatch}),
      stamps_{.server = net::freshToken()},
      thread_([this](const std::stop_token& stop) { serve(stop); }) {
    logInfo("windows can attach with: beambench-gui --attach " + network.address);
}

void BenchServer::serve(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
        if (const std::optional<net::Listener::Message> message =
                listener_.receive(std::chrono::milliseconds(20))) {
            listener_.send(message->peer, answer(*message));
        }
    }
}

net::Packet BenchServer::answer(const net::Listener::Message& message) {
    try {
        const net::Request request = net::decodeRequest(message.packet);
        const bool mayControl = message.role == net::kControl;
        net::Response response;
        response.number = request.number;
        if (request.command) {
            obey(*request.command, mayControl, response);
            if (response.accepted && net::takesControl(*request.command)) {
                constexpr std::size_t kLongestSender = 80;
                controller_ =
                    request.sender.empty() ? "a client without a name" : request.sender.substr(0, kLongestSender);
            }
        }
        describe(request, mayControl, response);
        return net::encode(response);
    } catch (const net::WrongVersion& error) {
        warning_(fmt::format("a client is refused: {}", error.what()));
        return net::refusalOf(error);
    } catch (const std::exception& error) {
        warning_(fmt::format("cannot answer a client: {}", error.what()));
        return net::encode(net::Response{.refusal = error.what()});
    }
}

void BenchServer::obey(const Command& command, bool mayControl, net::Response& response) {
    constexpr std::size_t kMostWatchersTopics = 24;  // the bench has room for 64 in all
    if (!mayControl && !net::onlyLooks(command)) {
        response.refusal = whyWatchOnly_;
        return;
    }
    Command admitted;
    try {
        admitted = permissions_.admit(command);
    } catch (const InputError& error) {
        response.refusal = error.what();
        return;
    }
    Ask* ask = std::get_if<Ask>(&admitted);
    if (ask != nullptr && !mayControl) {
        ask->topic = topicOnServer(ask->topic, mayControl);
        if (watchersTopics_.size() >= kMostWatchersTopics && !watchersTopics_.contains(ask->topic)) {
            response.refusal = "watchers have asked about too many topics";
            return;
        }
        watchersTopics_.insert(ask->topic);
    }
    response.accepted = bench_.send(admitted);
    response.place = ask != nullptr && response.accepted ? ++asked_[ask->topic] : 0;
}

void BenchServer::describe(const net::Request& request, bool mayControl, net::Response& response) {
    Snapshot& now = response.snapshot = bench_.snapshot();
    now.watchOnly = !mayControl;
    now.controller = controller_;
    response.unixNs = unixNowNs();
    leaveOutKnownParts(request.has, response);
    const auto replies = std::exchange(now.replies, {});
    for (const auto& [topic, place] : request.awaited) {
        const auto found = replies.find(topicOnServer(topic, mayControl));
        if (found != replies.end() && found->second->number >= place) {
            permissions_.noteListedFiles(*found->second);
            now.replies[topic] = found->second;
        }
    }
}

void BenchServer::leaveOutKnownParts(const net::Stamps& clients, net::Response& response) {
    Snapshot& now = response.snapshot;
    const auto clientHas = [&](std::uint64_t net::Stamps::* stamp, auto& stamped, const auto& present) {
        stamps_.*stamp += std::exchange(stamped, present) != present ? 1U : 0U;
        return clients.server == stamps_.server && clients.*stamp == stamps_.*stamp;
    };
    const auto leaveOutIfKnown = [&](std::uint64_t net::Stamps::* stamp, auto part) {
        if (clientHas(stamp, stamped_.*part, now.*part)) {
            now.*part = nullptr;
        }
    };
    leaveOutIfKnown(&net::Stamps::live, &Snapshot::live);
    leaveOutIfKnown(&net::Stamps::wiggle, &Snapshot::wiggle);
    leaveOutIfKnown(&net::Stamps::history, &Snapshot::history);
    leaveOutIfKnown(&net::Stamps::procedure, &Snapshot::procedure);
    leaveOutIfKnown(&net::Stamps::histograms, &Snapshot::histograms);

    const std::string header = now.run ? fmt::format("{} {}", now.run->header.identity, now.run->shownCrate) : "";
    response.hasRunHeader = !clientHas(&net::Stamps::runHeader, stampedHeader_, header);
    if (now.run) {
        // The constants of all crates would take megabytes, and a client shows one crate at a time.
        const std::uint32_t shown = now.run->shownCrate;
        std::erase_if(now.run->header.crates, [&](const db::CrateEntry& crate) { return crate.number != shown; });
    }
    response.stamps = stamps_;
}

}  // namespace beambench::bench
