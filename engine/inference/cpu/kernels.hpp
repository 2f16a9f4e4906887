#pragma once

// The SIMD loops, compiled for each instruction set and chosen at run time. A number's result never depends on its
// place in a vector.

#include <span>
#include <string>

#include "engine/inference/program.hpp"

namespace beambench::inference::cpu {

/// The most numbers in a vector.
inline constexpr std::size_t kPanel = 16;

/// The most rows of a product that can leave its zeros out.
inline constexpr std::size_t kMostRows = 72;

/// Rows that lie `step` numbers apart. With a step of 0 they are all the same.
template <class Number>
struct Rows {
    Number* first = nullptr;
    std::size_t step = 0;
    std::size_t columnStep = 1;

    [[nodiscard]] Number* operator[](std::size_t row) const { return first + (row * step); }
};

struct Mapping {
    Function function;
    float alpha;
    std::size_t rows;
    std::size_t columns;
    Rows<float> result;  ///< may be the same memory as a source, if `columns` is a multiple of kPanel
    Rows<const float> a;
    Rows<const float> b;
};

/// Each result combines runs of `run` neighbouring numbers, which begin at `offsets` from its place in `a`.
struct Reduction {
    Function function;
    float start;
    std::size_t rows;
    std::size_t columns;
    Rows<float> result;
    Rows<const float> a;
    std::span<const std::uint32_t> offsets;
    std::size_t run;  ///< 1, or at least kPanel
};

/// A matrix product. It reads the weights and the bias, and writes each row, up to a multiple of kPanel outputs.
struct Dense {
    std::size_t rows;
    std::size_t inputs;
    std::size_t outputs;
    /// Its `columnStep` leads from one panel of outputs to the next. Within a panel, the weights of input k are at
    /// weightOffsets[k], or without that list at k x kPanel.
    Rows<const float> weights;
    const std::uint32_t* weightOffsets;
    const float* bias;  ///< may be null
    /// Many inputs may be 0. Their rows must then be padded to whole panels, the weights must be finite, and there
    /// must be a bias.
    bool hasZeros;
    bool rectifies;  ///< whether Relu follows
    Rows<const float> in;
    Rows<float> out;
    std::span<const float> upcoming;  ///< memory that will be needed next, and is prefetched meanwhile
};

void map(const Mapping& task);
void reduce(const Reduction& task);
void multiply(const Dense& task);

/// The instruction set in use, such as "AVX2".
std::string instructionSet();

}  // namespace beambench::inference::cpu
