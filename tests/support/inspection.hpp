#pragma once

#include <gmock/gmock.h>

#include "beambench/errors.hpp"
#include "db/inspect.hpp"
#include "support/compression.hpp"
#include "support/runs.hpp"

namespace beambench::test {

class InspectionTest : public RunTest {
protected:
    db::Inspection inspect(const std::string& bytes, std::uint32_t recordSamples = 0) {
        return db::inspect(db::WaveformSource{scratch().write("file", bytes), recordSamples});
    }

    template <class Content>
    Content inspected(const std::string& bytes) {
        return std::get<Content>(inspect(bytes).content);
    }

    void expectRefusal(const std::string& bytes, const char* cause) {
        using testing::HasSubstr;
        EXPECT_THAT([&] { inspect(bytes); },
                    testing::ThrowsMessage<InputError>(testing::AllOf(HasSubstr("/file:"), HasSubstr(cause))));
    }
};

}  // namespace beambench::test
