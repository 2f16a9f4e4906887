#pragma once

// Other programs' files, built by hand from their layouts.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "support/files.hpp"

namespace beambench::test {

using U16 = std::uint16_t;
using U32 = std::uint32_t;
using U64 = std::uint64_t;
using Waveform = std::vector<double>;

template <class T>
std::string rawIn(T value, bool bigEndian) {
    std::string bytes = raw(value);
    return bigEndian ? std::string(bytes.rbegin(), bytes.rend()) : bytes;
}

template <class T>
std::string rawAs(const Waveform& samples, bool bigEndian = false) {
    std::string bytes;
    for (const double sample : samples) {
        bytes += rawIn(static_cast<T>(sample), bigEndian);
    }
    return bytes;
}

/// A pedestal that alternates by one step, and one high sample.
inline Waveform pulseOn(double pedestal, double height, std::size_t at = 150, double step = 1,
                        std::size_t samples = 200) {
    Waveform waveform(samples, pedestal);
    for (std::size_t i = 1; i < samples; i += 2) {
        waveform[i] += step;
    }
    waveform.at(at) = pedestal + height;
    return waveform;
}

inline std::string npyFile(const std::string& type, const std::string& shape, const std::string& data,
                           bool fortran = false) {
    const std::string header = fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}\n", type,
                                           fortran ? "True" : "False", shape);
    return "\x93NUMPY" + raw(U16{1}) + raw(static_cast<U16>(header.size())) + header + data;
}

inline std::string waveDumpRecord(const Waveform& samples, U32 event = 0) {
    return raw(std::array<U32, 6>{static_cast<U32>(24 + (2 * samples.size())), 31, 0, 2, event, 123456}) +
           rawAs<U16>(samples);
}

inline std::string waveDumpText(const Waveform& samples, U32 event = 0) {
    return fmt::format(
        "Record Length: {}\nBoardID: 31\nChannel: 0\nEvent Number: {}\nPattern: 0x0000\n"
        "Trigger Time Stamp: 59443\nDC offset (DAC): 0x3333\n{}\n",
        samples.size(), event, fmt::join(samples, "\n"));
}

inline std::string waveDump2Record(const std::vector<Waveform>& channels, bool countsChannels = true) {
    std::string bytes = raw(U32{0}) + raw(U64{99}) + raw(static_cast<U32>(channels[0].size())) + raw(U64{8});
    bytes += countsChannels ? raw(static_cast<U32>(channels.size())) : "";
    for (const Waveform& samples : channels) {
        bytes += rawAs<float>(samples);
    }
    return bytes;
}

inline std::string waveDump2Text(const Waveform& first, const Waveform& second) {
    std::string text = fmt::format(
        "Event n. 3\nTimeStamp: 99\nSamples: {}\n1 Sample = 0.008000 us\nS\tCH: 0\tCH: 6\n", first.size());
    for (std::size_t i = 0; i < first.size(); ++i) {
        text += fmt::format("{}\t{:.4f}\t{:.4f}\n", i, first[i], second.at(i));
    }
    return text;
}

/// `fields` are the low bits of the file's header.
inline std::string compassHit(U16 board, U16 channel, const Waveform& samples, unsigned fields = 0xD) {
    const auto optional = [&](unsigned bit, const std::string& bytes) { return (fields & bit) != 0 ? bytes : ""; };
    return raw(board) + raw(channel) + raw(U64{1'000'000}) + optional(1, raw(U16{798})) + optional(2, raw(661.7)) +
           optional(4, raw(U16{135})) + raw(U32{0x4000}) +
           optional(8, '\1' + raw(static_cast<U32>(samples.size())) + rawAs<U16>(samples));
}

/// Two boards, the first with channels 1 and 3 and the second with 2. Every event has the same samples in each.
inline std::string drs4File(const Waveform& samples, U32 events, bool withScalers = true) {
    const std::string widths = rawAs<float>(pulseOn(0.125, 0, 0, 0.25, 1024));
    const std::string data = (withScalers ? raw(U32{7}) : "") + rawAs<U16>(samples);
    const std::string first = "B#" + raw(U16{2711});
    const std::string second = "B#" + raw(U16{2712});
    std::string bytes =
        (withScalers ? "DRS2TIME" : "TIME") + first + "C001" + widths + "C003" + widths + second + "C002" + widths;
    const std::string cell = "T#" + raw(U16{5});
    const std::string boards = first + cell + "C001" + data + "C003" + data + second + cell + "C002" + data;
    for (U32 event = 1; event <= events; ++event) {
        bytes.append("EHDR").append(raw(event)).append(16, '\1').append(boards);
    }
    return bytes;
}

inline std::string midasEvent(U16 id, const std::string& body, bool bigEndian = false) {
    return rawIn(id, bigEndian) + rawIn(U16{0x494D}, bigEndian) + rawIn(U32{7}, bigEndian) + raw(U32{0}) +
           rawIn(static_cast<U32>(body.size()), bigEndian) + body;
}

inline std::string banksBody(U32 flags, const std::string& banks, bool bigEndian = false) {
    return rawIn(static_cast<U32>(banks.size()), bigEndian) + rawIn(flags, bigEndian) + banks;
}

inline std::string bank32(const std::string& name, U32 type, std::string data, bool bigEndian = false) {
    const auto size = static_cast<U32>(data.size());
    data.resize((data.size() + 7) / 8 * 8, 'x');
    return name + rawIn(type, bigEndian) + rawIn(size, bigEndian) + data;
}

inline std::string replaced(std::string text, std::string_view from, std::string_view to) {
    for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
        text.replace(at, from.size(), to);
    }
    return text;
}

/// A table with commas and decimal points, as people and spreadsheets also save it. Its last column stays last.
inline std::vector<std::string> variationsOf(const std::string& clean) {
    const std::size_t body = clean.find('\n') + 1;
    const std::string semicolons = replaced(clean, ",", ";");
    std::string upper = clean;
    std::transform(clean.data(), clean.data() + body, upper.begin(),
                   [](unsigned char c) { return static_cast<char>(std::toupper(c)); });
    return {clean,
            semicolons,
            replaced(semicolons, ".", ","),
            replaced(clean, ",", "\t"),
            replaced(clean, ",", " | "),
            replaced(clean, ",", ", "),
            "\xEF\xBB\xBF" + replaced(clean, "\n", "\r\n"),
            replaced(clean, "\n", "\r"),
            upper,
            replaced(clean, "\n", "\n\n,,\n"),
            replaced(clean, "\n", "\n# checked, twice\n"),
            "Taken on Monday\n\n" + clean,
            replaced(clean, "\n", ",\n"),
            clean.substr(0, body) + replaced(replaced(clean.substr(body), ",-", ",−"), "\n-", "\n−"),
            clean.substr(0, clean.size() - 1)};
}

}  // namespace beambench::test
