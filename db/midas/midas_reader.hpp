#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "db/io/input_stream.hpp"
#include "db/midas/bank_splitter.hpp"
#include "db/midas/midas_format.hpp"

namespace beambench::db::midas {

inline constexpr std::uint32_t kMaxDumpBytes = 256U << 20;

/// One MIDAS event. Its spans are valid until the reader reads the next.
struct Event {
    EventHeader header;
    std::uint64_t offset = 0;  ///< where the event starts in the uncompressed file, in bytes
    std::span<const std::byte> body;
    std::span<const Bank> banks;
    std::string_view fault;  ///< what is wrong with the event or just before it; its sound banks are still given
    std::uint32_t compressedBanks = 0;
    bool isFixed = false;  ///< it is in MIDAS's FIXED format: a front end's own record, without banks

    [[nodiscard]] bool holdsBanks() const { return header.id < kFirstEvent || header.id > kMessageEvent; }
    [[nodiscard]] std::string_view text() const;
};

/// Whether a file's content starts as MIDAS does.
[[nodiscard]] bool looksLikeMidas(std::span<const std::byte> start);

/// Whether a Reader takes the file, which it may do even if the file's start is damaged. Throws InputError if the
/// file cannot be opened.
[[nodiscard]] bool isMidasFile(const std::filesystem::path& path);

/// Reads any experiment's MIDAS file: plain or compressed, with each event in either byte order. After a damaged
/// header or a damaged lz4 frame it goes on at the next event.
class Reader {
public:
    /// Throws InputError if the file is not MIDAS.
    explicit Reader(const std::filesystem::path& path);

    std::optional<Event> next();

    [[nodiscard]] const InputFile& file() const { return stream_.file(); }
    [[nodiscard]] InputFile& file() { return stream_.file(); }
    /// Says where and why a part of the file first could not be read. If it is empty once the last event is read,
    /// the file is whole.
    [[nodiscard]] const std::string& cut() const { return cut_; }

private:
    std::optional<Event> readEvent();
    bool resume();
    Event peekEvent();
    std::string mend(Event& event);
    std::optional<std::size_t> distanceToEvent(std::size_t within);
    bool skipToEvent();
    bool readBody(std::size_t size);
    void endAt(std::uint64_t offset, std::string_view cause);

    InputStream stream_;
    bool ended_ = false;
    bool swapped_ = false;
    bool open_ = false;           ///< a run's first event was seen, and its last one not yet
    std::uint64_t searched_ = 0;  ///< no event starts between the stream's position and this one
    std::vector<std::byte> body_;
    BankSplitter splitter_;
    std::set<std::uint16_t> idsWithBanks_;
    std::string fault_;
    std::string cut_;
};

}  // namespace beambench::db::midas
