#include "drivers/benchtop/lecroy/lecroy.hpp"

#include <fmt/core.h>

#include <cmath>
#include <tuple>

#include "beambench/calo.hpp"
#include "beambench/errors.hpp"
#include "drivers/benchtop/lecroy/vicp_transport.hpp"
#include "drivers/wire/bytes.hpp"
#include "drivers/wire/wavedesc.hpp"

namespace beambench::benchtop {
namespace {

constexpr int kCountsPerByteCode = 256;

wire::WaveDesc describedIn(std::span<const std::byte> block) {
    try {
        const wire::WaveDesc own = wire::WaveDesc::parse(block);
        if (own.blockBytes() > block.size() || (own.segments > 1 && own.timesAt == 0)) {
            throw InputError(fmt::format("it has {} of {} bytes, or lacks its segments' times", block.size(),
                                         own.blockBytes()));
        }
        return own;
    } catch (const InputError& error) {
        throw DeviceError(fmt::format("it sent a waveform that cannot be used: {}", error.what()));
    }
}

/// Samples of one byte are widened to two. The ADC's highest code becomes the highest sample, which counts as
/// saturated.
void appendSamples(const wire::WaveDesc& own, std::span<const std::byte> block, std::vector<std::int16_t>& to) {
    constexpr std::int16_t kHighestCode = INT8_MAX * kCountsPerByteCode;
    const std::size_t count = own.samples * own.segments;
    to.resize(to.size() + count);
    const std::span added = std::span(to).last(count);
    if (own.sampleBytes == 2 && !own.isBigEndian) {
        std::memcpy(added.data(), &block[own.samplesAt], added.size_bytes());
    } else {
        for (std::size_t at = own.samplesAt; std::int16_t& sample : added) {
            sample = own.sampleBytes == 2
                         ? wire::load<std::int16_t>(&block[at], true)
                         : static_cast<std::int16_t>(wire::load<std::int8_t>(&block[at]) * kCountsPerByteCode);
            at += own.sampleBytes;
        }
    }
    for (std::int16_t& sample : added) {
        sample = sample >= kHighestCode ? std::int16_t{INT16_MAX} : sample;
    }
}

std::vector<double> segmentTimesNs(const wire::WaveDesc& own, std::span<const std::byte> block) {
    constexpr double kLongestSeconds = 1e8;
    std::vector<double> times(own.segments);
    for (std::size_t s = 1; s < times.size(); ++s) {
        const auto seconds =
            wire::load<double>(&block[own.timesAt + (s * wire::WaveDesc::kSegmentTimeBytes)], own.isBigEndian);
        if (!(seconds >= 0 && seconds < kLongestSeconds)) {
            throw DeviceError(fmt::format("it gives the segment {} a time of {} s", s, seconds));
        }
        times[s] = 1e9 * seconds;
    }
    return times;
}

class Lecroy final : public Scope {
public:
    Lecroy(const ScopeRequest& request, std::uint32_t segments)
        : Scope(connectionFor(request), request.knobs, {"LECROY"}), segments_(segments) {}

    void arm() override { send("TRIG_MODE SINGLE"); }
    void force() override { send("FRTR"); }

    /// Reading this register clears it.
    bool isReady() override {
        constexpr int kNewWaveform = 1;
        return (askWhole("INR?") & kNewWaveform) != 0;
    }

    /// A sequence that is stopped keeps the segments that it has.
    bool disarm() override {
        send("TRIG_MODE STOP");
        return isReady();
    }

    void fetch(Records& into) override {
        into.format = {.countsPerCode = kCountsPerByteCode};
        into.samples.clear();
        for (const unsigned input : inputs()) {
            const std::string reply = askForData(fmt::format("C{}:WF? ALL", input));
            const std::span block = std::as_bytes(std::span(reply));
            const wire::WaveDesc own = describedIn(block);
            if (own.samples * inputs().size() > calo::kMaxFillSamples) {
                throw InputError(fmt::format(
                    "the oscilloscope's records have {} samples for each input, and an event may have {} in all",
                    own.samples, calo::kMaxFillSamples));
            }
            if (input == inputs().front()) {
                into.format.samples = static_cast<std::uint32_t>(own.samples);
                into.format.sampleNs = 1e9 * own.sampleSeconds;
                into.format.triggerNs = -1e9 * own.firstSeconds;
                into.timesNs = segmentTimesNs(own, block);
                into.firstTriggerNs = own.unixNs != 0 ? std::optional(own.unixNs) : std::nullopt;
            } else if (own.samples != into.format.samples || own.segments != into.timesNs.size()) {
                throw DeviceError(fmt::format("its input {} has other segments or samples than the first", input));
            }
            into.format.inputs.push_back(
                {input, 1000 * own.gain / (own.sampleBytes == 2 ? 1 : kCountsPerByteCode), -1000 * own.offset});
            appendSamples(own, block, into.samples);
        }
    }

private:
    static Connect connectionFor(const ScopeRequest& request) {
        const auto* host = std::get_if<ip::Endpoint>(&request.address);
        if (host == nullptr) {
            return plainConnection(request);
        }
        return [address = *host, timeout = request.timeout] {
            return std::make_unique<VicpTransport>(address, timeout);
        };
    }

    void prepare() override {
        for (const char* command : {"COMM_HEADER OFF", "COMM_FORMAT DEF9,WORD,BIN", "COMM_ORDER LO",
                                    "WAVEFORM_SETUP SP,0,NP,0,FP,0,SN,0"}) {
            send(command);
        }
        std::ignore = disarm();
        if (segments_ != 0) {
            sendChecked(segments_ == 1 ? "SEQ OFF" : fmt::format("SEQ ON,{}", segments_));
        }
    }

    /// Such as C1 or EX. It is the third part of a reply such as "EDGE,SR,C1,HT,OFF".
    static std::string sourceIn(std::string_view reply) {
        for (int skipped = 0; skipped < 2; ++skipped) {
            reply.remove_prefix(reply.find(',') + 1);
        }
        return std::string(reply.substr(0, reply.find(',')));
    }

    std::string commandFor(const Change& change) override {
        using enum Change::What;
        const auto trigger = [&] {
            return change.input == kExternal ? sourceIn(ask("TRIG_SELECT?")) : fmt::format("C{}", change.input);
        };
        switch (change.what) {
            case On:
                return fmt::format("C{}:TRACE ON", change.input);
            case VoltsPerDivision:
                return fmt::format("C{}:VOLT_DIV {:.6g}", change.input, change.value);
            case CentreVolts:
                return fmt::format("C{}:OFFSET {:.6g}", change.input, -change.value);
            case SecondsPerDivision:
                return fmt::format("TIME_DIV {:.6g}", change.value);
            case Source:
                return "TRIG_SELECT EDGE,SR," + (change.input == kExternal ? "EX" : trigger());
            case LevelVolts:
                return fmt::format("{}:TRIG_LEVEL {:.6g}", trigger(), change.value);
            default:
                return fmt::format("{}:TRIG_SLOPE {}", trigger(), change.value != 0 ? "NEG" : "POS");
        }
    }

    std::string refusal() override {
        const int code = askWhole("CMR?");
        return code == 0 ? "" : fmt::format("command error {}", code);
    }

    [[nodiscard]] std::string queryIsOn(unsigned input) const override { return fmt::format("C{}:TRACE?", input); }

    std::vector<std::string> commandsForPresentTrigger() override {
        return {"TRIG_SELECT " + ask("TRIG_SELECT?")};
    }

    std::vector<std::string> panelQueries() override {
        std::vector<std::string> all{"TIME_DIV", "TRIG_DELAY", "TRIG_SELECT", "SEQUENCE"};
        for (const unsigned input : inputs()) {
            for (const char* name : {"VOLT_DIV", "OFFSET", "COUPLING", "TRIG_LEVEL", "TRIG_SLOPE"}) {
                all.push_back(fmt::format("C{}:{}", input, name));
            }
        }
        all.insert(all.end(), {"EX:TRIG_LEVEL", "EX:TRIG_SLOPE"});
        return all;
    }

    std::uint32_t segments_;
};

}  // namespace

std::unique_ptr<Device> connectToLecroy(const ScopeRequest& request, std::uint32_t segments) {
    return std::make_unique<Lecroy>(request, segments);
}

}  // namespace beambench::benchtop
