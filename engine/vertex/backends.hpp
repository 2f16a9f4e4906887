#pragma once

#include "beambench/vertex.hpp"

namespace beambench::vertex {

[[nodiscard]] std::unique_ptr<Engine> makeReferenceEngine(const Config& config);
[[nodiscard]] std::unique_ptr<Engine> makeCpuEngine(const Config& config);
[[nodiscard]] std::unique_ptr<Engine> makeCudaEngine(const Config& config);

}  // namespace beambench::vertex
