#pragma once

// Finds the vertices where straight tracks meet. Lengths are in mm and times in ns. docs/vertices.md has the
// method.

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

inline constexpr std::size_t kMaxLines = std::size_t{1} << 26;  ///< the most lines in one call
inline constexpr std::int32_t kNoVertex = -1;

/// A track, given by any point on it and by its direction, which may have any length.
struct Line {
    float x = 0;
    float y = 0;
    float z = 0;
    float dx = 0;
    float dy = 0;
    float dz = 0;
    double t = 0;
    double tErr = 0;  ///< the line's true time is within t plus or minus this
};

/// The position of the beam, which runs along z.
struct Beam {
    double x = 0;
    double y = 0;
};

/// A peak is a place along the beam where many lines pass at the same time. Each is fitted, and becomes a vertex
/// if it passes these cuts. The defaults suit ordinary collider tracks.
struct Cuts {
    /// A line is dropped if it passes the beam further than this from z = 0.
    double maxZ = 250;
    /// A line is dropped if it misses the beam by more than this.
    double maxImpact = 5;
    /// A peak's fit starts with the lines that pass the beam within this distance of it, along z.
    double window = 0.35;
    /// A vertex keeps the lines that pass within this distance of it.
    double pairCut = 0.25;
    /// A vertex must be within this distance of the beam.
    double beamRadius = 1.28;
    /// A vertex needs at least this many lines.
    std::uint32_t minLines = 3;
    /// Of simultaneous vertices that are closer than this in z, only the one with the most lines is kept.
    double duplicateZ = 1;
    /// A vertex with fewer lines is dropped as debris, unless it is the largest of its time.
    std::uint32_t debrisLines = 16;
    /// A vertex is not debris either if it has more lines than this times the square root of the lines in all
    /// vertices of its time. 0 turns this rule off.
    double significance = 0.15;
};

/// The cuts for proton-proton and for lead-lead collisions.
[[nodiscard]] Cuts ppCuts();
[[nodiscard]] Cuts pbPbCuts();

struct Vertex {
    double x = 0;
    double y = 0;
    double z = 0;
    double t = 0;
    double tErr = 0;
    std::uint32_t lines = 0;
    double meanSquare = 0;               ///< the mean squared distance of its lines from it, in mm^2
    std::array<double, 6> covariance{};  ///< xx, xy, xz, yy, yz, zz
};

struct Result {
    /// The numbers of lines that were not used, by cause.
    struct Dropped {
        /// Lines with a value that is not finite or is beyond 1e30, without a direction, or with a tErr below 0.
        std::uint64_t invalid = 0;
        std::uint64_t alongBeam = 0;
        std::uint64_t outside = 0;  ///< beyond maxZ or maxImpact

        bool operator==(const Dropped&) const = default;
    };
    /// The numbers of peaks that gave no vertex, by cause.
    struct Rejected {
        std::uint64_t parallel = 0;
        std::uint64_t fewLines = 0;
        std::uint64_t offBeam = 0;
        std::uint64_t duplicates = 0;
        std::uint64_t debris = 0;

        bool operator==(const Rejected&) const = default;
    };

    std::vector<Vertex> vertices;  ///< sorted by time, and then by falling number of lines
    Dropped dropped;
    Rejected rejected;
    double fitSeconds = 0;  ///< the time spent in the fit alone; the reference gives 0
    /// With Config::assignsLines: for each line, the place of its vertex in `vertices`, or kNoVertex. A line that
    /// was in the fits of several goes to the one with the most lines.
    std::vector<std::int32_t> vertexOfLine;
};

struct Config {
    Cuts cuts;
    /// The GPU threads that fit one peak: a power of two. With 0 it is a whole warp, however wide, and a block of
    /// warps for a peak with many lines.
    unsigned lanes = 0;
    bool assignsLines = false;  ///< whether to fill in Result::vertexOfLine
};

/// Only one thread may use an engine at a time. It keeps its working memory from call to call.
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

/// The backend that makeEngine would use. Both throw BackendUnavailable for one that is named but absent.
[[nodiscard]] Backend chooseBackend(Backend wanted);
/// Throws InputError for a cut that is out of range.
[[nodiscard]] std::unique_ptr<Engine> makeEngine(const Config& config = {}, Backend backend = Backend::Auto);

/// Estimates the beam's position as the point in x and y where most lines cross. Returns nothing if there are too
/// few lines, or if they are parallel in that plane.
[[nodiscard]] std::optional<Beam> findBeam(std::span<const Line> lines);

}  // namespace beambench::vertex
