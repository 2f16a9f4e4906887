// Finds the islands in two waveforms, on a GPU if there is one. An island is a stretch of samples around a pulse.
//
// Each pulse here is one sample long. An island keeps 8 samples before it and 16 after it, so the output is:
//
//     25 samples from 292
//     25 samples from 692

#include <beambench/calo.hpp>

#include <cstdint>
#include <exception>
#include <iostream>
#include <span>
#include <vector>

int main() try {
    namespace calo = beambench::calo;

    // Two flat waveforms, in ADC counts, each with one pulse that is more than the threshold above its pedestal.
    std::vector<std::int16_t> left(1024, -1700);
    std::vector<std::int16_t> right(1024, -1650);
    left[300] += 500;
    right[700] += 90;

    const calo::Config config{.channels = {{.x = 1, .y = 1}, {.x = 2, .y = 1}}, .samples = 1024, .threshold = 60};
    const auto engine = calo::makeEngine(config);
    const std::vector<std::span<const std::int16_t>> channels{left, right};
    const calo::Result result = engine->process({channels});

    std::cout << "on " << engine->device() << '\n';
    for (const calo::Island& island : result.islands) {
        std::cout << island.length << " samples from " << island.firstSample << '\n';
    }
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
