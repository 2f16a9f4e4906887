#pragma once

#include "bench/settings/settings.hpp"

namespace beambench::bench {

/// A cut below 0 stands for the value in the preset.
struct VertexSettings {
    static constexpr std::string_view kName = "vertex";

    enum class Preset : std::uint8_t { Auto, Default, Pp, PbPb };
    enum class Frame : std::uint8_t { PbPb, Pp };

    Preset preset = Preset::Auto;
    double maxZ = -1;
    double maxImpact = -1;
    double window = -1;
    double pairCut = -1;
    double beamRadius = -1;
    std::int64_t minLines = -1;
    double duplicateZ = -1;
    std::int64_t debrisLines = -1;
    double significance = -1;
    Frame frame = Frame::PbPb;
    double frameLength = 1;
    double multiplicity = 1;

    std::vector<Field> fields();
};

}  // namespace beambench::bench
