#include "db/inspect.hpp"

#include <fmt/core.h>

#include <array>
#include <vector>

#include "beambench/errors.hpp"
#include "db/events/event_file.hpp"
#include "db/export/tables.hpp"
#include "db/midas/midas_reader.hpp"
#include "drivers/wire/unpacker.hpp"

namespace beambench::db {
namespace {

std::string_view formOfDump(std::string_view text) {
    const std::size_t first = text.find_first_not_of(" \t\r\n");
    if (first == std::string_view::npos) {
        return "none";
    }
    const std::size_t form = std::string_view("{<[").find(text[first]);
    return std::array{"json", "xml", "odb", "other"}.at(std::min<std::size_t>(form, 3));
}

/// Returns what is wrong with the event's tables or raw waveforms; empty if nothing is.
std::string addTablesAndRawData(const InputFile& file, const midas::Event& event, FoundTables& found,
                                MidasContent& content) {
    bool hasRaw = false;
    try {
        for (const unsigned crate : BankReader::cratesIn(event)) {
            const BankReader banks(file, event, crate);
            hasRaw = banks.waveforms() || banks.raw() || hasRaw;
            for (const StoredTable& table : banks.tables()) {
                if (found.add(banks, table)) {
                    content.tables[table.name].columns = table.columns;
                }
                content.tables[table.name].rows += table.rows;
            }
        }
    } catch (const InputError& error) {
        return error.what();
    }
    content.rawEvents += hasRaw ? 1U : 0U;
    return "";
}

Inspection inspectMidas(const std::filesystem::path& path) {
    midas::Reader reader(path);
    MidasContent content;
    FoundTables tables;
    while (const auto event = reader.next()) {
        std::string fault = addTablesAndRawData(reader.file(), *event, tables, content);
        if (!event->fault.empty()) {
            fault = fmt::format("at byte {}, {}", event->offset, event->fault);
        }
        if (!fault.empty() && content.malformedEvents++ == 0) {
            content.firstFault = fault;
        }
        if (event->header.id == midas::kFirstEvent || event->header.id == midas::kLastEvent) {
            content.run = event->header.serial;
            content.dumpForm = content.dumpForm == "none" ? formOfDump(event->text()) : content.dumpForm;
            content.ours = parseRunHeader(event->text(), path.string());
            continue;
        }
        ++content.events;
        content.banks += event->banks.size();
        content.fixedEvents += event->isFixed ? 1U : 0U;
        content.compressedBanks += event->compressedBanks;
        for (const midas::Bank& bank : event->banks) {
            const std::string name(bank.name);
            const bool listed = content.banksByName.size() < kMaxBankNames || content.banksByName.contains(name);
            ++content.banksByName[listed ? name : "other"];
        }
    }
    return {FileFormat::Midas, reader.cut(), content};
}

Inspection inspectWaveforms(const WaveformSource& source, FileFormat format) {
    const std::unique_ptr<WaveformFile> file = openWaveforms(source);
    WaveformContent content = survey(*file, source.path);
    return {format, file->cut(), std::move(content)};
}

void addWaveforms(const wire::CrateEvent& event, WaveformTally& tally) {
    using wire::wfd5::TriggerType;
    event.swapBigEndianSamples();
    const bool areFills = event.type == TriggerType::Muon || event.type == TriggerType::Readout;
    for (std::size_t waveform = 0;; ++waveform) {
        bool any = false;
        for (std::uint32_t input = 0; input < wire::amc13::kSlots * wire::wfd5::kChannels; ++input) {
            const wire::ChannelIndex& channel =
                event.boards.at(input / wire::wfd5::kChannels).channels.at(input % wire::wfd5::kChannels);
            if (waveform < channel.waveforms) {
                tally.take(input, 0, event.samples(channel, waveform));
                any = true;
            }
        }
        if (!any) {
            return;
        }
        tally.commit(areFills ? 1 : 0);
    }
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
    WaveformTally tally(path);
    std::uint64_t accounted = 0;
    std::uint64_t wholeUpTo = 0;
    while (const auto event = unpacker.next(reserve)) {
        ++content.events;
        content.damagedEvents += event->damage != 0 ? 1U : 0U;
        addWaveforms(*event, tally);
        for (const wire::BoardIndex& board : event->boards) {
            content.tdcWords += event->hitWords(board).size() / wire::kWordBytes;
        }
        accounted += event->wireBytes;
        wholeUpTo =
            (event->damage & wire::damage::kCutShort) == 0 ? accounted + unpacker.skippedBytes() : wholeUpTo;
    }
    content.waveforms = tally.content();
    content.waveforms.traits.sampleNs = wire::wfd5::kSampleNs;
    content.skippedBytes = unpacker.skippedBytes();
    return {FileFormat::Amc13,
            wholeUpTo == file.size() ? "" : fmt::format("at byte {}, the last whole event ends", wholeUpTo),
            content};
}

Inspection inspectEvents(const std::filesystem::path& path) {
    const std::unique_ptr<EventFile> file = openLhe(path);
    LheContent content;
    for (FileEvent event; file->next(event); ++content.events) {
        if (event.fault.empty()) {
            ++content.byProcess[std::string(event.process ? processName(*event.process) : "other")];
        } else if (content.malformedEvents++ == 0) {
            content.firstFault = fmt::format("event {}, line {}: {}", content.events, event.line, event.fault);
        }
    }
    return {FileFormat::Lhe, file->cut(), content};
}

}  // namespace

Inspection inspect(const WaveformSource& source) {
    const std::filesystem::path& path = source.path;
    const FileFormat format = recognize(source);
    if (format == FileFormat::Midas) {
        return inspectMidas(path);
    }
    if (format == FileFormat::Lhe) {
        return inspectEvents(path);
    }
    return format == FileFormat::Amc13 ? inspectLink(path) : inspectWaveforms(source, format);
}

}  // namespace beambench::db
