#include "drivers/vck190/driver.hpp"

#include <bit>
#include <numeric>
#include <sstream>
#include <utility>

#include "beambench/errors.hpp"

namespace beambench::vck190 {
namespace {

void describe(const std::bitset<kPipelines>& silent, std::ostream& text) {
    constexpr std::size_t kMostNamed = 4;
    if (silent.count() > kMostNamed) {
        text << "; " << silent.count() << " of the " << kPipelines << " pipelines are silent";
        return;
    }
    for (unsigned pipeline = 0; pipeline < kPipelines; ++pipeline) {
        if (silent[pipeline]) {
            const unsigned first = pipeline / kRows * kStages;
            text << "; pipeline " << pipeline << " (columns " << first << " to " << first + kStages - 1
                 << " of row " << pipeline % kRows << ") is silent";
        }
    }
}

}  // namespace

Record recordOf(const Point& point, std::uint32_t tag) {
    const auto bits = [](float value) { return std::bit_cast<std::uint32_t>(value); };
    Record record{};
    record[kTagWord] = tag;
    record[kAlphaSWord] = bits(point.alphaS);
    record[kMassWord] = bits(point.topMass);
    record[kWidthWord] = bits(point.topWidth);
    std::ranges::transform(point.momenta, record.begin() + kMomentaWord, bits);
    return record;
}

bool answers(const Reply& reply, const Record& record) {
    return hasOddParity(reply.header) && reply.tag == record[kTagWord] &&
           reply.seal == sealOf(std::accumulate(record.begin(), record.end(), kFirstDigest, digest), reply.value);
}

Driver::Attempt Driver::attempt(std::span<const Point> points, const std::vector<std::size_t>& chosen,
                                std::size_t size, std::span<float> results, std::bitset<kPipelines>& heard) {
    // Tags are not reused soon, so a late reply from an earlier launch matches no point.
    const std::uint32_t firstTag = nextTag_;
    std::vector<Record> records(size);
    for (std::size_t i = 0; i < size; ++i) {
        records[i] = recordOf(points[chosen[i % chosen.size()]], nextTag_++);
    }
    const Harvest harvest = device_.launch(records);

    std::vector<bool> answered(chosen.size());
    std::bitset<kPipelines> silent;
    for (std::size_t i = 0; i < size; ++i) {
        silent.set(pipelineOf(i, size));
    }
    std::size_t damaged = 0;
    for (const Reply& reply : harvest.replies) {
        const std::uint32_t i = reply.tag - firstTag;
        if (i < size && answers(reply, records[i])) {
            results[chosen[i % chosen.size()]] = std::bit_cast<float>(reply.value);
            answered[i % chosen.size()] = true;
            silent.reset(pipelineOf(i, size));
            heard.set(pipelineOf(i, size));
        } else {
            ++damaged;
        }
    }
    Attempt outcome;
    for (std::size_t i = 0; i < chosen.size(); ++i) {
        if (!answered[i]) {
            outcome.missing.push_back(chosen[i]);
        }
    }
    if (!outcome.missing.empty() || silent.any() || !harvest.diagnosis.empty()) {
        std::ostringstream text;
        text << "of " << size << " packets, " << size - std::min(size, harvest.replies.size())
             << " got no reply and " << damaged << " a damaged one";
        // A stuck pipeline soon blocks the other seven of its group. It is the one that has never answered.
        const std::bitset<kPipelines> neverHeard = silent & ~heard;
        describe(neverHeard.any() ? neverHeard : silent, text);
        text << (harvest.diagnosis.empty() ? "" : "; ") << harvest.diagnosis;
        outcome.trouble = text.str();
    }
    return outcome;
}

void Driver::evaluateLaunch(std::span<const Point> points, std::span<float> results) {
    std::vector<std::size_t> chosen(points.size());
    std::iota(chosen.begin(), chosen.end(), 0);
    std::size_t size = chosen.size();
    std::bitset<kPipelines> heard;
    for (unsigned tries = 1;; ++tries) {
        Attempt outcome = attempt(points, chosen, size, results, heard);
        if (outcome.trouble.empty()) {
            return;
        }
        device_.reset();
        if (tries == kAttempts) {
            throw DeviceError(device_.identity().text + " still fails after a reset: " + outcome.trouble +
                              ". Reboot the board, since nothing less is sure to clear a tile. If the same tiles "
                              "fail then, the board is at fault");
        }
        if (warn_ && tries == 1) {
            warn_(outcome.trouble + ". The streams were emptied, and those points are sent again");
        }
        // Copies fill up every pipeline, so that a stuck one cannot hide behind the others.
        chosen = outcome.missing.empty() ? std::vector<std::size_t>{0} : std::move(outcome.missing);
        size = std::min(groupShare(chosen.size()) * kGroups, kMaxLaunchPoints);
    }
}

std::vector<float> Driver::evaluate(std::span<const Point> points) {
    std::vector<float> results(points.size());
    for (std::size_t first = 0; first < points.size(); first += kMaxLaunchPoints) {
        const std::size_t count = std::min(kMaxLaunchPoints, points.size() - first);
        evaluateLaunch(points.subspan(first, count), std::span(results).subspan(first, count));
    }
    return results;
}

}  // namespace beambench::vck190
