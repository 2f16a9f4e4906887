#include "bench/run/live_histograms.hpp"

#include <algorithm>

#include "bench/support/plural.hpp"

namespace beambench::bench {

LiveHistograms::LiveHistograms(std::vector<Definition> definitions, const db::RunHeader& header,
                               const Settings& settings)
    : defined_(std::move(definitions), dataChannelsOf(header, settings)),
      spectra_(usualSpectra(defined_.channels()), defined_.channels(), Filler::Limits::None),
      reader_(header, {.readsClusters = defined_.needsClusters()}),
      coincidences_(defined_.channels().size(), settings.sections.get<PeakSettings>().coincidenceNs,
                    [this](const SeenEvent& event) {
                        const std::scoped_lock lock(mutex_);
                        defined_.fill(event);
                        spectra_.fill(event);
                    }) {
    bool hasTemplates = false;
    for (const db::CrateEntry& crate : db::cratesOf(header)) {
        crates_.push_back(crate.number);
        hasTemplates = hasTemplates || !crate.constants.templates.empty();
    }
    if (defined_.needsClusters() && !(hasTemplates && settings.pulses.fit == Switch::On)) {
        throw InputError(
            "a histogram counts clusters, but this run fits no pulses: that needs pulses.fit and a template");
    }
}

void LiveHistograms::add(const Fragment& written) {
    try {
        if (reader_.read(name_, {.banks = splitter_.splitUnswapped(written.banks)}, event_)) {
            coincidences_.add(event_);
        }
    } catch (const InputError& error) {
        warning_(std::string("an event is left out of the histograms: ") + error.what());
    }
}

void LiveHistograms::finish() {
    coincidences_.finish();
    if (const std::uint64_t late = coincidences_.tooLate(); late > 0) {
        logWarning(counted(late, "hit was", "hits were") +
                   " too far out of time order to be grouped with the others");
    }
}

std::shared_ptr<const RunHistograms> LiveHistograms::renew(std::uint32_t crate) {
    std::unique_lock lock(mutex_);
    const std::vector<Counted> defined = defined_.counted();
    const std::vector<Counted> spectra = spectra_.counted(crate);
    lock.unlock();
    RunHistograms all;
    std::ranges::transform(defined, std::back_inserter(all.defined), fitted);
    std::ranges::transform(spectra, std::back_inserter(all.spectra), fitted);
    return std::make_shared<const RunHistograms>(std::move(all));
}

std::shared_ptr<const RunHistograms> LiveHistograms::latest(std::optional<std::uint32_t> crate, bool final) {
    using namespace std::chrono_literals;
    const std::uint32_t shown = std::clamp(crate.value_or(crates_.front()), crates_.front(), crates_.back());
    if (coming_.valid() && (final || coming_.wait_for(0s) == std::future_status::ready)) {
        shown_ = coming_.get();
        // Slow fits come less often, so that they take at most a tenth of a core.
        next_ = began_ + std::max<Clock::duration>(500ms, 10 * (Clock::now() - began_));
    }
    if (final) {
        shown_ = renew(shown);
    } else if (!coming_.valid() && Clock::now() >= next_) {
        began_ = Clock::now();
        coming_ = std::async(std::launch::async, [this, shown] { return renew(shown); });
    }
    return shown_;
}

}  // namespace beambench::bench
