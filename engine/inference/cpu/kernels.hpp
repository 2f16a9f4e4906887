#pragma once

// The SIMD loops, compiled for each instruction set and chosen at run time. They may read and write a row up to a
// multiple of kPanel numbers, except for the inputs of a dense layer.

#include <span>
#include <string>

#include "engine/inference/program.hpp"

namespace beambench::inference::cpu {

inline constexpr std::size_t kPanel = 16;

/// Rows that lie `step` numbers apart. With a step of 0 they are all the same.
template <class Number>
struct Rows {
    Number* first = nullptr;
    std::size_t step = 0;

    [[nodiscard]] Number* operator[](std::size_t row) const { return first + (row * step); }
};

struct Mapping {
    Function function;
    float alpha;
    std::size_t rows;
    std::size_t columns;
    Rows<float> result;  ///< may be the same memory as a source
    Rows<const float> a;
    Rows<const float> b;
};

struct Dense {
    std::size_t rows;
    std::size_t inputs;
    std::size_t outputs;
    const float* weights;  ///< [output / kPanel][input][output % kPanel]
    const float* bias;
    Rows<const float> in;
    Rows<float> out;
    std::span<const float> upcoming;  ///< memory that will be needed next, and is prefetched meanwhile
};

void map(const Mapping& task);
void multiply(const Dense& task);

/// The instruction set in use, such as "AVX2".
std::string instructionSet();

}  // namespace beambench::inference::cpu
