#include "boards/utca/fc7_model.hpp"

#include <algorithm>

namespace beambench::emulator {
namespace {

namespace fc7 = wire::fc7;

/// A TDC misses a trailing edge if the next leading edge follows within this time.
constexpr double kEdgeRecoveryNs = 10;

wire::Word stepsOf(double ns) {
    return static_cast<wire::Word>(std::max(ns, 0.0) / fc7::kStepNs);
}

}  // namespace

StrawTracker::Shape trackerShape(unsigned stations, unsigned logicBoards) {
    return {stations, logicBoards * fc7::kStrawsOnLogicBoard / fc7::kStrawsInLayer, fc7::kStrawsInLayer,
            fc7::kWindowNs};
}

wire::Word fc7Identity(const StrawTracker& tracker) {
    return fc7::board3::kMark(fc7::board3::kOurMark) |
           fc7::board3::kLogicBoards(tracker.shape().layers * fc7::kStrawsInLayer / fc7::kStrawsOnLogicBoard) |
           fc7::board3::kFirmware(0x010000);
}

void encodeHits(const StationHits& hits, std::vector<wire::Word>& words) {
    namespace hit = fc7::hit;
    words.clear();
    for (const double ns : hits.startsNs) {
        words.push_back(hit::kKind(hit::kOfStartCounter) | hit::kTime(stepsOf(ns)));
    }
    for (std::size_t straw = 0; straw < hits.straws.size(); ++straw) {
        const std::vector<StationHits::Pulse>& pulses = hits.straws[straw];
        for (std::size_t i = 0; i < pulses.size(); ++i) {
            const wire::Word leading = stepsOf(pulses[i].timeNs);
            const double endNs = pulses[i].timeNs + pulses[i].widthNs;
            const bool hasWidth =
                endNs < (i + 1 < pulses.size() ? pulses[i + 1].timeNs - kEdgeRecoveryNs : fc7::kWindowNs);
            words.push_back(hit::kKind(hit::kOfStraw) | hit::kStraw(straw) | hit::kTime(leading) |
                            (hasWidth ? hit::kHasWidth(1) | hit::kWidth(stepsOf(endNs) - leading) : 0));
        }
    }
}

}  // namespace beambench::emulator
