#pragma once

#include <filesystem>
#include <thread>

#include "boards/benchtop/inputs.hpp"

namespace beambench::emulator {

/// Stands for CAEN's program WaveDump with a digitizer of 14 bits. Until it is destroyed, it writes a binary file
/// with headers for each input: wave0.dat to wave3.dat. Like the real one it writes through a buffer, so that a
/// file mostly ends within a record. It begins its files anew when they have grown large.
class WaveDumpWriter {
public:
    static constexpr double kSampleNs = 2;

    /// `inputs` must outlive it.
    WaveDumpWriter(Inputs& inputs, std::filesystem::path folder);

private:
    std::jthread thread_;
};

}  // namespace beambench::emulator
