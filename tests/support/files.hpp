#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <span>
#include <sstream>
#include <string>
#include <vector>

#include "db/io/file.hpp"

namespace beambench::test {

/// A folder that lasts as long as a test.
class Scratch {
public:
    std::filesystem::path operator/(const std::string& name) const { return folder_.path() / name; }

    std::filesystem::path write(const std::string& name, std::string_view content) const {
        std::ofstream(folder_.path() / name, std::ios::binary) << content;
        return folder_.path() / name;
    }

private:
    db::TemporaryFolder folder_;
};

inline std::string contentOf(const std::filesystem::path& path) {
    std::ostringstream content;
    content << std::ifstream(path, std::ios::binary).rdbuf();
    return content.str();
}

inline std::vector<std::string> linesOf(const std::filesystem::path& path) {
    std::vector<std::string> lines;
    std::ifstream file(path);
    for (std::string line; std::getline(file, line);) {
        lines.push_back(line);
    }
    return lines;
}

inline std::filesystem::path inSource(const std::string& name) {
    return std::filesystem::path(BEAMBENCH_SOURCE_DIR) / name;
}

/// Recordings by other people, which their licences keep out of this repository.
inline std::filesystem::path outsideData(const std::string& name) {
    const char* folder = std::getenv("BEAMBENCH_DATA");  // NOLINT(concurrency-mt-unsafe)
    return (folder != nullptr ? folder : inSource("../shared/data")) / name;
}

#define SKIP_WITHOUT(path)                                                                 \
    if (!std::filesystem::exists(path)) {                                                  \
        GTEST_SKIP() << (path) << " is absent; see BEAMBENCH_DATA in docs/development.md"; \
    }

/// A value's bytes, for building a file by hand.
template <class T>
std::string raw(T value) {
    return {reinterpret_cast<const char*>(&value), sizeof value};
}

}  // namespace beambench::test
