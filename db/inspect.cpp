#include "db/inspect.hpp"

#include <fmt/core.h>

#include <numeric>
#include <vector>

#include "db/events/event_file.hpp"
#include "db/midas/midas_reader.hpp"
#include "drivers/wire/unpacker.hpp"

namespace beambench::db {
namespace {

std::int64_t sumOf(std::span<const std::int16_t> samples) {
    return std::accumulate(samples.begin(), samples.end(), std::int64_t{0});
}

Inspection inspectMidas(const std::filesystem::path& path) {
    midas::Reader reader(path);
    MidasContent content;
    while (const auto event = reader.next()) {
        if (event->header.id == midas::kFirstEvent || event->header.id == midas::kLastEvent) {
            content.run = event->header.serial;
            content.ours = parseRunHeader(event->text(), path.string());
            continue;
        }
        ++content.events;
        content.banks += event->banks.size();
        content.malformedEvents += event->malformed ? 1U : 0U;
        for (const midas::Bank& bank : event->banks) {
            ++content.banksByName[std::string(bank.name)];
        }
    }
    return {FileFormat::Midas, reader.cut(), content};
}

Inspection inspectWaveforms(const std::filesystem::path& path, FileFormat format) {
    const auto file = openWaveforms(path, format);
    const WaveformShape shape = file->shape();
    WaveformContent content{shape.fills, shape.channels, shape.samples, shape.fills * shape.channels};
    std::vector<std::int16_t> samples(shape.fills == 0 ? 0 : shape.fillSamples());
    for (std::uint64_t fill = 0; fill < shape.fills; ++fill) {
        file->read(fill, samples);
        content.sampleSum += sumOf(samples) + (shape.isUnsigned ? kUnsignedOffset * std::ssize(samples) : 0);
    }
    return {format, file->cut(), content};
}

void addWaveforms(const wire::CrateEvent& event, WaveformContent& content) {
    event.swapBigEndianSamples();
    std::uint64_t channels = 0;
    std::uint64_t waveforms = 0;
    for (const wire::BoardIndex& board : event.boards) {
        for (const wire::ChannelIndex& channel : board.channels) {
            channels += channel.enabled ? 1 : 0;
            waveforms = std::max<std::uint64_t>(waveforms, channel.waveforms);
            content.samples = std::max<std::uint64_t>(content.samples, channel.samples);
            content.waveforms += channel.waveforms;
            for (std::size_t w = 0; w < channel.waveforms; ++w) {
                content.sampleSum += sumOf(event.samples(channel, w));
            }
        }
    }
    using wire::wfd5::TriggerType;
    content.channels = std::max(content.channels, channels);
    content.fills += event.type == TriggerType::Muon || event.type == TriggerType::Readout ? waveforms : 0;
}

Inspection inspectLink(const std::filesystem::path& path) {
    InputFile file(path);
    wire::Unpacker unpacker([&](std::span<std::byte> to) { return file.read(to); }, true);
    std::vector<std::byte> room;
    const auto reserve = [&](std::size_t bytes) {
        room.resize(std::max(room.size(), bytes));
        return std::span(room).first(bytes);
    };
    LinkContent content;
    std::uint64_t accounted = 0;
    std::uint64_t wholeUpTo = 0;
    while (const auto event = unpacker.next(reserve)) {
        ++content.events;
        content.damagedEvents += event->damage != 0 ? 1U : 0U;
        addWaveforms(*event, content.waveforms);
        accounted += event->wireBytes;
        wholeUpTo =
            (event->damage & wire::damage::kCutShort) == 0 ? accounted + unpacker.skippedBytes() : wholeUpTo;
    }
    content.skippedBytes = unpacker.skippedBytes();
    return {FileFormat::Amc13,
            wholeUpTo == file.size() ? "" : fmt::format("at byte {}, the last whole event ends", wholeUpTo),
            content};
}

Inspection inspectEvents(const std::filesystem::path& path) {
    const std::unique_ptr<EventFile> file = openLhe(path);
    LheContent content;
    for (FileEvent event; file->next(event); ++content.events) {
        ++content.byProcess[std::string(event.process ? processName(*event.process) : "other")];
    }
    return {FileFormat::Lhe, file->cut(), content};
}

}  // namespace

Inspection inspect(const std::filesystem::path& path) {
    const FileFormat format = recognize(path);
    if (format == FileFormat::Midas) {
        return inspectMidas(path);
    }
    if (format == FileFormat::Lhe) {
        return inspectEvents(path);
    }
    return format == FileFormat::Amc13 ? inspectLink(path) : inspectWaveforms(path, format);
}

}  // namespace beambench::db
