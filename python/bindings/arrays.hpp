#pragma once

// Arrays between Python and C++, without copies. They pass by Python's buffer protocol, and not by NumPy's C
// interface, so that one build works with NumPy 1 and 2.

#include <fmt/core.h>

#include <memory>
#include <span>

#include "beambench/errors.hpp"
#include "engine/cuda/on_gpu.hpp"
#include "python/bindings/values.hpp"

namespace beambench::python {

using Shape = std::vector<std::uint64_t>;

/// NumPy's code for a type, such as "f8".
template <class Number>
[[nodiscard]] std::string typeCode() {
    const char integer = std::is_signed_v<Number> ? 'i' : 'u';
    return fmt::format("{}{}", std::is_floating_point_v<Number> ? 'f' : integer, sizeof(Number));
}

/// Memory of ours that a NumPy array can use.
struct HostMemory {
    std::shared_ptr<void> owner;
    std::span<std::byte> bytes;
};

[[nodiscard]] py::object arrayOver(HostMemory memory, const std::string& type);

/// A NumPy array that takes the numbers over.
template <class Number>
[[nodiscard]] py::object arrayOf(std::vector<Number> numbers) {
    const auto kept = std::make_shared<std::vector<Number>>(std::move(numbers));
    return arrayOver({kept, std::as_writable_bytes(std::span(*kept))}, typeCode<Number>());
}

/// An array in C order, on the host or on a GPU. The Python object that it was made of must outlive it.
class ArrayView {
public:
    enum class Use : std::uint8_t { Read, Write };

    /// Throws InputError for an array that has gaps, or is not aligned. `name` is for messages.
    ArrayView(const py::handle& array, std::string name, Use use = Use::Read);

    [[nodiscard]] const Shape& shape() const { return shape_; }
    [[nodiscard]] std::uint64_t size() const { return size_; }
    [[nodiscard]] const std::string& type() const { return type_; }
    /// Nothing for an array on the host.
    [[nodiscard]] std::optional<int> gpu() const { return gpu_; }

    /// Throws InputError for an array of another type.
    template <class Number>
    [[nodiscard]] std::span<Number> as() const {
        requireType(typeCode<std::remove_const_t<Number>>());
        return {static_cast<Number*>(data_), size_};
    }
    /// Throws InputError unless both are on the host, or on the same GPU.
    void requireBeside(const ArrayView& other) const;
    [[noreturn]] void fail(std::string_view cause) const;

private:
    void requireType(const std::string& wanted) const;

    std::string name_;
    py::buffer_info buffer_;
    void* data_ = nullptr;
    Shape shape_;
    std::uint64_t size_ = 1;
    std::string type_;
    std::optional<int> gpu_;
};

/// An empty array for results: NumPy's, or a GpuArray.
[[nodiscard]] py::object newArray(const Shape& shape, const std::string& type, std::optional<int> gpu);

using cuda::OnGpu;

}  // namespace beambench::python
