#include "bench/remote/bench_server.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <utility>

#include "beambench/errors.hpp"
#include "bench/support/host_clock.hpp"
#include "bench/support/log.hpp"

namespace beambench::bench {
namespace {

/// Watchers have topics of their own. On a controller's topic, a question could crowd out an order or end a ramp.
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
      listener_(network, net::Port::Windows, {net::kControl, net::kWatch}),
      thread_([this](const std::stop_token& stop) { serve(stop); }) {
    logInfo("windows can attach with: beambench-gui --attach " + network.address);
}

void BenchServer::serve(const std::stop_token& stop) {
    RepeatedWarning warning;
    while (!stop.stop_requested()) {
        const std::optional<net::Listener::Message> message = listener_.receive(std::chrono::milliseconds(20));
        if (!message) {
            continue;
        }
        try {
            const auto request = net::decode<net::Request>(message->bytes);
            const bool mayControl = message->role == net::kControl;
            net::Response response;
            response.number = request.number;
            if (request.command) {
                obey(*request.command, mayControl, response);
            }
            describe(request, mayControl, response);
            listener_.send(message->peer, net::encode(response));
        } catch (const std::exception& error) {
            warning(fmt::format("from a window: {}", error.what()));
        }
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
    response.unixNs = unixNowNs();
    stamps_.live += std::exchange(live_, now.live) != now.live ? 1U : 0U;
    stamps_.wiggle += std::exchange(wiggle_, now.wiggle) != now.wiggle ? 1U : 0U;
    response.stamps = stamps_;
    if (now.run) {
        now.run->header.crates.clear();
    }
    if (const net::Stamps& has = request.has; has.server == stamps_.server) {
        now.live = has.live == stamps_.live ? nullptr : now.live;
        now.wiggle = has.wiggle == stamps_.wiggle ? nullptr : now.wiggle;
    }
    const auto replies = std::exchange(now.replies, {});
    for (const auto& [topic, place] : request.awaited) {
        const auto found = replies.find(topicOnServer(topic, mayControl));
        if (found != replies.end() && found->second->number >= place) {
            permissions_.noteListedFiles(*found->second);
            now.replies[topic] = found->second;
        }
    }
}

}  // namespace beambench::bench
