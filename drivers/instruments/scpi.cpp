#include "drivers/instruments/scpi.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "beambench/errors.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::instruments {
namespace {

/// A separator or a line break would start another command.
void requireOneCommand(std::string_view text) {
    if (std::ranges::any_of(text, [](char c) { return c < ' ' || c > '~' || c == ';'; })) {
        throw InputError("an SCPI message must be one command in plain ASCII, without ';'");
    }
}

std::string replyTo(Transport& transport, std::string_view query) {
    transport.write(fmt::format("{}\n", query));
    return readLine(transport);
}

}  // namespace

Scpi::Scpi(std::string address, std::chrono::milliseconds timeout, std::vector<Model> models)
    : models_(std::move(models)), link_(std::move(address), {}, timeout, std::bind_front(&Scpi::greet, this)) {}

std::string Scpi::greet(Transport& transport) {
    std::string identity = replyTo(transport, "*IDN?");
    // Maker, model, serial number, version.
    const std::string name = identity.substr(0, identity.find(',', identity.find(',') + 1));
    const auto isNamed = [&](const std::string& model) {
        return !model.empty() && name.find(model) != std::string::npos;
    };
    const auto found = std::ranges::find_if(
        models_, [&](const Model& model) { return isNamed(model.name) || isNamed(model.otherName); });
    if (found == models_.end() && !models_.empty()) {
        std::vector<std::string> known(models_.size());
        std::ranges::transform(models_, known.begin(), &Model::name);
        throw DeviceError(
            fmt::format("the instrument there is '{:.80}', and not a {}", identity, fmt::join(known, " or ")));
    }
    model_ = static_cast<std::size_t>(found - models_.begin());
    errorsCleared_ = false;
    return identity;
}

std::size_t Scpi::model() {
    std::size_t model = 0;
    link_.talk("*IDN?", [&](Transport& /*transport*/) { model = model_; });
    return model;
}

void Scpi::send(std::string_view command) {
    constexpr std::size_t kLongestQueue = 32;
    requireOneCommand(command);
    std::vector<std::string> errors;
    link_.talk(command, [&](Transport& transport) {
        if (!std::exchange(errorsCleared_, true)) {
            transport.write("*CLS\n");
        }
        transport.write(fmt::format("{}\n", command));
        errors.clear();
        while (errors.size() < kLongestQueue) {
            const std::string entry = replyTo(transport, "SYST:ERR?");
            if (wire::parseSigned<double>(std::string_view(entry).substr(0, entry.find(','))) == 0) {
                break;
            }
            errors.push_back(entry);
        }
    });
    if (!errors.empty()) {
        throw DeviceError(fmt::format("{} refuses {}: {:.200}", address(), command, errors.front()));
    }
}

std::string Scpi::ask(std::string_view query) {
    requireOneCommand(query);
    std::string reply;
    link_.talk(query, [&](Transport& transport) { reply = replyTo(transport, query); });
    return reply;
}

double Scpi::askNumber(std::string_view query) {
    return numberFrom(query, ask(query));
}

std::vector<double> Scpi::askNumbers(std::string_view query, std::size_t count) {
    const std::string reply = ask(query);
    std::vector<double> values;
    for (std::string_view rest = reply; values.size() < count;) {
        const std::string_view part = rest.substr(0, rest.find(','));
        values.push_back(numberFrom(query, part));
        rest.remove_prefix(std::min(part.size() + 1, rest.size()));
    }
    return values;
}

double Scpi::numberFrom(std::string_view query, std::string_view reply) const {
    constexpr double kOverflow = 9.9e37;  // SCPI's value for an overflow; 9.91e37 stands for not-a-number
    const double value = wire::parseSigned<double>(reply).value_or(NAN);
    if (!(std::abs(value) < kOverflow)) {
        throw DeviceError(fmt::format("{} answers {} with '{:.80}', which is {}", address(), query, reply,
                                      std::isnan(value) ? "not a number" : "out of its range"));
    }
    return value;
}

}  // namespace beambench::instruments
