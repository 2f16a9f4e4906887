#pragma once

// The arrays for a model's inputs or outputs, from .npy, .npz and CSV files.

#include <memory>

#include "db/array_file.hpp"

namespace beambench::db {

using Arrays = std::vector<std::unique_ptr<NumberArray>>;

/// Gives an array for each name, or null if the files have none for it. A .npz file and a CSV file say which of
/// their arrays or columns have which name. The .npy files take the names that are left, in their order. Throws
/// InputError.
[[nodiscard]] Arrays readArrays(std::span<const std::filesystem::path> files, std::span<const std::string> names,
                                std::size_t rowSize = 0);

/// The same for one CSV file. An array's columns have its name, or its name and a number, such as x_0. If there is
/// only one name, all the columns are that array if none has the name, or if they are `rowSize` columns.
[[nodiscard]] Arrays readCsvArrays(const std::filesystem::path& path, std::span<const std::string> names,
                                   std::size_t rowSize);

}  // namespace beambench::db
