#include "bench/workloads/amplitude/shared_amplitudes.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "bench/net/protocol.hpp"
#include "bench/support/first_error.hpp"
#include "bench/support/plural.hpp"

namespace beambench::bench {
namespace {

struct AmplitudeShare {
    amplitude::Process process = amplitude::Process::GgTtg;
    double topMass = 0;
    double topWidth = 0;
    std::vector<amplitude::Momentum> momenta;
    std::vector<double> alphaS;
};

struct AmplitudeOutcome {
    std::string error;
    amplitude::Tally tally;
    std::vector<double> me2;
};

}  // namespace

namespace net {

static void linkFields(Fields& field, AmplitudeShare& share) {
    field("process", share.process);
    field("top_mass_gev", share.topMass);
    field("top_width_gev", share.topWidth);
    field.bare("momenta", share.momenta);
    field.bare("alpha_s", share.alphaS);
    field.require(share.momenta.size() == share.alphaS.size() * particlesOf(share.process),
                  "does not have one momentum for each particle");
}

static void linkFields(Fields& field, AmplitudeOutcome& outcome) {
    field("error", outcome.error);
    field("redone", outcome.tally.redone);
    field("invalid", outcome.tally.invalid);
    field.bare("me2", outcome.me2);
}

}  // namespace net

namespace {

class SharedEngine final : public amplitude::Engine {
public:
    SharedEngine(std::unique_ptr<amplitude::Engine> own, const amplitude::Config& config, Cluster& cluster)
        : own_(std::move(own)), config_(config), cluster_(cluster) {}

    [[nodiscard]] Backend backend() const override { return own_->backend(); }
    [[nodiscard]] std::string device() const override {
        return fmt::format("{}, and {}", own_->device(), counted(cluster_.size() - 1, "more rank", "more ranks"));
    }

    [[nodiscard]] amplitude::Tally evaluate(const amplitude::Events& events, std::span<double> me2) override {
        const std::size_t particles = particlesOf(config_.process);
        const auto firstOf = [&](int rank) {
            return me2.size() * static_cast<std::size_t>(rank) / static_cast<std::size_t>(cluster_.size());
        };
        const auto partOf = [&](int rank) {
            const std::size_t count = firstOf(rank + 1) - firstOf(rank);
            return amplitude::Events{events.momenta.subspan(firstOf(rank) * particles, count * particles),
                                     events.alphaS.subspan(firstOf(rank), count)};
        };
        for (int rank = 1; rank < cluster_.size(); ++rank) {
            const amplitude::Events part = partOf(rank);
            const AmplitudeShare share{config_.process,
                                       config_.topMass,
                                       config_.topWidth,
                                       {part.momenta.begin(), part.momenta.end()},
                                       {part.alphaS.begin(), part.alphaS.end()}};
            net::sendPacket(cluster_, rank, net::encodeAs("AmplitudeShare", share));
        }
        // Every answer is fetched, whatever has failed, or its rank would wait for ever.
        FirstError failure;
        amplitude::Tally tally;
        failure.attempt([&] { tally = own_->evaluate(partOf(0), me2.first(firstOf(1))); });
        for (int rank = 1; rank < cluster_.size(); ++rank) {
            failure.attempt([&] {
                const auto outcome =
                    net::decodeAs<AmplitudeOutcome>("AmplitudeOutcome", net::receivePacket(cluster_, rank));
                if (!outcome.error.empty()) {
                    throw DeviceError(fmt::format("rank {}: {}", rank, outcome.error));
                }
                if (outcome.me2.size() != firstOf(rank + 1) - firstOf(rank)) {
                    throw DeviceError(fmt::format("rank {} answered for another number of events", rank));
                }
                tally += outcome.tally;
                std::ranges::copy(outcome.me2, me2.subspan(firstOf(rank)).begin());
            });
        }
        if (const std::exception_ptr error = failure.get()) {
            std::rethrow_exception(error);
        }
        return tally;
    }

private:
    std::unique_ptr<amplitude::Engine> own_;
    amplitude::Config config_;
    Cluster& cluster_;
};

}  // namespace

std::unique_ptr<amplitude::Engine> shareOut(std::unique_ptr<amplitude::Engine> own,
                                            const amplitude::Config& config, Cluster& cluster) {
    return std::make_unique<SharedEngine>(std::move(own), config, cluster);
}

void helpWithAmplitudes(const MatrixElementSettings& me, const AieSettings& aie, Backend backend,
                        Cluster& cluster) {
    std::map<amplitude::Process, std::unique_ptr<amplitude::Engine>> engines;
    for (net::Packet packet; !(packet = net::receivePacket(cluster, 0)).head.empty();) {
        AmplitudeOutcome outcome;
        try {
            const auto share = net::decodeAs<AmplitudeShare>("AmplitudeShare", packet);
            std::unique_ptr<amplitude::Engine>& engine = engines[share.process];
            if (!engine) {
                const Backend chosen = chooseAmplitudeBackend(backend);
                amplitude::Config config = amplitudeConfigOf(me, share.process, chosen);
                config.topMass = share.topMass;
                config.topWidth = share.topWidth;
                engine = openEngine(aie, config, chosen).engine;
            }
            outcome.me2.resize(share.alphaS.size());
            outcome.tally = engine->evaluate({share.momenta, share.alphaS}, outcome.me2);
        } catch (const std::exception& error) {
            outcome.error = error.what();
        }
        net::sendPacket(cluster, 0, net::encodeAs("AmplitudeOutcome", outcome));
    }
}

void dismissHelpers(Cluster& cluster) {
    for (int rank = 1; rank < cluster.size(); ++rank) {
        net::sendPacket(cluster, rank, {});
    }
}

}  // namespace beambench::bench
