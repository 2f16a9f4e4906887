// The operators that change the size of an image.

#include <fmt/core.h>

#include <algorithm>

#include "beambench/errors.hpp"
#include "engine/inference/onnx/operators.hpp"

namespace beambench::inference {
namespace {

/// How one axis is resized.
class Stretch {
public:
    Stretch(const Site& site, std::size_t from, std::size_t to, double scale)
        : site_(site),
          from_(static_cast<double>(from)),
          to_(to),
          scale_(scale),
          mode_(site.text("mode", "nearest")) {}

    [[nodiscard]] Term applied(const Term& x, std::size_t axis) const {
        if (mode_ == "nearest") {
            return x.gathered(axis, listOf(x, [&](double at) { return inRange(nearestTo(at)); }));
        }
        if (mode_ != "linear" && mode_ != "bilinear" && mode_ != "cubic") {
            throw InputError("its mode must be nearest, linear or cubic");
        }
        const int reach = mode_ == "cubic" ? 2 : 1;
        std::optional<Term> sum;
        for (int tap = 1 - reach; tap <= reach; ++tap) {
            const Term places = listOf(x, [&](double at) { return inRange(std::floor(at) + tap); });
            const Term weights = listOf(x, [&](double at) {
                double all = 0;
                for (int other = 1 - reach; other <= reach; ++other) {
                    all += weightOf(std::floor(at) + other, at);
                }
                return weightOf(std::floor(at) + tap, at) / all;
            });
            const Term part = x.gathered(axis, places) * weights.along(axis, x.rank());
            sum = sum ? *sum + part : part;
        }
        return sum.value_or(x);
    }

private:
    /// Before opset 11 there was no choice of coordinates.
    [[nodiscard]] bool isOld() const { return site_.opset() < 11; }
    [[nodiscard]] double inRange(double place) const { return std::clamp(place, 0.0, from_ - 1); }

    /// A number for each new place, from where that place lies among the old ones.
    template <class Of>
    [[nodiscard]] Term listOf(const Term& x, const Of& of) const {
        const std::string how =
            site_.text("coordinate_transformation_mode", isOld() ? "asymmetric" : "half_pixel");
        std::vector<double> values(to_);
        for (std::size_t i = 0; i < to_; ++i) {
            values[i] = of(oldPlaceOf(static_cast<double>(i), how));
        }
        return x.table({to_}, values);
    }

    [[nodiscard]] double oldPlaceOf(double place, const std::string& how) const {
        const auto to = static_cast<double>(to_);
        if (how == "asymmetric" || how == "tf_half_pixel_for_nn") {
            return (place + (how == "asymmetric" ? 0 : 0.5)) / scale_;
        }
        if (how == "align_corners") {
            if (std::abs((from_ * scale_) - to) > 1e-6 * to) {
                throw InputError(
                    "with align_corners, ONNX and its runtimes disagree on a scale that gives no whole size. "
                    "Export it with the size");
            }
            return to_ == 1 ? 0 : place * (from_ - 1) / (to - 1);
        }
        if (how != "half_pixel" && how != "pytorch_half_pixel") {
            throw InputError(
                "its coordinate_transformation_mode must be half_pixel, pytorch_half_pixel, align_corners, "
                "asymmetric or tf_half_pixel_for_nn");
        }
        return to_ == 1 && how != "half_pixel" ? 0 : ((place + 0.5) / scale_) - 0.5;
    }

    /// A tie is decided as it would be in FP32.
    [[nodiscard]] double nearestTo(double exact) const {
        const double at = static_cast<float>(exact);
        const std::string how =
            site_.text("nearest_mode", isOld() ? (scale_ < 1 ? "ceil" : "floor") : "round_prefer_floor");
        if (how == "floor" || how == "round_prefer_ceil") {
            return std::floor(at + (how == "floor" ? 0 : 0.5));
        }
        if (how != "ceil" && how != "round_prefer_floor") {
            throw InputError("its nearest_mode must be floor, ceil, round_prefer_floor or round_prefer_ceil");
        }
        return std::ceil(at - (how == "ceil" ? 0 : 0.5));
    }

    /// The cubic is that of Keys (1981).
    [[nodiscard]] double weightOf(double place, double at) const {
        const double d = std::abs(place - at);
        const double a = site_.number("cubic_coeff_a", -0.75);
        if (place != inRange(place) && site_.flag("exclude_outside")) {
            return 0;
        }
        if (mode_ != "cubic") {
            return 1 - d;
        }
        return d <= 1 ? ((((a + 2) * d) - (a + 3)) * d * d) + 1 : a * (d - 1) * (d - 2) * (d - 2);
    }

    const Site& site_;
    double from_;
    std::size_t to_;
    double scale_;
    std::string mode_;
};

/// Resize has either scales or sizes. Its older form, and Upsample, have only scales.
Values lowerResize(const Site& site) {
    Term out = site.term(0);
    if (site.flag("antialias") || site.text("keep_aspect_ratio_policy", "stretch") != "stretch") {
        throw InputError("its antialias and keep_aspect_ratio_policy are not supported");
    }
    const bool hasSizes = site.hasInput(3) && !site.known(3).empty();
    const std::vector<double> given =
        site.has("scales") ? site.numbers("scales") : site.known(hasSizes ? 3 : (site.opset() < 11 ? 1 : 2));
    const Shape axes = site.has("axes") ? axesOf(site.integers("axes"), out.rank()) : axesFrom(0, out.rank());
    if (given.size() != axes.size()) {
        throw InputError(fmt::format("it has {} scales or sizes for {} axes", given.size(), axes.size()));
    }
    for (std::size_t i = 0; i < axes.size(); ++i) {
        const std::size_t from = out.shape()[axes[i]];
        const double scale = hasSizes ? given[i] / static_cast<double>(from) : given[i];
        const double to = hasSizes ? given[i] : static_cast<float>(static_cast<double>(from) * scale);
        if (from == 0 || !(to >= 1 && to <= kExactInFloat)) {
            throw InputError(fmt::format("an axis of {} cannot be resized to {}", from, to));
        }
        out = scale == 1 ? out : Stretch(site, from, static_cast<std::size_t>(to), scale).applied(out, axes[i]);
    }
    return {out};
}

std::size_t blockOf(const Site& site) {
    if (site.term(0).rank() != 4) {
        throw InputError("it takes images, which have four axes");
    }
    const std::size_t block = site.sizes("blocksize", {1}, 1).front();
    std::ignore = sizeOf(Shape{block, block});
    return block;
}

Values lowerDepthToSpace(const Site& site) {
    const std::size_t block = blockOf(site);
    const Term x = site.term(0);
    const Shape& in = x.shape();
    const std::size_t channels = in[1] / (block * block);
    const Term moved = site.text("mode", "DCR") == "CRD"
                           ? x.as({in[0], channels, block, block, in[2], in[3]}).transposed({0, 1, 4, 2, 5, 3})
                           : x.as({in[0], block, block, channels, in[2], in[3]}).transposed({0, 3, 4, 1, 5, 2});
    return {moved.as({in[0], channels, in[2] * block, in[3] * block})};
}

Values lowerSpaceToDepth(const Site& site) {
    const std::size_t block = blockOf(site);
    const Term x = site.term(0);
    const Shape& in = x.shape();
    const Term moved =
        x.as({in[0], in[1], in[2] / block, block, in[3] / block, block}).transposed({0, 3, 5, 1, 2, 4});
    return {moved.as({in[0], in[1] * block * block, in[2] / block, in[3] / block})};
}

}  // namespace

Operators resizeOperators() {
    return {
        {"DepthToSpace", lowerDepthToSpace, 1, Flow::MovesFirst},
        {"Resize", lowerResize, 4, Flow::MovesFirst},
        {"SpaceToDepth", lowerSpaceToDepth, 1, Flow::MovesFirst},
        {"Upsample", lowerResize, 2, Flow::MovesFirst},
    };
}

}  // namespace beambench::inference
