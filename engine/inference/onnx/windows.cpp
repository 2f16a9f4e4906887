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

    /// A window that moves by one place at a time, over an image that is padded already.
    Window(const Shape& image, const Shape& kernel, Shape dilations)
        : kernel_(kernel), strides_(kernel.size(), 1), dilations_(std::move(dilations)) {
        for (std::size_t d = 0; d < kernel.size(); ++d) {
            places_.push_back(image[kSpace + d] - ((kernel[d] - 1) * dilations_[d]));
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

    /// It takes one axis after another, so that the loops over the other axes can run as one.
    [[nodiscard]] Term pooled(Function function, Term image) const {
        for (std::size_t d = 0; d < kernel_.size(); ++d) {
            Shape shape = image.shape();
            Shape steps = Value(image).steps();
            const Loop window{kernel_[d], {0, dilations_[d] * steps[kSpace + d]}};
            shape[kSpace + d] = places_[d];
            steps[kSpace + d] *= strides_[d];
            image = image.reduced(function, shape, loopsOver(shape, {shape, steps}), {window});
        }
        return image;
    }

private:
    Shape kernel_;
    Shape strides_;
    Shape dilations_;
    Shape pads_;  ///< this and the next are as Term::padded() takes them
    Shape overhang_;
    Shape places_;
};

Values convolved(const Site& site, const Window& window, const Value& in, const Value& w, std::size_t groups) {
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
    return convolved(site, window, window.padded(x, 0, 0), w, groups);
}

/// Puts zeros between the places of an axis, so that those lie `stride` apart. Then it adds `before` zeros, or
/// takes places away if that is negative, and adds or takes away at the end until the axis has that length.
Term spread(const Term& x, std::size_t axis, std::size_t stride, std::int64_t before, std::size_t length) {
    const Shape three = x.around(axis).shape();
    const auto added = static_cast<std::size_t>(std::max<std::int64_t>(before, 0));
    const auto dropped = static_cast<std::size_t>(std::max<std::int64_t>(-before, 0));
    const std::size_t spaced = three[1] * stride;
    const std::size_t after = std::max(dropped + length, added + spaced) - (added + spaced);
    const Term wide =
        x.as({three[0], three[1], 1, three[2]}).padded({0, 0, 0, 0, 0, 0, stride - 1, 0}, x.number(0));
    Shape shape = x.shape();
    shape[axis] = length;
    return wide.as({three[0], spaced, three[2]})
        .padded({0, added, 0, 0, after, 0}, x.number(0))
        .sliced(1, dropped, length)
        .as(shape);
}

/// The same as a convolution of the image spread out, with the kernel turned round.
Values lowerConvTranspose(const Site& site) {
    Term x = site.term(0, 3);
    Term w = site.term(1, 3);
    const std::size_t groups = site.sizes("group", {1}, 1).front();
    const Shape given = w.shape();
    const Shape kernel(given.begin() + kSpace, given.end());
    if (w.rank() != x.rank() || sizeOf(given) == 0 || sizeOf(x.shape()) == 0 || given[0] != x.shape()[1] ||
        given[0] % groups != 0) {
        throw InputError(fmt::format("weights of {} do not fit an input of {} and a group of {}", describe(given),
                                     describe(x.shape()), groups));
    }
    const Shape ones(kernel.size(), 1);
    const Shape strides = site.sizes("strides", ones, 1);
    const Shape dilations = site.sizes("dilations", ones, 1);
    const Shape pads = site.sizes("pads", Shape(2 * kernel.size()), 0);
    const std::string mode = site.text("auto_pad", "NOTSET");
    for (std::size_t d = 0; d < kernel.size(); ++d) {
        const std::size_t from = x.shape()[kSpace + d];
        const std::size_t reach = (kernel[d] - 1) * dilations[d];
        const std::size_t full =
            ((from - 1) * strides[d]) + reach + 1 + site.sizes("output_padding", Shape(kernel.size()), 0)[d];
        std::size_t cutBefore = pads[d];
        std::size_t to = full - std::min(full, pads[d] + pads[kernel.size() + d]);
        if (site.has("output_shape") || mode.starts_with("SAME")) {
            to = site.has("output_shape") ? site.sizes("output_shape", ones, 1)[d] : from * strides[d];
            cutBefore = (full - std::min(full, to) + (mode == "SAME_UPPER" ? 0 : 1)) / 2;
        }
        if (to == 0) {
            throw InputError("its pads leave nothing of its result");
        }
        x = spread(x, kSpace + d, strides[d],
                   static_cast<std::int64_t>(reach) - static_cast<std::int64_t>(cutBefore), to + reach);
        w = w.gathered(kSpace + d, static_cast<double>(kernel[d] - 1) - w.counting(kernel[d]));
    }
    Shape turned = given;
    turned[0] = given[1] * groups;
    turned[1] = given[0] / groups;
    w = w.as({groups, turned[1], given[1], sizeOf(kernel)}).transposed({0, 2, 1, 3}).as(turned);
    return convolved(site, Window(x.shape(), kernel, dilations), x, w, groups);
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
        {"AveragePool", lowerAveragePool},        {"Conv", lowerConv, 3},
        {"ConvTranspose", lowerConvTranspose, 3}, {"GlobalAveragePool", lowerGlobalAveragePool},
        {"GlobalMaxPool", lowerGlobalMaxPool},    {"MaxPool", lowerMaxPool, 1, Flow::MovesFirst},
    };
}

}  // namespace beambench::inference
