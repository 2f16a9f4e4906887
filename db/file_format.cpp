#include "db/file_format.hpp"

#include <array>

#include "db/events/event_file.hpp"
#include "db/io/npy_layout.hpp"
#include "db/midas/midas_reader.hpp"
#include "drivers/wire/unpacker.hpp"

namespace beambench::db {
namespace {

/// A capture of a link may start in mid-event, so the first event's start is looked for this far.
bool holdsCrateEvent(const std::filesystem::path& path) {
    InputFile file(path);
    bool found = false;
    const auto read = [&](std::span<std::byte> to) {
        return file.position() > wire::kMaxEventBytes ? 0 : file.read(to);
    };
    wire::Unpacker(read, false).next([&](std::size_t /*bytes*/) {
        found = true;
        return std::span<std::byte>();
    });
    return found;
}

}  // namespace

std::string_view formatName(FileFormat format) {
    return std::array{"midas", "npy", "amc13", "wavedump", "lhe"}.at(static_cast<std::size_t>(format));
}

FileFormat recognize(const std::filesystem::path& path) {
    InputStream stream(path);
    std::array<std::byte, kRecognizedBytes> bytes{};
    const auto start = std::span(bytes).first(stream.read(bytes));
    if (midas::looksLikeMidas(start)) {
        return FileFormat::Midas;
    }
    if (looksLikeLhe(start)) {
        return FileFormat::Lhe;
    }
    if (stream.isCompressed()) {
        stream.file().fail(start.empty() ? "is compressed, and holds nothing that can be read"
                                         : "is compressed, and not MIDAS or LHE: unpack it first");
    }
    if (looksLikeNpy(start)) {
        return FileFormat::Npy;
    }
    if (looksLikeWaveDump(stream.file())) {
        return FileFormat::WaveDump;
    }
    if (holdsCrateEvent(path)) {
        return FileFormat::Amc13;
    }
    stream.file().fail(start.empty()
                           ? "is empty"
                           : "is in no format that beambench reads: MIDAS (plain, lz4 or gzip), LHE, .npy, an "
                             "AMC13's bytes, or WaveDump's binary form with headers");
}

std::unique_ptr<WaveformFile> openWaveforms(const std::filesystem::path& path, FileFormat format) {
    return format == FileFormat::Npy ? openNpy(path) : openWaveDump(path);
}

}  // namespace beambench::db
