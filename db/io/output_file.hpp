#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>

#include "db/io/file.hpp"

namespace beambench::db {

/// What becomes of a file that already has an output's name. A run file, a database or a key is never replaced.
enum class Existing : std::uint8_t {
    Keep,
    Replace,  ///< replace it, unless this process has read it as an input
    Update,   ///< replace it even then; for a file such as a baseline
};

/// Throws InputError if an OutputFile could not take this name.
void requireReplaceable(const std::filesystem::path& path, Existing existing);

struct SecondOutput {
    std::filesystem::path path;
    Existing existing;
};

/// Names a file that belongs to the output `first`, and lies beside it with another extension. An older file there
/// that begins with `start` belonged to an older output, and is replaced. A pipe or a device has no second file.
[[nodiscard]] std::optional<SecondOutput> secondOutputFor(const std::filesystem::path& first, Existing existing,
                                                          std::string_view extension, std::string_view start);

/// A file of results. It is written as a draft in the same folder, and commit() gives it its name. A pipe or a
/// device is written directly.
class OutputFile : private TemporaryPath, public WritableFile {
public:
    /// Makes missing folders. Throws InputError.
    OutputFile(const std::filesystem::path& path, Existing existing);

    using WritableFile::path;
    /// The draft's path, for a library that opens the file itself. Throws InputError for a pipe or a device.
    [[nodiscard]] const std::filesystem::path& draft() const;
    /// Gives the draft its final name. Throws InputError or DeviceError.
    void commit();

private:
    Existing existing_;
};

void writeText(const std::filesystem::path& path, Existing existing, std::string_view text);

}  // namespace beambench::db
