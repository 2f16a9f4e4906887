#include "bench/digitizers/benchtop/benchtop_settings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "beambench/errors.hpp"
#include "bench/settings/derived.hpp"
#include "db/io/text_rows.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::bench {
namespace {

constexpr unsigned kMostInputs = 8;

void readTrigger(const std::string& text, benchtop::Wishes& wishes) {
    std::istringstream words(db::lowerCase(text));
    std::set<std::string> joints;
    std::size_t count = 0;
    bool isClear = true;
    for (std::string word; words >> word; ++count) {
        if (count % 2 == 1) {
            joints.insert(word);
            isClear = isClear && (word == "and" || word == "or");
            continue;
        }
        const unsigned input = wire::parseNumber<unsigned>(word).value_or(benchtop::kExternal);
        isClear = isClear && (word == "external" || (input >= 1 && input <= kMostInputs));
        wishes.triggerInputs.push_back(input);
    }
    if (!isClear || joints.size() > 1 || (count != 0 && count % 2 == 0)) {
        throw InputError(fmt::format(
            R"(digitizer.trigger is '{}': write an input such as "1" or "external", or several as "1 or 2" or as "1 and 2")",
            text));
    }
    wishes.needsAll = joints.contains("and");
}

class PlainInspector final : public DigitizerInspector {
public:
    explicit PlainInspector(bool isEmulated) : isEmulated_(isEmulated) {}
    [[nodiscard]] bool isEmulated() const override { return isEmulated_; }

private:
    bool isEmulated_;
};

}  // namespace

benchtop::Wishes wishesOf(const Settings::DigitizerChoice& choice) {
    using enum Settings::DigitizerChoice::Edge;
    const std::set<unsigned> inputs(choice.inputs.begin(), choice.inputs.end());
    if (!inputs.empty() && (*inputs.begin() < 1 || *inputs.rbegin() > kMostInputs)) {
        throw InputError(fmt::format("digitizer.inputs must be from 1 to {}, as on the front panel", kMostInputs));
    }
    benchtop::Wishes wishes{.inputs = {inputs.begin(), inputs.end()}};
    readTrigger(choice.trigger, wishes);
    if (choice.triggerMv != 0) {
        wishes.levelMv = choice.triggerMv;
        wishes.isFalling = choice.triggerMv < 0;
    }
    if (choice.triggerEdge != Auto) {
        wishes.isFalling = choice.triggerEdge == Falling;
    }
    return wishes;
}

bool expectsFallingPulses(const Settings& settings) {
    if (settings.calo.polarity != Settings::Calo::Polarity::Auto) {
        return settings.calo.polarity == Settings::Calo::Polarity::Negative;
    }
    return settings.digitizer.triggerMv < 0 ||
           settings.digitizer.triggerEdge == Settings::DigitizerChoice::Edge::Falling;
}

wire::ChannelMap mapOfInputs(std::vector<unsigned> inputs) {
    wire::ChannelMap map;
    for (const unsigned input : inputs.empty() ? std::vector{1U, 2U, 3U, 4U} : std::move(inputs)) {
        map.push_back({.x = static_cast<int>((input - 1) % 2) + 1, .y = static_cast<int>((input - 1) / 2) + 1});
    }
    return map;
}

RecordShape benchtopShapeOf(const Settings& settings, std::uint32_t samples, double sampleNs) {
    return {settings.crate.channelMap.empty() ? mapOfInputs(wishesOf(settings.digitizer).inputs)
                                              : channelMapOf(settings.crate),
            samples,
            sampleNs,
            settings.digitizer.kind,
            false,
            "mV"};
}

std::shared_ptr<emulator::Inputs> emulatedInputsFor(const Settings& settings) {
    constexpr unsigned kBits = 15;
    emulator::InputsSettings own{.beam = settings.beam,
                                 .detector = settings.emulator.detector,
                                 .seed = static_cast<std::uint64_t>(settings.seed),
                                 .hasDelays = settings.emulator.delays == Switch::On};
    own.detector.gain *= expectsFallingPulses(settings) ? -1 : 1;
    if (settings.emulator.defectSeed >= 0) {
        own.detector.defects = emulator::plantDefects(static_cast<std::uint64_t>(settings.emulator.defectSeed),
                                                      emulator::Inputs::kCount, kBits);
    }
    for (const std::string& text : settings.emulator.defects) {
        own.detector.defects.push_back(emulator::Defect::parse(text, emulator::Inputs::kCount, kBits));
    }
    for (const std::string& text : settings.emulator.faults) {
        own.mishaps.push_back(emulator::Mishap::parse(text));
    }
    return std::make_shared<emulator::Inputs>(std::move(own));
}

bool wantsEmulator(const Settings& settings) {
    if (settings.digitizer.address.empty() && settings.namesDigitizer()) {
        throw InputError(
            fmt::format("the settings name a crate, but digitizer.kind is {}: give its digitizer.address, or for "
                        "its emulator leave out the crate's addresses",
                        settings.digitizer.kind));
    }
    return settings.digitizer.address.empty();
}

std::vector<LabPlug> plugsInto(const std::shared_ptr<emulator::Inputs>& inputs) {
    if (!inputs) {
        return {};
    }
    return {[inputs](const std::string& line) { return inputs->tell(line); }};
}

std::unique_ptr<DigitizerInspector> inspectorThatSays(bool isEmulated) {
    return std::make_unique<PlainInspector>(isEmulated);
}

}  // namespace beambench::bench
