// The vertexer as its description has it: one list along the beam, no cells, and plain matrices.

#include <algorithm>

#include "engine/vertex/backends.hpp"
#include "engine/vertex/rules.hpp"

namespace beambench::vertex {
namespace {

using Vector = std::array<double, 3>;
using Matrix = std::array<Vector, 3>;

struct Track {
    std::uint32_t step;
    Path path;
    Interval time;
    std::uint32_t source;  ///< its position in the input
    float density = 0;

    /// The matrix that projects onto the plane perpendicular to the line.
    [[nodiscard]] Matrix projector() const {
        const Vector u{path.dx, path.dy, path.dz};
        Matrix p{};
        for (std::size_t i = 0; i < 9; ++i) {
            p[i / 3][i % 3] = (i / 3 == i % 3 ? 1 : 0) - (u[i / 3] * u[i % 3]);
        }
        return p;
    }
};

double dot(const Vector& a, const Vector& b) {
    return (a[0] * b[0]) + (a[1] * b[1]) + (a[2] * b[2]);
}

Vector times(const Matrix& m, const Vector& v) {
    return {dot(m[0], v), dot(m[1], v), dot(m[2], v)};
}

Vector cross(const Vector& a, const Vector& b) {
    return {(a[1] * b[2]) - (a[2] * b[1]), (a[2] * b[0]) - (a[0] * b[2]), (a[0] * b[1]) - (a[1] * b[0])};
}

void add(Vector& sum, const Vector& v, double factor = 1) {
    for (std::size_t i = 0; i < 3; ++i) {
        sum[i] += factor * v[i];
    }
}

Vector residualOf(const Track& track, const Vector& v) {
    return times(track.projector(), {track.path.x - v[0], track.path.y - v[1], track.path.z - v[2]});
}

struct Fit {
    Verdict verdict = Verdict::Accepted;
    Vector at{};
    Matrix matrix{};
    Matrix inverse{};
};

Fit fitAbout(const Vector& seed, std::span<const Track> tracks, std::size_t minLines) {
    if (tracks.size() < minLines) {
        return {Verdict::FewLines};
    }
    Fit fit{.at = seed};
    Matrix& m = fit.matrix;
    Vector pull{};
    for (const Track& track : tracks) {
        const Matrix projector = track.projector();
        for (std::size_t row = 0; row < 3; ++row) {
            add(m[row], projector[row]);
        }
        add(pull, residualOf(track, seed));
    }
    const double determinant = dot(m[0], cross(m[1], m[2]));
    if (determinant < kLeastDeterminant * std::pow(tracks.size(), 3)) {
        return {Verdict::Parallel};
    }
    for (std::size_t row = 0; row < 3; ++row) {
        add(fit.inverse[row], cross(m[(row + 1) % 3], m[(row + 2) % 3]), 1 / determinant);
    }
    add(fit.at, times(fit.inverse, pull));
    return fit;
}

Vertex describe(const Fit& fit, std::span<const Track> tracks, const Beam& beam, double origin) {
    Matrix scatter{};
    double squares = 0;
    double lastStart = -HUGE_VAL;
    double firstEnd = HUGE_VAL;
    for (const Track& track : tracks) {
        const Vector residual = residualOf(track, fit.at);
        squares += dot(residual, residual);
        for (std::size_t row = 0; row < 3; ++row) {
            add(scatter[row], residual, residual[row]);
        }
        lastStart = std::max(lastStart, track.time.t - origin - track.time.half);
        firstEnd = std::min(firstEnd, track.time.t - origin + track.time.half);
    }
    const auto n = static_cast<double>(tracks.size());
    for (std::size_t row = 0; row < 3; ++row) {
        add(scatter[row], fit.matrix[row], squares / ((2 * n) - 3) * 3 / (2 * n));
    }
    const auto c = [&](std::size_t i, std::size_t j) {
        return dot(fit.inverse[i], times(scatter, fit.inverse[j]));
    };
    return {.x = fit.at[0] + beam.x,
            .y = fit.at[1] + beam.y,
            .z = fit.at[2],
            .t = origin + ((lastStart + firstEnd) / 2),
            .tErr = std::abs(firstEnd - lastStart) / 2,
            .lines = static_cast<std::uint32_t>(tracks.size()),
            .meanSquare = squares / n,
            .covariance = {c(0, 0), c(0, 1), c(0, 2), c(1, 1), c(1, 2), c(2, 2)}};
}

class Search {
public:
    Search(std::span<const Line> lines, const Plan& plan, bool assignsLines)
        : plan_(plan), claims_(assignsLines ? lines.size() : 0) {
        for (std::uint32_t source = 0; source < lines.size(); ++source) {
            const Line& line = lines[source];
            const Projection projection = project(line, plan);
            ++tally_.fates.at(static_cast<std::size_t>(projection.fate));
            if (projection.fate == Fate::Kept) {
                tracks_.push_back({projection.step, pathOf(line, plan.beam), {line.t, line.tErr}, source});
            }
        }
        std::ranges::stable_sort(tracks_, {}, &Track::step);
    }

    Result run() {
        for (std::size_t i = 0; i < tracks_.size(); ++i) {
            tracks_[i].density = densityOf(reachOf(i, kDown), reachOf(i, kUp), tracks_[i].time.half);
        }
        for (std::size_t i = 0; i < tracks_.size(); ++i) {
            const float own = tracks_[i].density;
            if (own > 0 &&
                !walk(i, kDown, plan_.window, [&](const Track& other) { return other.density >= own; }) &&
                !walk(i, kUp, plan_.window, [&](const Track& other) { return other.density > own; })) {
                fitPeak(i);
            }
        }
        std::vector<Found> vertices;
        for (const Fitted& fitted : fitted_) {
            const Verdict verdict = judge(fitted);
            count(verdict);
            if (verdict == Verdict::Accepted) {
                claimLines(vertices.emplace_back(Found{fitted.vertex, tracks_[fitted.peak].source}), fitted.lines);
            }
        }
        return makeResult(std::move(vertices), claims_, tally_, 0);
    }

private:
    static constexpr std::size_t kUp = 1;
    static constexpr std::size_t kDown = SIZE_MAX;

    struct Fitted {
        std::size_t peak;
        Vertex vertex;
        std::vector<Track> lines;
    };

    static std::uint32_t stepsBetween(const Track& a, const Track& b) {
        return std::max(a.step, b.step) - std::min(a.step, b.step);
    }

    /// Calls `stop` with each simultaneous line within `steps` on one side, the nearest first, until it returns
    /// true. Returns whether it did.
    template <class Stop>
    bool walk(std::size_t from, std::size_t side, std::uint32_t steps, const Stop& stop) const {
        const Track& own = tracks_[from];
        for (std::size_t i = from + side; i < tracks_.size() && stepsBetween(own, tracks_[i]) <= steps;
             i += side) {
            if (overlap(own.time, tracks_[i].time) && stop(tracks_[i])) {
                return true;
            }
        }
        return false;
    }

    [[nodiscard]] Reach reachOf(std::size_t from, std::size_t side) const {
        Reach reach{};
        const bool full = walk(from, side, plan_.window, [&](const Track& other) {
            reach.steps = stepsBetween(tracks_[from], other);
            return ++reach.lines == kNeighbours;
        });
        return {reach.lines, full ? reach.steps : plan_.window};
    }

    [[nodiscard]] std::vector<Track> linesAbout(std::size_t peak, std::uint32_t steps) const {
        std::vector<Track> lines{tracks_[peak]};
        for (const std::size_t side : {kDown, kUp}) {
            walk(peak, side, steps, [&](const Track& other) {
                lines.push_back(other);
                return false;
            });
        }
        return lines;
    }

    void fitPeak(std::size_t peak) {
        std::vector<Track> kept;
        const std::vector<Track> members = linesAbout(peak, plan_.reach);
        Fit fit = fitAbout({0, 0, tracks_[peak].path.z}, linesAbout(peak, plan_.window), 2);
        for (int refit = 0; refit < kRefits && fit.verdict == Verdict::Accepted; ++refit) {
            kept.clear();
            std::ranges::copy_if(members, std::back_inserter(kept), [&](const Track& track) {
                const Vector residual = residualOf(track, fit.at);
                return std::sqrt(dot(residual, residual)) < plan_.cuts.pairCut;
            });
            fit = fitAbout(fit.at, kept, plan_.cuts.minLines);
        }
        if (fit.verdict != Verdict::Accepted) {
            count(fit.verdict);
        } else if (std::hypot(fit.at[0], fit.at[1]) >= plan_.cuts.beamRadius) {
            count(Verdict::OffBeam);
        } else {
            fitted_.push_back({peak, describe(fit, kept, plan_.beam, tracks_[peak].time.t), std::move(kept)});
        }
    }

    [[nodiscard]] Verdict judge(const Fitted& own) const {
        bool isLargest = true;
        std::uint64_t total = 0;
        for (const auto& [peak, other, lines] : fitted_) {
            if (!overlap(tracks_[peak].time, tracks_[own.peak].time)) {
                continue;
            }
            total += other.lines;
            if (other.lines > own.vertex.lines || (other.lines == own.vertex.lines && peak < own.peak)) {
                if (std::abs(other.z - own.vertex.z) < plan_.cuts.duplicateZ) {
                    return Verdict::Duplicate;
                }
                isLargest = false;
            }
        }
        return isDebris(own.vertex.lines, isLargest, total, plan_.cuts) ? Verdict::Debris : Verdict::Accepted;
    }

    void claimLines(const Found& found, std::span<const Track> lines) {
        for (const Track& track : claims_.empty() ? std::span<const Track>() : lines) {
            claims_[track.source] = std::max(claims_[track.source], found.claim());
        }
    }

    void count(Verdict verdict) { ++tally_.verdicts.at(static_cast<std::size_t>(verdict)); }

    Plan plan_;
    std::vector<Claim> claims_;
    Tally tally_{};
    std::vector<Track> tracks_;
    std::vector<Fitted> fitted_;
};

class ReferenceEngine final : public Engine {
public:
    explicit ReferenceEngine(const Config& config) : config_(config) {}

    [[nodiscard]] Backend backend() const override { return Backend::Reference; }
    [[nodiscard]] std::string device() const override { return "CPU, plain loops"; }
    [[nodiscard]] Result find(std::span<const Line> lines, const Beam& beam) override {
        return Search(lines, makePlan(config_.cuts, beam, lines.size()), config_.assignsLines).run();
    }

private:
    Config config_;
};

}  // namespace

std::unique_ptr<Engine> makeReferenceEngine(const Config& config) {
    return std::make_unique<ReferenceEngine>(config);
}

}  // namespace beambench::vertex
