#include "bench/experiment/front_end.hpp"

#include <fmt/format.h>

#include <utility>

#include "beambench/errors.hpp"
#include "bench/alarms/alarm_board.hpp"
#include "bench/experiment/keeper.hpp"
#include "bench/experiment/layout.hpp"
#include "bench/experiment/outbox.hpp"
#include "bench/net/permissions.hpp"
#include "bench/net/socket.hpp"

namespace beambench::bench {
namespace {

using Clock = std::chrono::steady_clock;

/// A front end's part in one run.
class Shift {
public:
    Shift(const net::Order& order, const Settings& settings, StartRun setup, std::uint32_t number,
          std::uint64_t process)
        : run_(order.run) {
        setup.fills = order.fills;
        for (const std::uint32_t crate : cratesOf(settings, number)) {
            Outbox& outbox = outboxes_
                                 .try_emplace(crate, net::Parcel{process, run_, crate},
                                              std::size_t{settings.experiment.queueMb} * 1'000'000)
                                 .first->second;
            Keeper::Task task{forCrate(settings, crate), setup, order.liveFills,
                              gpuFor(settings, keepers_.size())};
            task.claimsCrate = true;
            keepers_.try_emplace(crate, std::move(task), [&outbox](std::uint64_t life, const Fragment& fragment) {
                outbox.post(life, fragment);
            });
        }
    }

    Shift(const Shift&) = delete;
    Shift& operator=(const Shift&) = delete;
    ~Shift() { halt(); }

    [[nodiscard]] std::uint64_t run() const { return run_; }

    void stop() {
        for (auto& [crate, keeper] : keepers_) {
            keeper.stop();
        }
    }

    void follow(const net::Order& order) {
        shown_ = order.shown;
        wantsHeaders_ = order.wantsHeaders;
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
            sent_[crate] = outbox.flush([&](std::string_view bytes) { return caller.send(bytes); });
        }
    }

    void describe(net::Report& report) {
        report.run = run_;
        for (const auto& [crate, keeper] : keepers_) {
            CrateReport& own =
                report.crates.emplace_back(net::Report::Crate{keeper.report(), sent_[crate]}).report;
            own.header = wantsHeaders_ ? own.header : nullptr;
            own.ended = own.ended && outboxes_.at(crate).counts().first == sent_[crate];
            if (const std::shared_ptr<Feed> pipeline = crate == shown_.crate ? keeper.pipeline() : nullptr) {
                pipeline->show(shown_);
                report.live = ifNew(pipeline->latestFill(), live_);
                report.wiggle = ifNew(pipeline->latestWiggle(false), wiggle_);
            }
        }
    }

    void close(FrontEndBooks& books) {
        halt();
        ++books.runs;
        for (const auto& [crate, outbox] : outboxes_) {
            const auto [made, confirmed] = outbox.counts();
            books.made += made;
            books.confirmed += confirmed;
            books.unconfirmed += made - confirmed;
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
        keepers_.clear();
    }

    std::uint64_t run_;
    Shown shown_;
    bool wantsHeaders_ = true;
    std::shared_ptr<const LiveFill> live_;
    std::shared_ptr<const LiveWiggle> wiggle_;
    std::map<std::uint32_t, std::uint64_t> sent_;
    std::map<std::uint32_t, Outbox> outboxes_;
    std::map<std::uint32_t, Keeper> keepers_;
};

class FrontEnd {
public:
    FrontEnd(const StartRun& setup, std::uint32_t number)
        : setup_(setup),
          host_(loadSettings(setup.settingsFile, setup.assignments)),
          number_(number),
          caller_(host_.network, net::Port::FrontEnds, net::kFrontEnd) {
        if (!host_.experiment.frontEnds.empty()) {
            static_cast<void>(cratesOf(host_, number));
        }
        static_cast<void>(calo::chooseBackend(setup.backend));
        static_cast<void>(db::Database(setup.database));  // made or migrated once, and not by every crate
        logInfo(fmt::format("front end {}: waiting for a run at {}", number, host_.network.address));
    }

    FrontEndBooks serve(std::optional<std::uint64_t> runs, const std::function<bool()>& isInterrupted) {
        constexpr std::chrono::milliseconds kTick{4};
        const std::chrono::duration<double> silence(host_.network.silenceSeconds);
        while (shift_ || (!leaving_ && books_.runs < runs.value_or(UINT64_MAX))) {
            leaving_ = isInterrupted();
            if (shift_ && leaving_) {
                shift_->stop();
            }
            speak();
            if (const std::optional<std::string> bytes = caller_.receive(shift_ ? kTick : 10 * kTick)) {
                heard_ = Clock::now();
                answered_ = true;
                obey(net::decode<net::Order>(*bytes));
            } else if (shift_ && Clock::now() - heard_ > silence) {
                lose(fmt::format("the run at {} is silent", host_.network.address));
            }
        }
        return books_;
    }

private:
    void speak() {
        constexpr std::chrono::milliseconds kPeriod{30};
        constexpr std::chrono::milliseconds kUnanswered{100};
        if (shift_) {
            shift_->flush(caller_);
        }
        if (Clock::now() - spoken_ >= (answered_ ? kPeriod : kUnanswered)) {
            net::Report report{.frontEnd = number_, .process = process_, .leaving = leaving_};
            if (shift_) {
                shift_->describe(report);
            }
            caller_.send(net::encode(net::FromFrontEnd(std::move(report))));
            spoken_ = Clock::now();
            answered_ = false;
        }
    }

    void obey(const net::Order& order) {
        if (std::exchange(refusal_, order.refusal) != order.refusal && !order.refusal.empty()) {
            logWarning(order.refusal);
        }
        if (shift_ && order.run != shift_->run()) {
            lose(order.refusal.empty() ? "its run has gone, and another has begun" : order.refusal);
        } else if (shift_) {
            shift_->follow(order);
            if (order.done) {
                logInfo("the run has all our fragments");
                finished_ = order.run;
                end();
            }
        } else if (!order.settings.empty() && order.run != finished_ && !leaving_) {
            Settings settings = net::frontEndSettings(order.settings, host_);
            settings.conditions = order.conditions;
            settings.masks = order.masks;
            shift_ = std::make_unique<Shift>(order, settings, setup_, number_, process_);
            alarms_.clearAll();
            logInfo("joining a run");
        }
    }

    void end() {
        shift_->close(books_);
        shift_.reset();
    }

    void lose(const std::string& cause) {
        constexpr std::size_t kMostListed = 100;
        const std::uint64_t before = books_.unconfirmed;
        end();
        // If the run is still there, it must not take our new numbers for old ones.
        process_ = net::freshToken();
        const std::string message =
            fmt::format("{}; {} fragments are not confirmed", cause, books_.unconfirmed - before);
        const std::string remedy = "See to its host and the network. This front end joins the next run by itself";
        alarms_.raise("builder_lost", message, remedy, host_.alarms.command);
        logWarning(fmt::format("alarm builder_lost: {}. {}", message, remedy));
        if (books_.alarms.size() < kMostListed) {
            books_.alarms.push_back("builder_lost: " + message);
        }
    }

    StartRun setup_;
    Settings host_;
    std::uint32_t number_;
    net::Caller caller_;
    std::uint64_t process_ = net::freshToken();
    std::uint64_t finished_ = 0;
    std::unique_ptr<Shift> shift_;
    bool leaving_ = false;
    bool answered_ = true;
    Clock::time_point heard_;
    Clock::time_point spoken_;
    std::string refusal_;
    AlarmBoard alarms_;
    FrontEndBooks books_;
};

}  // namespace

FrontEndBooks serveAsFrontEnd(const StartRun& setup, std::uint32_t number, std::optional<std::uint64_t> runs,
                              const std::function<bool()>& isInterrupted) {
    return FrontEnd(setup, number).serve(runs, isInterrupted);
}

}  // namespace beambench::bench
