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

    /// Both return the number of bytes read, which is less than the span's size only at the file's end.
    [[nodiscard]] std::size_t readAt(std::uint64_t offset, std::span<std::byte> to) const;
    std::size_t read(std::span<std::byte> to);
    void seek(std::uint64_t position) { position_ = position; }
    /// Takes the size anew, for a file that is still being written. Its reading is no longer reported.
    void renewSize();
    /// Makes this file's reading count towards the progress of a series of files. `series` must outlive the file.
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

/// Reads a whole file. Throws InputError if it has more than `maxBytes`.
[[nodiscard]] std::string readText(const std::filesystem::path& path, std::size_t maxBytes);

/// Whether this process has opened that file as an InputFile, under any of its names.
[[nodiscard]] bool wasReadAsInput(const std::filesystem::path& path);

/// Thrown when a new file was to be made, and its name is taken.
class FileExists : public InputError {
public:
    using InputError::InputError;
};

/// Writes go straight to the kernel, so they survive the death of the process.
class WritableFile {
public:
    /// Makes a new file, and any missing folders. Throws FileExists, or InputError for any other cause. An
    /// existing named pipe is written to, since it holds nothing that could be lost.
    explicit WritableFile(const std::filesystem::path& path);

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }
    [[nodiscard]] std::uint64_t size() const { return size_; }

    /// write() and sync() throw DeviceError.
    void write(std::span<const std::byte> bytes);
    void sync();
    /// Writes at an offset, without changing size() or where write() goes on. Throws DeviceError.
    void writeAt(std::uint64_t offset, std::span<const std::byte> bytes);
    /// Truncates the file to `size` bytes, if it can.
    void cutTo(std::uint64_t size) noexcept;

protected:
    /// Opens `target`, and calls it `name` in messages.
    WritableFile(std::filesystem::path name, const std::filesystem::path& target, bool isNew);

private:
    std::filesystem::path path_;
    Descriptor descriptor_;
    std::uint64_t size_ = 0;
};

/// The path of a file or folder that the destructor removes.
class TemporaryPath {
public:
    /// An empty path stands for none.
    explicit TemporaryPath(std::filesystem::path path);
    TemporaryPath(const TemporaryPath&) = delete;
    TemporaryPath& operator=(const TemporaryPath&) = delete;
    ~TemporaryPath();

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }

    /// Removes all temporary paths, for a process that is about to end without running destructors. Other threads
    /// that then make or drop a temporary path block until the process ends.
    static void removeAll();

private:
    std::filesystem::path path_;
};

/// A new folder that the destructor removes, with all that is in it. Throws DeviceError.
class TemporaryFolder : public TemporaryPath {
public:
    TemporaryFolder();
};

/// Makes the folder if need be. Throws InputError if it cannot be written to.
void requireWritableFolder(const std::filesystem::path& folder);

}  // namespace beambench::db
