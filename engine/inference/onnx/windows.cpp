// The operators that slide a window over an image. An image's axes are the batch, the channels, and then space.

#include <fmt/core.h>

#include <algorithm>

#include "beambench/errors.hpp"
#include "engine/inference/onnx/operators.hpp"

namespace beambench::inference {
namespace {

/// The first two axes of an image, which a window does not slide along.
constexpr std::size_t kSpace = 2;

class Window {
public:
    Window(const Site& site, const Shape& image, const Shape& kernel)
        : kernel_(kernel),
          strides_(site.sizes("strides", Shape(kernel.size(), 1), 1)),
          dilations_(site.sizes("dilations", Shape(kernel.size(), 1), 1)),
          pads_(2 * image.size()),
          overhang_(pads_) {
        const std::string mode = site.text("auto_pad", "NOTSET");
        const bool isGiven = mode == "NOTSET" || mode.empty();
        if (!isGiven && mode != "VALID" && mode != "SAME_UPPER" && mode != "SAME_LOWER") {
            throw InputError("its auto_pad must be NOTSET, VALID, SAME_UPPER or SAME_LOWER");
        }
        const Shape none(2 * kernel.size());
        const Shape given = isGiven ? site.sizes("pads", none, 0) : none;
        for (std::size_t d = 0; d < kernel.size(); ++d) {
            const std::size_t length = image[kSpace + d];
            const std::size_t reach = ((kernel[d] - 1) * dilations_[d]) + 1;
            std::size_t& before = pads_[kSpace + d] = given[d];
            std::size_t& after = pads_[image.size() + kSpace + d] = given[kernel.size() + d];
            if (mode.starts_with("SAME")) {
                const std::size_t total =
                    std::max(((length - 1) / strides_[d] * strides_[d]) + reach, length) - length;
                before = (total + (mode == "SAME_LOWER" ? 1 : 0)) / 2;
                after = total - before;
            }
            if (before + length + after < reach) {
                throw InputError(
                    fmt::format("its kernel reaches over {} places, beyond the {} of its padded input", reach,
                                before + length + after));
            }
            const std::size_t room = before + length + after - reach;
            std::size_t last = room / strides_[d];
            // With ceil_mode a further window may hang over the end, if it begins in the image.
            if (site.flag("ceil_mode") && room % strides_[d] != 0 && (last + 1) * strides_[d] < before + length) {
                overhang_[image.size() + kSpace + d] = (++last * strides_[d]) - room;
            }
            places_.push_back(last + 1);
        }
    }

    /// Pads an image with one number where the node asks for it, and with another under a window that hangs over.
    [[nodiscard]] Term padded(const Term& image, double filler, double beyond) const {
        return image.padded(pads_, image.number(filler)).padded(overhang_, image.number(beyond));
    }

    /// Adds the axes of space to a result's shape and its loops.
    void slide(const Value& padded, const Shape& weightSteps, Shape& shape, std::vector<Loop>& loops,
               std::vector<Loop>& inner) const {
        const Shape steps = padded.steps();
        for (std::size_t d = 0; d < kernel_.size(); ++d) {
            shape.push_back(places_[d]);
            loops.push_back({places_[d], {0, strides_[d] * steps[kSpace + d], 0}});
            inner.push_back({kernel_[d], {0, dilations_[d] * steps[kSpace + d], weightSteps[kSpace + d]}});
        }
    }

    [[nodiscard]] Term pooled(Function function, const Term& padded) const {
        Shape shape{padded.shape()[0], padded.shape()[1]};
        std::vector<Loop> loops = loopsOver(shape, {shape, Value(padded).steps()});
        std::vector<Loop> inner;
        slide(padded, Shape(padded.rank()), shape, loops, inner);
        return padded.reduced(function, shape, loops, inner);
    }

private:
    Shape kernel_;
    Shape strides_;
    Shape dilations_;
    Shape pads_;  ///< this and the next are as Term::padded() takes them
    Shape overhang_;
    Shape places_;
};

Values lowerConv(const Site& site) {
    const Term x = site.term(0, 3);
    const Value& w = site.input(1, 3);
    const auto groups = static_cast<std::size_t>(std::max<std::int64_t>(site.integer("group", 1), 0));
    const Shape kernel(w.shape.begin() + kSpace, w.shape.end());
    if (w.shape.size() != x.rank() || sizeOf(w.shape) == 0 || sizeOf(x.shape()) == 0 ||
        w.shape[1] * groups != x.shape()[1] || w.shape[0] % groups != 0 ||
        site.sizes("kernel_shape", kernel, 1) != kernel) {
        throw InputError(fmt::format("weights of {} do not fit an input of {}, a group of {} and its kernel_shape",
                                     describe(w.shape), describe(x.shape()), groups));
    }
    const Window window(site, x.shape(), kernel);
    const Value in = window.padded(x, 0, 0);
    const Shape inSteps = in.steps();
    const Shape wSteps = w.steps();
    const std::size_t filters = w.shape[0] / groups;
    Shape shape{in.shape[0], w.shape[0]};
    std::vector<Loop> loops{{in.shape[0], {0, inSteps[0], 0}},
                            {groups, {0, w.shape[1] * inSteps[1], filters * wSteps[0]}},
                            {filters, {0, 0, wSteps[0]}}};
    std::vector<Loop> inner{{w.shape[1], {0, inSteps[1], wSteps[1]}}};
    window.slide(in, wSteps, shape, loops, inner);
    const Term out(site.build(), site.build().product(shape, in, w, loops, inner));
    return {site.hasInput(2) ? out + site.term(2).as({shape[1]}).along(1, shape.size()) : out};
}

Window windowOfPool(const Site& site) {
    const Term x = site.term(0, 3);
    if (!site.has("kernel_shape") || sizeOf(x.shape()) == 0) {
        throw InputError("it needs a kernel_shape, and an input that is not empty");
    }
    const Shape kernel = site.sizes("kernel_shape", Shape(x.rank() - kSpace), 1);
    std::ignore = sizeOf(kernel);
    return {site, x.shape(), kernel};
}

Values lowerMaxPool(const Site& site) {
    if (site.hasOutput(1)) {
        throw InputError("its second output, the places of the largest numbers, is not supported");
    }
    const Window window = windowOfPool(site);
    return {window.pooled(Function::Max, window.padded(site.term(0), -HUGE_VAL, -HUGE_VAL))};
}

Values lowerAveragePool(const Site& site) {
    const Window window = windowOfPool(site);
    const Term x = site.term(0);
    Shape one = x.shape();
    one[0] = one[1] = 1;
    const Term counted = window.padded(x.number(1).expanded(one), site.flag("count_include_pad") ? 1 : 0, 0);
    const Term counts = window.pooled(Function::Add, counted);
    return {window.pooled(Function::Add, window.padded(x, 0, 0)) / counts};
}

Values lowerGlobalAveragePool(const Site& site) {
    const Term x = site.term(0, kSpace);
    return {x.mean(axesFrom(kSpace, x.rank()))};
}

Values lowerGlobalMaxPool(const Site& site) {
    const Term x = site.term(0, kSpace);
    return {x.reduced(Function::Max, axesFrom(kSpace, x.rank()))};
}

}  // namespace

Operators windowOperators() {
    return {
        {"AveragePool", lowerAveragePool},
        {"Conv", lowerConv, 3},
        {"GlobalAveragePool", lowerGlobalAveragePool},
        {"GlobalMaxPool", lowerGlobalMaxPool},
        {"MaxPool", lowerMaxPool, 1, Flow::MovesFirst},
    };
}

}  // namespace beambench::inference
