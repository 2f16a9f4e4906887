#pragma once

// ONNX files, and the GPU code that was compiled for them.

#include <filesystem>

#include "beambench/inference.hpp"

namespace beambench::db {

/// Reads an ONNX model, together with any weights that lie in files beside it. Throws InputError.
[[nodiscard]] std::string readModelFile(const std::filesystem::path& path);

/// Keeps compiled GPU code in a folder. A folder that cannot be read or written is no error, and acts as an empty
/// cache.
class KernelFolder final : public inference::KernelCache {
public:
    /// Uses beambench/kernels in the XDG cache folder.
    KernelFolder();
    explicit KernelFolder(std::filesystem::path folder) : folder_(std::move(folder)) {}

    [[nodiscard]] std::optional<std::string> find(const std::string& key) override;
    void keep(const std::string& key, std::string_view entry) override;

private:
    std::filesystem::path folder_;
};

}  // namespace beambench::db
