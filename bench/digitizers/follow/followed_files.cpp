#include "bench/digitizers/follow/followed_files.hpp"

#include <fmt/core.h>
#include <glob.h>

#include <algorithm>
#include <cstring>
#include <thread>
#include <utility>

#include "beambench/errors.hpp"
#include "bench/readout/recordings/file_events.hpp"
#include "bench/support/log.hpp"
#include "db/file_format.hpp"

namespace beambench::bench {
namespace {

/// In the order of their numbers, so that wave10.dat comes after wave2.dat.
std::vector<std::string> filesMatching(const std::string& pattern) {
    if (std::error_code absent;
        pattern.find_first_of("*?[") == std::string::npos || std::filesystem::exists(pattern, absent)) {
        return {pattern};
    }
    glob_t found{};
    std::vector<std::string> names;
    // NOLINTNEXTLINE(concurrency-mt-unsafe): it is unsafe only when it expands a "~"
    if (glob(pattern.c_str(), GLOB_NOSORT, nullptr, &found) == 0) {
        names.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    }
    globfree(&found);
    std::ranges::sort(
        names, [](const std::string& a, const std::string& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
    return names;
}

}  // namespace

FollowedFiles::FollowedFiles(const std::string& pattern, const Settings& settings,
                             const std::function<void()>& whileWaiting) {
    info_.kind = "digitizer";
    info_.origin = std::filesystem::absolute(pattern).string();
    awaitFiles(pattern, settings, whileWaiting);
    describe(settings);
}

void FollowedFiles::awaitFiles(const std::string& pattern, const Settings& settings,
                               const std::function<void()>& whileWaiting) {
    const auto start = std::chrono::steady_clock::now();
    std::vector<std::string> names;
    for (bool hasTold = false;; std::this_thread::sleep_for(std::chrono::milliseconds(50))) {
        whileWaiting();
        if (std::vector<std::string> now = filesMatching(pattern); now != names) {
            names = std::move(now);
            parts_.clear();
            for (const std::string& name : names) {
                parts_.push_back({GrowingFile(
                    {.source = settings.calo.sourceAt(name),
                     .pedestalSamples = settings.calo.engine.pedestalSamples,
                     .channels = names.size() == 1 ? settings.digitizer.inputs : std::vector<std::uint32_t>()})});
            }
        }
        std::string hindrance = names.empty() ? pattern + ": no file has such a name" : "";
        bool areOpen = !names.empty();
        for (Part& part : parts_) {
            part.isOpen = part.file.tryToOpen();
            areOpen = part.isOpen && areOpen;
            hindrance = hindrance.empty() ? part.file.hindrance() : hindrance;
        }
        // The other program may have made more of its files while these were opened.
        if ((areOpen || hasHits()) && filesMatching(pattern) == names) {
            return;
        }
        const double waited = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
        if (!hindrance.empty() && waited >= settings.digitizer.giveUpSeconds) {
            throw InputError(fmt::format("no whole record came within digitizer.give_up_seconds: {}", hindrance));
        }
        if (!hindrance.empty() && waited > 1 && !std::exchange(hasTold, true)) {
            logInfo(fmt::format("waiting for the first whole record, since {}", hindrance));
        }
    }
}

bool FollowedFiles::hasHits() const {
    return std::ranges::any_of(parts_, [](const Part& own) {
        return own.isOpen && db::recognize({own.file.path()}) == db::FileFormat::Compass;
    });
}

void FollowedFiles::requireAlike(Part& part) const {
    const db::FillReader& file = part.file.reader();
    if (file.content().channels.size() != 1 || file.content().samples != info_.samples ||
        file.scale().isUnsigned != info_.scale.isUnsigned || file.content().traits.hasWidths) {
        throw InputError(
            fmt::format("{} cannot be followed together with other files: each must have one channel, and their "
                        "records the same length",
                        part.file.path().string()));
    }
}

void FollowedFiles::openLateFiles() {
    const auto now = std::chrono::steady_clock::now();
    if (now < nextLookAtLateFiles_) {
        return;
    }
    nextLookAtLateFiles_ = now + std::chrono::milliseconds(100);
    for (Part& part : parts_) {
        if (!part.isOpen && part.file.tryToOpen()) {
            requireAlike(part);
            part.isOpen = true;
        }
    }
}

void FollowedFiles::describe(const Settings& settings) {
    Part& model = *std::ranges::find(parts_, true, &Part::isOpen);
    describeWaveformFile(settings, model.file.path().string(), model.file.reader(), info_);
    const SourceInfo ofModel = info_;
    if (parts_.size() > 1) {
        info_.channels.clear();
        info_.largestEventBytes = 0;
    }
    for (Part& part : std::span(parts_).first(parts_.size() > 1 ? parts_.size() : 0)) {
        SourceInfo own = ofModel;
        if (!part.isOpen) {
            own.channels.front().label = part.file.path().stem().string();
        } else if (requireAlike(part); &part != &model) {
            own = {};
            describeWaveformFile(settings, part.file.path().string(), part.file.reader(), own);
        }
        info_.channels.push_back(own.channels.front());
        info_.scale.bits = std::max(info_.scale.bits, own.scale.bits);
        info_.largestEventBytes += own.largestEventBytes;
        info_.threshold = std::max(info_.threshold, own.threshold);
        info_.pedestalSamples = own.pedestalSamples
                                    ? std::min(own.pedestalSamples,
                                               info_.pedestalSamples ? info_.pedestalSamples : own.pedestalSamples)
                                    : info_.pedestalSamples;
    }
    info_.map = wire::mapWithoutSlots(info_.channels.size());
    info_.applyChannelMapFile(settings.crate);
    info_.hasUnevenRates = true;
    samples_.resize(info_.map.size() * info_.samples);
    widthsNs_.resize(model.file.reader().content().traits.hasWidths ? samples_.size() : 0);
}

std::span<std::int16_t> FollowedFiles::samplesOf(std::size_t part) {
    const std::size_t size = samples_.size() / parts_.size();
    return std::span(samples_).subspan(part * size, size);
}

std::optional<RawEvent> FollowedFiles::next() {
    openLateFiles();
    bool areHits = false;
    for (std::size_t p = 0; p < parts_.size(); ++p) {
        std::optional<db::FillReader::Record>& waiting = parts_[p].waiting;
        waiting = waiting || !parts_[p].isOpen ? waiting : parts_[p].file.next(samplesOf(p));
        areHits = areHits || (waiting && waiting->info.timeNs && !waiting->info.trigger);
    }
    const std::optional<db::FillReader::Record> record = areHits && parts_.size() > 1 ? nextHit() : nextJoined();
    return record ? std::optional(eventOf(*record, samples_, std::as_writable_bytes(std::span(widthsNs_))))
                  : std::nullopt;
}

/// The earliest of the hits that wait.
std::optional<db::FillReader::Record> FollowedFiles::nextHit() {
    const auto earliest = std::ranges::min_element(
        parts_, {}, [](const Part& own) { return own.waiting ? own.waiting->info.timeNs.value_or(0) : HUGE_VAL; });
    std::optional<db::FillReader::Record> record = std::exchange(earliest->waiting, std::nullopt);
    if (record) {
        record->onlyChannel = static_cast<std::uint32_t>(earliest - parts_.begin());
    }
    return record;
}

std::optional<db::FillReader::Record> FollowedFiles::nextJoined() {
    const auto placeOf = [](const Part& own) {
        return std::pair(own.file.restarts(), own.waiting ? own.waiting->info.trigger.value_or(0) : 0);
    };
    for (;;) {
        if (!std::ranges::all_of(parts_, [](const Part& own) { return own.waiting.has_value(); })) {
            return std::nullopt;
        }
        const auto earliest = placeOf(*std::ranges::min_element(parts_, {}, placeOf));
        if (earliest == placeOf(*std::ranges::max_element(parts_, {}, placeOf))) {
            break;
        }
        // Some files have gone on without this event.
        ++unjoined_;
        for (std::size_t p = 0; p < parts_.size(); ++p) {
            if (placeOf(parts_[p]) == earliest) {
                parts_[p].waiting = parts_[p].file.next(samplesOf(p));
            }
        }
    }
    const std::optional<db::FillReader::Record> record = parts_.front().waiting;
    for (Part& part : parts_) {
        part.waiting.reset();
    }
    return record;
}

std::uint64_t FollowedFiles::takeLosses() {
    std::uint64_t lost = std::exchange(unjoined_, 0);
    for (Part& part : parts_) {
        const std::uint64_t misfits = part.isOpen ? part.file.reader().misfits() : 0;
        lost += misfits - std::exchange(part.countedMisfits, misfits);
    }
    return lost;
}

}  // namespace beambench::bench
