#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <string>
#include <vector>

#include "bench/support/guarded.hpp"
#include "boards/instruments/line_server.hpp"
#include "boards/instruments/models.hpp"

namespace beambench::test {

/// A supply that notes every voltage that the sensors see, and can fall silent.
class WatchedSupply {
public:
    enum class Identity : std::uint8_t { Emulated, Real };

    explicit WatchedSupply(Identity identity = Identity::Emulated, bool serial = false) : identity_(identity) {
        const auto handler = [this](std::string_view line) { return handle(line); };
        server_ = serial ? std::make_unique<emulator::LineServer>(handler)
                         : std::make_unique<emulator::LineServer>(handler, "127.0.0.1", 0);
    }

    [[nodiscard]] const std::string& address() const { return server_->address(); }
    [[nodiscard]] std::string setting() const { return "supply.address=" + address(); }
    void fallSilent(int lines) { silentLines_ = lines; }

    /// After each line that it has heard.
    [[nodiscard]] std::vector<double> voltages() const {
        std::vector<double> all;
        std::ranges::transform(seen_.copy(), std::back_inserter(all), &Sample::volts);
        return all;
    }
    [[nodiscard]] double volts() const { return volts_; }
    [[nodiscard]] double largestStep() const {
        return largest([](double volts, double /*seconds*/) { return volts; });
    }
    /// In volts a second, from one change to the next.
    [[nodiscard]] double fastestStep() const {
        return largest([](double volts, double seconds) { return volts / seconds; });
    }

private:
    using Clock = std::chrono::steady_clock;
    struct Sample {
        Clock::time_point time;
        double volts = 0;
    };

    [[nodiscard]] double largest(double (*measure)(double volts, double seconds)) const {
        double most = 0;
        Sample last;
        for (const Sample& sample : seen_.copy()) {
            if (sample.volts != last.volts) {
                most = std::max(most, measure(std::abs(sample.volts - last.volts),
                                              std::chrono::duration<double>(sample.time - last.time).count()));
                last = sample;
            }
        }
        return most;
    }

    std::optional<std::string> handle(std::string_view line) {
        if (silentLines_-- > 0) {
            return std::nullopt;
        }
        if (line == "*IDN?" && identity_ == Identity::Real) {
            return "KEITHLEY INSTRUMENTS,MODEL 2450,04412345,1.7";
        }
        auto reply = model_.handle(line);
        volts_ = model_.output().on * model_.output().volts;
        seen_.update([&](auto& all) { all.push_back({Clock::now(), volts_}); });
        return reply;
    }

    Identity identity_;
    emulator::SupplyModel model_{{}, 65};
    bench::Guarded<std::vector<Sample>> seen_;
    std::atomic<double> volts_ = 0;
    std::atomic<int> silentLines_ = 0;
    std::unique_ptr<emulator::LineServer> server_;
};

}  // namespace beambench::test
