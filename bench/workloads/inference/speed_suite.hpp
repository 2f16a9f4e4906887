#pragma once

// The networks that `speed infer --suite` times.

#include <functional>
#include <string>
#include <vector>

namespace beambench::bench {

struct SuiteNetwork {
    std::string name;
    std::size_t gpuRows = 0;  ///< its large batch on a GPU
    std::function<std::string()> onnx;
};

[[nodiscard]] std::vector<SuiteNetwork> suiteNetworks();

}  // namespace beambench::bench
