#pragma once

// Least squares for a pedestal and a few pulses on a window of one channel's samples.
//
// The CPU and the GPU run this same code, and round alike. It is written for a Team, whose members all follow the
// same path and share a Workspace: one thread on the CPU, a warp on the GPU.
//     team.each(n, work)             shares out work(0) to work(n - 1), for n up to kChunk. Only such work may
//                                    write to the workspace
//     team.highest(values, n)        the first index of the highest of up to kChunk values
//     team.first(begin, end, test)   the first index that passes, or `end`

#include <cmath>
#include <cstdint>
#include <cstring>

#include "engine/calo/arithmetic.hpp"
#include "engine/calo/pulses/rules.hpp"

namespace beambench::calo::pulses {

inline constexpr int kMaxJoint = 6;  ///< the most pulses in one fit
inline constexpr int kChunk = 32;    ///< the samples that are handled at a time
inline constexpr int kMaxParameters = 1 + (2 * kMaxJoint);
inline constexpr int kMaxColumns = 1 + kMaxParameters;

// Parameter 0 is the pedestal.
BEAMBENCH_SHARED int heightOf(int pulse) {
    return 1 + (2 * pulse);
}
BEAMBENCH_SHARED int timeOf(int pulse) {
    return 2 + (2 * pulse);
}

// NOLINTBEGIN(*-avoid-c-arrays): nor is std::array
struct Parameters {
    double at[kMaxParameters];
};

/// Two samples of a column, which are loaded together.
struct alignas(16) Pair {
    double even;
    double odd;
};

struct Workspace {
    /// The residuals, then the model's derivatives. The extra length spreads them over the GPU's memory banks.
    alignas(Pair) double columns[kMaxColumns][kChunk + 2];
    double products[kMaxColumns][kMaxColumns];
    Parameters trial;
    Parameters best;
    Parameters step;
    Parameters accepted;
    Parameters earlier;  ///< the pulses of the window before, whose tails may reach into this one
};
// NOLINTEND(*-avoid-c-arrays)

/// One channel's samples in one island. Heights are measured from the pedestal, and are positive for either
/// polarity.
struct Trace {
    const std::int16_t* samples;
    int length;
    Shape shape;
    const float* table;
    double pedestal;
    double variance;  ///< the variance of the noise
    double threshold;
    std::int32_t sign;
    std::int32_t adcMin;
    std::int32_t adcMax;

    [[nodiscard]] BEAMBENCH_SHARED double height(int i) const { return sign * (samples[i] - pedestal); }
    /// 1 if the true height may be greater than the sample's, -1 if it may be less, and otherwise 0.
    [[nodiscard]] BEAMBENCH_SHARED int clipping(int i) const {
        return sign * ((samples[i] >= adcMax ? 1 : 0) - (samples[i] <= adcMin ? 1 : 0));
    }
};

struct Window {
    int begin;
    int end;
    int earlierPulses;
};

struct Misfit {
    double squares;
    double samples;  ///< the number of samples, without the clipped ones that the model agrees with
};

template <class Team>
class Model {
public:
    BEAMBENCH_SHARED Model(Team team, Workspace& work, const Trace& trace, Window window)
        : team_(team), work_(work), trace_(trace), window_(window) {}

    /// Puts the trial's residuals from sample `first` on into column 0, and its derivatives into the other
    /// columns. Returns the number of samples.
    BEAMBENCH_SHARED int fillColumns(int first, int pulses) {
        const int count = lesser(int{kChunk}, window_.end - first);
        double* residuals = work_.columns[0];
        const double pedestal = work_.trial.at[0];
        team_.each(count, [&](int i) {
            residuals[i] = trace_.height(first + i) - pedestal;
            work_.columns[1][i] = 1;
        });
        // The earlier pulses come first: they borrow the columns of the window's own.
        for (int k = 0; k < window_.earlierPulses; ++k) {
            subtract(work_.earlier, k, first, count);
        }
        for (int k = 0; k < pulses; ++k) {
            subtract(work_.trial, k, first, count);
        }
        // A clipped sample only says that the signal was beyond it.
        team_.each(count, [&](int i) {
            if (trace_.clipping(first + i) * residuals[i] < 0) {
                for (int c = 0; c <= 1 + (2 * pulses); ++c) {
                    work_.columns[c][i] = 0;
                }
            }
        });
        return count;
    }

    /// Takes Gauss-Newton steps until the trial parameters are at the minimum.
    BEAMBENCH_SHARED Misfit minimise(int pulses) {
        constexpr int kMaxSteps = 40;
        constexpr int kMaxRetreats = 4;
        constexpr double kSettled = 0.1;  // the fit ends when a step improves chi2 by less than this
        const int parameters = 1 + (2 * pulses);
        Misfit best{HUGE_VAL, 0};
        for (int steps = 0, retreats = 0; steps < kMaxSteps && retreats <= kMaxRetreats; ++steps) {
            const Misfit now = evaluate(pulses);
            if (steps > 0 && !(now.squares < best.squares)) {
                ++retreats;
                team_.each(parameters,
                           [&](int p) { work_.trial.at[p] = (work_.trial.at[p] + work_.best.at[p]) / 2; });
                continue;
            }
            // Two pulses at almost the same time can be moved for ever, while the fit hardly improves.
            if (best.squares - now.squares < kSettled * trace_.variance) {
                return now;
            }
            best = now;
            retreats = 0;
            const double gain = solve(parameters);
            const double share = allowedShare(pulses);
            team_.each(parameters, [&](int p) {
                work_.best.at[p] = work_.trial.at[p];
                work_.trial.at[p] += share * work_.step.at[p];
            });
            if (gain < kSettled * trace_.variance) {
                return {greater(best.squares - gain, 0.0), best.samples};
            }
            if (!isPlausible(pulses)) {
                break;
            }
        }
        team_.each(parameters, [&](int p) { work_.trial.at[p] = work_.best.at[p]; });
        return best;
    }

private:
    BEAMBENCH_SHARED void subtract(const Parameters& from, int pulse, int first, int count) {
        const Shape& shape = trace_.shape;
        const auto length = static_cast<int>(shape.length);
        const double height = from.at[heightOf(pulse)];
        const double time = from.at[timeOf(pulse)];
        const double next = std::ceil(time);
        const double phase = (next - time) * kPhases;
        const int row = lesser(static_cast<int>(phase), int{kPhases} - 1);
        const double between = phase - row;
        const float* lower = trace_.table + shape.first + (std::ptrdiff_t{row} * length);
        const int offset = first - static_cast<int>(next) + static_cast<int>(shape.before);
        double* values = work_.columns[1 + heightOf(pulse)];
        double* slopes = work_.columns[1 + timeOf(pulse)];
        team_.each(count, [&](int i) {
            const int k = offset + i;
            const bool inside = k >= 0 && k < length;
            const double below = inside ? lower[k] : 0.0F;
            const double rise = (inside ? lower[length + k] : 0.0F) - below;
            values[i] = below + (between * rise);
            slopes[i] = -height * kPhases * rise;
            work_.columns[0][i] -= height * values[i];
        });
    }

    /// Only a triangle of the matrix is needed. Its elements are numbered row by row.
    BEAMBENCH_SHARED void multiplyColumns(int columns, int count, bool isFirst) {
        const int tasks = columns * (columns + 1) / 2;
        for (int first = 0; first < tasks; first += kChunk) {
            team_.each(lesser(int{kChunk}, tasks - first), [&](int i) {
                const int a = rowOf(first + i);
                const int b = first + i - (a * (a + 1) / 2);
                const double sum =
                    (isFirst ? 0 : work_.products[a][b]) + dot(work_.columns[a], work_.columns[b], count);
                work_.products[a][b] = sum;
                work_.products[b][a] = sum;
            });
        }
    }

    BEAMBENCH_SHARED static int rowOf(int element) {
        return static_cast<int>((std::sqrt(static_cast<float>((8 * element) + 2)) - 1) / 2);
    }

    /// Sums the products of all pairs of columns over the window.
    BEAMBENCH_SHARED Misfit evaluate(int pulses) {
        // The channel's own pedestal enters the fit with the weight of this share of a sample. That matters where
        // a pulse fills the whole window.
        constexpr double kPedestalWeight = 0.1;
        const int columns = 2 + (2 * pulses);
        for (int first = window_.begin; first < window_.end; first += kChunk) {
            const int count = fillColumns(first, pulses);
            multiplyColumns(columns, count, first == window_.begin);
        }
        const double pedestal = work_.trial.at[0];
        const Misfit misfit{work_.products[0][0] + (kPedestalWeight * pedestal * pedestal), work_.products[1][1]};
        team_.each(1, [&](int /*only*/) {
            work_.products[1][1] += kPedestalWeight;
            work_.products[1][0] -= kPedestalWeight * pedestal;
            work_.products[0][1] = work_.products[1][0];
        });
        return misfit;
    }

    BEAMBENCH_SHARED static double dot(const double* a, const double* b, int count) {
        const auto pairAt = [](const double* column) {
            Pair pair;
            memcpy(&pair, __builtin_assume_aligned(column, alignof(Pair)), sizeof pair);
            return pair;
        };
        double even = 0;
        double odd = 0;
        for (int i = 0; i + 1 < count; i += 2) {
            const Pair one = pairAt(a + i);
            const Pair other = pairAt(b + i);
            even += one.even * other.even;
            odd += one.odd * other.odd;
        }
        return even + odd + (count % 2 == 1 ? a[count - 1] * b[count - 1] : 0);
    }

    /// Solves the normal equations by Gauss-Jordan elimination. Returns how much the step should lower the sum of
    /// squares.
    BEAMBENCH_SHARED double solve(int parameters) {
        // A parameter that the samples do not determine stays where it is.
        constexpr double kLeastPivot = 1e-9;
        auto& rows = work_.products;
        for (int pivot = 1; pivot <= parameters; ++pivot) {
            const double inverse = rows[pivot][pivot] > kLeastPivot ? 1 / rows[pivot][pivot] : 0;
            team_.each(parameters, [&](int p) {
                if (p + 1 == pivot) {
                    work_.step.at[p] = inverse;
                } else {
                    const double factor = rows[p + 1][pivot] * inverse;
                    rows[p + 1][0] -= factor * rows[pivot][0];
                    for (int c = pivot + 1; c <= parameters; ++c) {
                        rows[p + 1][c] -= factor * rows[pivot][c];
                    }
                }
            });
        }
        team_.each(parameters, [&](int p) { work_.step.at[p] *= rows[p + 1][0]; });
        double gain = 0;
        for (int p = 0; p < parameters; ++p) {
            gain += work_.step.at[p] * rows[0][p + 1];
        }
        return gain;
    }

    /// The share of the step that keeps the heights positive, and the times within the range where the derivatives
    /// hold.
    [[nodiscard]] BEAMBENCH_SHARED double allowedShare(int pulses) const {
        double share = 1;
        const auto limit = [&](double step, double most) {
            if (share * step > most) {
                share = most / step;
            }
        };
        for (int k = 0; k < pulses; ++k) {
            limit(std::fabs(work_.step.at[timeOf(k)]), 0.3 * trace_.shape.width);
            limit(-work_.step.at[heightOf(k)], 0.8 * work_.trial.at[heightOf(k)]);
        }
        return share;
    }

    /// Returns false once a pulse fades away or leaves the window.
    [[nodiscard]] BEAMBENCH_SHARED bool isPlausible(int pulses) const {
        for (int k = 0; k < pulses; ++k) {
            const double time = work_.trial.at[timeOf(k)];
            if (!(work_.trial.at[heightOf(k)] > trace_.threshold / 8 &&
                  time > window_.begin - trace_.shape.width && time < window_.end + trace_.shape.width)) {
                return false;
            }
        }
        return true;
    }

    Team team_;
    Workspace& work_;
    const Trace& trace_;
    Window window_;
};

}  // namespace beambench::calo::pulses
