#include "bench/multicrate/front_end_port.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "bench/multicrate/crate_supervisor.hpp"
#include "bench/net/protocol.hpp"
#include "bench/settings/crates.hpp"

namespace beambench::bench {

FrontEndPort::FrontEndPort(const Settings& settings, std::optional<std::uint64_t> fills, LiveFills liveFills,
                           EventBuilder& builder)
    : builder_(builder),
      silence_(settings.network.silenceSeconds),
      listener_(settings.network, net::Port::FrontEnds, {net::kFrontEnd}),
      order_{.run = net::freshToken(),
             .fills = fills,
             .liveFills = liveFills,
             .conditions = settings.conditions,
             .masks = settings.masks},
      settings_(listSettings(settings)) {
    for (std::uint32_t number = 1; number <= settings.experiment.frontEnds.size(); ++number) {
        for (const std::uint32_t crate : frontEnds_[number].crates = cratesOf(settings, number)) {
            crates_[crate].frontEnd = number;
        }
    }
    thread_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
}

void FrontEndPort::stop() {
    const std::scoped_lock lock(mutex_);
    order_.stop = true;
}

void FrontEndPort::show(const Shown& shown) {
    const std::scoped_lock lock(mutex_);
    if (std::exchange(order_.shown, shown).crate != shown.crate) {
        live_.reset();
        wiggle_.reset();
    }
}

std::shared_ptr<const LiveFill> FrontEndPort::latestFill() const {
    const std::scoped_lock lock(mutex_);
    return live_;
}

std::shared_ptr<const LiveWiggle> FrontEndPort::latestWiggle() const {
    const std::scoped_lock lock(mutex_);
    return wiggle_;
}

bool FrontEndPort::isGone(const FrontEnd& frontEnd) const {
    return frontEnd.process == 0 || frontEnd.left || Clock::now() - frontEnd.heard > silence_;
}

CrateReport FrontEndPort::reportOf(std::uint32_t crate) const {
    const std::scoped_lock lock(mutex_);
    const Crate& own = crates_.at(crate);
    const FrontEnd& frontEnd = frontEnds_.at(own.frontEnd);
    CrateReport report = own.report;
    CrateStatus& status = report.status;
    status.number = crate;
    status.frontEnd = own.frontEnd;
    status.messages = own.messages;
    status.messagesLost = own.lost;
    addUp(status.source, own.earlier);
    if (own.replaced) {
        report.triggered.reset();
    }
    if (isGone(frontEnd) && !report.ended) {
        status.unheard = true;
        status.source.armed = status.source.stalled = false;
        status.problem = fmt::format("front end {} {}", own.frontEnd, frontEnd.left ? "was stopped" : "is silent");
    }
    return report;
}

void FrontEndPort::serve(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
        const std::optional<net::Listener::Message> message = listener_.receive(std::chrono::milliseconds(20));
        if (!message) {
            continue;
        }
        try {
            const net::FromFrontEnd said = net::decodeFromFrontEnd(message->packet);
            if (const auto* heartbeat = std::get_if<net::Heartbeat>(&said)) {
                listener_.send(message->peer, net::encode(answer(*heartbeat)));
            } else {
                take(std::get<net::FragmentMessage>(said));
            }
        } catch (const net::WrongVersion& error) {
            warning_(fmt::format("a front end is refused: {}", error.what()));
            listener_.send(message->peer, net::refusalOf(error));
        } catch (const std::exception& error) {
            warning_(fmt::format("from a front end: {}", error.what()));
        }
    }
}

void FrontEndPort::replace(FrontEnd& frontEnd, std::uint64_t process) {
    for (const std::uint32_t number : frontEnd.crates) {
        Crate& crate = crates_.at(number);
        addUp(crate.earlier, crate.report.status.source);
        crate.replaced = frontEnd.process != 0;
        crate.report = {.record = crate.report.record};
        crate.numbered = 0;
    }
    frontEnd.process = process;
    frontEnd.left = false;
}

void FrontEndPort::hear(FrontEnd& frontEnd, const net::Heartbeat& heartbeat) {
    for (const auto& [news, sent] : heartbeat.crates) {
        if (std::ranges::count(frontEnd.crates, news.status.number) == 0) {
            continue;
        }
        Crate& crate = crates_.at(news.status.number);
        const auto header = news.header ? news.header : crate.report.header;
        crate.report = news;
        crate.report.header = header;
        // The window looks each channel up in the header's map.
        if (!header || news.status.channels.size() > header->map.size()) {
            crate.report.status.channels.clear();
        }
        // A front end that was interrupted may be started again before the run ends.
        crate.report.ended = news.ended && (!heartbeat.leaving || order_.stop);
        crate.report.triggered = heartbeat.leaving ? std::nullopt : news.triggered;
        crate.lost += sent - std::min(sent, crate.numbered);
        crate.numbered = std::max(sent, crate.numbered);
    }
    if (std::ranges::count(frontEnd.crates, order_.shown.crate) > 0) {
        live_ = heartbeat.live ? heartbeat.live : live_;
        wiggle_ = heartbeat.wiggle ? heartbeat.wiggle : wiggle_;
    }
}

net::RunOrder FrontEndPort::answer(const net::Heartbeat& heartbeat) {
    const std::scoped_lock lock(mutex_);
    const auto found = frontEnds_.find(heartbeat.frontEnd);
    if (found == frontEnds_.end()) {
        return {.refusal = fmt::format("the run has no front end {}", heartbeat.frontEnd)};
    }
    FrontEnd& frontEnd = found->second;
    const bool isIn = heartbeat.run == order_.run && heartbeat.process == frontEnd.process;
    const bool isInAnother = heartbeat.run != 0 && heartbeat.run != order_.run;
    if (!isIn && (order_.stop || heartbeat.leaving || isInAnother)) {
        return {};
    }
    if (heartbeat.process != frontEnd.process) {
        // A second process would reset the crates while the first is reading them.
        if (heartbeat.run == order_.run || !isGone(frontEnd)) {
            return {.refusal =
                        fmt::format("another process is front end {}, or was until just now", heartbeat.frontEnd)};
        }
        replace(frontEnd, heartbeat.process);
    }
    frontEnd.heard = Clock::now();
    net::RunOrder order = order_;
    if (!isIn) {
        order.settings = settings_;
        return order;
    }
    hear(frontEnd, heartbeat);
    order.done = std::ranges::all_of(heartbeat.crates,
                                     [](const net::Heartbeat::Crate& crate) { return crate.report.ended; });
    frontEnd.left = order.done && heartbeat.leaving;
    for (const std::uint32_t number : frontEnd.crates) {
        const Crate& crate = crates_.at(number);
        if (!crate.report.header) {
            order.headersWanted.push_back(number);
        }
        order.taken[number] = crate.numbered - std::min<std::uint64_t>(crate.numbered, builder_.queued(number));
    }
    return order;
}

void FrontEndPort::take(const net::FragmentMessage& message) {
    std::unique_lock lock(mutex_);
    const auto found = crates_.find(message.crate);
    if (message.run != order_.run || found == crates_.end()) {
        return;
    }
    Crate& crate = found->second;
    FrontEnd& frontEnd = frontEnds_.at(crate.frontEnd);
    if (message.process != frontEnd.process || message.number <= crate.numbered) {
        return;
    }
    frontEnd.heard = Clock::now();
    crate.lost += message.number - crate.numbered - 1;
    crate.numbered = message.number;
    lock.unlock();
    const bool taken = builder_.offer(message.crate, message.epoch, message.fragment);
    lock.lock();
    ++(taken ? crate.messages : crate.lost);
}

}  // namespace beambench::bench
