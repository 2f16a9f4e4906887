#include "drivers/benchtop/scope.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "beambench/errors.hpp"
#include "drivers/instruments/link.hpp"
#include "drivers/wire/capitals.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::benchtop {

Scope::Scope(Connect connect, Knobs knobs, const std::vector<std::string_view>& makers)
    : connect_(std::move(connect)), knobs_(std::move(knobs)), transport_(connect_()), identity_(ask("*IDN?")) {
    identity_.erase(0, identity_.starts_with("*IDN ") ? 5 : 0);
    const std::string maker = wire::inCapitals(identity_.substr(0, identity_.find(',')));
    if (std::ranges::none_of(makers, [&](std::string_view own) { return maker.find(own) != std::string::npos; })) {
        throw DeviceError(fmt::format("the instrument there is '{:.80}', and not of {}: check digitizer.kind",
                                      identity_, makers.front()));
    }
}

Scope::Connect Scope::plainConnection(const ScopeRequest& request) {
    return [address = request.address, timeout = request.timeout] {
        return std::visit([&](const auto& own) { return instruments::openTransport(own, timeout); }, address);
    };
}

bool Scope::isEmulated() const {
    return identity_.find("EMULATED") != std::string::npos;
}

void Scope::send(std::string_view command) {
    transport_->write(fmt::format("{}\n", command));
}

std::string Scope::ask(std::string_view query) {
    send(query);
    return instruments::readLine(*transport_);
}

std::optional<std::string> Scope::askIfKnown(std::string_view query) {
    try {
        return ask(query);
    } catch (const DeviceError&) {
        // A late reply must not answer the next query. An oscilloscope that is gone fails these two lines.
        transport_.reset();
        transport_ = connect_();
        std::ignore = ask("*IDN?");
        return std::nullopt;
    }
}

int Scope::askWhole(std::string_view query) {
    const std::string reply = ask(query);
    const std::optional<int> value = wire::parseSigned<int>(std::string_view(reply).substr(reply.rfind(' ') + 1));
    if (!value) {
        throw DeviceError(fmt::format("it answers {} with '{:.80}', which is no whole number", query, reply));
    }
    return *value;
}

std::string Scope::askForData(std::string_view query) {
    send(query);
    return transport_->readBlock();
}

void Scope::sendChecked(std::string_view command) {
    std::ignore = refusal();
    send(command);
    if (const std::string why = refusal(); !why.empty()) {
        throw InputError(fmt::format("the oscilloscope refuses the command {}: {:.200}", command, why));
    }
}

void Scope::findInputsThatAreOn() {
    constexpr unsigned kUsualInputs = 4;
    for (unsigned input = 1; input <= kUsualInputs; ++input) {
        const std::optional<std::string> reply = askIfKnown(queryIsOn(input));
        if (reply ? reply->ends_with("ON") || reply->ends_with('1') : input == 1) {
            inputs_.push_back(input);
        }
        if (!reply) {
            break;  // It has no more inputs.
        }
    }
    if (inputs_.empty()) {
        throw InputError(
            "no input of the oscilloscope is switched on: switch one on, or list some in digitizer.inputs");
    }
}

void Scope::turnKnobs() {
    using enum Change::What;
    for (const auto& [what, name, values] :
         {std::tuple{VoltsPerDivision, "scope.mv_per_division", knobs_.mvPerDivision},
          {CentreVolts, "scope.centre_mv", knobs_.centreMv}}) {
        if (values.size() > 1 && values.size() != inputs_.size()) {
            throw InputError(fmt::format("{} has {} values for {} inputs", name, values.size(), inputs_.size()));
        }
        for (std::size_t c = 0; !values.empty() && c < inputs_.size(); ++c) {
            sendChecked(commandFor({what, inputs_[c], values[c % values.size()] / 1000}));
        }
    }
    if (knobs_.nsPerDivision > 0) {
        sendChecked(commandFor({SecondsPerDivision, 0, knobs_.nsPerDivision * 1e-9}));
    }
}

std::vector<std::string> Scope::setUp(const Wishes& wishes) {
    using enum Change::What;
    if (wishes.triggerInputs.size() > 1) {
        throw InputError(
            "digitizer.trigger may name only one input of an oscilloscope: for a trigger on several, leave it "
            "empty and set the trigger on the front panel");
    }
    prepare();
    inputs_ = wishes.inputs;
    for (const unsigned input : inputs_) {
        sendChecked(commandFor({On, input}));
    }
    if (inputs_.empty()) {
        findInputsThatAreOn();
    }
    turnKnobs();
    const unsigned source = wishes.triggerInputs.empty() ? kExternal : wishes.triggerInputs.front();
    if (!wishes.triggerInputs.empty()) {
        sendChecked(commandFor({Source, source}));
    }
    if (wishes.levelMv) {
        sendChecked(commandFor({LevelVolts, source, *wishes.levelMv / 1000}));
    }
    if (wishes.isFalling) {
        sendChecked(commandFor({Falling, source, *wishes.isFalling ? 1.0 : 0.0}));
    }
    return {};
}

Panel Scope::panel() {
    constexpr int kMostUnanswered = 2;
    Panel all{{"identity", identity_}};
    for (int unanswered = 0; const std::string& query : panelQueries()) {
        if (const std::optional<std::string> reply = askIfKnown(query + '?')) {
            all.emplace_back(query, reply->substr(0, 200));
        } else if (++unanswered == kMostUnanswered) {
            break;  // Each of those takes a whole timeout.
        }
    }
    return all;
}

void Scope::useExternalTrigger(bool on) {
    if (on) {
        backToOwnTrigger_ = commandsForPresentTrigger();
        sendChecked(commandFor({Change::What::Source, kExternal}));
        return;
    }
    for (const std::string& command : std::exchange(backToOwnTrigger_, {})) {
        sendChecked(command);
    }
}

}  // namespace beambench::benchtop
