#pragma once

#include "beambench/amplitude.hpp"
#include "bench/settings/settings.hpp"
#include "boards/vck190/emulator/profile.hpp"

namespace beambench::bench {

struct MatrixElementSettings {
    static constexpr std::string_view kName = "me";

    enum class Process : std::uint8_t { Auto, GgTt, GgTtg, GgTtgg, GgTtggg };
    enum class Precision : std::uint8_t { Auto, F32, F64 };

    Process process = Process::Auto;
    Precision precision = Precision::Auto;
    double topMass = amplitude::Config().topMass;
    double topWidth = amplitude::Config().topWidth;
    double alphaS = amplitude::Source().alphaS;
    std::uint32_t threads = 0;
    double sqrtS = amplitude::Source().sqrtS;
    double maxSqrtS = 0;
    double maxRapidity = 0;

    std::vector<Field> fields();
};

/// The AI Engine array of the VCK190 board, and its emulator.
struct AieSettings {
    static constexpr std::string_view kName = "aie";

    std::string device = "emulator";
    std::string xclbin = "ggttg.xclbin";
    std::uint32_t timeoutMs = 5000;
    std::vector<std::string> faults;
    Switch fusedMultiplyAdd = Switch::Off;
    Switch flushSubnormals = Switch::On;
    std::vector<double> stageCycles{vck190::kPublishedCycles.begin(), vck190::kPublishedCycles.end()};
    double clockMhz = 1250;
    double streamMhz = vck190::kMoverMhz;
    double linkMbPerS = 117;
    double watts = 54.8;

    std::vector<Field> fields();
};

}  // namespace beambench::bench
