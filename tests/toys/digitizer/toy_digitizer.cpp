// A digitizer that has nothing in common with a WFD5: three channels of 14 bits, sampled every 4 ns, in
// millivolts. The last channel has a coarser step than the others. Each event has one pulse in each channel.

#include <atomic>
#include <thread>

#include "bench/readout/digitizer.hpp"

namespace beambench::bench {
namespace {

constexpr std::size_t kChannels = 3;
constexpr std::uint32_t kSamples = 400;
constexpr double kPeriodNs = 4;
constexpr std::size_t kPulseSample = 200;

struct ToyAdcSettings {
    static constexpr std::string_view kName = "toy_adc";

    double pulseMv = 100;

    std::vector<Field> fields() {
        return {{"pulse_mv", &pulseMv, "The height of the toy digitizer's pulses, in mV", 0, 1000}};
    }
};

RecordShape toyShape(const Settings& /*settings*/) {
    RecordShape shape{.samples = kSamples, .sampleNs = kPeriodNs};
    for (unsigned c = 0; c < kChannels; ++c) {
        shape.map.push_back({.channel = c, .x = static_cast<int>(c) + 1, .y = 1});
    }
    return shape;
}

class ToySource final : public Source {
public:
    ToySource(const Detector& detector, const Acquisition& acquisition, double pulseMv)
        : info_{detector, "emulator", "toy", kSamples, kChannels * kSamples * sizeof(std::int16_t)},
          wanted_(acquisition),
          pulseMv_(acquisition.trigger == Acquisition::Trigger::AsSet ? pulseMv : 0) {}

    [[nodiscard]] const SourceInfo& info() const override { return info_; }
    void stop() override { stopping_ = true; }
    [[nodiscard]] SourceCounts counts() const override { return {.triggered = events_}; }

    void read(const wire::Reserve& reserve, const std::function<void(const RawEvent&)>& deliver) override {
        const auto end =
            std::chrono::steady_clock::now() + std::chrono::duration<double>(wanted_.seconds.value_or(1e9));
        while (!stopping_ && events_ < wanted_.triggers.value_or(UINT64_MAX) &&
               std::chrono::steady_clock::now() < end) {
            const std::span samples(reinterpret_cast<std::int16_t*>(reserve(info_.largestEventBytes).data()),
                                    kChannels * kSamples);
            for (std::size_t i = 0; i < samples.size(); ++i) {
                samples[i] = static_cast<std::int16_t>(i % 2 == 0 ? 1001 : 999);
            }
            for (std::size_t c = 0; c < kChannels; ++c) {
                samples[(c * kSamples) + kPulseSample] =
                    static_cast<std::int16_t>(1000 + (pulseMv_ / info_.scaleOf(c).step));
            }
            const auto number = static_cast<std::int64_t>(events_++);
            deliver({.plain = samples, .info = {.fill = number, .trigger = number, .clock = -1}, .fills = 1});
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        }
    }

private:
    SourceInfo info_;
    Acquisition wanted_;
    double pulseMv_;
    std::atomic<std::uint64_t> events_ = 0;
    std::atomic<bool> stopping_ = false;
};

class ToyDigitizer final : public Digitizer {
public:
    explicit ToyDigitizer(const RecordShape& shape)
        : detector_{.map = shape.map,
                    .emulated = true,
                    .sampleNs = kPeriodNs,
                    .scale = {.bits = 14, .step = 0.25, .unit = "mV"},
                    .detector = "toy"} {
        detector_.channels = db::describeChannels(kChannels, detector_.scale, kPeriodNs,
                                                  std::array<std::string, 2>{"left", "right"});
        detector_.channels.back().step = 0.5;
    }

    [[nodiscard]] const Detector& detector() const override { return detector_; }
    [[nodiscard]] std::string address() const override { return "toy"; }
    /// It takes whatever the instruments do, and none of that changes its samples.
    [[nodiscard]] std::vector<LabPlug> labPlugs() const override {
        return {[](const std::string& /*line*/) { return true; }};
    }

    [[nodiscard]] std::unique_ptr<Source> open(const Settings& settings, const Acquisition& acquisition) override {
        if (acquisition.trigger == Acquisition::Trigger::Laser) {
            throw NotAvailable("the toy has no laser");
        }
        return std::make_unique<ToySource>(detector_, acquisition,
                                           settings.sections.get<ToyAdcSettings>().pulseMv);
    }

private:
    Detector detector_;
};

std::unique_ptr<Digitizer> openToy(const Settings& settings, Digitizer::Use /*use*/,
                                   std::function<void()> /*whileWaiting*/) {
    return std::make_unique<ToyDigitizer>(toyShape(settings));
}

const bool toyAdcIsRegistered = registerSection<ToyAdcSettings>() && registerDigitizer({"toy", toyShape, openToy});

}  // namespace
}  // namespace beambench::bench
