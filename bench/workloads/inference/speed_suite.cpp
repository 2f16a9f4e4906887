#include "bench/workloads/inference/speed_suite.hpp"

#include <fmt/format.h>

#include <cmath>

#include "bench/workloads/inference/network_builder.hpp"

namespace beambench::bench {
namespace {

using Widths = NetworkBuilder::Axes;

SuiteNetwork denseNetwork(const Widths& widths, std::size_t rows, const std::string& activation = "Relu",
                          const std::string& last = "") {
    std::string name = fmt::to_string(fmt::join(widths, "-"));
    if (constexpr std::size_t kMostListed = 5; widths.size() > kMostListed) {
        name = fmt::format("{}-{}x{}-{}", widths.front(), widths.size() - 2, widths[1], widths.back());
    }
    return {name + (activation == "Relu" ? "" : " " + activation), rows, [=] {
                NetworkBuilder net = chainOf(widths, activation);
                return (last.empty() ? net : net.then(last)).bytes();
            }};
}

/// Each stage is a convolution that keeps the size, Relu, and a pooling that halves each axis.
std::string convolutional(const Widths& space, const Widths& channels, std::int64_t window) {
    Widths input{NetworkBuilder::kFree, channels.front()};
    input.insert(input.end(), space.begin(), space.end());
    NetworkBuilder net(input);
    std::int64_t places = 1;
    for (const std::int64_t length : space) {
        places *= length >> (channels.size() - 1);
    }
    for (std::size_t i = 1; i < channels.size(); ++i) {
        Widths filters{channels[i], channels[i - 1]};
        filters.resize(input.size(), window);
        const double terms = static_cast<double>(channels[i - 1]) * std::pow(window, space.size());
        const std::string weights = net.weights(filters, 1.2 / std::sqrt(terms));
        net.then("Conv", {weights, net.weights({channels[i]})})
            .withList("pads", Widths(2 * space.size(), window / 2));
        net.then("Relu").then("MaxPool").withList("kernel_shape", Widths(space.size(), 2));
        net.withList("strides", Widths(space.size(), 2));
    }
    return net.then("Flatten").dense(places * channels.back(), 64).then("Relu").dense(64, 10).bytes();
}

/// One layer of a transformer over the particles of a jet, and a classifier of their mean.
std::string attention(std::int64_t particles, std::int64_t width, std::int64_t heads) {
    constexpr std::int64_t kFeatures = 16;
    NetworkBuilder net({NetworkBuilder::kFree, particles, kFeatures}, 20);
    const auto linear = [&](const std::string& from, std::int64_t in, std::int64_t out) {
        net.node("MatMul", {from, net.weights({in, out}, 1 / std::sqrt(static_cast<double>(in)))});
        return net.then("Add", {net.weights({out})}).last();
    };
    const auto addAndNormalise = [&](const std::string& from) {
        const std::string ones = net.constant({width}, std::vector(static_cast<std::size_t>(width), 1.0F));
        return net.then("Add", {from}).then("LayerNormalization", {ones, net.weights({width})}).last();
    };
    const std::string tokens = linear(net.last(), kFeatures, width);
    const std::string all = linear(tokens, width, 3 * width);
    const auto byHeads = [&](std::int64_t part, const Widths& order) {
        net.node("Slice",
                 {all, net.integers({part * width}), net.integers({(part + 1) * width}), net.integers({2})});
        net.then("Reshape", {net.integers({-1, particles, heads, width / heads})});
        return net.then("Transpose").withList("perm", order).last();
    };
    const NetworkBuilder::Names parts{byHeads(0, {0, 2, 1, 3}), byHeads(1, {0, 2, 3, 1}),
                                      byHeads(2, {0, 2, 1, 3})};
    const float scale = std::sqrt(static_cast<float>(heads) / static_cast<float>(width));
    net.node("MatMul", {parts[0], parts[1]}).then("Mul", {net.constant({}, {scale})}).then("Softmax");
    net.then("MatMul", {parts[2]}).then("Transpose").withList("perm", {0, 2, 1, 3});
    linear(net.then("Reshape", {net.integers({-1, particles, width})}).last(), width, width);
    const std::string mixed = addAndNormalise(tokens);
    linear(mixed, width, 4 * width);
    linear(net.then("Gelu").last(), 4 * width, width);
    addAndNormalise(mixed);
    return net.then("ReduceMean", {net.integers({1})}).with("keepdims", 0).dense(width, 5).bytes();
}

}  // namespace

std::vector<SuiteNetwork> suiteNetworks() {
    return {
        denseNetwork({246, 128, 128, 7}, 262144),
        denseNetwork({16, 64, 32, 32, 5}, 262144, "Relu", "Softmax"),
        denseNetwork({102, 64, 32, 1}, 262144, "Tanh", "Sigmoid"),
        denseNetwork({37, 91, 53, 5}, 65536),
        denseNetwork({32, 64, 64, 64, 64, 64, 64, 64, 64, 64, 64, 2}, 65536),
        denseNetwork({64, 256, 256, 256, 256, 256, 256, 4}, 65536),
        denseNetwork({256, 512, 512, 512, 8}, 65536),
        denseNetwork({333, 777, 301, 11}, 65536),
        denseNetwork({128, 1024, 1024, 16}, 65536),
        denseNetwork({512, 2048, 2048, 64}, 16384),
        {"image 32x32", 4096, [] { return convolutional({32, 32}, {1, 16, 32}, 3); }},
        {"waveform 4x256", 8192, [] { return convolutional({256}, {4, 32, 64, 64}, 5); }},
        {"attention 32x64", 4096, [] { return attention(32, 64, 4); }},
    };
}

}  // namespace beambench::bench
