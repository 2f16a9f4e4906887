// The shape is a cubic spline. Two steps take turns: linear least squares for the spline, given each pulse's time
// and height, and a fit of those to the spline.

#include "engine/calo/pulses/learn.hpp"

#include <gsl/gsl_errno.h>
#include <gsl/gsl_linalg.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/gsl_errors.hpp"

namespace beambench::calo {
namespace {

constexpr std::size_t kOrder = 4;

struct Example {
    std::span<const double> samples;
    double time = 0;  ///< starts as the time at which the pulse rises through half its height
    double height = 0;
    double width = 0;
    double rise = 0;    ///< the time from 20 % to 80 % of its height
    double excess = 0;  ///< the squared residuals beyond the noise's, over the squared height
    bool agrees = true;
};

/// Where the samples first fall to `level`, going from the peak in `direction`; nothing if they never do.
std::optional<double> crossing(std::span<const double> samples, std::ptrdiff_t peak, int direction, double level) {
    for (const double* at = samples.data() + peak; at != (direction < 0 ? &samples.front() : &samples.back());
         at += direction) {
        if (at[direction] <= level) {
            return static_cast<double>(at - samples.data()) + (direction * (*at - level) / (*at - at[direction]));
        }
    }
    return std::nullopt;
}

std::optional<Example> measure(std::span<const double> samples) {
    const auto highest = std::ranges::max_element(samples);
    if (highest == samples.end() || !(*highest > 0)) {
        return std::nullopt;
    }
    const std::ptrdiff_t peak = highest - samples.begin();
    const auto half = crossing(samples, peak, -1, 0.5 * *highest);
    const auto high = crossing(samples, peak, -1, 0.8 * *highest);
    if (!half || !high) {
        return std::nullopt;
    }
    const double low = crossing(samples, peak, -1, 0.2 * *highest).value_or(0);
    const double end = crossing(samples, peak, 1, 0.5 * *highest).value_or(samples.size() - 1);
    return Example{samples, *half, *highest, end - *half, *high - low};
}

template <class Quantity>
double quantile(std::span<const Example> examples, double share, Quantity quantity) {
    std::vector<double> values;
    std::ranges::transform(examples, std::back_inserter(values), quantity);
    const auto at = values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size() - 1));
    std::ranges::nth_element(values, at);
    return *at;
}

class Spline {
public:
    /// The spline is as long as the longer traces. Its knots are not much closer than a sample, or it could mimic
    /// an error in the pulses' times.
    explicit Spline(std::span<const Example> examples) {
        constexpr double kMostKnots = 400;
        const double width = std::max(quantile(examples, 0.5, &Example::width), 2.0);
        const double share = 1 - std::clamp(8.0 / static_cast<double>(examples.size()), 0.03, 0.5);
        const double before =
            std::min({quantile(examples, 0.5, &Example::time), 2 * width, kMaxTemplateSamples / 4.0});
        const double after = quantile(
            examples, share, [](const Example& e) { return static_cast<double>(e.samples.size() - 1) - e.time; });
        begin_ = -before;
        span_ = std::max(before + std::min({after, 9 * width, kMaxTemplateSamples * 0.7}), 3.0);
        const double wanted = std::max({quantile(examples, 0.5, &Example::rise) / 4, 0.6, span_ / kMostKnots});
        intervals_ = std::ceil(span_ / wanted);
        weights_.resize(static_cast<std::size_t>(intervals_) + kOrder);
    }

    [[nodiscard]] bool covers(double time) const { return time >= begin_ && time <= begin_ + span_; }

    [[nodiscard]] double at(double time) const {
        const auto [first, basis] = basisAt(time);
        double value = 0;
        for (std::size_t k = 0; k < kOrder; ++k) {
            value += basis.at(k) * weights_[first + k];
        }
        return value;
    }

    [[nodiscard]] double slope(double time) const {
        constexpr double kStep = 1e-3;
        return (at(time + kStep) - at(time - kStep)) / (2 * kStep);
    }

    bool fit(std::span<const Example> examples, double noise) {
        std::vector<double> band(weights_.size() * kOrder);  // row i holds the elements (i, i) to (i + 3, i)
        std::ranges::fill(weights_, 0);
        const auto observe = [&](std::size_t first, const Basis& basis, double scale, double value) {
            for (std::size_t a = 0; a < kOrder && first + a < weights_.size(); ++a) {
                weights_[first + a] += scale * basis.at(a) * value;
                for (std::size_t b = a; b < kOrder; ++b) {
                    band[((first + a) * kOrder) + b - a] += scale * scale * basis.at(a) * basis.at(b);
                }
            }
        };
        for (const Example& example : examples) {
            for (std::size_t i = 0; i < example.samples.size() && example.agrees; ++i) {
                if (const double time = static_cast<double>(i) - example.time; covers(time)) {
                    const auto [first, basis] = basisAt(time);
                    observe(first, basis, example.height, example.samples[i]);
                }
            }
        }
        // Where samples are few, this penalty keeps the curve straight: a bend of a tenth of the peak adds 1 to
        // chi2.
        for (std::size_t first = 0; first + 2 < weights_.size(); ++first) {
            observe(first, {1, -2, 1, 0}, 10 * std::max(noise, 0.3), 0);
        }
        const GslErrorsReturned gslErrors;
        auto matrix = gsl_matrix_view_array(band.data(), weights_.size(), kOrder);
        auto solution = gsl_vector_view_array(weights_.data(), weights_.size());
        return gsl_linalg_cholesky_band_decomp(&matrix.matrix) == GSL_SUCCESS &&
               gsl_linalg_cholesky_band_svx(&matrix.matrix, &solution.vector) == GSL_SUCCESS &&
               std::ranges::all_of(weights_, [](double weight) { return std::isfinite(weight); });
    }

    /// The values are rounded to a millionth of the peak, so that they are short when stored as text.
    [[nodiscard]] PulseTemplate tabulate() const {
        const std::size_t steps = 4 * static_cast<std::size_t>(intervals_);
        PulseTemplate shape{.step = span_ / static_cast<double>(steps)};
        for (std::size_t i = 0; i <= steps; ++i) {
            shape.values.push_back(at(begin_ + (static_cast<double>(i) * shape.step)));
        }
        const double peak = std::ranges::max(shape.values);
        for (double& value : shape.values) {
            value = std::round(value / peak * 1e6) / 1e6;
        }
        return shape;
    }

private:
    using Basis = std::array<double, kOrder>;

    [[nodiscard]] std::pair<std::size_t, Basis> basisAt(double time) const {
        const double position = std::clamp((time - begin_) / span_, 0.0, 1.0) * intervals_;
        const double f = position - std::floor(position);
        const double g = 1 - f;
        return {static_cast<std::size_t>(position),
                {g * g * g / 6, (4 - 3 * f * f * (1 + g)) / 6, (4 - 3 * g * g * (1 + f)) / 6, f * f * f / 6}};
    }

    double begin_ = 0;
    double span_ = 0;
    double intervals_ = 0;
    std::vector<double> weights_;
};

/// One Gauss-Newton step in time and height.
void refit(const Spline& spline, double noise, Example& example) {
    double vv = 0;
    double vs = 0;
    double ss = 0;
    double vr = 0;
    double sr = 0;
    double excess = 0;
    for (std::size_t i = 0; i < example.samples.size(); ++i) {
        if (const double time = static_cast<double>(i) - example.time; spline.covers(time)) {
            const double value = spline.at(time);
            const double slope = -example.height * spline.slope(time);
            const double residual = example.samples[i] - (example.height * value);
            vv += value * value;
            vs += value * slope;
            ss += slope * slope;
            vr += value * residual;
            sr += slope * residual;
            excess += (residual * residual) - (noise * noise);
        }
    }
    example.excess = std::max(excess, 0.0) / (example.height * example.height);
    if (const double determinant = (vv * ss) - (vs * vs); determinant > 0) {
        example.height = std::max(example.height + ((ss * vr - vs * sr) / determinant), example.height / 2);
        example.time += std::clamp((vv * sr - vs * vr) / determinant, -example.width / 4, example.width / 4);
    }
}

}  // namespace

std::optional<LearntTemplate> learnTemplate(std::span<const std::vector<double>> traces, double noise) {
    constexpr int kRounds = 12;
    constexpr double kLeastTolerance = 0.015;
    std::vector<Example> examples;
    for (const std::vector<double>& trace : traces) {
        if (const auto example = measure(trace)) {
            examples.push_back(*example);
        }
    }
    if (examples.size() < kFewestPulsesToLearn) {
        return std::nullopt;
    }
    Spline spline(examples);
    for (int round = 0; round < kRounds; ++round) {
        // Many of the longest traces are long because of a second pulse, so they must not set the template's
        // length.
        if (round == kRounds / 2) {
            std::vector<Example> agreeing;
            std::ranges::copy_if(examples, std::back_inserter(agreeing), &Example::agrees);
            spline = Spline(agreeing);
        }
        if (!spline.fit(examples, noise)) {
            return std::nullopt;
        }
        for (Example& example : examples) {
            refit(spline, noise, example);
            refit(spline, noise, example);
        }
        const double usual = quantile(examples, 0.5, &Example::excess);
        for (Example& example : examples) {
            const double byNoise =
                4 * std::sqrt(2.0 * static_cast<double>(example.samples.size())) * noise * noise;
            example.agrees = example.excess <= (2 * usual) + (byNoise / (example.height * example.height));
        }
    }
    LearntTemplate learnt{spline.tabulate(),
                          static_cast<std::size_t>(std::ranges::count(examples, true, &Example::agrees))};
    std::erase_if(examples, [](const Example& example) { return !example.agrees; });
    learnt.shape.tolerance =
        std::clamp(std::sqrt(quantile(examples, 0.5, &Example::excess)), kLeastTolerance, kMaxTemplateTolerance);
    return learnt;
}

}  // namespace beambench::calo
