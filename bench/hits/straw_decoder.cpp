#include "bench/hits/straw_decoder.hpp"

#include <algorithm>
#include <map>

#include "drivers/wire/fc7.hpp"
#include "engine/signal/statistics.hpp"

namespace beambench::bench {

namespace fc7 = wire::fc7;

StrawDecoder::StrawDecoder(const wire::ChannelMap& map, const Settings::Crate::Tracker& settings)
    : earliestSteps_(static_cast<std::int64_t>(std::ceil(settings.earliestNs / fc7::kStepNs))),
      latestSteps_(static_cast<std::int64_t>(std::floor(settings.latestNs / fc7::kStepNs))) {
    for (std::uint16_t channel = 0; const wire::Cable& cable : map) {
        std::vector<std::uint16_t>& ofSlot = channels_.at(cable.slot - 1);
        ofSlot.resize(std::max<std::size_t>(ofSlot.size(), cable.channel + 1));
        ofSlot[cable.channel] = channel++;
    }
}

std::uint32_t StrawDecoder::mostHits() const {
    std::size_t logicBoards = 0;
    for (const std::vector<std::uint16_t>& ofSlot : channels_) {
        logicBoards += ofSlot.size() / fc7::kStrawsOnLogicBoard;
    }
    return static_cast<std::uint32_t>(logicBoards * fc7::kMostHitsOnLogicBoard);
}

bool StrawDecoder::canRead(const wire::CrateEvent& event, unsigned slot) const {
    return std::size_t{event.board(slot).logicBoards} * fc7::kStrawsOnLogicBoard == channels_.at(slot - 1).size();
}

std::span<const StrawHit> StrawDecoder::decode(const wire::CrateEvent& event) {
    hits_.clear();
    for (unsigned slot = 1; slot <= channels_.size(); ++slot) {
        if (canRead(event, slot)) {
            decodeBoard(event.hitWords(event.board(slot)), channels_.at(slot - 1));
        }
    }
    return hits_;
}

void StrawDecoder::decodeBoard(std::span<const std::byte> words, std::span<const std::uint16_t> channels) {
    namespace hit = fc7::hit;
    starts_.clear();
    for (std::size_t at = 0; at < words.size(); at += wire::kWordBytes) {
        if (const wire::Word word = wire::loadWord(&words[at]); hit::kKind.of(word) == hit::kOfStartCounter) {
            starts_.push_back(hit::kTime.of(word));
        }
    }
    std::ranges::sort(starts_);
    for (std::size_t at = 0; at < words.size(); at += wire::kWordBytes) {
        const wire::Word word = wire::loadWord(&words[at]);
        if (hit::kKind.of(word) != hit::kOfStraw) {
            continue;
        }
        const std::int64_t time = hit::kTime.of(word);
        const auto first = std::ranges::lower_bound(starts_, time - latestSteps_);
        // Counting stops at two, since any hit with more than one particle gets no drift time.
        const auto particles = std::count_if(first, first + std::min<std::ptrdiff_t>(starts_.end() - first, 2),
                                             [&](std::int64_t start) { return time - start >= earliestSteps_; });
        const auto inNs = [](std::int64_t steps) { return static_cast<double>(steps) * fc7::kStepNs; };
        hits_.push_back({channels[hit::kStraw.of(word)], inNs(time),
                         hit::kHasWidth.isSet(word) ? static_cast<float>(inNs(hit::kWidth.of(word))) : NAN,
                         static_cast<std::uint32_t>(particles),
                         particles == 1 ? static_cast<float>(inNs(time - *first)) : NAN});
    }
}

std::vector<double> usualCounts(const wire::ChannelMap& map, std::span<const double> counts) {
    std::map<int, double> ofColumns;
    std::vector<double> usual;
    for (const wire::Cable& cable : map) {
        const auto [column, isNew] = ofColumns.try_emplace(cable.x);
        if (isNew) {
            std::vector<double> alike;
            for (std::size_t c = 0; c < map.size(); ++c) {
                if (std::abs(map[c].x - cable.x) <= 1) {
                    alike.push_back(counts[c]);
                }
            }
            column->second = signal::median(alike);
        }
        usual.push_back(column->second);
    }
    return usual;
}

}  // namespace beambench::bench
