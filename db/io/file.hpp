#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "beambench/errors.hpp"
#include "db/io/progress.hpp"

namespace beambench::db {

/// Owns a file's descriptor.
class Descriptor {
public:
    explicit Descriptor(int number) : number_(number) {}
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    ~Descriptor();

    [[nodiscard]] int get() const { return number_; }

private:
    int number_;
};

/// A regular file, whose reading is reported as progress. Failures throw InputError.
class InputFile {
public:
    explicit InputFile(std::filesystem::path path);

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }
    [[nodiscard]] std::uint64_t size() const { return size_; }
    [[nodiscard]] std::uint64_t position() const { return position_; }

    /// Both return less than the span's size only at the file's end.
    [[nodiscard]] std::size_t readAt(std::uint64_t offset, std::span<std::byte> to) const;
    std::size_t read(std::span<std::byte> to);
    void seek(std::uint64_t position) { position_ = position; }
    /// For one of a series of files: its reading then counts towards `series`, which must outlive it.
    void belongTo(Progress& series, std::uint64_t bytesBefore, std::uint64_t bytesInAll);

    /// Throws InputError with the file's name in front.
    [[noreturn]] void fail(std::string_view cause) const;

private:
    std::filesystem::path path_;
    Descriptor descriptor_;
    std::uint64_t size_ = 0;
    std::uint64_t position_ = 0;
    std::optional<Progress> ownProgress_;
    Progress* progress_ = nullptr;
    std::uint64_t bytesBefore_ = 0;
    std::uint64_t bytesInAll_ = 0;
};

/// Throws InputError for a file of more than `maxBytes`.
[[nodiscard]] std::string readText(const std::filesystem::path& path, std::size_t maxBytes);

/// Whether this process has opened that file as an InputFile, under any of its names.
[[nodiscard]] bool wasReadAsInput(const std::filesystem::path& path);

/// A new file was to be made, and its name is taken.
class FileExists : public InputError {
public:
    using InputError::InputError;
};

/// Writes go straight to the kernel, so they survive the death of the process.
class WritableFile {
public:
    /// Makes a new file, and any missing folders. Throws FileExists, or InputError for any other cause.
    /// A named pipe holds nothing that could be lost, and is written to.
    explicit WritableFile(const std::filesystem::path& path);

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }
    [[nodiscard]] std::uint64_t size() const { return size_; }

    /// Both throw DeviceError.
    void write(std::span<const std::byte> bytes);
    void sync();
    /// Leaves size() and the place of write() as they are. Throws DeviceError.
    void writeAt(std::uint64_t offset, std::span<const std::byte> bytes);
    /// Takes back the end of the file, if it can.
    void cutTo(std::uint64_t size) noexcept;

protected:
    /// Opens `target`, and calls it `name` in messages.
    WritableFile(std::filesystem::path name, const std::filesystem::path& target, bool isNew);

private:
    std::filesystem::path path_;
    Descriptor descriptor_;
    std::uint64_t size_ = 0;
};

/// The path of a file or folder that must not outlast its work. The destructor removes it.
class TemporaryPath {
public:
    /// An empty path stands for none.
    explicit TemporaryPath(std::filesystem::path path);
    TemporaryPath(const TemporaryPath&) = delete;
    TemporaryPath& operator=(const TemporaryPath&) = delete;
    ~TemporaryPath();

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }

    /// For a process that is about to end without running destructors. Other threads that then make or drop a
    /// temporary path wait for that end.
    static void removeAll();

private:
    std::filesystem::path path_;
};

/// Removed with all that is in it. Throws DeviceError.
class TemporaryFolder : public TemporaryPath {
public:
    TemporaryFolder();
};

/// Makes it if need be. Throws InputError.
void requireWritableFolder(const std::filesystem::path& folder);

}  // namespace beambench::db
