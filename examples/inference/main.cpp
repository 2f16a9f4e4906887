// Runs an ONNX model on three rows of two numbers each.
//
// The model.onnx beside this file computes max(0, a + 2 b - 3) for each row (a, b), so the output is:
//
//     1 0 -> 0
//     2 3 -> 5
//     10 20 -> 47

#include <beambench/inference.hpp>

#include <array>
#include <cstddef>
#include <exception>
#include <fstream>
#include <iostream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

/// The library opens no files, so the caller reads the model.
std::string readFile(const std::string& path) {
    const std::ifstream file(path, std::ios::binary);
    if (!file) {
        throw std::runtime_error(path + ": cannot be opened");
    }
    std::ostringstream bytes;
    bytes << file.rdbuf();
    return bytes.str();
}

}  // namespace

int main(int argc, char** argv) try {
    namespace inference = beambench::inference;

    if (argc != 2) {
        std::cerr << "usage: inference model.onnx\n";
        return 2;
    }
    const std::string path = argv[1];
    const inference::Model model(readFile(path), path);
    if (model.inputs().size() != 1 || model.inputs()[0].size() != 2 || model.outputs().size() != 1 ||
        model.outputs()[0].size() != 1) {
        throw std::runtime_error(path + ": the model must take two numbers for each row, and give one");
    }

    // With Backend::Cuda, the inputs, the outputs and the scratch memory would have to be in the GPU's memory.
    constexpr beambench::Backend kBackend = beambench::Backend::Cpu;
    const auto engine = inference::makeEngine(model, {}, kBackend);

    constexpr std::size_t kRows = 3;
    const std::vector<float> x{1, 0, 2, 3, 10, 20};
    std::vector<float> y(kRows);
    const std::array<const void*, 1> inputs{x.data()};
    const std::array<void*, 1> outputs{y.data()};
    const beambench::Buffer scratch = beambench::allocateBuffer(kBackend, engine->scratchBytes(kRows));
    engine->run({.rows = kRows, .inputs = inputs, .outputs = outputs, .scratch = scratch.bytes()});

    std::cout << "on " << engine->device() << '\n';
    for (std::size_t row = 0; row < kRows; ++row) {
        std::cout << x[2 * row] << ' ' << x[(2 * row) + 1] << " -> " << y[row] << '\n';
    }
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
