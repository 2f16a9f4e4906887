#include "boards/benchtop/follow/wavedump_writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

namespace beambench::emulator {
namespace {

constexpr std::uint32_t kRecordSamples = 500;
constexpr std::uint32_t kEventsInFile = 25'000;

void writeRecord(const Inputs& inputs, const Inputs::Capture& capture, std::uint32_t input, std::uint32_t event,
                 std::ofstream& file) {
    constexpr double kTagNs = 8;
    constexpr int kHighestCode = (1 << 14) - 1;
    const int baseline = inputs.hasFallingPulses() ? 15000 : 1400;
    std::array<std::int16_t, kRecordSamples> samples{};
    inputs.sample(capture, input, 0, samples);
    for (std::int16_t& sample : samples) {
        sample = static_cast<std::int16_t>(std::clamp(baseline + sample, 0, kHighestCode));
    }
    const auto tag =
        static_cast<std::uint32_t>(static_cast<std::uint64_t>(1e9 * capture.seconds / kTagNs) & INT32_MAX);
    const std::array<std::uint32_t, 6> header{24 + (2 * kRecordSamples), 0, 0, input, event, tag};
    file.write(reinterpret_cast<const char*>(header.data()), sizeof header);
    file.write(reinterpret_cast<const char*>(samples.data()), sizeof samples);
}

void writeFiles(const std::stop_token& stop, Inputs& inputs, const std::filesystem::path& folder) {
    constexpr double kLevelMv = 30;
    Inputs::Trigger trigger{.anyOf = Inputs::kExternalBit - 1, .isFalling = inputs.hasFallingPulses()};
    trigger.levelsMv.fill(trigger.isFalling ? -kLevelMv : kLevelMv);
    inputs.arm({.samples = kRecordSamples, .sampleNs = WaveDumpWriter::kSampleNs, .triggerNs = 400});
    std::array<std::ofstream, Inputs::kCount> files;
    for (std::uint32_t event = 0; !stop.stop_requested();) {
        const std::optional<Inputs::Capture> capture = inputs.poll(trigger);
        if (!capture) {
            std::this_thread::sleep_for(std::chrono::milliseconds(2));
            continue;
        }
        for (std::uint32_t input = 0; input < files.size(); ++input) {
            if (event % kEventsInFile == 0) {
                const std::filesystem::path path = folder / fmt::format("wave{}.dat", input);
                files.at(input).close();
                std::error_code absent;
                std::filesystem::remove(path, absent);
                files.at(input).open(path, std::ios::binary);
            }
            writeRecord(inputs, *capture, input, event, files.at(input));
        }
        ++event;
    }
}

}  // namespace

WaveDumpWriter::WaveDumpWriter(Inputs& inputs, std::filesystem::path folder)
    : thread_(writeFiles, std::ref(inputs), std::move(folder)) {}

}  // namespace beambench::emulator
