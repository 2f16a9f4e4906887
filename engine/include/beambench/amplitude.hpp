#pragma once

// Leading-order matrix elements for g g -> t t~ with up to three more gluons. docs/amplitudes.md has the
// conventions.

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "beambench/backend.hpp"

namespace beambench::amplitude {

enum class Process : std::uint8_t { GgTt, GgTtg, GgTtgg, GgTtggg };
inline constexpr std::array kAllProcesses{Process::GgTt, Process::GgTtg, Process::GgTtgg, Process::GgTtggg};
enum class Precision : std::uint8_t { F32, F64 };

/// Returns "gg_tt", "gg_ttg", "gg_ttgg" or "gg_ttggg".
[[nodiscard]] std::string_view processName(Process process);
/// Returns "f32" or "f64".
[[nodiscard]] std::string_view precisionName(Precision precision);

/// The number of particles in an event. They come in this order: the two incoming gluons, the top, the antitop,
/// and the outgoing gluons.
[[nodiscard]] constexpr std::size_t particlesOf(Process process) {
    return 4 + static_cast<std::size_t>(process);
}

/// A four-momentum in GeV. Energies are positive, for incoming particles too.
struct Momentum {
    double e = 0;
    double x = 0;
    double y = 0;
    double z = 0;
};

struct Config {
    Process process = Process::GgTtg;
    Precision precision = Precision::F64;
    double topMass = 173;      ///< in GeV
    double topWidth = 1.4915;  ///< in GeV; it enters every top propagator
    unsigned threads = 0;      ///< threads of the CPU backends; 0 means one for each core
};

struct Events {
    std::span<const Momentum> momenta;  ///< event after event, each in the order of particlesOf()
    std::span<const double> alphaS;     ///< the strong coupling of each event
    bool onDevice = false;              ///< set if these and the results are in GPU memory
};

/// Counts the events of a batch that needed special treatment.
struct Tally {
    std::size_t redone = 0;   ///< events that were computed again in f64, since f32 would be inaccurate
    std::size_t invalid = 0;  ///< events whose result is NaN: off shell, unbalanced, on a pole or not physical

    Tally& operator+=(const Tally& other) {
        redone += other.redone;
        invalid += other.invalid;
        return *this;
    }
};

/// Only one thread may use an engine at a time. An event's result does not depend on the batch that it comes in.
class Engine {
public:
    Engine() = default;
    Engine(const Engine&) = delete;
    Engine& operator=(const Engine&) = delete;
    virtual ~Engine() = default;

    [[nodiscard]] virtual Backend backend() const = 0;
    [[nodiscard]] virtual std::string device() const = 0;

    /// Writes each event's |M|^2, summed over final and averaged over initial helicities and colours. Throws
    /// InputError if the spans' sizes disagree.
    [[nodiscard]] virtual Tally evaluate(const Events& events, std::span<double> me2) = 0;
};

/// The backend that makeEngine would use. Both throw BackendUnavailable for one that is named but absent, and
/// makeEngine throws InputError for a bad configuration.
[[nodiscard]] Backend chooseBackend(Backend wanted);
[[nodiscard]] std::unique_ptr<Engine> makeEngine(const Config& config, Backend backend = Backend::Auto);

/// The settings for generating random events, with the beams along z.
struct Source {
    Process process = Process::GgTtg;
    double topMass = 173;
    double sqrtS = 1500;  ///< the centre-of-mass energy, in GeV
    /// If this is above sqrtS, each event's energy is drawn between the two, uniformly in its logarithm.
    double maxSqrtS = 0;
    /// Each event is boosted along z by a rapidity that is drawn uniformly within plus or minus this.
    double maxRapidity = 0;
    double alphaS = 0.118;
    std::uint64_t seed = 1;
};

/// Memory for generated events.
struct Points {
    std::span<Momentum> momenta;
    std::span<double> alphaS;
    /// The events' weights, or an empty span. At a fixed energy, their mean is the volume of the phase space.
    std::span<double> weights;
    bool onDevice = false;  ///< set if the spans are in GPU memory; the GPU then makes the events

    [[nodiscard]] Events events() const { return {momenta, alphaS, onDevice}; }
};

/// Fills `points` with the events from number `first` on. An event depends only on the source and on its own
/// number. Throws InputError.
void generate(const Source& source, std::uint64_t first, const Points& points);

}  // namespace beambench::amplitude
