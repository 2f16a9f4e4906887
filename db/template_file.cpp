#include "db/template_file.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "beambench/errors.hpp"
#include "db/io/bytes.hpp"
#include "db/io/file.hpp"
#include "engine/calo/pulses/curve.hpp"

namespace beambench::db {

// In g-2's template file, row j holds the samples of a pulse that came j / phases of a sample earlier, so the rows
// interleave to one curve. The table after them only serves g-2's own estimate of the time.
calo::PulseTemplate readTemplateFile(const std::filesystem::path& path) {
    constexpr std::size_t kWord = 4;
    constexpr std::size_t kPhases = 32;
    constexpr std::size_t kSamples = 32;
    constexpr std::size_t kTable = 1024;
    constexpr std::size_t kTableAt = 2 + ((kPhases + 1) * kSamples);
    constexpr std::size_t kBytes = (kTableAt + 1 + kTable + 1) * kWord;
    const InputFile file(path);
    std::vector<std::byte> bytes(kBytes);
    if (file.size() != kBytes || file.readAt(0, bytes) != kBytes) {
        file.fail(fmt::format("has {} bytes, and a g-2 template has {}", file.size(), kBytes));
    }
    for (const auto& [word, wanted] : {std::pair{std::size_t{0}, kPhases}, {1, kSamples}, {kTableAt, kTable}}) {
        if (const auto found = load<std::uint32_t>(&bytes[word * kWord]); found != wanted) {
            file.fail(
                fmt::format("byte {} holds the count {}, and a g-2 template has {}", word * kWord, found, wanted));
        }
    }
    calo::PulseTemplate shape{.step = 1.0 / kPhases};
    for (std::size_t i = 0; i < kPhases * kSamples; ++i) {
        shape.values.push_back(load<float>(&bytes[(2 + (i % kPhases * kSamples) + (i / kPhases)) * kWord]));
    }
    try {
        const calo::Curve checked(shape);
    } catch (const InputError& error) {
        file.fail(error.what());
    }
    return shape;
}

std::string toJson(const calo::PulseTemplate& shape) {
    return nlohmann::ordered_json{{"step", shape.step}, {"tolerance", shape.tolerance}, {"values", shape.values}}
        .dump();
}

calo::PulseTemplate parseTemplate(std::string_view json) {
    using Json = nlohmann::json;
    try {
        const Json parsed = Json::parse(json, [](int depth, Json::parse_event_t /*event*/, Json& /*parsed*/) {
            return depth <= 2 ? true : throw InputError("a pulse template is nested more than 2 deep");
        });
        const calo::PulseTemplate shape{parsed.at("values"), parsed.at("step"), parsed.at("tolerance")};
        const calo::Curve checked(shape);
        return shape;
    } catch (const Json::exception& error) {
        throw InputError(fmt::format("a pulse template is damaged: {}", error.what()));
    }
}

}  // namespace beambench::db
