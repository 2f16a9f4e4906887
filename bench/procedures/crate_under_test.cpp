#include "bench/procedures/crate_under_test.hpp"

#include <fmt/core.h>

#include "bench/procedures/test_stand.hpp"
#include "bench/settings/derived.hpp"

namespace beambench::bench {

RecordShape selfTriggeredShape(Settings settings) {
    settings.trigger.source = Settings::Trigger().source;
    return digitizerKindOf(settings.digitizer).shapeOf(settings);
}

instruments::PulseTrain pulseTrainFor(const Settings& settings) {
    return pulseTrainOf(settings.pulser, settings.calo.usualPolarity(), selfTriggeredShape(settings).lengthNs());
}

CrateUnderTest::CrateUnderTest(const Settings& settings, TestStand& stand)
    : settings_(settings),
      stand_(stand),
      digitizer_(
          digitizerKindOf(settings.digitizer).open(settings, Digitizer::Use::Test, [this] { stand_.watch(); })),
      joined_(map().size()) {
    if (map().size() != selfTriggeredShape(settings).map.size()) {
        throw InputError(
            fmt::format("the digitizer has {} inputs in use, and a procedure must know them beforehand: list them "
                        "in digitizer.inputs",
                        map().size()));
    }
    digitizer_->configure(stand.database());
    keepOffsets();
}

void CrateUnderTest::joinWaveforms(const SourceInfo& source, const RawEvent& event) {
    for (std::vector<std::int16_t>& samples : joined_) {
        samples.clear();
    }
    Samples channels(joined_.size());
    for (std::uint32_t waveform = 0; waveform < event.fills; ++waveform) {
        const calo::Fill fill = locateFill(source, event, waveform, channels);
        for (std::size_t c = 0; c < joined_.size(); ++c) {
            joined_[c].insert(joined_[c].end(), fill.channels[c].begin(), fill.channels[c].end());
        }
    }
    for (std::vector<std::int16_t>& samples : joined_) {
        if (samples.size() != std::size_t{event.fills} * source.samples) {
            samples.clear();
        }
    }
}

void CrateUnderTest::acquire(const Settings& settings, std::uint32_t triggers, Acquisition::Trigger trigger,
                             const std::function<void(const Samples&)>& visit) {
    acquireEvents(settings, triggers, trigger, [&](const SourceInfo& source, const RawEvent& event) {
        joinWaveforms(source, event);
        visit(Samples(joined_.begin(), joined_.end()));
    });
}

void CrateUnderTest::acquireFills(
    const Settings& settings, std::uint32_t triggers, Acquisition::Trigger trigger,
    const std::function<void(const SourceInfo&, const RawEvent&, const calo::Fill&)>& visit) {
    Samples channels(map().size());
    acquireEvents(settings, triggers, trigger, [&](const SourceInfo& source, const RawEvent& event) {
        for (std::uint32_t waveform = 0; waveform < event.fills; ++waveform) {
            visit(source, event, locateFill(source, event, waveform, channels));
        }
    });
}

void CrateUnderTest::acquireEvents(const Settings& settings, std::uint32_t triggers, Acquisition::Trigger trigger,
                                   const std::function<void(const SourceInfo&, const RawEvent&)>& visit) {
    const bool isLaser = trigger == Acquisition::Trigger::Laser;
    if (isLaser && (laserIsAbsent_ || settings.procedure.laser == Switch::Off)) {
        throw NotAvailable("no laser");
    }
    std::vector<std::byte> room;
    const wire::Reserve reserve = [&](std::size_t bytes) {
        room.resize(std::max(room.size(), bytes));
        return std::span(room).first(bytes);
    };
    try {
        const std::unique_ptr<Source> source =
            digitizer_->open(settings, {.trigger = trigger, .triggers = triggers, .onlyNew = true});
        source->read(reserve, [&](const RawEvent& event) {
            if (event.crate) {
                event.crate->swapBigEndianSamples();
            }
            visit(source->info(), event);
        });
    } catch (const NotAvailable&) {
        laserIsAbsent_ = laserIsAbsent_ || isLaser;
        throw;
    }
    stand_.watch(true);
}

}  // namespace beambench::bench
