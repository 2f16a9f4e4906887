#pragma once

// From straight lines to the vertices where they meet, in mm and ns. docs/vertices.md has the method.

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "beambench/backend.hpp"

namespace beambench::vertex {

inline constexpr std::size_t kMaxLines = std::size_t{1} << 26;  ///< in a call

/// Through any point. The direction may have any length.
struct Line {
    float x = 0;
    float y = 0;
    float z = 0;
    float dx = 0;
    float dy = 0;
    float dz = 0;
    double t = 0;
    double tErr = 0;  ///< half the width of its interval in time
};

/// It runs along z.
struct Beam {
    double x = 0;
    double y = 0;
};

/// The defaults suit ordinary collider tracks.
struct Cuts {
    double maxZ = 250;         ///< of a line, where it passes the beam
    double maxImpact = 5;      ///< its distance from the beam there
    double window = 0.35;      ///< a peak's lines are within this of it, along the beam
    double pairCut = 0.25;     ///< a vertex keeps the lines that pass within this
    double beamRadius = 1.28;  ///< a vertex is within this of the beam
    std::uint32_t minLines = 3;
    double duplicateZ = 1;           ///< of simultaneous vertices within this, the largest stays
    std::uint32_t debrisLines = 16;  ///< a vertex with fewer is debris, unless it is the largest of its time
    double significance = 0.15;  ///< if not 0, nor is one with more than this times the root of its time's lines
};

[[nodiscard]] Cuts ppCuts();
[[nodiscard]] Cuts pbPbCuts();

struct Vertex {
    double x = 0;
    double y = 0;
    double z = 0;
    double t = 0;
    double tErr = 0;
    std::uint32_t lines = 0;
    double meanSquare = 0;               ///< of its lines' distances from it
    std::array<double, 6> covariance{};  ///< xx, xy, xz, yy, yz, zz
};

struct Result {
    /// Lines that took no part.
    struct Dropped {
        std::uint64_t invalid =
            0;  ///< a value that is not finite or is beyond 1e30, no direction, or tErr below 0
        std::uint64_t alongBeam = 0;
        std::uint64_t outside = 0;  ///< of maxZ or maxImpact

        bool operator==(const Dropped&) const = default;
    };
    /// Peaks that gave no vertex.
    struct Rejected {
        std::uint64_t parallel = 0;
        std::uint64_t fewLines = 0;
        std::uint64_t offBeam = 0;
        std::uint64_t duplicates = 0;
        std::uint64_t debris = 0;

        bool operator==(const Rejected&) const = default;
    };

    std::vector<Vertex> vertices;  ///< by time, then by falling number of lines
    Dropped dropped;
    Rejected rejected;
    double fitSeconds = 0;  ///< of the fit alone; 0 from the reference
};

struct Config {
    Cuts cuts;
    /// The GPU threads that fit one peak: a power of two, or 0 for a whole warp, however wide.
    unsigned lanes = 0;
};

/// For one thread at a time. It keeps its working memory from call to call.
class Engine {
public:
    Engine() = default;
    Engine(const Engine&) = delete;
    Engine& operator=(const Engine&) = delete;
    virtual ~Engine() = default;

    [[nodiscard]] virtual Backend backend() const = 0;
    [[nodiscard]] virtual std::string device() const = 0;

    /// The cuda backend also takes lines that are in the GPU's memory. The same input gives the same bits. Throws
    /// InputError for more than kMaxLines, or a beam that is not finite.
    [[nodiscard]] virtual Result find(std::span<const Line> lines, const Beam& beam) = 0;
};

/// What makeEngine would use. Both throw BackendUnavailable.
[[nodiscard]] Backend chooseBackend(Backend wanted);
/// Throws InputError for a cut that is out of range.
[[nodiscard]] std::unique_ptr<Engine> makeEngine(const Config& config = {}, Backend backend = Backend::Auto);

/// Where most lines cross, seen along z. Nothing if they are too few or, seen so, parallel.
[[nodiscard]] std::optional<Beam> findBeam(std::span<const Line> lines);

}  // namespace beambench::vertex
