#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace beambench {

/// Where an engine computes. Auto takes the best one at hand, Reference is the plain code that the others must
/// match, and Aie is the AI Engines of a VCK190 board.
enum class Backend : std::uint8_t { Auto, Reference, Cpu, Cuda, Aie };

[[nodiscard]] std::string_view backendName(Backend backend);
/// Throws InputError for an unknown name.
[[nodiscard]] Backend parseBackend(std::string_view name);

/// Owns memory, and frees it in the way that the backend allocated it.
class Buffer {
public:
    using Release = void (*)(void*);

    Buffer() = default;
    Buffer(void* data, std::size_t size, Release release) : data_(data, release), size_(size) {}

    [[nodiscard]] std::span<std::byte> bytes() const { return {as<std::byte>(), data_ ? size_ : 0}; }
    template <class T>
    [[nodiscard]] T* as() const {
        return static_cast<T*>(data_.get());
    }

private:
    std::unique_ptr<void, Release> data_{nullptr, nullptr};
    std::size_t size_ = 0;
};

/// Allocates the host memory that `backend` reads fastest: pinned for CUDA, and on huge pages otherwise. Its pages
/// are mapped already, so the first use is not slower.
[[nodiscard]] Buffer allocateBuffer(Backend backend, std::size_t bytes);

}  // namespace beambench
