#pragma once

#include <memory>
#include <vector>

#include "db/io/file.hpp"
#include "db/midas/midas_format.hpp"

struct LZ4F_cctx_s;

namespace beambench::db::midas {

enum class Compression : std::uint8_t { None, Lz4 };

/// One MIDAS file. Each event is with the kernel, whole, when write() returns, and an event that could not be
/// finished is taken back: whatever happens next, the file reads up to there.
class Writer {
public:
    /// Never replaces a file.
    Writer(std::filesystem::path path, Compression compression);

    /// The header's size is taken from the body. Throws DeviceError, after which the file takes no more.
    void write(EventHeader header, std::span<const std::byte> body);
    void close();
    /// Waits until the disk has it, which can take seconds.
    void sync() { file_.sync(); }

    [[nodiscard]] const std::filesystem::path& path() const { return file_.path(); }
    [[nodiscard]] std::uint64_t size() const { return file_.size(); }

private:
    void put(std::span<const std::byte> bytes);
    /// Writes what an lz4 call produced.
    void emit(std::size_t lz4Result);

    OutputFile file_;
    std::unique_ptr<LZ4F_cctx_s, std::size_t (*)(LZ4F_cctx_s*)> lz4_;
    std::vector<std::byte> packed_;
};

}  // namespace beambench::db::midas
