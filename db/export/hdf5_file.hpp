#pragma once

// HDF5's files and datasets. Failures throw DeviceError. Only close() reports a failure to write the last data: a
// destructor cannot.

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace beambench::db::hdf5 {

enum class Type : std::uint8_t { Int16, UInt16, Int64, Float, Double, Text };

/// Each text is stored in this many bytes, and a longer one is cut.
inline constexpr std::size_t kTextBytes = 160;

using Attribute = std::variant<std::int64_t, double, std::string>;

class Handle;

/// A compressed dataset that grows along its first axis.
class Dataset {
public:
    Dataset(std::shared_ptr<Handle> handle, Type type, std::vector<std::uint64_t> rowShape);

    [[nodiscard]] Type type() const { return type_; }

    /// Appends values of the dataset's type. They must add up to whole rows by the time it is closed.
    void append(std::span<const std::byte> values);
    void close();

private:
    void flush();
    std::shared_ptr<Handle> handle_;
    Type type_;
    std::vector<std::uint64_t> shape_;  ///< the dataset's shape as written so far
    std::size_t rowBytes_;
    std::vector<std::byte> waiting_;
};

class File {
public:
    /// Creates the file, and replaces any that is there.
    explicit File(const std::filesystem::path& path);

    /// Also makes the groups that `path` names. No axis of `rowShape` may be empty.
    Dataset addDataset(const std::string& path, Type type, std::string_view unit,
                       const std::vector<std::uint64_t>& rowShape = {});
    void addGroup(const std::string& path);
    void setAttribute(const std::string& path, const std::string& name, const Attribute& value);
    /// Writes the rest of the file. Its datasets must be closed first.
    void close();

private:
    std::shared_ptr<Handle> handle_;
};

}  // namespace beambench::db::hdf5
