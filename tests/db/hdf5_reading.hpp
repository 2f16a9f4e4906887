#pragma once

#include <hdf5.h>

#include "support/files.hpp"

namespace beambench::test {

inline std::vector<double> numbers(const std::filesystem::path& path, const char* name) {
    const hid_t file = H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
    const hid_t dataset = H5Dopen2(file, name, H5P_DEFAULT);
    const hid_t space = H5Dget_space(dataset);
    std::vector<double> values(
        static_cast<std::size_t>(std::max<hssize_t>(H5Sget_simple_extent_npoints(space), 0)));
    EXPECT_GE(H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()), 0) << name;
    H5Sclose(space);
    H5Dclose(dataset);
    H5Fclose(file);
    return values;
}

inline std::string textAttribute(const std::filesystem::path& path, const char* object, const char* name) {
    const hid_t file = H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
    const hid_t attribute = H5Aopen_by_name(file, object, name, H5P_DEFAULT, H5P_DEFAULT);
    const hid_t type = H5Aget_type(attribute);
    char* characters = nullptr;
    const std::string text = H5Aread(attribute, type, static_cast<void*>(&characters)) >= 0 ? characters : "";
    H5free_memory(characters);
    H5Tclose(type);
    H5Aclose(attribute);
    H5Fclose(file);
    return text;
}

}  // namespace beambench::test
