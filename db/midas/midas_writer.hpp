#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "db/io/checksum.hpp"
#include "db/io/file.hpp"
#include "db/midas/midas_format.hpp"

namespace beambench::db::midas {

enum class Compression : std::uint8_t { None, Lz4 };

/// Writes one MIDAS file. When write() returns, the kernel has the whole event, and an event that could not be
/// finished is removed. So whatever happens next, the file can be read up to there.
class Writer {
public:
    /// Throws FileExists rather than replace a file.
    Writer(const std::filesystem::path& path, Compression compression);
    Writer(const Writer&) = delete;
    Writer& operator=(const Writer&) = delete;
    ~Writer();

    /// Writes one event, and sets the header's size from the body. A large event is compressed on several threads.
    /// Throws DeviceError, after which nothing more can be written.
    void write(EventHeader header, std::span<const std::byte> body);
    /// Waits until the file is on the disk, which can take seconds.
    void sync() { file_.sync(); }

    [[nodiscard]] const std::filesystem::path& path() const { return file_.path(); }
    [[nodiscard]] std::uint64_t size() const { return file_.size(); }
    /// Nothing after a failed write, since it is not known then what the file holds.
    [[nodiscard]] std::optional<Checksum> checksum() const {
        return hasFailed_ ? std::nullopt : std::optional(sum_.result());
    }

private:
    class Lz4Frames;

    void put(std::span<const std::byte> bytes);

    WritableFile file_;
    Checksummer sum_;
    bool hasFailed_ = false;
    std::unique_ptr<Lz4Frames> lz4_;
};

}  // namespace beambench::db::midas
