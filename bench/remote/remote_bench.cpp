#include <condition_variable>
#include <deque>
#include <future>
#include <utility>

#include "bench/remote/bench_server.hpp"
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

/// One thread asks, for snapshots and for commands alike, so that a snapshot is never older than a command.
class RemoteBench final : public Bench {
public:
    explicit RemoteBench(const Settings::Network& network)
        : caller_(network, net::Port::Windows, roleFor(network)),
          address_(network.address),
          thread_([this](const std::stop_token& stop) { poll(stop); }) {}

    bool send(const Command& command) override {
        std::unique_lock lock(mutex_);
        if (!attached_) {
            refusal_ = silence();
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
            now.alarms.insert(
                now.alarms.begin(),
                {"detached", detachedAt_, silence() + ", so what is shown may be old",
                 "Check that it runs with --serve, and the address, keys and version", true, !wasAttached_});
        }
        return now;
    }

private:
    [[nodiscard]] std::string silence() const { return "no bench answers at " + address_; }

    std::optional<net::Response> ask(const std::optional<Command>& command, const std::stop_token& stop) {
        if (!caller_.send(net::encode(net::Request{++asked_, command, stamps_, awaited_}))) {
            return std::nullopt;
        }
        for (const auto end = Clock::now() + kPatience; Clock::now() < end && !stop.stop_requested();) {
            try {
                const std::optional<std::string> bytes = caller_.receive(kPeriod);
                if (auto response = bytes ? net::decode<net::Response>(*bytes) : net::Response{};
                    response.number == asked_) {
                    return response;
                }
            } catch (const std::exception& error) {
                warning_(error.what());
            }
        }
        return std::nullopt;
    }

    /// Other windows ask too, but a reply's number must count only this one's questions.
    void takeReplies(const std::optional<Command>& command, const net::Response& response) {
        const auto answer = [&](const std::string& topic, Reply reply) {
            reply.number = questions_[topic];
            replies_[topic] = std::make_shared<const Reply>(std::move(reply));
            awaited_.erase(topic);
        };
        while (response.stamps.server != stamps_.server && !awaited_.empty()) {
            answer(std::string(awaited_.begin()->first), {.error = "the bench was restarted before it answered"});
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
        if (response.stamps.server == stamps_.server) {
            now.live = response.stamps.live == stamps_.live ? snapshot_.live : now.live;
            now.wiggle = response.stamps.wiggle == stamps_.wiggle ? snapshot_.wiggle : now.wiggle;
        }
        now.replies = replies_;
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
            std::optional<net::Response> response = ask(command, stop);
            lock.lock();
            if (response) {
                takeReplies(command, *response);
                take(*response);
            }
            if (std::exchange(attached_, response.has_value()) && !response) {
                detachedAt_ = db::utcNow();
            }
            if (command) {
                refusal_ = response ? response->refusal : silence();
                commands_.front().second.set_value(response && response->accepted);
                commands_.pop_front();
            }
            changed_.wait_for(lock, stop, kPeriod, [&] { return !commands_.empty(); });
        }
    }

    // The thread's own.
    net::Caller caller_;
    net::Stamps stamps_;
    std::uint64_t asked_ = 0;
    std::map<std::string, std::uint64_t> questions_;
    std::map<std::string, std::uint64_t> awaited_;
    std::map<std::string, std::shared_ptr<const Reply>> replies_;
    RepeatedWarning warning_;

    std::string address_;
    mutable std::mutex mutex_;
    std::condition_variable_any changed_;
    std::deque<std::pair<Command, std::promise<bool>>> commands_;
    Snapshot snapshot_;
    std::string refusal_;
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
