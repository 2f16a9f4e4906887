#include "db/foreign_formats.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "db/io/bytes.hpp"

namespace beambench::db {

namespace {

using namespace std::string_view_literals;

constexpr std::string_view kFromScope = "save the waveforms from the oscilloscope as CSV, or convert them to .npy";
constexpr std::string_view kFromArrays = "save the samples as a .npy of fills x channels x samples";
constexpr std::string_view kFromArchive = "unpack it, and give one of its files";
constexpr std::string_view kFromDocument = "give a recording, or a table as CSV";

struct FormatMark {
    std::string_view name;
    std::string_view remedy;
    std::string_view bytes;
    std::size_t first = 0;  ///< the first offset at which the mark may start
    std::size_t last = first;
};

constexpr std::array kForeignMarks{
    FormatMark{"a Rigol .wfm file", kFromScope, "\xA5\xA5\0\0"sv},
    FormatMark{"a Rigol .wfm file", kFromScope, "\xA1\xA5\0\0"sv},
    FormatMark{"a Rigol .wfm file", kFromScope, "\xA5\xA5\x38\0"sv},
    FormatMark{"a Rigol .wfm file", kFromScope, "\xA5\xA5\xA4\x01"},
    FormatMark{"a Rigol .wfm file", kFromScope,
               "\x01\xFF\xFF\xFF"
               "DS"},
    FormatMark{"a Tektronix .isf file", kFromScope, ":WFMP"},
    FormatMark{"a Tektronix .isf file", kFromScope, ":WFMO"},
    FormatMark{"a Tektronix .isf file", kFromScope, ";BIT_N", 0, 256},
    FormatMark{"a Yokogawa .wdf file", kFromScope, "%WDF"},
    FormatMark{"a DRS4 file from before version 5 of its program", kFromArrays, "EHDR"},
    FormatMark{"a WaveCatcher or SAMPIC file", kFromArrays, "=== DATA FILE SAVED WITH"},
    FormatMark{"a MATLAB file", kFromArrays, "MATLAB 5.0 MAT"},
    FormatMark{"a MATLAB file", kFromArrays, "MATLAB 7.3 MAT"},
    FormatMark{"a ROOT file", kFromArrays, "root\0"sv},
    FormatMark{"a LabVIEW TDMS file", kFromArrays, "TDSm"},
    FormatMark{"a LabVIEW TDMS index", kFromArrays, "TDSh"},
    FormatMark{"a WAV or other RIFF file", kFromArrays, "RIFF"},
    FormatMark{"a NetCDF file", kFromArrays, "CDF\x01"},
    FormatMark{"a NetCDF file", kFromArrays, "CDF\x02"},
    FormatMark{"a FITS file", kFromArrays, "SIMPLE  =  "},
    FormatMark{"a Parquet file", kFromArrays, "PAR1\x15"},
    FormatMark{"an Arrow or Feather file", kFromArrays, "ARROW1\0"sv},
    FormatMark{"an SQLite database", kFromArrays, "SQLite format 3\0"sv},
    FormatMark{"a pcap capture of packets", kFromArrays, "\xD4\xC3\xB2\xA1"},
    FormatMark{"a pcap capture of packets", kFromArrays, "\x4D\x3C\x2B\x1A", 8},
    FormatMark{"a zip archive, as .npz and .xlsx files are",
               "unpack a .npz and give one of its arrays, or save a spreadsheet as CSV", "PK\x03\x04"},
    FormatMark{"a tar archive", kFromArchive, "ustar", 257},
    FormatMark{"a 7z archive", kFromArchive, "7z\xBC\xAF\x27\x1C"},
    FormatMark{"a RAR archive", kFromArchive, "Rar!\x1A\x07"},
    FormatMark{"an Excel .xls or other Office file", kFromDocument, "\xD0\xCF\x11\xE0"},
    FormatMark{"a PDF document", kFromDocument, "%PDF-"},
    FormatMark{"a PNG picture", kFromDocument, "\x89PNG"},
    FormatMark{"a JPEG picture", kFromDocument, "JFIF\0"sv, 6},
    FormatMark{"a program", kFromDocument,
               "\x7F"
               "ELF"},
};

/// A Python pickle starts with its protocol's number, and then a frame whose length takes 8 bytes.
bool looksLikePickle(std::span<const std::byte> start) {
    const std::string_view text = textOf(start);
    return (text.starts_with("\x80\x04\x95") || text.starts_with("\x80\x05\x95")) && text.size() > 11 &&
           load<std::uint32_t>(&start[7]) == 0;
}

/// Siglent's files have no magic number. After up to two words come four that say which channels are on, and then
/// the first channel's volts per division: a double, and the code of a prefix from micro to kilo.
bool looksLikeSiglent(std::span<const std::byte> start) {
    constexpr std::size_t kShortestHeader = 2048;
    return start.size() >= kShortestHeader && std::ranges::any_of(std::array{0U, 4U, 8U}, [&](std::size_t at) {
               const auto switches = load<std::array<std::uint32_t, 4>>(&start[at]);
               const auto volts = load<double>(&start[at + 16]);
               const auto prefix = load<std::uint32_t>(&start[at + 24]);
               return std::ranges::max(switches) == 1 && volts >= 1e-6 && volts <= 1e9 && prefix >= 6 &&
                      prefix <= 9;
           });
}

}  // namespace

std::optional<std::string> refusalOfForeign(std::span<const std::byte> start) {
    const auto refusal = [](std::string_view name, std::string_view remedy) {
        return fmt::format("is {}, which beambench does not read: {}", name, remedy);
    };
    for (const FormatMark& mark : kForeignMarks) {
        if (textOf(start).substr(0, mark.last + mark.bytes.size()).find(mark.bytes, mark.first) !=
            std::string_view::npos) {
            return refusal(mark.name, mark.remedy);
        }
    }
    if (looksLikePickle(start)) {
        return refusal("a Python pickle", kFromArrays);
    }
    return looksLikeSiglent(start) ? std::optional(refusal("a Siglent .bin file", kFromScope)) : std::nullopt;
}

}  // namespace beambench::db
