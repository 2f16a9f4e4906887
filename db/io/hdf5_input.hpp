#pragma once

// Reading HDF5 files. Failures throw InputError, with the file's name.

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace beambench::db::hdf5 {

class Handle;

/// A dataset of numbers.
struct Array {
    std::string path;  ///< without a slash in front
    std::vector<std::uint64_t> shape;
    bool isInteger = false;
    bool isSigned = false;
    std::size_t bytes = 0;  ///< of one number
};

class InputArray {
public:
    InputArray(std::shared_ptr<Handle> handle, Array array, std::filesystem::path file)
        : handle_(std::move(handle)), array_(std::move(array)), file_(std::move(file)) {}

    [[nodiscard]] const Array& array() const { return array_; }

    /// Reads numbers that follow each other along the last axis. `start` has an index for each axis. T is uint8_t,
    /// int16_t, uint16_t or double.
    template <class T>
    void read(std::span<const std::uint64_t> start, std::span<T> to) const;
    /// All numbers of an array with one axis, or with none.
    [[nodiscard]] std::vector<double> all() const;

private:
    std::shared_ptr<Handle> handle_;
    Array array_;
    std::filesystem::path file_;
};

/// It follows no link to another file, and refuses a dataset whose numbers lie in one.
class Input {
public:
    static constexpr std::size_t kMostObjects = 100'000;
    static constexpr std::uint64_t kLongestList = 50'000'000;  ///< for InputArray::all()

    explicit Input(std::filesystem::path path);

    /// All its datasets of numbers.
    [[nodiscard]] const std::vector<Array>& arrays() const { return arrays_; }
    /// Null if there is no such array.
    [[nodiscard]] const Array* find(const std::string& path) const;
    [[nodiscard]] InputArray open(const Array& array) const;

    // These two give an attribute of a dataset or a group, if it has one of that kind.
    [[nodiscard]] std::optional<double> number(const std::string& path, const char* name) const;
    [[nodiscard]] std::optional<std::string> text(const std::string& path, const char* name) const;

    [[noreturn]] void fail(std::string_view cause) const;

private:
    void note(const std::string& path);
    [[nodiscard]] std::unique_ptr<Handle> attribute(const std::string& path, const char* name) const;

    std::filesystem::path path_;
    std::shared_ptr<Handle> file_;
    std::vector<Array> arrays_;  ///< in the order of their paths
};

}  // namespace beambench::db::hdf5
