#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace beambench {

enum class Backend : std::uint8_t { Auto, Reference, Cpu, Cuda, Aie };

[[nodiscard]] std::string_view backendName(Backend backend);
/// Throws InputError for an unknown name.
[[nodiscard]] Backend parseBackend(std::string_view name);

/// Memory whose allocator was chosen by a backend.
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

/// Host memory that `backend` reads fastest: pinned for CUDA, on huge pages otherwise. It is resident on return.
[[nodiscard]] Buffer allocateBuffer(Backend backend, std::size_t bytes);

}  // namespace beambench
