#include "db/file_format.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

#include "beambench/errors.hpp"
#include "db/events/event_file.hpp"
#include "db/foreign_formats.hpp"
#include "db/io/bytes.hpp"
#include "db/io/npy_layout.hpp"
#include "db/io/text_decoder.hpp"
#include "db/midas/midas_reader.hpp"
#include "db/waveforms/sample_type.hpp"
#include "drivers/wire/unpacker.hpp"

namespace beambench::db {
namespace {

struct FileForm {
    FileFormat format;
    std::unique_ptr<WaveformFile> (*open)(const WaveformSource&) = nullptr;
};

/// Whether the file is a capture of a crate's link. A capture may start in mid-event, so the first event is
/// searched for.
bool holdsCrateEvent(const std::filesystem::path& path) {
    InputStream stream(path);
    bool found = false;
    const auto read = [&](std::span<std::byte> to) {
        return stream.position() > wire::kMaxEventBytes ? 0 : stream.read(to);
    };
    wire::Unpacker(read, false).next([&](std::size_t /*bytes*/) {
        found = true;
        return std::span<std::byte>();
    });
    return found;
}

bool isText(FileStart start) {
    return std::ranges::none_of(textOf(start).substr(0, kRecognizedBytes), [](char c) {
        return static_cast<unsigned char>(c) < ' ' && c != '\t' && c != '\n' && c != '\r';
    });
}

/// Whether the start is text with a line end. Samples of 8 bits may look like text, but seldom have line ends.
bool hasLines(FileStart start) {
    return isText(start) &&
           textOf(start).substr(0, kRecognizedBytes).find_first_of("\r\n") != std::string_view::npos;
}

/// Whether apparent text is really 16-bit samples. A quiet sample's two bytes may be a letter and a blank or a
/// line end, but then every second byte is nearly the same, unlike in a text.
bool areWordsLikeText(FileStart start) {
    constexpr int kNear = 2;
    std::size_t steady = 0;
    start = start.first(std::min(start.size(), kRecognizedBytes));
    for (std::size_t i = 3; i < start.size(); i += 2) {
        steady += std::abs(std::to_integer<int>(start[i]) - std::to_integer<int>(start[i - 2])) <= kNear ? 1U : 0U;
    }
    return 20 * steady >= 9 * start.size() && smoothestType(start) == SampleType::U16;
}

bool isDigitInEachLine(FileStart start) {
    const std::string_view text = textOf(start);
    for (std::size_t i = 0; i + 1 < text.size(); i += 2) {
        if (text[i] < '0' || text[i] > '9' || (text[i + 1] != '\n' && text[i + 1] != '\r')) {
            return false;
        }
    }
    return true;
}

std::optional<FileForm> formOfText(const WaveformSource& source) {
    using enum FileFormat;
    for (const FileForm form : {FileForm{Compass, tryCompassText},
                                {WaveDump2, tryWaveDump2Text},
                                {ScopeTable, tryScopeTable},
                                {WaveDump, tryWaveDumpText}}) {
        if (form.open(source)) {
            return form;
        }
    }
    return std::nullopt;
}

/// Whether the start is noisy 32-bit samples. Those can look like a series of headers, which are also small 32-bit
/// numbers.
bool areNoisyIntegers(FileStart start) {
    constexpr double kQuietest = 0.1;
    const double bits = roughness(start, SampleType::I32);
    return bits > kQuietest && std::isfinite(bits) && smoothestType(start) == SampleType::I32;
}

/// Guesses the format of a binary file in which no second header confirms the first.
std::optional<FileForm> formByWeakSigns(const WaveformSource& source, FileStart start) {
    using enum FileFormat;
    if (holdsCrateEvent(source.path)) {
        return FileForm{Amc13};
    }
    // Bare samples near 0 can look like one header. A digitizer that writes such headers has samples far from 0,
    // or floats.
    const auto isSmall = [&](std::size_t word) { return std::abs(load<std::int16_t>(&start[2 * word])) < 32; };
    constexpr std::size_t kWords = 32;
    const bool startsNearZero =
        start.size() >= 2 * kWords && std::ranges::all_of(std::views::iota(std::size_t{0}, kWords), isSmall);
    if (source.recordSamples == 0 || (!startsNearZero && !givenType(source) && !areNoisyIntegers(start))) {
        if (mayBeWaveDump2(start)) {
            return FileForm{WaveDump2, openWaveDump2};
        }
        if (mayBeWaveDump(start)) {
            return FileForm{WaveDump, openWaveDump};
        }
    }
    const bool bare = source.recordSamples != 0 || givenType(source) || smoothestType(start);
    return bare ? std::optional(FileForm{WaveDump, openBareSamples}) : std::nullopt;
}

/// Tries the formats with a magic number first, and then those with ever weaker signs.
std::optional<FileForm> formOf(const WaveformSource& source, FileStart start) {
    using enum FileFormat;
    using Sign = std::pair<bool (*)(FileStart), FileForm>;
    for (const auto& [looksSo, form] :
         {Sign{midas::looksLikeMidas, {Midas}}, Sign{looksLikeNpy, {Npy, openNpy}},
          Sign{looksLikeDrs4, {Drs4, openDrs4}}, Sign{looksLikeTrc, {Trc, openTrc}},
          Sign{looksLikeKeysightBin, {KeysightBin, openScopeBin}},
          Sign{looksLikeRigolBin, {RigolBin, openScopeBin}}, Sign{looksLikeWfm, {Wfm, openWfm}},
          Sign{looksLikeHdf5, {Hdf5, openHdf5}}}) {
        if (looksSo(start)) {
            return form;
        }
    }
    for (const auto& [looksSo, form] :
         {Sign{looksLikeWaveDump, {WaveDump, openWaveDump}}, Sign{looksLikeWaveDump2, {WaveDump2, openWaveDump2}},
          Sign{looksLikeCompass, {Compass, openCompass}}}) {
        if (looksSo(start) && !areNoisyIntegers(start)) {
            return form;
        }
    }
    if (looksLikeLhe(start.first(std::min(start.size(), kRecognizedBytes)))) {
        return FileForm{Lhe};
    }
    const bool saidText = !source.sampleType.empty() && !givenType(source);
    if (isText(start) && source.sampleType.empty() && areWordsLikeText(start) && isDigitInEachLine(start)) {
        throw InputError(source.path.string() +
                         ": may be text with one digit in each line, or binary samples of 16 bits: give "
                         "calo.sample_type, text or uint16");
    }
    if (saidText || (isText(start) && !areWordsLikeText(start))) {
        const std::optional<FileForm> form = formOfText(source);
        if (form || saidText || source.recordSamples == 0 || (hasLines(start) && !givenType(source))) {
            return form;
        }
    }
    return formByWeakSigns(source, start);
}

FileForm formOf(const WaveformSource& source) {
    InputStream stream(source.path);
    FileStart start = stream.peek(kFileStartBytes);
    if (start.empty() && midas::isMidasFile(source.path)) {
        return {FileFormat::Midas};
    }
    if (start.empty()) {
        stream.file().fail(stream.isCompressed() ? "is compressed, and holds nothing that can be read" +
                                                       (stream.fault().empty() ? "" : ": " + stream.fault())
                                                 : "is empty");
    }
    // Binary samples may start like UTF-16's byte order mark, but they do not decode to lines of text.
    const bool isMarked = textOf(start).starts_with("\xFF\xFE") || textOf(start).starts_with("\xFE\xFF");
    const std::string decoded = isMarked ? decodeText(textOf(start)) : "";
    if (const FileStart text = std::as_bytes(std::span(decoded)); hasLines(text)) {
        start = text;
    }
    // A MIDAS or .npy file may contain another format's magic number among its data.
    if (const std::optional<std::string> refusal = refusalOfForeign(start);
        refusal && !midas::looksLikeMidas(start) && !looksLikeNpy(start)) {
        stream.file().fail(*refusal);
    }
    const std::optional<FileForm> form = formOf(source, start);
    if (!form) {
        stream.file().fail(
            hasLines(start)
                ? "is in no format that beambench reads: as text, those are LHE, WaveDump, WaveDump2, CoMPASS, "
                  "and an oscilloscope's table with rising times. Other tables go to `me`, `vertex` or `fit`"
                : "is in no format that beambench reads: MIDAS, .npy, an AMC13's bytes, WaveDump, WaveDump2, "
                  "CoMPASS, DRS4, HDF5, or an oscilloscope's .trc, .bin or .wfm. For samples without headers, "
                  "give calo.record_samples");
    }
    if (stream.isCompressed() && (form->format == FileFormat::Npy || form->format == FileFormat::Amc13 ||
                                  form->format == FileFormat::Hdf5)) {
        stream.file().fail(
            "is compressed, which a .npy, an HDF5 file or an AMC13's bytes may not be: unpack it first");
    }
    return *form;
}

}  // namespace

std::string_view formatName(FileFormat format) {
    return std::array{"midas", "amc13", "lhe",    "npy",      "wavedump", "wavedump2", "compass",
                      "drs4",  "csv",   "lecroy", "keysight", "rigol",    "tektronix", "hdf5"}
        .at(static_cast<std::size_t>(format));
}

FileFormat recognize(const WaveformSource& source) {
    return formOf(source).format;
}

std::unique_ptr<WaveformFile> openWaveforms(const WaveformSource& source) {
    const FileForm form = formOf(source);
    std::unique_ptr<WaveformFile> file = form.open != nullptr ? form.open(source) : nullptr;
    return file ? std::move(file) : throw InputError(source.path.string() + ": holds no plain waveforms");
}

}  // namespace beambench::db
