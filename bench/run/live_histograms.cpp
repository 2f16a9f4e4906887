#include "bench/run/live_histograms.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "bench/support/plural.hpp"

namespace beambench::bench {
namespace {

std::size_t bytesOf(const SeenEvent& event) {
    return sizeof(event) + std::span(event.peaks).size_bytes() + std::span(event.clusters).size_bytes();
}

bool fitsPulses(const db::RunHeader& header, const Settings& settings) {
    return settings.pulses.fit == Switch::On &&
           std::ranges::any_of(db::cratesOf(header),
                               [](const db::CrateEntry& crate) { return !crate.constants.templates.empty(); });
}

std::string noteFrom(std::int64_t fill) {
    return fmt::format("It holds the events from number {} on.", fill);
}

}  // namespace

LiveHistograms::LiveHistograms(std::vector<Definition> definitions, const db::RunHeader& header,
                               const Settings& settings, LiveFills liveFills)
    : defined_(std::move(definitions), dataChannelsOf(header, settings)),
      spectra_(usualSpectra(defined_.channels()), defined_.channels(), Filler::Limits::None),
      keepsRecent_(liveFills == LiveFills::On),
      fitsPulses_(fitsPulses(header, settings)),
      reader_(header, {.readsClusters = fitsPulses_ && (keepsRecent_ || defined_.needsClusters())}),
      coincidences_(defined_.channels().size(), settings.sections.get<PeakSettings>().coincidenceNs,
                    [this](const SeenEvent& event) { fill(event); }) {
    std::ranges::transform(db::cratesOf(header), std::back_inserter(crates_), &db::CrateEntry::number);
    choose(std::nullopt);
    requireClustersFor(defined_);
}

void LiveHistograms::requireClustersFor(const Filler& filler) const {
    if (filler.needsClusters() && !fitsPulses_) {
        throw InputError(
            "a histogram counts clusters, but this run fits no pulses: that needs pulses.fit and a template");
    }
}

void LiveHistograms::add(const Fragment& written) {
    // An event of many crates is counted on another thread, so that the packer can go on with the next.
    constexpr std::size_t kManyPeaks = 10'000;
    awaitFilling();
    warnOfFailure([&] {
        if (!reader_.read(name_, {.banks = splitter_.splitUnswapped(written.banks)}, event_)) {
            return;
        }
        if (event_.peaks.size() < kManyPeaks) {
            coincidences_.add(event_);
        } else {
            filling_ = filler_.start([this] { coincidences_.add(event_); });
        }
    });
}

void LiveHistograms::awaitFilling() {
    if (filling_.valid()) {
        warnOfFailure([&] { filling_.get(); });
    }
}

void LiveHistograms::warnOfFailure(const std::function<void()>& step) {
    try {
        step();
    } catch (const InputError& error) {
        warning_(std::string("an event is left out of the histograms: ") + error.what());
    }
}

void LiveHistograms::fill(const SeenEvent& event) {
    const std::scoped_lock lock(mutex_);
    defined_.fill(event);
    spectra_.fill(event);
    ++events_;
    nextFill_ = event.fill + 1;
    if (keepsRecent_) {
        recentBytes_ += bytesOf(recent_.emplace_back(event));
    }
    for (; recentBytes_ > kMostRecentBytes; recent_.pop_front()) {
        recentBytes_ -= bytesOf(recent_.front());
        lacksEarlyEvents_ = true;
    }
}

void LiveHistograms::finish() {
    awaitFilling();
    coincidences_.finish();
    if (const std::uint64_t late = coincidences_.tooLate(); late > 0) {
        logWarning(counted(late, "hit was", "hits were") +
                   " too far out of time order to be grouped with the others");
    }
}

void LiveHistograms::redefine(const HistogramSections& sections) {
    const auto fillNew = [this](Filler& added) {
        requireClustersFor(added);
        std::ranges::for_each(recent_, [&](const SeenEvent& event) { added.fill(event); });
    };
    std::unique_lock lock(mutex_);
    const bool isWhole = !lacksEarlyEvents_ && (keepsRecent_ || events_ == 0);
    defined_.redefine(sections, fillNew,
                      isWhole ? "" : noteFrom(recent_.empty() ? nextFill_ : recent_.front().fill));
    lock.unlock();
    renewAll();
}

void LiveHistograms::clear() {
    std::unique_lock lock(mutex_);
    defined_.clear(noteFrom(nextFill_));
    spectra_.clear(noteFrom(nextFill_));
    recent_.clear();
    recentBytes_ = 0;
    lacksEarlyEvents_ = true;
    lock.unlock();
    renewAll();
}

void LiveHistograms::renewAll() {
    const std::scoped_lock whole(renewing_);
    std::unique_lock lock(mutex_);
    const std::vector<Counted> defined = defined_.counted();
    const std::vector<Counted> spectra = spectra_.counted(crate_.load());
    lock.unlock();
    const auto all = std::make_shared<RunHistograms>();
    std::ranges::transform(defined, std::back_inserter(all->defined), fitted);
    std::ranges::transform(spectra, std::back_inserter(all->spectra), fitted);
    shown_.update([&](auto& shown) { shown = all; });
}

void LiveHistograms::renewOne(const std::string& name) {
    const std::scoped_lock whole(renewing_);
    const auto all = std::make_shared<RunHistograms>(*latest());
    for (const auto& [filler, histograms] : {std::pair{&defined_, &all->defined}, {&spectra_, &all->spectra}}) {
        const auto old = std::ranges::find(*histograms, name, &Histogram::name);
        std::unique_lock lock(mutex_);
        if (std::optional<Counted> now = old != histograms->end() ? filler->countedAs(name) : std::nullopt) {
            lock.unlock();
            *old = fitted(std::move(*now));
        }
    }
    shown_.update([&](auto& shown) { shown = all; });
}

void LiveHistograms::choose(std::optional<std::uint32_t> crate) {
    crate_ = std::clamp(crate.value_or(crates_.front()), crates_.front(), crates_.back());
}

void LiveHistograms::follow(std::optional<std::uint32_t> crate, const std::string& picked) {
    using namespace std::chrono_literals;
    choose(crate);
    if (coming_.valid()) {
        if (coming_.wait_for(0s) != std::future_status::ready) {
            return;
        }
        coming_.get();
    }
    const Clock::time_point began = Clock::now();
    const bool ofAll = began >= nextOfAll_;
    if (!ofAll && (picked.empty() || began < nextOfPicked_ || eventsShown_ == events_)) {
        return;
    }
    eventsShown_ = events_;
    // Slow fits come less often, so that they take only a small share of a core.
    coming_ = renewer_.start([this, began, ofAll, picked] {
        if (ofAll) {
            renewAll();
            nextOfAll_ = began + std::max<Clock::duration>(500ms, 10 * (Clock::now() - began));
        } else {
            renewOne(picked);
            nextOfPicked_ = began + std::max<Clock::duration>(20ms, 4 * (Clock::now() - began));
        }
    });
}

void LiveHistograms::conclude(std::optional<std::uint32_t> crate) {
    choose(crate);
    renewAll();
}

}  // namespace beambench::bench
