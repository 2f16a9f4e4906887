#pragma once

#include <memory>
#include <vector>

#include "db/io/file.hpp"
#include "db/midas/midas_format.hpp"

namespace beambench::db::midas {

enum class Compression : std::uint8_t { None, Lz4 };

/// One MIDAS file. Each event is with the kernel, whole, when write() returns, and an event that could not be
/// finished is taken back: whatever happens next, the file reads up to there.
class Writer {
public:
    /// Throws FileExists rather than replace a file.
    Writer(const std::filesystem::path& path, Compression compression);
    Writer(const Writer&) = delete;
    Writer& operator=(const Writer&) = delete;
    ~Writer();

    /// The header's size is taken from the body. A large event is compressed on several threads. Throws
    /// DeviceError, after which the file takes no more.
    void write(EventHeader header, std::span<const std::byte> body);
    void close();
    /// Waits until the disk has it, which can take seconds.
    void sync() { file_.sync(); }

    [[nodiscard]] const std::filesystem::path& path() const { return file_.path(); }
    [[nodiscard]] std::uint64_t size() const { return file_.size(); }

private:
    class Lz4Frame;

    WritableFile file_;
    std::unique_ptr<Lz4Frame> lz4_;
};

}  // namespace beambench::db::midas
