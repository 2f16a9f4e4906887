#include <asio/ip/host_name.hpp>
#include <fmt/core.h>

#include <condition_variable>
#include <deque>
#include <future>
#include <utility>

#include "bench/calibration/calibration.hpp"
#include "bench/net/protocol.hpp"
#include "bench/remote/bench_server.hpp"
#include "bench/remote/client_fields.hpp"
#include "bench/support/host_clock.hpp"
#include "bench/support/log.hpp"
#include "db/utc.hpp"

namespace beambench::bench {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kPeriod{30};
constexpr std::chrono::milliseconds kPatience{2000};

std::string_view roleFor(const Settings::Network& network) {
    std::error_code absent;
    return std::filesystem::exists(net::keyFile(network.keys, net::kControl), absent) ? net::kControl
                                                                                      : net::kWatch;
}

/// One thread sends all requests, with or without a command, so that a snapshot is never older than the last
/// command.
class RemoteBench final : public Bench {
public:
    explicit RemoteBench(const Settings::Network& network)
        : caller_(network, net::Port::Clients, roleFor(network)),
          address_(network.address),
          thread_([this](const std::stop_token& stop) { poll(stop); }) {}

    bool send(const Command& command) override {
        std::unique_lock lock(mutex_);
        if (!attached_) {
            refusal_ = whyDetached();
            return false;
        }
        try {
            std::ignore = net::decodeRequest(net::encode(net::Request{.command = command}));
        } catch (const InputError& error) {
            // The server could not read it, and would close the connection if it is too long.
            refusal_ = error.what();
            return false;
        }
        std::future<bool> accepted = commands_.emplace_back(command, std::promise<bool>()).second.get_future();
        changed_.notify_all();
        lock.unlock();
        return accepted.get();
    }

    [[nodiscard]] Snapshot snapshot() const override {
        const std::scoped_lock lock(mutex_);
        Snapshot now = snapshot_;
        now.attachedTo = address_;
        now.refusal = refusal_;
        if (!attached_) {
            now.watchOnly = true;
            now.isStale = true;
            now.alarms.insert(
                now.alarms.begin(),
                {"detached", detachedAt_, whyDetached() + (wasAttached_ ? ", so what is shown may be old" : ""),
                 "Check that the bench runs with --serve, and that both ends have the same address, "
                 "keys and version",
                 true, !wasAttached_});
        }
        return now;
    }

private:
    /// The caller holds the mutex.
    [[nodiscard]] std::string whyDetached() const {
        return problem_.empty() ? "no bench answers at " + address_
                                : fmt::format("cannot talk to the bench at {}: {}", address_, problem_);
    }

    /// Nothing if the server is silent. Throws InputError if it does not let us in, or if either end cannot
    /// understand the other.
    std::optional<net::Response> ask(const std::optional<Command>& command, const std::stop_token& stop) {
        if (!caller_.send(net::encode(net::Request{++asked_, command, stamps_, awaited_, sender_}))) {
            if (!caller_.refusal().empty()) {
                throw InputError(caller_.refusal());
            }
            return std::nullopt;
        }
        for (const auto end = Clock::now() + kPatience; Clock::now() < end && !stop.stop_requested();) {
            if (const std::optional<net::Packet> packet = caller_.receive(kPeriod)) {
                net::Response response = net::decodeResponse(*packet);
                if (response.number == 0) {
                    throw InputError(response.refusal);
                }
                if (response.number == asked_) {
                    restoreKnownParts(response);
                    return response;
                }
            }
        }
        return std::nullopt;
    }

    /// Puts back the parts that the server left out because this client has them. Only this thread changes
    /// snapshot_.
    void restoreKnownParts(net::Response& response) const {
        Snapshot& now = response.snapshot;
        const auto restore = [&](std::uint64_t net::Stamps::* stamp, auto part) {
            if (response.stamps.server == stamps_.server && response.stamps.*stamp == stamps_.*stamp) {
                now.*part = snapshot_.*part;
            }
        };
        restore(&net::Stamps::live, &Snapshot::live);
        restore(&net::Stamps::wiggle, &Snapshot::wiggle);
        restore(&net::Stamps::history, &Snapshot::history);
        restore(&net::Stamps::procedure, &Snapshot::procedure);
        restore(&net::Stamps::histograms, &Snapshot::histograms);
        if (now.run) {
            if (!response.hasRunHeader && snapshot_.run) {
                now.run->header = snapshot_.run->header;
            }
            net::requireChannelsFitHeader(*now.run);
        }
    }

    /// The server numbers replies over all its clients. Our caller expects them to count only its own questions.
    void answer(const std::string& topic, Reply reply) {
        reply.number = questions_[topic];
        replies_[topic] = std::make_shared<const Reply>(std::move(reply));
        awaited_.erase(topic);
    }

    void giveUpQuestions(const std::string& why) {
        while (!awaited_.empty()) {
            answer(std::string(awaited_.begin()->first), {.error = why});
        }
    }

    void takeReplies(const std::optional<Command>& command, const net::Response& response) {
        if (response.stamps.server != stamps_.server) {
            giveUpQuestions("the bench was restarted before it answered");
        }
        for (const auto& [topic, reply] : response.snapshot.replies) {
            if (reply && awaited_.contains(topic)) {
                answer(topic, *reply);
            }
        }
        if (const Ask* asked = command && response.accepted ? std::get_if<Ask>(&*command) : nullptr) {
            ++questions_[asked->topic];
            awaited_[asked->topic] = response.place;
        }
    }

    void take(net::Response& response) {
        Snapshot& now = response.snapshot;
        now.replies = replies_;
        now.controller = now.controller == sender_ ? fmt::format("you ({})", sender_) : now.controller;
        now.clockAheadMs = (response.unixNs / 1'000'000) - (unixNowNs() / 1'000'000);
        stamps_ = response.stamps;
        snapshot_ = std::move(now);
        wasAttached_ = true;
    }

    void poll(const std::stop_token& stop) {
        std::unique_lock lock(mutex_);
        while (!stop.stop_requested()) {
            const auto command = commands_.empty() ? std::nullopt : std::optional(commands_.front().first);
            lock.unlock();
            std::optional<net::Response> response;
            std::string problem;
            try {
                response = ask(command, stop);
            } catch (const std::exception& error) {
                problem = error.what();
                // The cause may be a reply that is too large, which would fail again for as long as it is awaited.
                giveUpQuestions(problem);
            }
            lock.lock();
            if (std::exchange(problem_, problem) != problem && !problem.empty()) {
                logWarning(whyDetached());
            }
            if (response) {
                takeReplies(command, *response);
                take(*response);
            }
            if (std::exchange(attached_, response.has_value()) && !response) {
                detachedAt_ = db::utcNow();
            }
            if (command) {
                refusal_ = response ? response->refusal : whyDetached();
                commands_.front().second.set_value(response && response->accepted);
                commands_.pop_front();
            }
            // Each further command would keep its sender waiting just as long.
            for (; !response && !commands_.empty(); commands_.pop_front()) {
                refusal_ = whyDetached();
                commands_.front().second.set_value(false);
            }
            changed_.wait_for(lock, stop, problem.empty() ? kPeriod : kPatience,
                              [&] { return !commands_.empty(); });
        }
    }

    // Only the polling thread uses these.
    net::Caller caller_;
    std::string sender_ = fmt::format("{}@{}", loginName(), asio::ip::host_name());
    net::Stamps stamps_;
    std::uint64_t asked_ = 0;
    std::map<std::string, std::uint64_t> questions_;
    std::map<std::string, std::uint64_t> awaited_;
    std::map<std::string, std::shared_ptr<const Reply>> replies_;

    std::string address_;
    mutable std::mutex mutex_;
    std::condition_variable_any changed_;
    std::deque<std::pair<Command, std::promise<bool>>> commands_;
    Snapshot snapshot_;
    std::string refusal_;
    std::string problem_;  ///< why the last exchange failed; empty if it did not, or if the server was silent
    bool attached_ = false;
    bool wasAttached_ = false;
    std::string detachedAt_ = db::utcNow();
    std::jthread thread_;
};

}  // namespace

std::unique_ptr<Bench> attachToBench(const Settings::Network& network) {
    return std::make_unique<RemoteBench>(network);
}

}  // namespace beambench::bench
