#pragma once

#include <filesystem>
#include <functional>

#include "beambench/inference.hpp"
#include "db/io/output_file.hpp"

namespace beambench::bench {

struct InferRequest {
    std::filesystem::path model;
    std::vector<std::filesystem::path> inputs;  ///< as db::readArrays() takes them
    std::filesystem::path out;                  ///< further outputs go to STEM.2.npy and so on
    db::Existing existing = db::Existing::Keep;
    inference::Precision precision = inference::Precision::F32;
    Backend backend = Backend::Auto;
};

struct Inferred {
    Backend backend = Backend::Cpu;
    std::string device;
    std::size_t passes = 0;
    std::vector<std::string> files;
    std::vector<std::string> outputs;  ///< their names in the model
    std::uint64_t rows = 0;
    std::uint64_t invalid = 0;  ///< rows with a result that is not finite
    std::uint64_t firstInvalid = 0;
};

/// Streams files through a model. Throws InputError.
[[nodiscard]] Inferred inferFile(const InferRequest& request);

struct Compared {
    Inferred run;
    double difference = 0;  ///< the largest, over all outputs
    double error = 0;       ///< the same, with each output's divided by its largest expected size
};

/// Writes nothing, but compares the results with those outputs that a file has. Throws InputError.
[[nodiscard]] Compared compareWithFile(const InferRequest& request, const std::filesystem::path& expected);

}  // namespace beambench::bench
