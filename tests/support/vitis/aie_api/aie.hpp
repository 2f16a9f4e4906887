#pragma once

#include <array>
#include <cmath>

// NOLINTBEGIN(readability-identifier-naming)
namespace aie {

template <class T, unsigned Lanes>
class vector {
public:
    vector() = default;
    template <class... Rest>
    explicit vector(T first, Rest... rest) : lanes_{first, rest...} {}

    [[nodiscard]] T get(unsigned lane) const { return lanes_.at(lane); }
    void set(T value, unsigned lane) { lanes_.at(lane) = value; }

    /// The new lanes are undefined.
    template <unsigned More>
    [[nodiscard]] vector<T, More> grow() const {
        vector<T, More> wide;
        for (unsigned lane = 0; lane < More; ++lane) {
            wide.set(lane < Lanes ? get(lane) : NAN, lane);
        }
        return wide;
    }

private:
    std::array<T, Lanes> lanes_;
};

inline float inv(float value) {
    return 1 / value;
}
inline float sqrt(float value) {
    return std::sqrt(value);
}

}  // namespace aie

enum AddMode { fpadd_add };
enum CompareMode { fpcmp_nrm };

inline aie::vector<float, 8> fpmac_conf(aie::vector<float, 8> sum, const aie::vector<float, 16>& x,
                                        unsigned xStart, unsigned xs, const aie::vector<float, 8>& z,
                                        unsigned zStart, unsigned zs, bool ones, bool absolute, AddMode /*mode*/,
                                        unsigned negated, CompareMode /*compare*/) {
    for (unsigned lane = 0; lane < 8; ++lane) {
        const float product =
            x.get(xStart + (xs >> (4 * lane) & 15U)) * (ones ? 1 : z.get(zStart + (zs >> (4 * lane) & 15U)));
        const float term = absolute ? std::abs(product) : product;
        sum.set(sum.get(lane) + ((negated >> lane & 1U) != 0 ? -term : term), lane);
    }
    return sum;
}

inline aie::vector<float, 8> fpmul_conf(const aie::vector<float, 16>& x, unsigned xStart, unsigned xs,
                                        const aie::vector<float, 8>& z, unsigned zStart, unsigned zs, bool ones,
                                        bool absolute, AddMode mode, unsigned negated, CompareMode compare) {
    return fpmac_conf(aie::vector<float, 8>(0), x, xStart, xs, z, zStart, zs, ones, absolute, mode, negated,
                      compare);
}
// NOLINTEND(readability-identifier-naming)
