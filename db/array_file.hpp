#pragma once

// Reads and writes .npy files that hold the input and output rows of a model.

#include "db/io/npy_layout.hpp"
#include "db/io/output_file.hpp"

namespace beambench::db {

/// Reads a .npy file of any numeric type, order and endianness. Failures throw InputError.
class ArrayReader {
public:
    explicit ArrayReader(const std::filesystem::path& path);

    [[nodiscard]] const InputFile& file() const { return file_; }
    [[nodiscard]] const std::vector<std::uint64_t>& shape() const { return layout_.shape; }
    [[nodiscard]] std::uint64_t size() const { return size_; }
    /// NumPy's code for the type, such as "f4".
    [[nodiscard]] std::string_view type() const { return layout_.type.code; }

    /// Reads numbers from the index `first` on, counted in C order. A file in Fortran order must be read in whole
    /// rows.
    void read(std::uint64_t first, std::span<float> to) const;
    void read(std::uint64_t first, std::span<double> to) const;

private:
    void readRun(std::uint64_t first, std::size_t count, std::span<double> to, std::size_t stride) const;

    InputFile file_;
    NpyLayout layout_;
    std::uint64_t size_ = 1;
};

/// Writes a .npy file of float32.
class ArrayWriter {
public:
    ArrayWriter(const std::filesystem::path& path, Existing existing, std::span<const std::uint64_t> shape);

    void write(std::span<const float> numbers) { file_.write(std::as_bytes(numbers)); }
    void commit() { file_.commit(); }

private:
    OutputFile file_;
};

}  // namespace beambench::db
