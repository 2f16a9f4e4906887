#include <cstdio>

#include "db/io/file.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size);

int main(int argc, char** argv) try {
    for (const char* file : std::span(argv + 1, argv + argc)) {
        const std::string bytes = beambench::db::readText(file, SIZE_MAX);
        LLVMFuzzerTestOneInput(bytes.data(), bytes.size());
    }
    return argc > 1 ? 0 : 1;
} catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return 1;
}
