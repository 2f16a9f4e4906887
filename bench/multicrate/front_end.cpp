#include "bench/multicrate/front_end.hpp"

#include <fmt/format.h>

#include <utility>

#include "beambench/errors.hpp"
#include "bench/alarms/alarm_board.hpp"
#include "bench/multicrate/crate_supervisor.hpp"
#include "bench/multicrate/front_end_settings.hpp"
#include "bench/multicrate/outbox.hpp"
#include "bench/net/protocol.hpp"
#include "bench/net/socket.hpp"
#include "bench/settings/crates.hpp"
#include "engine/cuda/device.hpp"

namespace beambench::bench {
namespace {

using Clock = std::chrono::steady_clock;

/// A front end's part in one run.
class FrontEndRun {
public:
    FrontEndRun(const net::RunOrder& order, const Settings& settings, const Setup& setup, std::uint32_t number,
                std::uint64_t process)
        : run_(order.run), headersWanted_(cratesOf(settings, number)) {
        const RunRequest request{.setup = setup, .fills = order.fills};
        for (const std::uint32_t crate : cratesOf(settings, number)) {
            Outbox& outbox = outboxes_
                                 .try_emplace(crate, net::FragmentMessage{process, run_, crate},
                                              std::size_t{settings.experiment.queueMb} * 1'000'000)
                                 .first->second;
            CrateSupervisor::Task task{forCrate(settings, crate), request, order.liveFills,
                                       gpuFor(settings.experiment, supervisors_.size())};
            task.claimsCrate = true;
            supervisors_.try_emplace(
                crate, std::move(task),
                [&outbox](std::uint64_t epoch, const Fragment& fragment) { outbox.post(epoch, fragment); });
        }
    }

    FrontEndRun(const FrontEndRun&) = delete;
    FrontEndRun& operator=(const FrontEndRun&) = delete;
    ~FrontEndRun() { halt(); }

    [[nodiscard]] std::uint64_t run() const { return run_; }

    void stop() {
        for (auto& [crate, supervisor] : supervisors_) {
            supervisor.stop();
        }
    }

    void follow(const net::RunOrder& order) {
        shown_ = order.shown;
        headersWanted_ = order.headersWanted;
        for (auto& [crate, outbox] : outboxes_) {
            const auto taken = order.taken.find(crate);
            outbox.confirm(order.done ? UINT64_MAX : (taken != order.taken.end() ? taken->second : 0));
        }
        if (order.stop) {
            stop();
        }
    }

    void flush(net::Caller& caller) {
        for (auto& [crate, outbox] : outboxes_) {
            sent_[crate] = outbox.flush([&](const net::Packet& packet) { return caller.send(packet); });
        }
    }

    void describe(net::Heartbeat& heartbeat) {
        heartbeat.run = run_;
        for (const auto& [crate, supervisor] : supervisors_) {
            CrateReport& own =
                heartbeat.crates.emplace_back(net::Heartbeat::Crate{supervisor.report(), sent_[crate]}).report;
            own.header = std::ranges::count(headersWanted_, crate) > 0 ? own.header : nullptr;
            own.ended = own.ended && outboxes_.at(crate).counts().first == sent_[crate];
            if (const std::shared_ptr<FragmentSource> pipeline =
                    crate == shown_.crate ? supervisor.pipeline() : nullptr) {
                pipeline->show(shown_);
                heartbeat.live = ifNew(pipeline->latestFill(), live_);
                heartbeat.wiggle = ifNew(pipeline->latestWiggle(false), wiggle_);
            }
        }
    }

    void close(FrontEndCounters& counters) {
        halt();
        ++counters.runs;
        for (const auto& [crate, outbox] : outboxes_) {
            const auto [made, confirmed] = outbox.counts();
            counters.made += made;
            counters.confirmed += confirmed;
            counters.unconfirmed += made - confirmed;
        }
    }

private:
    template <class T>
    static std::shared_ptr<T> ifNew(const std::shared_ptr<T>& latest, std::shared_ptr<T>& sent) {
        return std::exchange(sent, latest) != latest ? latest : nullptr;
    }

    void halt() {
        stop();
        for (auto& [crate, outbox] : outboxes_) {
            outbox.abandon();
        }
        supervisors_.clear();
    }

    std::uint64_t run_;
    Shown shown_;
    std::vector<std::uint32_t> headersWanted_;
    std::shared_ptr<const LiveFill> live_;
    std::shared_ptr<const LiveWiggle> wiggle_;
    std::map<std::uint32_t, std::uint64_t> sent_;
    std::map<std::uint32_t, Outbox> outboxes_;
    std::map<std::uint32_t, CrateSupervisor> supervisors_;
};

class FrontEnd {
public:
    FrontEnd(const Setup& setup, std::uint32_t number)
        : setup_(setup),
          host_(loadSettings(setup.settingsFile, setup.assignments)),
          number_(number),
          caller_(host_.network, net::Port::FrontEnds, net::kFrontEnd) {
        if (!host_.experiment.frontEnds.empty()) {
            static_cast<void>(cratesOf(host_, number));
        }
        cuda::chooseGpuFor(setup.backend, gpuFor(host_.experiment, 0));
        static_cast<void>(calo::chooseBackend(setup.backend));
        // Create or migrate the database now, so that the crates do not all try at once.
        static_cast<void>(db::Database(setup.database));
        logInfo(fmt::format("front end {}: waiting for a run at {}", number, host_.network.address));
    }

    FrontEndCounters serve(std::optional<std::uint64_t> runs, const std::function<bool()>& isInterrupted) {
        constexpr std::chrono::milliseconds kTick{4};
        const std::chrono::duration<double> silence(host_.network.silenceSeconds);
        while (run_ || (!leaving_ && counters_.runs < runs.value_or(UINT64_MAX))) {
            leaving_ = isInterrupted();
            if (run_ && leaving_) {
                run_->stop();
            }
            sendWhatIsDue();
            if (const std::optional<net::Packet> packet = caller_.receive(run_ ? kTick : 10 * kTick)) {
                lastOrder_ = Clock::now();
                answered_ = true;
                obey(net::decodeRunOrder(*packet));
            } else if (run_ && Clock::now() - lastOrder_ > silence) {
                giveUpRun(fmt::format("the run at {} is silent", host_.network.address));
            }
        }
        return counters_;
    }

private:
    void sendWhatIsDue() {
        constexpr std::chrono::milliseconds kPeriod{30};
        constexpr std::chrono::milliseconds kUnanswered{100};
        if (run_) {
            run_->flush(caller_);
        }
        if (Clock::now() - lastHeartbeat_ >= (answered_ ? kPeriod : kUnanswered)) {
            net::Heartbeat heartbeat{.frontEnd = number_, .process = process_, .leaving = leaving_};
            if (run_) {
                run_->describe(heartbeat);
            }
            caller_.send(net::encode(std::move(heartbeat)));
            lastHeartbeat_ = Clock::now();
            answered_ = false;
        }
        if (std::exchange(handshakeRefusal_, caller_.refusal()) != caller_.refusal() &&
            !handshakeRefusal_.empty()) {
            logWarning(fmt::format("the run at {} does not let this front end in: {}. The front end keeps trying",
                                   host_.network.address, handshakeRefusal_));
        }
    }

    void obey(const net::RunOrder& order) {
        if (std::exchange(refusal_, order.refusal) != order.refusal && !order.refusal.empty()) {
            logWarning(order.refusal);
        }
        if (run_ && order.run != run_->run()) {
            giveUpRun(order.refusal.empty() ? "the run has gone, and another has begun" : order.refusal);
        } else if (run_) {
            run_->follow(order);
            if (order.done) {
                logInfo("the run has received all fragments of this front end");
                finished_ = order.run;
                end();
            }
        } else if (!order.settings.empty() && order.run != finished_ && !leaving_) {
            Settings settings = net::frontEndSettings(order.settings, host_);
            settings.conditions = order.conditions;
            settings.masks = order.masks;
            run_ = std::make_unique<FrontEndRun>(order, settings, setup_, number_, process_);
            alarms_.clearAll();
            logInfo("joining a run");
        }
    }

    void end() {
        run_->close(counters_);
        run_.reset();
    }

    void giveUpRun(const std::string& cause) {
        constexpr std::size_t kMostListed = 100;
        const std::uint64_t before = counters_.unconfirmed;
        end();
        // Message numbers start again at 1. With the old token, a run that is still there would drop them as
        // repeats.
        process_ = net::freshToken();
        const std::string message =
            fmt::format("{}; {} fragments are not confirmed", cause, counters_.unconfirmed - before);
        const std::string remedy =
            "Check the run's host and the network. This front end joins the next run by itself";
        alarms_.raise("builder_lost", message, remedy, host_.alarms.command);
        logWarning(fmt::format("alarm builder_lost: {}. {}", message, remedy));
        if (counters_.alarms.size() < kMostListed) {
            counters_.alarms.push_back("builder_lost: " + message);
        }
    }

    Setup setup_;
    Settings host_;
    std::uint32_t number_;
    net::Caller caller_;
    std::uint64_t process_ = net::freshToken();
    std::uint64_t finished_ = 0;
    std::unique_ptr<FrontEndRun> run_;
    bool leaving_ = false;
    bool answered_ = true;
    Clock::time_point lastOrder_;
    Clock::time_point lastHeartbeat_;
    std::string refusal_;
    std::string handshakeRefusal_;
    AlarmBoard alarms_;
    FrontEndCounters counters_;
};

}  // namespace

FrontEndCounters serveAsFrontEnd(const Setup& setup, std::uint32_t number, std::optional<std::uint64_t> runs,
                                 const std::function<bool()>& isInterrupted) {
    return FrontEnd(setup, number).serve(runs, isInterrupted);
}

}  // namespace beambench::bench
