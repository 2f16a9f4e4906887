#pragma once

#include <bitset>
#include <functional>

#include "drivers/wire/vck190_device.hpp"

namespace beambench::vck190 {

struct Point {
    float alphaS = 0;
    float topMass = 0;
    float topWidth = 0;
    std::array<float, kPointWords - kMomentaWord> momenta{};
};

[[nodiscard]] Record recordOf(const Point& point, std::uint32_t tag);
/// Whether a reply is undamaged, and the answer to that record as it was sent.
[[nodiscard]] bool answers(const Reply& reply, const Record& record);

/// Gives each point its own result, even if packets are lost, damaged, late or reordered.
class Driver {
public:
    static constexpr unsigned kAttempts = 4;

    /// `warn` is told of each problem that the driver recovers from.
    explicit Driver(Device& device, std::function<void(const std::string&)> warn = nullptr)
        : device_(device), warn_(std::move(warn)) {}

    /// Takes one launch if all goes well. Otherwise it resets the device and sends the unanswered points again.
    /// After kAttempts it throws DeviceError, which names the pipelines that are silent.
    [[nodiscard]] std::vector<float> evaluate(std::span<const Point> points);

private:
    struct Attempt {
        std::vector<std::size_t> missing;
        std::string trouble;  ///< empty if there was none
    };

    /// `heard` gathers the pipelines that have answered in any attempt.
    Attempt attempt(std::span<const Point> points, const std::vector<std::size_t>& chosen, std::size_t size,
                    std::span<float> results, std::bitset<kPipelines>& heard);
    void evaluateLaunch(std::span<const Point> points, std::span<float> results);

    Device& device_;
    std::function<void(const std::string&)> warn_;
    std::uint32_t nextTag_ = 1;
};

}  // namespace beambench::vck190
