#pragma once

#include <gtest/gtest.h>

#include "beambench/backend.hpp"
#include "engine/cuda/device.hpp"

namespace beambench::test {

/// A suite that runs once for each backend.
class OnBackend : public testing::TestWithParam<Backend> {
public:
    static std::string name(const testing::TestParamInfo<Backend>& info) {
        return std::string(backendName(info.param));
    }

protected:
    void SetUp() override {
        if (GetParam() == Backend::Cuda && !cuda::probe().usable) {
            GTEST_SKIP() << cuda::probe().text;
        }
    }
};

}  // namespace beambench::test
