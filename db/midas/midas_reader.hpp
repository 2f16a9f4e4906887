#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "db/io/input_stream.hpp"
#include "db/midas/midas_format.hpp"

namespace beambench::db::midas {

struct Bank {
    std::string_view name;
    std::uint32_t type = 0;
    std::span<const std::byte> data;  ///< in the writer's byte order, and not aligned
};

/// Views that hold until the reader's next event.
struct Event {
    EventHeader header;
    std::uint64_t offset = 0;  ///< in the uncompressed file
    std::span<const std::byte> body;
    std::span<const Bank> banks;
    bool malformed = false;  ///< its banks do not add up; those before the fault are given

    [[nodiscard]] bool holdsBanks() const { return header.id < kFirstEvent || header.id > kMessageEvent; }
    [[nodiscard]] std::string_view text() const;
};

/// Whether a file's content starts as MIDAS does.
[[nodiscard]] bool looksLikeMidas(std::span<const std::byte> start);

/// Any experiment's MIDAS file: plain, lz4 or gzip, with 16-bit, 32-bit or aligned banks in either byte order.
class Reader {
public:
    /// Throws InputError if the file is not MIDAS.
    explicit Reader(const std::filesystem::path& path);

    std::optional<Event> next();

    [[nodiscard]] const InputFile& file() const { return stream_.file(); }
    /// After the last event: where and why the file ends early. Empty for a whole file.
    [[nodiscard]] const std::string& cut() const { return cut_; }

private:
    bool readBody(std::size_t size);
    bool splitBanks(std::span<const std::byte> body);

    InputStream stream_;
    bool swapped_ = false;
    bool open_ = false;  ///< a first event was seen, and no last one
    std::vector<std::byte> body_;
    std::vector<Bank> banks_;
    std::string cut_;
};

}  // namespace beambench::db::midas
