// The division of |M|^2 among helicities and colour flows.

#include <gmock/gmock.h>

#include <fstream>
#include <iterator>
#include <sstream>

#include "support/amplitude_fixture.hpp"
#include "support/helicity_shares.hpp"

namespace beambench::test {
namespace {

using namespace amplitude;

void expectSharesOfReference(const Config& config, std::span<const Momentum> event) {
    const Shares own = sharesOf(config, event);
    const Shares expected = referenceShares(config, event);
    EXPECT_THAT(own.helicities, testing::Pointwise(testing::DoubleNear(1e-12), expected.helicities));
    EXPECT_THAT(own.colourFlows, testing::Pointwise(testing::DoubleNear(1e-12), expected.colourFlows));
}

std::vector<double> numbersIn(std::string text) {
    std::ranges::replace(text, ',', ' ');
    std::istringstream stream(text);
    return {std::istream_iterator<double>(stream), {}};
}

TEST(HelicityShares, AreTheReferencesInAnyFrame) {
    for (const Process process : kAllProcesses) {
        for (std::uint64_t seed = 0; seed < (process == Process::GgTtggg ? 2 : 8); ++seed) {
            const Collisions event =
                draw({process, 173, 350, 5000, 2, 0.118, seed}, 1).mapped([&](const Momentum& p) {
                    return seed % 2 == 0 ? p : rotated(p, 2.2, 0.4);
                });
            // A wide top makes opposite helicities differ, so that a wrong sign shows.
            expectSharesOfReference({.process = process, .topWidth = 30}, event.momenta);
        }
    }
}

TEST(HelicityShares, AreTheReferencesForTopsAtRestOrAlongTheBeam) {
    for (const double z : {0.0, 300.0, -300.0}) {
        const double e = std::hypot(173, z);
        expectSharesOfReference(
            {.process = Process::GgTt},
            std::vector<Momentum>{{e, 0, 0, e}, {e, 0, 0, -e}, {e, 0, 0, z}, {e, 0, 0, 0 - z}});
    }
}

TEST(HelicityShares, AreMadGraphsInItsOrder) {
    const std::string folder = BEAMBENCH_SOURCE_DIR "/tests/samples/madgraph/";
    std::ifstream values(folder + "shares.txt");
    for (const Process process : std::span(kAllProcesses).subspan(1)) {
        std::ifstream points(folder + std::string(processName(process)) + ".csv");
        std::string line;
        std::getline(std::getline(points, line), line);
        const std::vector<double> numbers = numbersIn(line);
        std::vector<Momentum> event;
        for (std::size_t i = 0; i < 4 * particlesOf(process); i += 4) {
            event.push_back({numbers.at(i), numbers.at(i + 1), numbers.at(i + 2), numbers.at(i + 3)});
        }
        const Shares shares = sharesOf({.process = process}, event);
        for (const std::vector<double>& own : {shares.helicities, shares.colourFlows}) {
            std::string label;
            std::getline(values >> label >> label, line);
            EXPECT_THAT(own, testing::Pointwise(testing::DoubleNear(1e-10), numbersIn(line))) << label;
        }
    }
}

TEST(HelicityShares, AreEmptyForAnEventWithoutAMatrixElement) {
    EXPECT_THAT(sharesOf({.topMass = 100}, draw({}, 1).momenta).helicities, testing::IsEmpty());
    EXPECT_THAT(sharesOf({}, withGluons({{100, 0, 0, 100}})).colourFlows, testing::IsEmpty());
}

TEST(HelicityShares, ARandomNumberNeverPicksAnIndexWithoutAShare) {
    const std::vector<double> shares{0, 0.25, 0, 0.75, 0};
    for (const auto& [random, index] : {std::pair{-1.0, 1}, {0, 1}, {0.2499, 1}, {0.25, 3}, {1, 3}, {2, 3}}) {
        EXPECT_EQ(pick(shares, random), index) << random;
    }
}

}  // namespace
}  // namespace beambench::test
