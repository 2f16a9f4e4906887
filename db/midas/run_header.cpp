#include "db/midas/run_header.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <random>

#include "beambench/errors.hpp"
#include "db/template_file.hpp"
#include "drivers/wire/amc13.hpp"
#include "drivers/wire/fc7.hpp"
#include "drivers/wire/wfd5.hpp"

namespace beambench::db {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kMaxDepth = 32;
/// Every channel gets a copy of the common unit, so a long one would take far more memory than the file has bytes.
constexpr std::size_t kMaxUnitBytes = 1024;

std::string print(const Json& json) {
    return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Json nest(const SettingList& settings) {
    Json sections = Json::object();
    for (const auto& [key, literal] : settings) {
        const std::size_t dot = key.find('.');
        const Json value = Json::parse(literal, nullptr, false);
        sections[key.substr(0, dot)][key.substr(dot + 1)] = value.is_discarded() ? Json(literal) : value;
    }
    return sections;
}

SettingList flatten(const Json& sections) {
    SettingList settings;
    for (const auto& section : sections.items()) {
        for (const auto& setting : section.value().items()) {
            settings.emplace_back(fmt::format("{}.{}", section.key(), setting.key()), print(setting.value()));
        }
    }
    return settings;
}

Json jsonOf(const std::optional<double>& value) {
    return value ? Json(*value) : Json();
}

std::optional<double> numberAt(const Json& json, const char* key) {
    return json.contains(key) && !json.at(key).is_null() ? std::optional(json.at(key).get<double>())
                                                         : std::nullopt;
}

Json pack(const wire::ChannelMap& map) {
    Json json = Json::array();
    for (const wire::Cable& cable : map) {
        json.push_back({{"slot", cable.slot}, {"channel", cable.channel}, {"x", cable.x}, {"y", cable.y}});
    }
    return json;
}

bool isInputOfWfd5(const wire::Cable& cable) {
    return cable.slot <= wire::amc13::kSlots && cable.channel < wire::wfd5::kChannels;
}

wire::ChannelMap unpackMap(const Json& json, bool hasOnlyHits) {
    wire::ChannelMap map;
    for (const Json& stored : json) {
        const wire::Cable& cable =
            map.emplace_back(wire::Cable{stored.at("slot"), stored.at("channel"), stored.at("x"), stored.at("y")});
        const bool isStraw =
            hasOnlyHits && cable.slot <= wire::amc13::kSlots && cable.channel < wire::fc7::kStraws;
        if (cable.slot != 0 && !isInputOfWfd5(cable) && !isStraw) {
            throw InputError(
                fmt::format("they name slot {}, channel {}, which no crate has", cable.slot, cable.channel));
        }
    }
    return map;
}

ChannelDescription commonDescription(const RunHeader& header) {
    return describeChannels(1, header.scale, header.sampleNs).front();
}

Json pack(const ChannelDescription& channel) {
    return {{"label", channel.label},
            {"step", channel.step},
            {"zero", channel.zero},
            {"unit", channel.unit},
            {"sample_ns", jsonOf(channel.sampleNs)},
            {"first_sample_ns", channel.firstSampleNs}};
}

/// Stores only what differs from the run's common values, so a run of alike channels stores nothing.
void addDescriptions(std::span<const ChannelDescription> channels, const RunHeader& header, Json& to) {
    const Json common = pack(commonDescription(header));
    for (std::size_t c = 0; c < channels.size(); ++c) {
        const Json all = pack(channels[c]);
        Json own{{"channel", c}};
        for (const auto& item : all.items()) {
            if (item.value() != common.at(item.key())) {
                own[item.key()] = item.value();
            }
        }
        if (own.size() > 1) {
            to["channel_descriptions"].push_back(own);
        }
    }
}

std::vector<ChannelDescription> unpackDescriptions(const Json& from, std::size_t count, const RunHeader& header) {
    std::vector<ChannelDescription> channels = describeChannels(count, header.scale, header.sampleNs);
    for (const Json& stored : from.value("channel_descriptions", Json::array())) {
        const Json& number = stored.at("channel");
        if (!number.is_number_unsigned() || number.get<std::size_t>() >= channels.size()) {
            throw InputError(
                fmt::format("they describe channel {:.20}, which the run does not have", print(number)));
        }
        ChannelDescription& own = channels[number.get<std::size_t>()];
        own = {stored.value("label", own.label),
               stored.value("step", own.step),
               stored.value("zero", own.zero),
               stored.value("unit", own.unit),
               stored.contains("sample_ns") ? numberAt(stored, "sample_ns") : own.sampleNs,
               stored.value("first_sample_ns", own.firstSampleNs)};
        if (!(own.step > 0) || !(own.sampleNs.value_or(1) > 0)) {
            throw InputError(
                fmt::format("the step or the sample period of channel {} is not above 0", print(number)));
        }
    }
    return channels;
}

/// A reader of format 1 would apply the common scale and time axis to every channel, and knows only a WFD5's
/// inputs. It passes over labels and new banks without harm.
int formatFor(const RunHeader& header) {
    const ChannelDescription common = commonDescription(header);
    const auto isCommon = [&](ChannelDescription channel) {
        channel.label.clear();
        return channel == common;
    };
    const auto fitsFirstFormat = [&](const auto& part) {
        return std::ranges::all_of(part.channels, isCommon) && std::ranges::all_of(part.map, isInputOfWfd5);
    };
    return fitsFirstFormat(header) && std::ranges::all_of(header.crates, fitsFirstFormat) ? 1 : kRunFormatVersion;
}

Json pack(const SubrunEnd& end) {
    if (end.runContinues) {
        return {{"run_continues", true}};
    }
    Json json{{"run_continues", false},
              {"fills_triggered", end.fills.triggered},
              {"fills_written", end.fills.written},
              {"fills_lost", end.fills.lost},
              {"fills_damaged", end.fills.damaged},
              {"error", end.error},
              {"readings", Json::object()}};
    for (const auto& [name, range] : end.readings) {
        json["readings"][name] = {
            {"min", range.least}, {"max", range.most}, {"mean", range.mean}, {"count", range.count}};
    }
    return json;
}

SubrunEnd unpackEnd(const Json& json) {
    const auto count = [&](const char* key) { return json.value(key, std::uint64_t{0}); };
    SubrunEnd end{json.at("run_continues"),
                  {count("fills_triggered"), count("fills_written"), count("fills_lost"), count("fills_damaged")},
                  json.value("error", "")};
    const Json readings = json.value("readings", Json::object());
    for (const auto& reading : readings.items()) {
        const Json& range = reading.value();
        end.readings[reading.key()] = {range.at("min"), range.at("max"), range.at("mean"), range.at("count")};
    }
    return end;
}

Json pack(const ChannelConstants& channel) {
    Json json{{"sensor", channel.sensor},
              {"gain", channel.gain},
              {"delay_ns", channel.delayNs},
              {"template", channel.pulseTemplate ? Json(*channel.pulseTemplate) : Json()},
              {"masked", channel.masked}};
    if (const std::optional<EnergyScale>& scale = channel.energy) {
        json["energy"] = {{"scale", scale->kevPerUnit}, {"offset", scale->offsetKev}, {"method", scale->method}};
    }
    if (channel.peakThreshold) {
        json["peak_threshold"] = *channel.peakThreshold;
    }
    if (channel.decaySamples) {
        json["decay_samples"] = *channel.decaySamples;
    }
    return json;
}

ChannelConstants unpackChannel(const Json& json) {
    const Json& shape = json.at("template");
    ChannelConstants channel{
        .sensor = json.at("sensor"),
        .gain = json.at("gain"),
        .delayNs = json.at("delay_ns"),
        .pulseTemplate = shape.is_null() ? std::nullopt : std::optional(shape.get<std::size_t>()),
        .masked = json.value("masked", false),
        .peakThreshold = numberAt(json, "peak_threshold"),
        .decaySamples = numberAt(json, "decay_samples")};
    if (!(channel.gain > 0)) {
        throw InputError("a gain is not above 0");
    }
    if (const auto scale = json.find("energy"); scale != json.end()) {
        channel.energy = {scale->at("scale"), scale->at("offset"), scale->at("method")};
    }
    return channel;
}

Json pack(const RunConstants& constants) {
    Json json{{"sets", constants.sets},
              {"channels", Json::array()},
              {"templates", Json::array()},
              {"gain_problem", constants.gainProblem}};
    for (const ChannelConstants& channel : constants.channels) {
        json["channels"].push_back(pack(channel));
    }
    for (const calo::PulseTemplate& shape : constants.templates) {
        json["templates"].push_back(Json::parse(toJson(shape)));
    }
    return json;
}

RunConstants unpackConstants(const Json& json) {
    RunConstants constants{.sets = json.at("sets"), .gainProblem = json.value("gain_problem", "")};
    for (const Json& shape : json.at("templates")) {
        constants.templates.push_back(parseTemplate(print(shape)));
    }
    for (const Json& channel : json.at("channels")) {
        constants.channels.push_back(unpackChannel(channel));
    }
    return constants;
}

CrateEntry unpackCrate(const Json& json, const RunHeader& header) {
    const bool hasOnlyHits = json.value("only_hits", false);
    CrateEntry crate{json.at("number"), json.at("origin"), json.at("device"),
                     unpackConstants(json.at("calibrations")),
                     json.contains("channels") ? unpackMap(json.at("channels"), hasOnlyHits) : header.map};
    if (crate.constants.channels.size() != crate.map.size() || crate.map.size() > calo::kMaxChannels ||
        (crate.map.size() != header.map.size() && (!hasOnlyHits || crate.map.empty()))) {
        throw InputError("a crate's map or calibrations are for another number of channels");
    }
    crate.channels = unpackDescriptions(json, crate.map.size(), header);
    crate.hasOnlyHits = hasOnlyHits;
    return crate;
}

StoredHeader unpack(const Json& ours) {
    StoredHeader stored;
    RunHeader& header = stored.header;
    ours.at("run").get_to(header.run);
    ours.at("started_unix_ns").get_to(header.startedUnixNs);
    header.takenUnixNs = ours.value("taken_unix_ns", header.startedUnixNs);
    ours.at("version").get_to(header.version);
    ours.at("source").get_to(header.source);
    ours.at("origin").get_to(header.origin);
    ours.at("emulated").get_to(header.emulated);
    ours.at("backend").get_to(header.backend);
    ours.at("device").get_to(header.device);
    ours.at("samples").get_to(header.samples);
    header.sampleNs = numberAt(ours, "sample_ns");
    header.identity = ours.value("identity", "");
    header.subrun = ours.value("subrun", 0U);
    header.conditions = {numberAt(ours, "bias_volts"), numberAt(ours, "celsius")};
    if (ours.contains("sample_scale")) {
        const Json& scale = ours.at("sample_scale");
        header.scale = {scale.at("unsigned"), scale.at("bits"), scale.at("step"), scale.at("zero"),
                        scale.at("unit")};
        if (!(header.scale.step > 0) || header.scale.bits < 1 || header.scale.bits > 16) {
            throw InputError("the samples' scale is out of range");
        }
        if (header.scale.unit.size() > kMaxUnitBytes) {
            throw InputError(fmt::format("the samples' unit is longer than the limit of {} bytes", kMaxUnitBytes));
        }
    }
    header.map = unpackMap(ours.at("channels"), header.samples == 0);
    if (header.map.size() > calo::kMaxChannels || header.map.size() * header.samples > calo::kMaxFillSamples) {
        throw InputError(fmt::format("{} channels of {} samples are more than a fill may have", header.map.size(),
                                     header.samples));
    }
    header.channels = unpackDescriptions(ours, header.map.size(), header);
    header.settings = flatten(ours.at("settings"));
    for (const Json& entry : ours.value("front_panel", Json::array())) {
        header.panel.emplace_back(entry.at("name"), entry.at("value"));
    }
    if (ours.contains("calibrations")) {
        header.constants = unpackConstants(ours.at("calibrations"));
    }
    if (!header.constants.channels.empty() && header.constants.channels.size() != header.map.size()) {
        throw InputError("the calibrations are for another number of channels");
    }
    for (const Json& crate : ours.value("crates", Json::array())) {
        header.crates.push_back(unpackCrate(crate, header));
    }
    if (ours.contains("end")) {
        stored.end = unpackEnd(ours.at("end"));
    }
    return stored;
}

}  // namespace

CrateEntry RunHeader::crate(std::uint32_t number) const {
    const auto own = std::ranges::find(crates, number, &CrateEntry::number);
    CrateEntry entry =
        own != crates.end() ? *own : CrateEntry{number, origin, device, constants, map, channels, samples == 0};
    if (entry.channels.empty()) {
        entry.channels = describeChannels(entry.hasOnlyHits ? entry.map.size() : map.size(), scale, sampleNs);
    }
    return entry;
}

std::string freshIdentity() {
    std::random_device random;
    return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

std::string toJson(const RunHeader& header, std::uint32_t subrun, const std::optional<SubrunEnd>& end) {
    Json ours{{"format", formatFor(header)},
              {"version", header.version},
              {"run", header.run},
              {"subrun", subrun},
              {"identity", header.identity},
              {"bias_volts", jsonOf(header.conditions.biasVolts)},
              {"celsius", jsonOf(header.conditions.celsius)},
              {"started_unix_ns", header.startedUnixNs},
              {"taken_unix_ns", header.takenUnixNs},
              {"source", header.source},
              {"origin", header.origin},
              {"emulated", header.emulated},
              {"backend", header.backend},
              {"device", header.device},
              {"samples", header.samples},
              {"sample_ns", jsonOf(header.sampleNs)},
              {"sample_scale",
               {{"unsigned", header.scale.isUnsigned},
                {"bits", header.scale.bits},
                {"step", header.scale.step},
                {"zero", header.scale.zero},
                {"unit", header.scale.unit}}},
              {"channels", pack(header.map)},
              {"settings", nest(header.settings)},
              {"calibrations", pack(header.constants)}};
    addDescriptions(header.channels, header, ours);
    for (const auto& [name, value] : header.panel) {
        ours["front_panel"].push_back({{"name", name}, {"value", value}});
    }
    for (const CrateEntry& crate : header.crates) {
        ours["crates"].push_back({{"number", crate.number},
                                  {"origin", crate.origin},
                                  {"device", crate.device},
                                  {"calibrations", pack(crate.constants)}});
        if (!crate.map.empty()) {
            ours["crates"].back()["channels"] = pack(crate.map);
        }
        if (crate.hasOnlyHits) {
            ours["crates"].back()["only_hits"] = true;
        }
        addDescriptions(crate.channels, header, ours["crates"].back());
    }
    if (end) {
        ours["end"] = pack(*end);
    }
    // MIDAS's tools look for the run's number and start under Runinfo.
    const std::string started = fmt::format("{:#010x}", header.startedUnixNs / 1'000'000'000);
    return print({{"Runinfo", {{"Run number", header.run}, {"Start time binary", started}}}, {"beambench", ours}});
}

std::string toJson(const SettingList& settings) {
    return print(nest(settings));
}

SettingList parseSettings(std::string_view json) {
    const Json sections = Json::parse(
        json, [](int depth, Json::parse_event_t /*event*/, Json& /*parsed*/) { return depth <= kMaxDepth; },
        false);
    return sections.is_object() ? flatten(sections) : SettingList();
}

std::vector<SettingChange> changesBetween(const SettingList& before, const SettingList& after) {
    std::map<std::string, SettingChange> all;
    for (const auto& [key, value] : before) {
        all[key].before = value;
    }
    for (const auto& [key, value] : after) {
        all[key].after = value;
    }
    std::vector<SettingChange> changes;
    for (const auto& [key, own] : all) {
        if (own.before != own.after) {
            changes.push_back({key, own.before, own.after});
        }
    }
    return changes;
}

std::optional<StoredHeader> parseRunHeader(std::string_view text, std::string_view file) {
    if (text.find(R"("beambench":{"format":)") == std::string_view::npos) {
        return std::nullopt;
    }
    const auto fail = [&](std::string_view cause) {
        return InputError(fmt::format("{}: its settings {}", file, cause));
    };
    try {
        const Json dump = Json::parse(text, [&](int depth, Json::parse_event_t /*event*/, Json& /*parsed*/) {
            if (depth > kMaxDepth) {
                throw fail(fmt::format("are nested more than {} deep", kMaxDepth));
            }
            return true;
        });
        const Json& ours = dump.at("beambench");
        if (const int format = ours.at("format"); format > kRunFormatVersion) {
            throw fail(fmt::format("are in format {}, and this beambench reads up to {}: upgrade it", format,
                                   kRunFormatVersion));
        }
        try {
            return unpack(ours);
        } catch (const InputError& error) {
            throw fail(fmt::format("are damaged: {}", error.what()));
        }
    } catch (const Json::exception& error) {
        throw fail(fmt::format("are damaged: {}", error.what()));
    }
}

}  // namespace beambench::db
