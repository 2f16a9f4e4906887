#include "drivers/vck190/self_test.hpp"

#include <bit>
#include <cmath>
#include <istream>
#include <sstream>

#include "beambench/errors.hpp"

namespace beambench::vck190 {
namespace {

constexpr double kTolerance = 2e-5;

/// Momenta in whole GeV that are exactly on shell and balanced. The top has a mass of 170 GeV and a width of 1.5
/// GeV, and alpha_s is 0.125.
constexpr std::array<KnownPoint, 2> kKnown{{
    {{0.125F, 170, 1.5F, {168,  0,    0,   168, 611, 0,    0,   -611, 311, 64,
                          -178, -179, 291, 24,  206, -113, 177, -88,  -28, -151}},
     1.334432561e-03},
    {{0.125F, 170, 1.5F, {498, 0,   0,   498,  599,  0,    0,   -599, 367,  58,
                          280, 155, 439, -310, -139, -220, 291, 252,  -141, -36}},
     2.015834521e-04},
}};

double errorOf(std::size_t number, float result) {
    const double expected = knownPoint(number).me2;
    const double error = std::abs((result / expected) - 1);
    if (!(error < kTolerance)) {
        std::ostringstream text;
        text << "the self-test's point " << number << " gave " << result << ", not " << expected;
        throw DeviceError(text.str());
    }
    return error;
}

Record simulatedRecord(std::size_t number) {
    return recordOf(knownPoint(number).point, static_cast<std::uint32_t>(0xABCD0000 + number));
}

}  // namespace

KnownPoint knownPoint(std::size_t number) {
    KnownPoint own = kKnown.at(number / kRows % 2 == number % 2 ? 0 : 1);
    const double factor = 1 + (static_cast<double>(number % 1000) / 1024);
    own.point.alphaS *= static_cast<float>(factor);
    own.me2 *= factor * factor * factor;
    return own;
}

double selfTest(Device& device) {
    std::vector<Point> points(std::size_t{4} * kPipelines);
    for (std::size_t number = 0; number < points.size(); ++number) {
        points[number] = knownPoint(number).point;
    }
    std::string trouble;
    const std::vector<float> results =
        Driver(device, [&](const std::string& what) { trouble = what; }).evaluate(points);
    if (!trouble.empty()) {
        throw DeviceError("the self-test needed a second try: " + trouble);
    }
    double worst = 0;
    for (std::size_t number = 0; number < points.size(); ++number) {
        worst = std::max(worst, errorOf(number, results[number]));
    }
    return worst;
}

void writeStimulus(std::ostream& out, std::uint32_t packetId) {
    for (std::size_t number = 0; number < kSimulatedPoints; ++number) {
        const Record record = simulatedRecord(number);
        out << headerOf(packetId) << '\n';
        for (const std::uint32_t& word : record) {
            out << (&word == &record.back() ? "TLAST\n" : "") << std::bit_cast<std::int32_t>(word) << '\n';
        }
    }
}

double checkResponse(std::istream& in) {
    // The simulator's lines with a time or with TLAST do not start with a number, and are skipped.
    std::vector<std::uint32_t> words;
    for (std::string line; std::getline(in, line);) {
        if (std::int64_t word = 0; std::istringstream(line) >> word) {
            words.push_back(static_cast<std::uint32_t>(word));
        }
    }
    if (words.size() != std::size_t{kSimulatedPoints} * kReplyWords) {
        throw DeviceError("the simulated pipeline gave " + std::to_string(words.size()) + " words, not " +
                          std::to_string(kSimulatedPoints * kReplyWords));
    }
    double worst = 0;
    for (std::size_t number = 0; number < kSimulatedPoints; ++number) {
        const std::uint32_t* own = &words[number * kReplyWords];
        const Reply reply{own[0], own[1], own[2], own[3]};
        if (!answers(reply, simulatedRecord(number))) {
            throw DeviceError("the simulated pipeline's reply " + std::to_string(number) +
                              " has the wrong header, tag or seal");
        }
        worst = std::max(worst, errorOf(number, std::bit_cast<float>(reply.value)));
    }
    return worst;
}

}  // namespace beambench::vck190
