#include "db/midas/run_header.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "beambench/errors.hpp"
#include "db/template_file.hpp"
#include "drivers/wire/amc13.hpp"
#include "drivers/wire/wfd5.hpp"

namespace beambench::db {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kMaxDepth = 32;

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

Json pack(const RunConstants& constants) {
    Json json{{"sets", constants.sets}, {"channels", Json::array()}, {"templates", Json::array()}};
    for (const ChannelConstants& channel : constants.channels) {
        json["channels"].push_back({{"sensor", channel.sensor},
                                    {"gain", channel.gain},
                                    {"delay_ns", channel.delayNs},
                                    {"template", channel.pulseTemplate ? Json(*channel.pulseTemplate) : Json()}});
    }
    for (const calo::PulseTemplate& shape : constants.templates) {
        json["templates"].push_back(Json::parse(toJson(shape)));
    }
    return json;
}

RunConstants unpackConstants(const Json& json) {
    RunConstants constants{.sets = json.at("sets")};
    for (const Json& shape : json.at("templates")) {
        constants.templates.push_back(parseTemplate(print(shape)));
    }
    for (const Json& channel : json.at("channels")) {
        const Json& shape = channel.at("template");
        constants.channels.push_back({channel.at("sensor"), channel.at("gain"), channel.at("delay_ns"),
                                      shape.is_null() ? std::nullopt : std::optional(shape.get<std::size_t>())});
        if (!(constants.channels.back().gain > 0)) {
            throw InputError("a gain is not above 0");
        }
    }
    return constants;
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
    if (!ours.at("sample_ns").is_null()) {
        header.sampleNs = ours.at("sample_ns").get<double>();
    }
    if (ours.contains("sample_scale")) {
        const Json& scale = ours.at("sample_scale");
        header.scale = {scale.at("unsigned"), scale.at("bits"), scale.at("step"), scale.at("zero"),
                        scale.at("unit")};
        if (!(header.scale.step > 0) || header.scale.bits < 1 || header.scale.bits > 16) {
            throw InputError("the samples' scale is out of range");
        }
    }
    for (const Json& cable : ours.at("channels")) {
        header.map.push_back({cable.at("slot"), cable.at("channel"), cable.at("x"), cable.at("y")});
    }
    if (header.map.size() > calo::kMaxChannels || header.map.size() * header.samples > calo::kMaxFillSamples) {
        throw InputError(fmt::format("{} channels of {} samples are more than a fill may have", header.map.size(),
                                     header.samples));
    }
    for (const auto& section : ours.at("settings").items()) {
        for (const auto& setting : section.value().items()) {
            header.settings.emplace_back(fmt::format("{}.{}", section.key(), setting.key()),
                                         print(setting.value()));
        }
    }
    if (ours.contains("calibrations")) {
        header.constants = unpackConstants(ours.at("calibrations"));
    }
    if (!header.constants.channels.empty() && header.constants.channels.size() != header.map.size()) {
        throw InputError("the calibrations are for another number of channels");
    }
    for (const Json& crate : ours.value("crates", Json::array())) {
        header.crates.push_back({crate.at("number"), crate.at("origin"), crate.at("device"),
                                 unpackConstants(crate.at("calibrations"))});
        if (header.crates.back().constants.channels.size() != header.map.size()) {
            throw InputError("a crate's calibrations are for another number of channels");
        }
    }
    if (ours.contains("end")) {
        const Json& end = ours.at("end");
        const auto count = [&](const char* key) { return end.value(key, std::uint64_t{0}); };
        stored.end = {
            end.at("run_continues"),
            {count("fills_triggered"), count("fills_written"), count("fills_lost"), count("fills_damaged")}};
    }
    return stored;
}

}  // namespace

std::string toJson(const RunHeader& header, std::uint32_t subrun, const std::optional<SubrunEnd>& end) {
    Json ours{{"format", kRunFormatVersion},
              {"version", header.version},
              {"run", header.run},
              {"subrun", subrun},
              {"started_unix_ns", header.startedUnixNs},
              {"taken_unix_ns", header.takenUnixNs},
              {"source", header.source},
              {"origin", header.origin},
              {"emulated", header.emulated},
              {"backend", header.backend},
              {"device", header.device},
              {"samples", header.samples},
              {"sample_ns", header.sampleNs ? Json(*header.sampleNs) : Json()},
              {"sample_scale",
               {{"unsigned", header.scale.isUnsigned},
                {"bits", header.scale.bits},
                {"step", header.scale.step},
                {"zero", header.scale.zero},
                {"unit", header.scale.unit}}},
              {"channels", Json::array()},
              {"settings", nest(header.settings)},
              {"calibrations", pack(header.constants)}};
    for (const wire::Cable& cable : header.map) {
        ours["channels"].push_back(
            {{"slot", cable.slot}, {"channel", cable.channel}, {"x", cable.x}, {"y", cable.y}});
    }
    for (const CrateEntry& crate : header.crates) {
        ours["crates"].push_back({{"number", crate.number},
                                  {"origin", crate.origin},
                                  {"device", crate.device},
                                  {"calibrations", pack(crate.constants)}});
    }
    if (end && end->runContinues) {
        ours["end"] = {{"run_continues", true}};
    } else if (end) {
        ours["end"] = {{"run_continues", false},
                       {"fills_triggered", end->fills.triggered},
                       {"fills_written", end->fills.written},
                       {"fills_lost", end->fills.lost},
                       {"fills_damaged", end->fills.damaged}};
    }
    // MIDAS's tools look for the run's number and start under Runinfo.
    const std::string started = fmt::format("{:#010x}", header.startedUnixNs / 1'000'000'000);
    return print({{"Runinfo", {{"Run number", header.run}, {"Start time binary", started}}}, {"beambench", ours}});
}

std::string toJson(const SettingList& settings) {
    return print(nest(settings));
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
            return depth <= kMaxDepth ? true : throw fail(fmt::format("are nested more than {} deep", kMaxDepth));
        });
        const Json& ours = dump.at("beambench");
        if (const int format = ours.at("format"); format > kRunFormatVersion) {
            throw fail(fmt::format("are in format {}, and this beambench reads up to {}: upgrade it", format,
                                   kRunFormatVersion));
        }
        StoredHeader stored;
        try {
            stored = unpack(ours);
        } catch (const InputError& error) {
            throw fail(fmt::format("are damaged: {}", error.what()));
        }
        for (const wire::Cable& cable : stored.header.map) {
            if (cable.slot > wire::amc13::kSlots || cable.channel >= wire::wfd5::kChannels) {
                throw fail(fmt::format("name slot {}, channel {}, which no crate has", cable.slot, cable.channel));
            }
        }
        return stored;
    } catch (const Json::exception& error) {
        throw fail(fmt::format("are damaged: {}", error.what()));
    }
}

}  // namespace beambench::db
