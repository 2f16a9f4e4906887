#include "bench/workloads/vertex/score.hpp"

#include <algorithm>
#include <tuple>

#include "engine/signal/statistics.hpp"

namespace beambench::bench {
namespace {

using vertex::Vertex;

constexpr double kMatchMm = 0.5;

/// Known vertices, by time.
class Known {
public:
    explicit Known(std::span<const Vertex> vertices) : all_(vertices.begin(), vertices.end()) {
        std::ranges::stable_sort(all_, {}, &Vertex::t);
        for (const Vertex& known : all_) {
            longest_ = std::max(longest_, known.tErr);
        }
    }

    [[nodiscard]] const std::vector<Vertex>& all() const { return all_; }

    [[nodiscard]] std::vector<std::size_t> near(double z, double withinMm, double t, double tErr) const {
        std::vector<std::size_t> indices;
        for (auto at = std::ranges::lower_bound(all_, t - tErr - longest_, {}, &Vertex::t);
             at != all_.end() && at->t <= t + tErr + longest_; ++at) {
            const double apart = std::abs(at->t - t);
            if (std::abs(at->z - z) < withinMm && (apart == 0 || apart < tErr + at->tErr)) {
                indices.push_back(static_cast<std::size_t>(at - all_.begin()));
            }
        }
        return indices;
    }

private:
    std::vector<Vertex> all_;
    double longest_ = 0;
};

/// Gives the found vertex, or null, for each known one. The nearest pairs are matched first.
std::vector<const Vertex*> match(std::span<const Vertex> vertices, const Known& known) {
    std::vector<std::tuple<double, std::size_t, std::size_t>> pairs;
    for (std::size_t i = 0; i < vertices.size(); ++i) {
        for (const std::size_t k : known.near(vertices[i].z, kMatchMm, vertices[i].t, vertices[i].tErr)) {
            pairs.emplace_back(std::abs(vertices[i].z - known.all()[k].z), i, k);
        }
    }
    std::ranges::sort(pairs);
    std::vector<const Vertex*> matches(known.all().size());
    std::vector<bool> taken(vertices.size());
    for (const auto& [distance, i, k] : pairs) {
        if (!taken[i] && matches[k] == nullptr) {
            taken[i] = true;
            matches[k] = &vertices[i];
        }
    }
    return matches;
}

}  // namespace

void VertexScore::add(std::span<const Vertex> vertices, std::span<const Vertex> known) {
    const Known sorted(known);
    const std::vector<const Vertex*> matches = match(vertices, sorted);
    found += vertices.size();
    fakes += vertices.size() - (matches.size() - static_cast<std::size_t>(std::ranges::count(matches, nullptr)));
    for (std::size_t k = 0; k < matches.size(); ++k) {
        const Vertex& truth = sorted.all()[k];
        const double t = readoutNs > 0 ? (std::floor(truth.t / readoutNs) + 0.5) * readoutNs : truth.t;
        if (truth.lines < leastLines ||
            sorted.near(truth.z, apartMm, t, truth.tErr + (readoutNs / 2)).size() > 1) {
            continue;
        }
        ++findable;
        if (const Vertex* fit = matches[k]) {
            ++matched;
            const std::array off{fit->x - truth.x, fit->y - truth.y, fit->z - truth.z};
            const std::array variances{fit->covariance[0], fit->covariance[3], fit->covariance[5]};
            for (std::size_t axis = 0; axis < off.size(); ++axis) {
                residuals.at(axis).add(off.at(axis));
                pulls.at(axis).add(off.at(axis) / std::sqrt(variances.at(axis)));
            }
            zResiduals.push_back(off[2]);
        }
    }
}

double VertexScore::medianZResidual() const {
    std::vector<double> sizes(zResiduals.size());
    std::ranges::transform(zResiduals, sizes.begin(), [](double residual) { return std::abs(residual); });
    return signal::median(std::move(sizes));
}

double differenceOf(const vertex::Result& a, const vertex::Result& b) {
    if (a.vertices.size() != b.vertices.size() || a.dropped != b.dropped || a.rejected != b.rejected) {
        return HUGE_VAL;
    }
    double furthest = 0;
    for (std::size_t i = 0; i < a.vertices.size(); ++i) {
        const Vertex& one = a.vertices[i];
        const Vertex& other = b.vertices[i];
        // std::hypot() with three arguments can drop a NaN.
        const double apart = std::hypot(std::hypot(one.x - other.x, one.y - other.y), one.z - other.z);
        if (one.lines != other.lines || one.t != other.t || std::isnan(apart)) {
            return HUGE_VAL;
        }
        furthest = std::max(furthest, apart);
    }
    return furthest;
}

}  // namespace beambench::bench
