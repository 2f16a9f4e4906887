#pragma once

// Texts as Windows saves them, and the waveforms that they hold.

#include <gmock/gmock.h>

#include <map>
#include <utility>

#include "db/file_format.hpp"
#include "support/files.hpp"
#include "support/recordings.hpp"

namespace beambench::test {

/// For a text whose characters have at most three bytes in UTF-8.
inline std::u16string charactersOf(std::string_view text) {
    std::u16string characters;
    for (const char c : text) {
        const unsigned byte = static_cast<unsigned char>(c);
        if (byte >> 6 == 2) {
            characters.back() = static_cast<char16_t>(unsigned{characters.back()} << 6 | (byte & 0x3F));
        } else {
            characters += static_cast<char16_t>(byte < 0x80 ? byte : byte & 0x1F);
        }
    }
    return characters;
}

inline std::string asUtf16(std::string_view text, bool bigEndian = false) {
    std::string bytes;
    for (const char16_t character : u"\uFEFF" + charactersOf(text)) {
        bytes += static_cast<char>(bigEndian ? character >> 8 : character);
        bytes += static_cast<char>(bigEndian ? character : character >> 8);
    }
    return bytes;
}

/// For a text with no characters but those of Latin-1.
inline std::string asWindows1252(std::string_view text) {
    std::string bytes;
    for (const char16_t character : charactersOf(text)) {
        bytes += static_cast<char>(character);
    }
    return bytes;
}

inline std::vector<std::string> encodingsOf(const std::string& text) {
    const std::string windows = replaced(text, "\n", "\r\n");
    return {text, "\xEF\xBB\xBF" + windows, asUtf16(windows), asUtf16(text, true), asWindows1252(windows)};
}

struct TextRecording {
    std::vector<std::map<std::uint32_t, Waveform>> records;  ///< by channel; a sample that is not given is NaN
    db::WaveformTraits traits;
    std::string cut;
};

inline TextRecording readRecording(const std::filesystem::path& path) {
    const std::unique_ptr<db::WaveformFile> file = db::openWaveforms({path});
    TextRecording read;
    std::map<std::uint32_t, Waveform> record;
    const db::TakeSamples take = [&](std::uint32_t channel, std::uint64_t first, const db::Samples& samples) {
        Waveform& own = record[channel];
        own.resize(first, NAN);
        std::visit([&](auto piece) { own.insert(own.end(), piece.begin(), piece.end()); }, samples);
    };
    while (file->next(take)) {
        read.records.push_back(std::exchange(record, {}));
    }
    read.traits = file->traits();
    read.cut = file->cut();
    return read;
}

}  // namespace beambench::test
