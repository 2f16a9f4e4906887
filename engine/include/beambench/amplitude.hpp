#pragma once

// Leading-order matrix elements for g g -> t t~ with up to two more gluons. docs/amplitudes.md has the
// conventions.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "beambench/backend.hpp"

namespace beambench::amplitude {

enum class Process : std::uint8_t { GgTt, GgTtg, GgTtgg };
enum class Precision : std::uint8_t { F32, F64 };

/// gg_tt, gg_ttg or gg_ttgg
[[nodiscard]] std::string_view processName(Process process);
/// f32 or f64
[[nodiscard]] std::string_view precisionName(Precision precision);

/// In this order: the two incoming gluons, the top, the antitop, and the outgoing gluons.
[[nodiscard]] constexpr std::size_t particlesOf(Process process) {
    return 4 + static_cast<std::size_t>(process);
}

/// In GeV. Energies are positive, for incoming particles too.
struct Momentum {
    double e = 0;
    double x = 0;
    double y = 0;
    double z = 0;
};

struct Config {
    Process process = Process::GgTtg;
    Precision precision = Precision::F64;
    double topMass = 173;
    double topWidth = 1.4915;  ///< in every top propagator
    unsigned threads = 0;      ///< on the CPU; 0 for one for each core
};

struct Events {
    std::span<const Momentum> momenta;  ///< event after event, each in the order of particlesOf()
    std::span<const double> alphaS;     ///< one for each event
    bool onDevice = false;              ///< these and the results are in GPU memory
};

struct Tally {
    std::size_t redone = 0;   ///< events that f32 could not be trusted with, and that f64 took over
    std::size_t invalid = 0;  ///< events whose result is NaN: off shell, unbalanced, on a pole or not physical

    Tally& operator+=(const Tally& other) {
        redone += other.redone;
        invalid += other.invalid;
        return *this;
    }
};

/// For one thread at a time. An event's result does not depend on the batch that it comes in.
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

/// What makeEngine would use. Both throw BackendUnavailable, and makeEngine InputError.
[[nodiscard]] Backend chooseBackend(Backend wanted);
[[nodiscard]] std::unique_ptr<Engine> makeEngine(const Config& config, Backend backend = Backend::Auto);

/// Seeded phase space, with the beams along z.
struct Source {
    Process process = Process::GgTtg;
    double topMass = 173;
    double sqrtS = 1500;
    double maxSqrtS = 0;     ///< if above sqrtS, each event has its own between them, flat in the logarithm
    double maxRapidity = 0;  ///< each event is boosted along z by a rapidity that is flat within this
    double alphaS = 0.118;
    std::uint64_t seed = 1;
};

struct Points {
    std::span<Momentum> momenta;
    std::span<double> alphaS;
    std::span<double> weights;  ///< may be empty. Their mean at one sqrtS is the volume of its phase space
    bool onDevice = false;      ///< in GPU memory, and then made by the GPU

    [[nodiscard]] Events events() const { return {momenta, alphaS, onDevice}; }
};

/// Makes the events from number `first` on. Each depends on the source and its own number alone. Throws
/// InputError.
void generate(const Source& source, std::uint64_t first, const Points& points);

}  // namespace beambench::amplitude
