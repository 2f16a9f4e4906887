#pragma once

// Runs of a made-up digitizer without slots, written bank by bank.

#include "db/midas/built_event.hpp"
#include "db/midas/run_files.hpp"
#include "support/files.hpp"

namespace beambench::test {

inline constexpr std::uint32_t kPlainSamples = 128;
inline constexpr std::size_t kPlainPulseAt = 110;

/// Three channels that are sampled every 2 ns.
inline db::RunHeader plainHeader(const db::SampleScale& scale = {}) {
    return {.run = 1,
            .source = "toy",
            .samples = kPlainSamples,
            .sampleNs = 2,
            .map = {{0, 0, 1, 1}, {0, 0, 2, 1}, {0, 0, 3, 1}},
            .scale = scale,
            .identity = "0123"};
}

/// The same with labels. Channel 1 has its own scale and time axis.
inline db::RunHeader describedHeader() {
    db::RunHeader header = plainHeader({.bits = 16, .step = 0.5, .unit = "mV"});
    header.channels = db::describeChannels(3, header.scale, header.sampleNs);
    header.channels[0].label = "trigger";
    header.channels[1] = {"sipm", 0.25, -10, "uA", 4, 100};
    return header;
}

class PlainRun {
public:
    PlainRun(const Scratch& scratch, const db::RunHeader& header)
        : isUnsigned_(header.scale.isUnsigned),
          writer_(folderIn(scratch), header, db::midas::Compression::None, UINT64_MAX) {
        config_.samples = kPlainSamples;
        for (int c = 0; c < 3; ++c) {
            config_.channels.push_back({c + 1, 1});
            std::vector<std::int16_t>& own =
                samples_.emplace_back(kPlainSamples, static_cast<std::int16_t>(10 * c));
            own[kPlainPulseAt] = static_cast<std::int16_t>(200 + c);
            spans_.emplace_back(own);
        }
        engine_ = calo::makeEngine(config_, Backend::Reference);
    }

    void keepOnlyChannel(std::size_t kept) {
        for (std::size_t c = 0; c < spans_.size(); ++c) {
            spans_[c] = std::span(samples_[c]).first(c == kept ? kPlainSamples : 0);
        }
    }

    /// The next fill with its raw waveforms. Channel c has the pedestal 10 c, and one sample of 200 + c.
    db::EventContent nextFill() {
        result_ = engine_->process({spans_});
        const std::int64_t fill = fills_++;
        return {.info = db::EventInfo{.fill = fill, .trigger = fill + 7, .clock = 40 * fill},
                .withRaw = true,
                .result = &result_,
                .waveforms = spans_};
    }

    [[nodiscard]] db::BankWriter banks(unsigned crate = 1) const { return {config_, crate, isUnsigned_}; }

    [[nodiscard]] std::vector<std::byte> bodyOf(const db::EventContent& content, unsigned crate = 1) const {
        std::vector<std::byte> body(banks(crate).sizeOf(content));
        banks(crate).write(content, body);
        return body;
    }

    void write(const db::EventContent& content) { writer_.write(db::midas::kFillEvent, 0, bodyOf(content)); }

    /// One event in which the crates 1 and 2 both have this content.
    void writeBuilt(const db::EventContent& content) {
        const db::EventInfo info = content.info.value_or(db::EventInfo{});
        std::vector<std::byte> event;
        db::beginBuiltEvent({info.fill, info.trigger}, event);
        for (const unsigned crate : {1U, 2U}) {
            const std::vector<std::byte> body = bodyOf(content, crate);
            db::addToBuiltEvent(body, db::leadingInfo(body).value_or(info), event);
        }
        writer_.write(db::midas::kFillEvent, 0, event);
    }

    std::filesystem::path close() {
        writer_.close({});
        return writer_.files().front();
    }

private:
    static std::filesystem::path folderIn(const Scratch& scratch) {
        std::filesystem::remove_all(scratch / "plain");
        std::filesystem::create_directory(scratch / "plain");
        return scratch / "plain";
    }

    bool isUnsigned_;
    db::RunWriter writer_;
    calo::Config config_;
    std::vector<std::vector<std::int16_t>> samples_;
    std::vector<std::span<const std::int16_t>> spans_;
    std::unique_ptr<calo::Engine> engine_;
    calo::Result result_;
    std::int64_t fills_ = 0;
};

/// Two whole fills.
inline std::filesystem::path writePlainRun(const Scratch& scratch, const db::RunHeader& header) {
    PlainRun run(scratch, header);
    run.write(run.nextFill());
    run.write(run.nextFill());
    return run.close();
}

}  // namespace beambench::test
