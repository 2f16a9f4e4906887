#pragma once

// Reads and writes .npy files that hold the input and output rows of a model.

#include "db/io/npy_layout.hpp"
#include "db/io/output_file.hpp"

namespace beambench::db {

/// An array of numbers, in a file or in memory.
class NumberArray {
public:
    NumberArray() = default;
    NumberArray(const NumberArray&) = delete;
    NumberArray& operator=(const NumberArray&) = delete;
    virtual ~NumberArray() = default;

    [[nodiscard]] virtual const std::vector<std::uint64_t>& shape() const = 0;
    [[nodiscard]] virtual std::uint64_t size() const = 0;
    /// NumPy's code for the type, such as "f4".
    [[nodiscard]] virtual std::string_view type() const = 0;
    /// Reads numbers from the index `first` on, counted in C order. A file in Fortran order must be read in whole
    /// rows.
    virtual void read(std::uint64_t first, std::span<double> to) const = 0;
    /// Throws InputError, with the array's name in front of the cause.
    [[noreturn]] virtual void fail(std::string_view cause) const = 0;
};

/// Reads a .npy file of any numeric type, order and endianness. Failures throw InputError.
class ArrayReader final : public NumberArray {
public:
    explicit ArrayReader(const std::filesystem::path& path);

    [[nodiscard]] const std::vector<std::uint64_t>& shape() const override { return layout_.shape; }
    [[nodiscard]] std::uint64_t size() const override { return size_; }
    [[nodiscard]] std::string_view type() const override { return layout_.type.code; }
    void read(std::uint64_t first, std::span<double> to) const override;
    [[noreturn]] void fail(std::string_view cause) const override { file_.fail(cause); }

private:
    void readRun(std::uint64_t first, std::size_t count, std::span<double> to, std::size_t stride) const;

    InputFile file_;
    NpyLayout layout_;
    std::uint64_t size_ = 1;
};

/// Writes a .npy file.
class ArrayWriter {
public:
    ArrayWriter(const std::filesystem::path& path, Existing existing, std::span<const std::uint64_t> shape,
                std::string_view type = "f4");

    void write(std::span<const std::byte> bytes) { file_.write(bytes); }
    void write(std::span<const float> numbers) { file_.write(std::as_bytes(numbers)); }
    void commit() { file_.commit(); }

private:
    OutputFile file_;
};

}  // namespace beambench::db
